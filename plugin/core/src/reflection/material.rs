//! What a material that has no Rust struct must know of its shader. It is stored with the module.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::SampleType;
use crate::diagnostic::Place;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct MaterialInterface {
    /// The values in the shader's own uniform buffers. There is one too many if the list was cut.
    pub uniforms: Vec<Uniform>,
    pub annotations: Vec<Annotation>,
    pub traits: ShaderTraits,
    /// For the functions of a surface shader that is not WGSL: that shader as WGSL.
    pub surface_text: Option<String>,
}

/// A number, a vector or a matrix in a uniform buffer, or an array of one of those.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub(crate) struct Uniform {
    /// A member of a struct is `light.color`, or `lights[1].color`.
    pub name: String,
    pub group: u32,
    pub binding: u32,
    pub offset: u32,
    pub shape: Shape,
    pub strides: Strides,
}

/// The type of a parameter that is made of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shape {
    /// The kind of its numbers. A `bool` is stored as an unsigned integer.
    pub scalar: SampleType,
    /// The components of a vector, or of each column of a matrix.
    pub rows: u32,
    /// The columns of a matrix. Anything else has 1.
    pub columns: u32,
    /// The length, if it is an array.
    pub length: Option<u32>,
}

/// The bytes from one row, one column and one element to the next.
#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub(crate) struct Strides {
    pub row: u32,
    pub column: u32,
    pub element: u32,
}

/// A comment that has `@default`, `@range` or `@color`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Annotation {
    /// The words of the declaration that it is about.
    pub words: Vec<String>,
    /// If that is a member of a struct, the names of the variables and members that have its type.
    pub holders: Vec<String>,
    pub comment: String,
    pub place: Place,
}

/// What a shader does that decides how its material is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ShaderTraits {
    /// It is a surface shader.
    pub is_surface: bool,
    /// It defines `vertex`, or has a vertex stage.
    pub has_vertex: bool,
    /// It may discard a fragment, so a shadow pass must run it.
    pub discards: bool,
    /// It asks for what only the forward pass has: lights, the scene's depth or diffuse transmission.
    pub needs_forward_pass: bool,
    /// It lets the scene behind it show through, by `specular_transmission`.
    pub transmits: bool,
    /// It is a post effect that reads the depth.
    pub reads_screen_depth: bool,
}

/// Prints the type as a message names it: `a vector of 3 floats`.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { scalar, rows, columns, length } = *self;
        if let Some(length) = length {
            write!(f, "an array of {length}, each ")?;
        }
        match (columns, rows) {
            (1, 1) if scalar == SampleType::Int => write!(f, "an int"),
            (1, 1) => write!(f, "a {scalar}"),
            (1, _) => write!(f, "a vector of {rows} {scalar}s"),
            _ => write!(f, "a matrix of {columns} columns and {rows} rows"),
        }
    }
}
