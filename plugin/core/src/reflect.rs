//! What a module has and needs, read from its SPIR-V.

use std::fmt;

use rspirv::{
    dr::{self, Instruction, Operand},
    spirv::{Decoration, Op, StorageClass},
};
use serde::{Deserialize, Serialize};

use crate::{Stage, front::wgsl::unmangle, spirv};

/// What a module has and needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reflection {
    /// The SPIR-V capabilities of the shader as written, by their names in the specification, sorted.
    pub capabilities: Vec<String>,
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

/// The capabilities that a module declares.
pub(crate) fn capabilities(module: &dr::Module) -> Vec<String> {
    let operands = module.capabilities.iter().flat_map(|declaration| &declaration.operands);
    let mut names: Vec<String> =
        operands.map(|operand| format!("{:?}", operand.unwrap_capability())).collect();
    names.sort();
    names.dedup();
    names
}

impl Reflection {
    /// Reflects a legalized module. `capabilities` are those it had before.
    pub(crate) fn of(module: &dr::Module, capabilities: Vec<String>) -> Self {
        let index = spirv::Index::new(module);
        let mut bindings: Vec<Binding> = module
            .types_global_values
            .iter()
            .filter_map(|variable| binding(&index, variable))
            .collect();
        bindings.sort_by_key(|binding| (binding.group, binding.binding));
        let entry_points = module.entry_points.iter().map(spirv::describe_entry_point);
        Self {
            capabilities,
            entry_points: Vec::from_iter(
                entry_points.map(|(name, stage)| EntryPoint { name: name.to_owned(), stage }),
            ),
            bindings,
        }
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
    })
}
