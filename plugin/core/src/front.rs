//! Front ends: each turns one language into SPIR-V as its compiler writes it.

mod bindings;
pub(crate) mod external;
#[cfg(has_glslang)]
pub(crate) mod glslang;
mod hints;
mod merge;
mod precompiled;
pub(crate) mod surface;
mod unread_inputs;
pub(crate) mod wgsl;

use rspirv::dr;

#[cfg(any(has_glslang, has_external_compilers))]
use crate::unit::unknown_stage;
use crate::{
    Code, DefValue, Diagnostic, Stage,
    engine::{self, wgsl::Composed},
    hlsl,
    module::LeftOut,
    pack::needs_baking,
    reflection::Widths,
    source::Includes,
    unit::{Input, Unit},
};
pub(crate) use hints::with_last_advice;

/// A shader in SPIR-V, not yet legalized.
pub(crate) struct Translation {
    /// Its `OpLine`s name files by their asset paths.
    pub module: dr::Module,
    /// An error among them keeps the shader from running, but not from being inspected.
    pub warnings: Vec<Diagnostic>,
    /// For WGSL, the shader as Bevy would hand it to wgpu.
    pub wgsl: Option<Composed>,
    /// The outputs of Bevy's vertex shader that fragment inputs were placed at by their names.
    pub bevy_varyings: Widths,
    /// The uniform buffers that had to be written as storage buffers.
    pub uniforms_as_storage: Vec<naga::ResourceBinding>,
    pub left_out: Vec<LeftOut>,
}

impl Translation {
    fn new(module: dr::Module, warnings: Vec<Diagnostic>) -> Self {
        Self {
            module,
            warnings,
            wgsl: None,
            bevy_varyings: Widths::new(),
            uniforms_as_storage: Vec::new(),
            left_out: Vec::new(),
        }
    }
}

pub(crate) fn translate(unit: &Unit) -> Result<Translation, Vec<Diagnostic>> {
    let explained =
        |found: Vec<Diagnostic>| found.into_iter().map(|one| explain(one, unit)).collect();
    let translation = if unit.is_surface_functions() {
        surface::translate(unit, run_compiler)
    } else {
        run_compiler(unit)
    };
    let translation = translation.map_err(explained)?;
    Ok(Translation { warnings: explained(translation.warnings), ..translation })
}

/// Composes WGSL and writes no SPIR-V. Any other language is an error that says to bake it.
pub(crate) fn compose(unit: &Unit) -> Result<(Composed, Vec<LeftOut>), Diagnostic> {
    let Input::Wgsl(imports) = &*unit.input else { return Err(needs_baking(&unit.path)) };
    wgsl::compose(unit, imports).map_err(|error| explain(error, unit))
}

fn explain(found: Diagnostic, unit: &Unit) -> Diagnostic {
    surface::at_the_authors_line(hints::add(found, unit), unit)
}

fn run_compiler(unit: &Unit) -> Result<Translation, Vec<Diagnostic>> {
    if let Some(tool) = &unit.options.tool {
        return external::translate(unit, tool);
    }
    match &*unit.input {
        Input::Sealed => {
            Err(Diagnostic::error(Code::Unreadable, &unit.path, "no such file").into())
        }
        Input::Wgsl(imports) => Ok(wgsl::translate(unit, imports)?),
        Input::Binary(bytes) => Ok(precompiled::translate(unit, bytes)?),
        #[cfg(has_glslang)]
        Input::Text(includes) => glslang::translate(unit, includes),
        #[cfg(not(has_glslang))]
        Input::Text(_) => Err(Diagnostic::error(
            Code::Language,
            &unit.path,
            "this build has no GLSL or HLSL compiler",
        )
        .with_help("bake it into a pack, or turn on the `glslang` cargo feature")
        .into()),
    }
}

/// Checks a file that has no entry point. Only WGSL has a meaning outside the file that uses it.
pub(crate) fn check_library(unit: &Unit) -> Result<(), Vec<Diagnostic>> {
    if let Input::Wgsl(imports) = &*unit.input {
        engine::wgsl::check_library(imports, &unit.options.defs)
            .map_err(|error| hints::add(error, unit))?;
    }
    Ok(())
}

/// The text in which the entry points of HLSL or Slang are looked for. Where no preprocessor can run
/// on the shader, that is its files as they are written.
pub(crate) fn text_with_entry_points(unit: &Unit, includes: &Includes) -> String {
    #[cfg(has_glslang)]
    if let Some(text) = glslang::preprocessed(unit, includes) {
        return text;
    }
    let _ = unit;
    hlsl::joined(includes)
}

/// The defs as a C preprocessor takes them.
fn macros(unit: &Unit) -> impl Iterator<Item = (&str, String)> {
    unit.options.defs.iter().map(|(name, value)| match value {
        DefValue::Bool(on) => (name.as_str(), u8::from(*on).to_string()),
        _ => (name.as_str(), value.to_string()),
    })
}

/// Keeps the entry points that were asked for, out of a module that can hold several.
fn select_entry_points<T>(
    unit: &Unit,
    entry_points: &mut Vec<T>,
    describe: impl Fn(&T) -> (&str, Stage),
) -> Result<(), Diagnostic> {
    let (name, stage) = (unit.options.entry_point.as_deref(), unit.options.stage);
    let listed = entry_points.iter().map(&describe);
    let present: Vec<_> = listed.map(|(name, stage)| format!("`{name}` ({stage})")).collect();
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
    Err(if present.is_empty() {
        error
    } else {
        error.with_help(format!("it has {}", present.join(", ")))
    })
}
