//! Gives a group and a binding to resources whose source has none.
//!
//! The order is that of a usual Bevy material: a uniform at 0, then each texture with its sampler.

use std::collections::{HashMap, HashSet};

use rspirv::{
    dr::{Instruction, Module, Operand},
    spirv::{Decoration, Op, StorageClass, Word},
};

use crate::{
    Stage,
    spirv::{self, Index, Operands},
    unit::Unit,
};

/// A variable that a pipeline binds.
pub(super) struct Resource {
    pub id: Word,
    /// The variable's name, or its block's.
    pub name: String,
    pub slot: (u32, u32),
    is_uniform_buffer: bool,
    /// A combined sampler needs two bindings.
    width: u32,
}

/// Where a resource goes.
pub(super) enum Wish {
    At(u32, u32),
    /// In the next free binding of a group. Lower ranks choose first.
    Next {
        group: u32,
        rank: usize,
    },
}

/// The bindings of one pipeline's modules.
#[derive(Default)]
pub(super) struct Bindings {
    taken: HashSet<(u32, u32)>,
    by_name: HashMap<String, (u32, u32)>,
}

/// The group for a module's resources that have none. A compute shader has no material.
pub(super) fn default_group(module: &Module, unit: &Unit) -> u32 {
    let mut stages = module.entry_points.iter().map(|entry| spirv::describe_entry_point(entry).1);
    if stages.all(|stage| stage == Stage::Compute) { 0 } else { unit.options.material_group }
}

impl Bindings {
    /// Places a module's resources. One whose name was placed before goes to the same place.
    pub fn assign(&mut self, module: &mut Module, wish: impl Fn(&Resource) -> Wish) {
        let mut open = Vec::new();
        for resource in resources(module) {
            match wish(&resource) {
                Wish::At(group, binding) => self.place(module, &resource, (group, binding)),
                Wish::Next { group, rank } => open.push((resource, group, rank)),
            }
        }
        open.sort_by_key(|(resource, _, rank)| (!resource.is_uniform_buffer, *rank));
        for (resource, group, _) in open {
            let is_free = |first: &u32| {
                (0..resource.width).all(|step| !self.taken.contains(&(group, first + step)))
            };
            let free =
                (u32::from(group != 0 && !resource.is_uniform_buffer)..).find(is_free).unwrap_or(0);
            let slot = self.by_name.get(&resource.name).copied().unwrap_or((group, free));
            self.place(module, &resource, slot);
        }
    }

    fn place(&mut self, module: &mut Module, resource: &Resource, (group, binding): (u32, u32)) {
        self.taken.extend((0..resource.width).map(|step| (group, binding.saturating_add(step))));
        self.by_name.insert(resource.name.clone(), (group, binding));
        decorate(module, resource.id, Decoration::DescriptorSet, group);
        decorate(module, resource.id, Decoration::Binding, binding);
    }
}

/// Sets a decoration that has one number.
pub(super) fn decorate(module: &mut Module, id: Word, decoration: Decoration, number: u32) {
    let head = [Operand::IdRef(id), Operand::Decoration(decoration)];
    module.annotations.retain(|annotation| !annotation.operands.starts_with(&head));
    let operands = head.into_iter().chain([Operand::LiteralBit32(number)]).collect();
    module.annotations.push(Instruction::new(Op::Decorate, None, None, operands));
}

fn resources(module: &Module) -> Vec<Resource> {
    let index = Index::new(module);
    let describe = |variable: &Instruction| {
        let (id, held) = (variable.result_id?, index.element_type(variable)?);
        let binding = index.decoration_number(id, Decoration::Binding)?;
        let is_uniform =
            variable.operands.first() == Some(&Operand::StorageClass(StorageClass::Uniform));
        Some(Resource {
            id,
            name: index.name(id).or(index.name(held.result())).unwrap_or_default().to_owned(),
            slot: (index.decoration_number(id, Decoration::DescriptorSet).unwrap_or(0), binding),
            is_uniform_buffer: is_uniform
                && index.decoration(held.result(), Decoration::Block).is_some(),
            width: if held.op() == Op::TypeSampledImage { 2 } else { 1 },
        })
    };
    module.types_global_values.iter().filter_map(describe).collect()
}
