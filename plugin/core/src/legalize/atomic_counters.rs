//! Lowers OpenGL's `atomic_uint` counters to one storage buffer for each binding.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::editor::{Edit, Editor, Outcome, Type};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    let mut slots = BTreeMap::<_, Vec<_>>::new();
    for counter in
        e.variables().into_iter().filter(|variable| variable.class == StorageClass::AtomicCounter)
    {
        let offset = e.number(counter.id, None, Decoration::Offset).unwrap_or(0);
        slots.entry(e.slot(counter.id).unwrap_or_default()).or_default().push((offset, counter));
    }
    if slots.is_empty() {
        return Ok(());
    }
    // This maps each counter to its buffer, and its index there.
    let mut homes = HashMap::new();
    for (slot, mut counters) in slots {
        counters.sort_by_key(|(offset, _)| *offset);
        let members = counters.iter().map(|(_, counter)| packed(e, counter.holds).0).collect();
        let block = e.declare(Type::Struct(members));
        e.decorate(block, None, vec![Decoration::Block.into()]);
        // glslang gives such a buffer this name.
        e.set_name(block, None, &format!("gl_AtomicCounterBlock_{}", slot.1));
        let buffer = e.add_variable(StorageClass::StorageBuffer, block);
        e.set_slot(buffer, slot);
        for (member, (offset, counter)) in (0..).zip(counters) {
            e.set_number(block, Some(member), Decoration::Offset, offset);
            e.set_name(block, Some(member), &e.variable_name(counter));
            e.undecorate(counter.id, Decoration::Binding);
            homes.insert(counter.id, (buffer, e.uint(member)));
        }
    }
    e.require_extension("SPV_KHR_storage_buffer_storage_class");
    e.rewrite(|e, inst| {
        let Some(&(buffer, member)) = homes.get(&inst.id(0)) else { return Ok(Edit::Keep) };
        if inst.op() == Op::AccessChain {
            return Ok(Edit::Value(e.access(buffer, &[vec![member], inst.ids(1)].concat())));
        }
        inst.set_id(0, e.access(buffer, &[member]));
        Ok(Edit::Keep)
    })
}

/// The type with the strides of a buffer, and its size.
fn packed(e: &mut Editor, ty: Word) -> (Word, u32) {
    let Type::Array(of, count) = e.ty(ty) else { return (ty, 4) };
    let (of, stride) = packed(e, of);
    let array = e.declare(Type::Array(of, count));
    e.set_number(array, None, Decoration::ArrayStride, stride);
    (array, stride.saturating_mul(count.unwrap_or(1)))
}
