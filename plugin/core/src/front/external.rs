//! Compilers that are other programs: `slangc`, `dxc`, `vkd3d-compiler`, or the project's own.

#[cfg(has_external_compilers)]
mod log;
#[cfg(has_external_compilers)]
mod run;
#[cfg(has_external_compilers)]
mod snapshot;

#[cfg(has_external_compilers)]
pub(super) use run::translate;

#[cfg(not(has_external_compilers))]
pub(super) fn translate(
    unit: &crate::unit::Unit,
    tool: &crate::tool::Tool,
) -> Result<super::Translation, Vec<crate::Diagnostic>> {
    let message = format!("this build cannot run `{}`", tool.name);
    let error = crate::Diagnostic::error(crate::Code::Language, &unit.path, message);
    Err(error
        .with_help("bake it into a pack, or turn on the `external_compilers` cargo feature")
        .into())
}
