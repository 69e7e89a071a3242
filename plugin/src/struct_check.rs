//! The opt-in comparison of a shader's struct with a Rust type.

use bevy::{
    reflect::{Typed, structs::Struct},
    render::render_resource::{ShaderType, encase::private::StructMetadata},
};
use shader_kiln::{Code, Diagnostic, Module, reflection::RustField};

/// A struct with named fields that derives both `ShaderType` and `Reflect`, and ignores no field.
pub trait ShaderStruct: sealed::Fields {}

impl<T: sealed::Fields> ShaderStruct for T {}

mod sealed {
    use super::{RustField, ShaderType, Struct, StructMetadata, Typed};

    pub trait Fields: Typed {
        fn fields() -> Vec<RustField<'static>>;
    }

    /// The names come from reflection, and the layout from what writes the buffer.
    impl<T, const N: usize> Fields for T
    where
        T: Struct + Typed + ShaderType<ExtraMetadata = StructMetadata<N>>,
    {
        fn fields() -> Vec<RustField<'static>> {
            let names = T::type_info().as_struct().map_or(&[][..], |info| info.field_names());
            let offset =
                |index| if index < N { T::METADATA.offset(index) } else { T::min_size().get() };
            let field = |(index, name): (usize, &&'static str)| RustField {
                name,
                offset: offset(index),
                size: (offset(index + 1) - offset(index))
                    .saturating_sub(T::METADATA.padding(index)),
            };
            names.iter().take(N).enumerate().map(field).collect()
        }
    }
}

/// Refuses a shader unless one of its buffers has the fields of a Rust type, with the same names,
/// offsets and sizes. [`ShaderKilnPlugin::with_struct_check`](crate::ShaderKilnPlugin::with_struct_check)
/// has an example.
#[derive(Clone, Debug)]
pub struct StructCheck {
    pub(crate) path: String,
    variable: String,
    type_name: &'static str,
    fields: Vec<RustField<'static>>,
}

impl StructCheck {
    /// Compares the buffer named `variable` in the shader at `path` with `T`.
    pub fn new<T: ShaderStruct>(path: &str, variable: &str) -> Self {
        Self {
            path: path.to_owned(),
            variable: variable.to_owned(),
            type_name: T::short_type_path(),
            fields: T::fields(),
        }
    }

    pub(crate) fn run(&self, module: &Module) -> Option<Diagnostic> {
        let Self { path, variable, type_name, fields } = self;
        if let Some(buffer) = module.buffers().find(|buffer| buffer.name == variable) {
            return buffer.compare(type_name, fields);
        }
        let present: Vec<_> = module.buffers().map(|buffer| format!("`{}`", buffer.name)).collect();
        let message =
            format!("the shader has no buffer named `{variable}` to compare with `{type_name}`");
        let warning = Diagnostic::warning(Code::Unchecked, path, message);
        Some(if present.is_empty() {
            warning
        } else {
            warning.with_help(format!("it has {}", present.join(", ")))
        })
    }
}
