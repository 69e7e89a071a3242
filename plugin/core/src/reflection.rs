//! What a compiled module declares and needs.
//!
//! The summary, [`Reflection`], and its parts are also at the crate's root.

mod interface;
mod layout;
mod material;
mod texture;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use interface::{
    EntryPointInterface, Interface, Numeric, Resource, Site, Varying, Widths,
};
pub use layout::{BufferLayout, Field, RustField, StructLayout};
pub(crate) use material::{Annotation, MaterialInterface, Strides, Uniform};
pub use material::{ShaderTraits, Shape};
pub use texture::{SampleType, Texture, TextureDimension};

use crate::Stage;
pub use crate::requirement::UnmetRequirement;

/// What a module has and needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reflection {
    /// The SPIR-V capabilities that the shader as written declares or uses, by their names in the
    /// specification, sorted.
    pub capabilities: Vec<String>,
    /// The SPIR-V extensions that the shader as written declares or needs, sorted.
    pub extensions: Vec<String>,
    /// The SPIR-V version of the shader as written: major and minor.
    pub spirv_version: (u8, u8),
    /// The entry points.
    pub entry_points: Vec<EntryPoint>,
    /// The resources as a pipeline must bind them, sorted by group and binding.
    pub bindings: Vec<Binding>,
}

/// A function that a pipeline can run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The name that a pipeline asks for.
    pub name: String,
    /// The stage that it runs in.
    pub stage: Stage,
}

/// A resource that a shader declares.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Binding {
    /// The bind group: a descriptor set in GLSL, a register space in HLSL.
    pub group: u32,
    /// The number within the group.
    pub binding: u32,
    /// The variable's name, or its block's. Empty if the module has no names.
    pub name: String,
    /// What is bound there.
    pub kind: BindingKind,
    /// More about a texture or a storage texture.
    pub texture: Option<Texture>,
}

/// The kind of resource in a [`Binding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum BindingKind {
    /// A uniform buffer.
    UniformBuffer,
    /// A storage buffer.
    StorageBuffer,
    /// A sampled texture.
    Texture,
    /// A storage texture.
    StorageTexture,
    /// A sampler.
    Sampler,
    /// Anything else, such as an acceleration structure.
    Other,
}

impl fmt::Display for BindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::UniformBuffer => "uniform_buffer",
            Self::StorageBuffer => "storage_buffer",
            Self::Texture => "texture",
            Self::StorageTexture => "storage_texture",
            Self::Sampler => "sampler",
            Self::Other => "other",
        })
    }
}

impl Reflection {
    /// The entry point of a stage, if the module has exactly one for it. wgpu runs that one for a
    /// pipeline that names none.
    pub fn only_entry_point(&self, stage: Stage) -> Option<&EntryPoint> {
        let mut of_stage = self.entry_points.iter().filter(|entry| entry.stage == stage);
        of_stage.next().filter(|_| of_stage.next().is_none())
    }
}
