//! Keeps every byte of a buffer where its author put it, on every back end.
//!
//! naga refuses std140's `mat2`, tightly packed vectors and members out of order. It misreads arrays
//! of `mat2`, and row-major matrices (all of HLSL's) that are stored, copied or not square. Only its
//! SPIR-V writer keeps every offset and stride. Such a buffer gets a type that says the same in
//! plain terms, and each access converts.

mod access;
mod fields;
mod plan;

use hashbrown::{HashMap, HashSet};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::{
    atomics::atomic_components,
    editor::{Edit, Editor, Outcome, Type, Variable},
};
use crate::spirv::Operands;
use access::{Access, Buffer, unreachable_part};
use plan::{BufferPlan, Shape};

pub(super) fn run(e: &mut Editor) -> Outcome {
    use StorageClass::{PushConstant, StorageBuffer, Uniform};
    let mut buffers = e.variables();
    buffers.retain(|buffer| matches!(buffer.class, Uniform | StorageBuffer | PushConstant));
    let (mut plans, mut changed) = (HashMap::new(), Vec::new());
    let with_atomic_vectors: HashSet<Word> = atomic_components(e).into_values().collect();
    for &buffer in &buffers {
        if let Some(plan) = BufferPlan::of(e, buffer, with_atomic_vectors.contains(&buffer.id))? {
            changed.push(Variable { holds: plan.stored, ..buffer });
            plans.insert(buffer.id, plan);
        }
    }
    if changed.is_empty() {
        return Ok(());
    }
    e.redeclare(&changed);
    forget_old_layouts(e, &buffers);

    // This maps each old pointer to its buffer and its indices.
    let mut pointers: HashMap<_, _> =
        changed.iter().map(|buffer| (buffer.id, (buffer.id, vec![]))).collect();
    e.rewrite(|e, inst| {
        let Some((buffer, indices)) = pointers.get(&inst.id(0)).cloned() else {
            return Ok(Edit::Keep);
        };
        let plan = &plans[&buffer];
        match (inst.op(), &plan.root.shape) {
            (Op::AccessChain, _) => {
                pointers.insert(inst.result(), (buffer, inst.ids(1)));
                return Ok(Edit::Remove);
            }
            (Op::ArrayLength, Shape::Parts(members)) => {
                let member = members.get(inst.literal(1) as usize).map(|member| &member.shape);
                let Some(Shape::Member(field, _)) = member else { return Err(unreachable_part(e)) };
                inst.set(1, plan.member_indices[*field]);
                return Ok(Edit::Keep);
            }
            _ => {}
        }
        let stored = Buffer { variable: buffer, plan };
        match (inst.op(), stored.locate(e, &plan.root, Vec::new(), &indices)?) {
            (Op::Load, access) => Ok(Edit::Value(stored.read(e, &access)?)),
            (Op::Store, access) => stored.write(e, &access, inst.id(1)).map(|()| Edit::Remove),
            (_, Access::Direct(path)) => {
                inst.set_id(0, e.access(buffer, &path));
                Ok(Edit::Keep)
            }
            _ => Err(unreachable_part(e)),
        }
    })
}

/// The old types live on as the types of values, where naga would still check their layouts.
fn forget_old_layouts(e: &mut Editor, old: &[Variable]) {
    fn collect(e: &Editor, ty: Word, types: &mut HashSet<Word>) {
        match e.ty(ty) {
            Type::Array(of, _) if types.insert(ty) => collect(e, of, types),
            Type::Struct(members) if types.insert(ty) => {
                members.into_iter().for_each(|member| collect(e, member, types));
            }
            _ => {}
        }
    }
    let (mut before, mut after) = (HashSet::new(), HashSet::new());
    for buffer in old {
        collect(e, buffer.holds, &mut before);
        collect(e, e.pointee(e.type_of(buffer.id)), &mut after);
    }
    for &ty in before.difference(&after) {
        fields::LAYOUT
            .into_iter()
            .chain([Decoration::Block])
            .for_each(|which| e.undecorate(ty, which));
    }
}
