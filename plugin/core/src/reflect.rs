//! Reads from a module what it declares and needs. The results are the types in `reflection`.

mod capabilities;
mod interface;
mod layout;
mod locator;
mod material;
mod scalars;
mod texture;
pub(crate) mod uniforms;
mod words;

use rspirv::{
    dr::{self, Instruction, Operand},
    spirv::{Decoration, Op, StorageClass},
};

pub(crate) use capabilities::{declared, inferred, name as capability_name};
pub(crate) use locator::Locator;

use crate::{
    Binding, BindingKind, EntryPoint, Reflection, Stage, Texture, engine::wgsl::unmangle,
    reflection::Interface, spirv,
};

impl Reflection {
    /// Starts a reflection with the parts that legalizing may change, as the author wrote them.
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

    /// The reflection of a shader that has no SPIR-V to be read.
    pub(crate) fn of_entry_points(module: &naga::Module) -> Self {
        let entry_points = module.entry_points.iter().map(|entry| EntryPoint {
            name: entry.name.clone(),
            stage: Stage::of_naga(entry.stage),
        });
        Self {
            capabilities: Default::default(),
            extensions: Default::default(),
            spirv_version: (1, 0),
            entry_points: entry_points.collect(),
            bindings: Vec::new(),
        }
    }

    /// Takes the entry points and bindings of an interface that differs from the SPIR-V's.
    pub(crate) fn keep_only(&mut self, interface: &Interface) {
        let entries = interface.entry_points.iter();
        self.entry_points = entries
            .map(|entry| EntryPoint { name: entry.name.clone(), stage: entry.stage })
            .collect();
        self.bindings.retain(|binding| {
            let mut resources = interface.resources.iter();
            resources.any(|kept| (kept.group, kept.binding) == (binding.group, binding.binding))
        });
    }

    /// Adds the bindings and entry points, from the legalized module.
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
