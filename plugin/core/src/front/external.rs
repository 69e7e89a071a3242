//! Compilers that are other programs: `slangc`, `dxc`, `vkd3d-compiler`, or the project's own.

#[cfg(feature = "external_compilers")]
mod log;
#[cfg(feature = "external_compilers")]
mod process;
#[cfg(feature = "external_compilers")]
mod program;
#[cfg(feature = "external_compilers")]
mod run;
#[cfg(feature = "external_compilers")]
mod snapshot;
mod tool;
#[cfg(feature = "external_compilers")]
mod watchdog;

#[cfg(feature = "external_compilers")]
pub(super) use run::translate;
pub(crate) use tool::{Tool, ToolSettings};

#[cfg(not(feature = "external_compilers"))]
pub(super) fn translate(
    unit: &crate::unit::Unit,
    tool: &Tool,
) -> Result<super::Translation, Vec<crate::Diagnostic>> {
    let message = format!("this build cannot run `{}`", tool.name);
    let error = crate::Diagnostic::error(crate::Code::Language, &unit.path, message);
    Err(error
        .with_help("bake it into a pack, or turn on the `external_compilers` cargo feature")
        .into())
}
