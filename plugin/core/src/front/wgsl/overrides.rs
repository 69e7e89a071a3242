//! Gives each `override` its value: the pipeline's, or else its default.

use std::borrow::Cow;

use naga::{
    Module, Override,
    back::{
        PipelineConstants,
        pipeline_constants::{PipelineConstantError, process_overrides},
    },
};

use crate::{
    Code, Diagnostic, Language, Stage, back,
    defs::ANY_CONSTANT,
    diagnostic::with_causes,
    engine::{
        SETS_OVERRIDES,
        wgsl::{Composed, spelling, unmangle},
    },
    module::LeftOut,
    source::tokens::tokens,
    spirv::Place,
    unit::Unit,
};

/// The shader with constants in the place of its overrides, and the entry points that it has lost.
pub(super) fn apply(
    mut shader: Composed,
    unit: &Unit,
) -> Result<(Composed, Vec<LeftOut>), Diagnostic> {
    let mut values = PipelineConstants::default();
    for (key, value) in &unit.options.pipeline_constants {
        let number = value.to_string().parse().map_err(|_| {
            let message =
                format!("the pipeline's constant `{key}` is `{value}`, which is no number");
            declaration(unit, Some(key)).error(Code::Settings, message)
        })?;
        values.insert(key.clone(), number);
    }
    if let Some(guess) = values.remove(ANY_CONSTANT) {
        let open = shader.module.overrides.iter().filter(|(_, found)| found.init.is_none());
        values.extend(open.filter_map(|(_, found)| Some((key_of(found)?, guess))));
    }
    let left_out = leave_out_entry_points(&mut shader, &values, unit)?;
    let fixed = process_overrides(&shader.module, &shader.info, None, &values)
        .map_err(|error| explain(&error, &shader.module, unit))?;
    if let (Cow::Owned(module), Cow::Owned(info)) = fixed {
        // The text has only the defaults.
        shader = Composed { module, info, text: shader.text.filter(|_| values.is_empty()) };
    }
    Ok((shader, left_out))
}

/// Each stage of a pipeline has its own constants, and needs only those that its entry point uses.
fn leave_out_entry_points(
    shader: &mut Composed,
    values: &PipelineConstants,
    unit: &Unit,
) -> Result<Vec<LeftOut>, Diagnostic> {
    let Composed { module, info, .. } = shader;
    let have_defaults = module.overrides.iter().all(|(_, found)| found.init.is_some());
    if !SETS_OVERRIDES || have_defaults {
        return Ok(Vec::new());
    }
    let lacks_a_value = |entry: &naga::EntryPoint| {
        let error =
            process_overrides(module, info, Some((entry.stage, &entry.name)), values).err()?;
        matches!(error, PipelineConstantError::MissingValue(_)).then(|| LeftOut {
            name: entry.name.clone(),
            stage: Stage::of_naga(entry.stage),
            error: explain(&error, module, unit),
        })
    };
    let left_out: Vec<_> = module.entry_points.iter().filter_map(lacks_a_value).collect();
    module.entry_points.retain(|entry| left_out.iter().all(|lost| lost.name != entry.name));
    match left_out.first() {
        Some(first) if module.entry_points.is_empty() => return Err(first.error.clone()),
        Some(_) => {
            *info =
                back::validate(module).map_err(|error| Diagnostic::internal(&unit.path, error))?
        }
        None => {}
    }
    Ok(left_out)
}

/// What a pipeline sets an `override` by: its `@id` if it has one, or else its name.
fn key_of(found: &Override) -> Option<String> {
    found.id.map(|id| id.to_string()).or_else(|| found.name.clone())
}

fn explain(error: &PipelineConstantError, module: &Module, unit: &Unit) -> Diagnostic {
    let key = match error {
        PipelineConstantError::MissingValue(key) => key,
        #[cfg(bevy_0_20)]
        PipelineConstantError::NotFound(key) => return unknown_constant(key, module, unit),
        _ if unit.options.pipeline_constants.is_empty() => {
            let message = format!(
                "the shader cannot run with the default of each `override`: {}",
                with_causes(error)
            );
            let help = if SETS_OVERRIDES {
                "change the default, or set a value in the pipeline's `constants`"
            } else {
                "Bevy gives an `override` no other value, so change the default"
            };
            return declaration(unit, None).error(Code::Source, unmangle(&message)).with_help(help);
        }
        _ => {
            let message = format!(
                "the shader cannot run with the pipeline's constants: {}",
                with_causes(error)
            );
            return declaration(unit, None).error(Code::Source, message);
        }
    };
    // naga names one by its `@id` if it has that.
    let has_key = |found: &&Override| found.id.is_some_and(|id| id.to_string() == *key);
    let numbered = module.overrides.iter().map(|(_, found)| found).find(has_key);
    let name = unmangle(numbered.and_then(|found| found.name.as_ref()).unwrap_or(key));
    let (message, help) = if SETS_OVERRIDES {
        (
            format!("`{name}` has no default, and the pipeline gives it no value"),
            format!("write `= VALUE` before its `;`, or add `{key}` to the stage's `constants`"),
        )
    } else {
        let def = spelling::value_of(&name);
        (
            format!("`{name}` has no default, and Bevy gives an `override` no value"),
            format!(
                "write `= VALUE` before its `;`, or `= {def}` to take an integer or a boolean from a shader def"
            ),
        )
    };
    declaration(unit, Some(&name)).error(Code::Source, message).with_help(help)
}

#[cfg(bevy_0_20)]
fn unknown_constant(key: &str, module: &Module, unit: &Unit) -> Diagnostic {
    let keys = module.overrides.iter().filter_map(|(_, found)| key_of(found));
    let keys: Vec<_> = keys.map(|key| format!("`{key}`")).collect();
    let message =
        format!("the pipeline sets the constant `{key}`, and the shader uses no such `override`");
    let error = declaration(unit, None).error(Code::Pipeline, message);
    if keys.is_empty() { error } else { error.with_help(format!("it can set {}", keys.join(", "))) }
}

/// Where an `override` of this name is declared, or the first of any name.
fn declaration(unit: &Unit, name: Option<&str>) -> Place {
    // WESL puts the path of its module in front of the name of an imported one.
    let is_named = |name: &str, declared: &str| {
        let module = name.strip_suffix(declared);
        module.is_some_and(|module| {
            module.is_empty() || unit.options.language == Language::Wesl && module.contains('_')
        })
    };
    let found = unit.input.files().into_iter().find_map(|file| {
        let (_, declared) =
            tokens(&file.text).zip(tokens(&file.text).skip(1)).find(|(keyword, declared)| {
                keyword.text == "override" && name.is_none_or(|name| is_named(name, declared.text))
            })?;
        Some(Place { file: file.path.clone(), span: file.span_of_offset(declared.offset) })
    });
    found.unwrap_or_else(|| Place::of_unit(unit))
}
