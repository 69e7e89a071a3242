//! What a module has and needs, read from its SPIR-V.

mod capabilities;
mod interface;
mod layout;
mod locator;
mod scalars;
mod texture;
mod words;

use std::fmt;

use rspirv::{
    dr::{self, Instruction, Operand},
    spirv::{Decoration, Op, StorageClass},
};
use serde::{Deserialize, Serialize};

pub(crate) use capabilities::{declared, inferred, name as capability_name};
pub(crate) use interface::{Entry, Interface, Numeric, Resource, Varying};
pub use layout::{BufferLayout, Field, RustField, StructLayout};
pub(crate) use locator::{Locator, Site};
pub use texture::{SampleType, Texture, TextureDimension};

use crate::{Stage, front::wgsl::unmangle, spirv};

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

    /// Starts with what legalizing may change.
    pub(crate) fn as_written(module: &dr::Module) -> Self {
        let uses = inferred(module);
        Self {
            capabilities: capabilities::names(module, &uses),
            extensions: capabilities::extensions(module, &uses),
            spirv_version: module.header.as_ref().map_or((1, 0), |header| header.version()),
            entry_points: Vec::new(),
            bindings: Vec::new(),
        }
    }

    /// Adds the rest from the legalized module.
    pub(crate) fn finish(&mut self, module: &dr::Module, interface: &Interface) {
        let index = spirv::Index::new(module);
        let globals = module.types_global_values.iter();
        self.bindings = globals.filter_map(|variable| binding(&index, variable)).collect();
        self.bindings.sort_by_key(|binding| (binding.group, binding.binding));
        for binding in &mut self.bindings {
            let mut here = interface.resources.iter().filter(|resource| {
                (resource.group, resource.binding) == (binding.group, binding.binding)
            });
            if let (Some(texture), Some(resource), None) =
                (&mut binding.texture, here.next(), here.next())
            {
                texture.agree_with(resource.ty);
            }
        }
        let entry_points = module.entry_points.iter().map(spirv::describe_entry_point);
        self.entry_points =
            entry_points.map(|(name, stage)| EntryPoint { name: name.to_owned(), stage }).collect();
    }
}

fn binding(index: &spirv::Index<'_>, variable: &Instruction) -> Option<Binding> {
    let id = variable.result_id?;
    let binding = index.decoration_number(id, Decoration::Binding)?;
    let held = index.element_type(variable)?;
    let held_id = held.result_id?;
    let in_storage =
        variable.operands.first() == Some(&Operand::StorageClass(StorageClass::StorageBuffer));
    let kind = match held.class.opcode {
        Op::TypeStruct
            if in_storage || index.decoration(held_id, Decoration::BufferBlock).is_some() =>
        {
            BindingKind::StorageBuffer
        }
        Op::TypeStruct => BindingKind::UniformBuffer,
        Op::TypeImage if held.operands.get(5) == Some(&Operand::LiteralBit32(2)) => {
            BindingKind::StorageTexture
        }
        Op::TypeImage | Op::TypeSampledImage => BindingKind::Texture,
        Op::TypeSampler => BindingKind::Sampler,
        _ => BindingKind::Other,
    };
    Some(Binding {
        group: index.decoration_number(id, Decoration::DescriptorSet).unwrap_or(0),
        binding,
        name: unmangle(index.name(id).or(index.name(held_id)).unwrap_or_default()),
        kind,
        texture: Texture::of_type(index, held),
    })
}
