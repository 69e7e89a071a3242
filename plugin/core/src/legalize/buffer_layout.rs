//! Keeps every byte of a buffer where its author put it, using only the layouts that WGSL has.
//!
//! naga refuses std140's `mat2`, tightly packed vectors and members out of order. It misreads arrays
//! of `mat2`, and row-major matrices (all of HLSL's) that are stored, copied or not square. Such a
//! buffer gets a type that says the same in plain terms, and each access converts.

mod plan;

use hashbrown::{HashMap, HashSet};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::{
    atomics::atomic_components,
    editor::{Edit, Editor, Outcome, Type, Variable},
};
use crate::{Code, spirv::Operands};
use plan::{Plan, Shape};

/// How to reach a value in the new type.
enum Access {
    /// It is there as it is, at these indices.
    Direct(Vec<Word>),
    /// A composite of this type, part by part.
    Parts(Word, Vec<Access>),
    /// The transpose of a matrix, with the type of each.
    Transposed(Word, Word, Box<Access>),
    /// The component of a vector at a run-time index.
    Picked(Box<Access>, Word),
}

pub(super) fn run(e: &mut Editor) -> Outcome {
    use StorageClass::{PushConstant, StorageBuffer, Uniform};
    let mut buffers = e.variables();
    buffers.retain(|it| matches!(it.class, Uniform | StorageBuffer | PushConstant));
    let (mut plans, mut changed) = (HashMap::new(), Vec::new());
    let with_atomic_vectors: HashSet<Word> = atomic_components(e).into_values().collect();
    for &buffer in &buffers {
        let plan = Plan::of_buffer(e, buffer.holds, with_atomic_vectors.contains(&buffer.id))?;
        if plan.stored != buffer.holds {
            changed.push(Variable { holds: plan.stored, ..buffer });
            plans.insert(buffer.id, plan);
        }
    }
    if changed.is_empty() {
        return Ok(());
    }
    e.redeclare(&changed);
    forget_old_layouts(e, &buffers);

    // Each old pointer, as its buffer and its indices.
    let mut pointers: HashMap<_, _> = changed.iter().map(|it| (it.id, (it.id, vec![]))).collect();
    e.rewrite(|e, it| {
        let Some((buffer, indices)) = pointers.get(&it.id(0)).cloned() else {
            return Ok(Edit::Keep);
        };
        let plan = &plans[&buffer];
        match (it.op(), &plan.shape) {
            (Op::AccessChain, _) => {
                pointers.insert(it.result(), (buffer, it.ids(1)));
                return Ok(Edit::Remove);
            }
            (Op::ArrayLength, Shape::Struct(members)) => {
                it.set(1, members.get(it.literal(1) as usize).map_or(0, |(at, _)| *at));
                return Ok(Edit::Keep);
            }
            _ => {}
        }
        match (it.op(), locate(e, plan, Vec::new(), &indices)?) {
            (Op::Load, access) => Ok(Edit::Value(read(e, buffer, &access))),
            (Op::Store, access) => write(e, buffer, &access, it.id(1)).map(|()| Edit::Remove),
            (_, Access::Direct(path)) => {
                it.set_id(0, e.access(buffer, &path));
                Ok(Edit::Keep)
            }
            _ => Err(unreachable_part(e)),
        }
    })
}

/// `path` leads to what the plan is for, in the new type. `rest` goes on from there, in the old.
fn locate(e: &mut Editor, plan: &Plan, mut path: Vec<Word>, rest: &[Word]) -> Outcome<Access> {
    e.count_growth()?;
    let constant = rest.first().and_then(|&index| e.bits(index)).map(|index| index as u32);
    match (&plan.shape, rest) {
        (Shape::Same, _) => Ok(Access::Direct([&path, rest].concat())),
        (Shape::Transposed(rows), []) => {
            Ok(Access::Transposed(plan.ty, rows.ty, locate(e, rows, path, &[])?.into()))
        }
        (Shape::Transposed(rows), [column, row, ..]) => locate(e, rows, path, &[*row, *column]),
        (Shape::Transposed(_), [_]) => parts(e, plan, &path, rest, e.part(plan.ty, 0)),
        (_, []) => parts(e, plan, &path, rest, plan.ty),
        (Shape::List(element), [index, rest @ ..]) => {
            path.push(*index);
            locate(e, element, path, rest)
        }
        (Shape::Struct(members), [_, rest @ ..]) => {
            let member = constant.and_then(|index| members.get(index as usize));
            let (at, member) = member.ok_or_else(|| unreachable_part(e))?;
            if !matches!(member.shape, Shape::Scalars(_)) {
                path.push(e.uint(*at));
            }
            locate(e, member, path, rest)
        }
        (Shape::Scalars(first), [index, ..]) => Ok(match constant {
            Some(lane) => Access::Direct([path, vec![e.uint(first.saturating_add(lane))]].concat()),
            None => Access::Picked(locate(e, plan, path, &[])?.into(), *index),
        }),
    }
}

/// Locates each part of the composite of type `ty` that `rest` leads to.
fn parts(e: &mut Editor, plan: &Plan, path: &[Word], rest: &[Word], ty: Word) -> Outcome<Access> {
    let parts = (0..e.part_count(ty).unwrap_or(0)).map(|index| {
        let rest = [rest, &[e.uint(index)]].concat();
        locate(e, plan, path.to_vec(), &rest)
    });
    Ok(Access::Parts(ty, parts.collect::<Outcome<_>>()?))
}

fn read(e: &mut Editor, buffer: Word, access: &Access) -> Word {
    match access {
        Access::Direct(path) => e.load(buffer, path),
        Access::Parts(ty, parts) => {
            let parts: Vec<_> = parts.iter().map(|part| read(e, buffer, part)).collect();
            e.op(Op::CompositeConstruct, *ty, &parts)
        }
        Access::Transposed(ty, _, rows) => {
            let rows = read(e, buffer, rows);
            e.op(Op::Transpose, *ty, &[rows])
        }
        Access::Picked(vector, index) => {
            let vector = read(e, buffer, vector);
            e.op(Op::VectorExtractDynamic, e.scalar(e.type_of(vector)), &[vector, *index])
        }
    }
}

fn write(e: &mut Editor, buffer: Word, access: &Access, value: Word) -> Outcome {
    match access {
        Access::Direct(path) => e.store(buffer, path, value),
        Access::Parts(_, parts) => {
            for (index, part) in (0..).zip(parts) {
                let value = e.extract(value, index);
                write(e, buffer, part, value)?;
            }
        }
        Access::Transposed(_, ty, rows) => {
            let value = e.op(Op::Transpose, *ty, &[value]);
            write(e, buffer, rows, value)?;
        }
        // Storing the whole vector would race with whoever stores its other components.
        Access::Picked(..) => return Err(unreachable_part(e)),
    }
    Ok(())
}

fn unreachable_part(e: &Editor) -> crate::Diagnostic {
    e.refuse(Code::WgpuLacks, "wgpu cannot change a tightly packed vector at a run-time index")
        .with_help("align the vector as std430 does, or make it an array")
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
        plan::LAYOUT
            .into_iter()
            .chain([Decoration::Block])
            .for_each(|which| e.undecorate(ty, which));
    }
}
