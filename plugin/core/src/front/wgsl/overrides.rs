//! Explains why a shader's `override`s cannot be given their defaults.

use naga::{Module, Override, back::pipeline_constants::PipelineConstantError};

use crate::{
    Code, Diagnostic, diagnostic::with_causes, engine::wgsl::unmangle, source::tokens::tokens,
    spirv::Place, unit::Unit,
};

pub(super) fn explain(error: &PipelineConstantError, module: &Module, unit: &Unit) -> Diagnostic {
    let PipelineConstantError::MissingValue(key) = error else {
        let message = format!(
            "the shader cannot run with the default of each `override`: {}",
            with_causes(error)
        );
        return declaration(unit, None)
            .error(Code::Source, unmangle(&message))
            .with_help("Bevy gives an `override` no other value, so change the default");
    };
    // naga names one by its `@id` if it has that.
    let has_key = |found: &&Override| found.id.is_some_and(|id| id.to_string() == *key);
    let numbered = module.overrides.iter().map(|(_, found)| found).find(has_key);
    let name = unmangle(numbered.and_then(|found| found.name.as_ref()).unwrap_or(key));
    let message = format!("`{name}` has no default, and Bevy gives an `override` no value");
    declaration(unit, Some(&name)).error(Code::Source, message).with_help(format!(
        "write `= VALUE` before its `;`, or `= #{{{name}}}` to take an integer or a boolean from a shader def"
    ))
}

/// Where an `override` of this name is declared, or the first of any name.
fn declaration(unit: &Unit, name: Option<&str>) -> Place {
    let found = unit.input.files().into_iter().find_map(|file| {
        let (_, declared) =
            tokens(&file.text).zip(tokens(&file.text).skip(1)).find(|(keyword, declared)| {
                keyword.text == "override" && name.is_none_or(|name| name == declared.text)
            })?;
        Some(Place { file: file.path.clone(), span: file.span_of_offset(declared.offset) })
    });
    found.unwrap_or_else(|| Place::of_unit(unit))
}
