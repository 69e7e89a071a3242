//! The parameters of one material or effect.

use std::panic::Location;

use bevy::prelude::*;
use shader_kiln::material::{Assignment, MaterialLayout, SourceLine};

use super::ParameterValue;

/// The values that a material gives its shader, by name.
///
/// Once the shader has been compiled, this lists all that it declares, each with its value, its
/// default and its range. An inspector can show and edit that list through Bevy's reflection.
#[derive(Clone, Debug, Default, Reflect)]
#[reflect(Clone, Debug, Default)]
#[cfg_attr(target_arch = "wasm32", reflect(no_auto_register))]
pub struct Parameters {
    list: Vec<Parameter>,
}

/// One of [`Parameters`].
#[derive(Clone, Debug, Reflect)]
#[reflect(Clone, Debug)]
#[cfg_attr(target_arch = "wasm32", reflect(no_auto_register))]
#[non_exhaustive]
pub struct Parameter {
    /// The name in the shader.
    pub name: String,
    /// What it was set to, or else its default.
    pub value: ParameterValue,
    /// Its default. It is `None` before the shader has been compiled, and for a name that the shader lacks.
    pub default: Option<ParameterValue>,
    /// The least and the greatest value to offer, from `@range` in the shader. Nothing is clamped to it.
    pub range: Option<(f32, f32)>,
    /// Where it was set. An inspector sets it from nowhere.
    #[reflect(ignore, clone)]
    line: Option<SourceLine>,
}

impl Parameter {
    /// Whether it has a value of its own, which a new default in the shader leaves alone.
    fn is_set(&self) -> bool {
        self.line.is_some() || self.default.as_ref() != Some(&self.value)
    }

    pub(super) fn line(&self) -> SourceLine {
        self.line.clone().unwrap_or_else(SourceLine::unknown)
    }
}

impl Parameters {
    /// Sets a parameter. A wrong name or type is logged as an error at the line of this call, and is
    /// among [`ShaderKiln::parameter_errors`](crate::ShaderKiln::parameter_errors).
    #[track_caller]
    pub fn set(&mut self, name: &str, value: impl Into<ParameterValue>) {
        self.set_at(name, value.into(), SourceLine::in_code(Location::caller()));
    }

    pub(super) fn set_at(&mut self, name: &str, value: ParameterValue, line: SourceLine) {
        let line = Some(line);
        match self.list.iter_mut().find(|known| known.name == name) {
            Some(known) => (known.value, known.line) = (value, line),
            None => self.list.push(Parameter {
                name: name.to_owned(),
                value,
                default: None,
                range: None,
                line,
            }),
        }
    }

    /// Takes a parameter back to the shader's default.
    pub fn reset(&mut self, name: &str) {
        self.list.retain(|known| known.name != name);
    }

    /// A parameter's value.
    pub fn get(&self, name: &str) -> Option<&ParameterValue> {
        Some(&self.find(name)?.value)
    }

    /// Every parameter, in the order of the shader's declarations.
    pub fn iter(&self) -> impl Iterator<Item = &Parameter> {
        self.list.iter()
    }

    pub(super) fn find(&self, name: &str) -> Option<&Parameter> {
        self.list.iter().find(|known| known.name == name)
    }

    pub(super) fn assignments(&self) -> Vec<Assignment> {
        let set = self.list.iter().filter(|known| known.is_set());
        set.map(|known| Assignment::new(&known.name, known.value.to_core(), known.line())).collect()
    }

    /// Lists what a layout declares, and keeps every value that was set.
    pub(super) fn follow(&mut self, layout: &MaterialLayout) {
        let mut set = std::mem::take(&mut self.list);
        set.retain(Parameter::is_set);
        for declared in &layout.parameters {
            let default =
                declared.default_numbers().and_then(|value| ParameterValue::typed(value, declared));
            let default = default.unwrap_or(ParameterValue::Texture(None));
            let own = set
                .iter()
                .position(|known| known.name == declared.name)
                .map(|place| set.remove(place));
            let (value, line) = match own {
                // A material file has only lists of numbers, and an inspector needs the real type.
                Some(Parameter {
                    value: value @ (ParameterValue::Array(_) | ParameterValue::Int(_)),
                    line,
                    ..
                }) => (ParameterValue::typed(&value.to_core(), declared).unwrap_or(value), line),
                Some(own) => (own.value, own.line),
                None => (default.clone(), None),
            };
            let (name, range) = (declared.name.clone(), declared.range);
            self.list.push(Parameter { name, value, default: Some(default), range, line });
        }
        self.list.extend(set.into_iter().map(|unknown| Parameter {
            default: None,
            range: None,
            ..unknown
        }));
    }
}
