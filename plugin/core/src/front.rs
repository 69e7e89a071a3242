//! Front ends: each turns one language into SPIR-V as its compiler writes it.

#[cfg(feature = "glslang")]
mod glslang;
mod precompiled;
pub(crate) mod wgsl;

use rspirv::dr;

use crate::{
    Code, Diagnostic, Stage,
    unit::{Input, Unit},
};

/// A shader in SPIR-V, not yet legalized.
pub(crate) struct Translation {
    /// Its `OpLine`s name files by their asset paths.
    pub module: dr::Module,
    pub warnings: Vec<Diagnostic>,
    /// For WGSL, the shader as Bevy would hand it to wgpu.
    pub wgsl: Option<wgsl::Composed>,
}

pub(crate) fn translate(unit: &Unit) -> Result<Translation, Vec<Diagnostic>> {
    match &unit.input {
        Input::Wgsl(imports) => Ok(wgsl::translate(unit, imports)?),
        Input::Binary(bytes) => Ok(precompiled::translate(unit, bytes)?),
        #[cfg(feature = "glslang")]
        Input::Text(includes) => glslang::translate(unit, includes),
        #[cfg(not(feature = "glslang"))]
        Input::Text(_) => Err(Diagnostic::error(
            Code::Language,
            &unit.path,
            "this build has no GLSL or HLSL compiler",
        )
        .with_help("turn on the `glslang` cargo feature")
        .into()),
    }
}

/// Whether a file has no entry point, and so exists to be included or imported.
pub(crate) fn is_library(unit: &Unit) -> bool {
    let asked_for_entry = unit.options.stage.is_some() || unit.options.entry_point.is_some();
    !asked_for_entry
        && match &unit.input {
            Input::Wgsl(imports) => !wgsl::has_entry_point(&imports.root.text),
            #[cfg(feature = "glslang")]
            Input::Text(includes) => glslang::is_header(unit, includes),
            _ => false,
        }
}

/// Checks a file that has no entry point. Only WGSL has a meaning outside the file that uses it.
pub(crate) fn check_library(unit: &Unit) -> Result<(), Vec<Diagnostic>> {
    if let Input::Wgsl(imports) = &unit.input {
        wgsl::compose(unit, imports)?;
    }
    Ok(())
}

/// Keeps the entry points that were asked for, out of a module that can hold several.
fn select_entry_points<T>(
    unit: &Unit,
    entry_points: &mut Vec<T>,
    describe: impl Fn(&T) -> (&str, Stage),
) -> Result<(), Diagnostic> {
    let (name, stage) = (unit.options.entry_point.as_deref(), unit.options.stage);
    let listed = entry_points.iter().map(&describe);
    let present = Vec::from_iter(listed.map(|(name, stage)| format!("`{name}` ({stage})")));
    entry_points.retain(|entry_point| {
        let (its_name, its_stage) = describe(entry_point);
        name.is_none_or(|name| name == its_name) && stage.is_none_or(|stage| stage == its_stage)
    });
    if !entry_points.is_empty() {
        return Ok(());
    }
    let stage = stage.map(|stage| format!("{stage} ")).unwrap_or_default();
    let name = name.map(|name| format!(" named `{name}`")).unwrap_or_default();
    let error = Diagnostic::error(
        Code::EntryPoint,
        &unit.path,
        format!("the shader has no {stage}entry point{name}"),
    );
    Err(match present.is_empty() {
        true => error,
        false => error.with_help(format!("it has {}", present.join(", "))),
    })
}
