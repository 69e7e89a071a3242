//! Keeps every byte of a buffer where its author put it, on every back end.
//!
//! naga refuses std140's `mat2`, tightly packed vectors and members out of order. It misreads arrays
//! of `mat2`, and row-major matrices (all of HLSL's) that are stored, copied or not square. Only its
//! SPIR-V writer keeps every offset and stride. Such a buffer gets a type that says the same in
//! plain terms, and each access converts.

mod fields;
mod plan;

use hashbrown::{HashMap, HashSet};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::{
    atomics::atomic_components,
    editor::{Edit, Editor, Outcome, Type, Variable},
};
use crate::{Code, spirv::Operands};
use plan::{BufferPlan, Plan, Shape};

/// How to reach a value in the new type.
enum Access {
    /// It is there as it is, at these indices.
    Direct(Vec<Word>),
    /// A composite of this type, part by part.
    Parts(Word, Vec<Access>),
    /// The transpose of a matrix, with the type of each.
    Transposed(Word, Word, Box<Access>),
    /// One of several values, by a run-time index.
    Picked(Vec<Access>, Word),
}

pub(super) fn run(e: &mut Editor) -> Outcome {
    use StorageClass::{PushConstant, StorageBuffer, Uniform};
    let mut buffers = e.variables();
    buffers.retain(|it| matches!(it.class, Uniform | StorageBuffer | PushConstant));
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

    // Each old pointer, as its buffer and its indices.
    let mut pointers: HashMap<_, _> = changed.iter().map(|it| (it.id, (it.id, vec![]))).collect();
    e.rewrite(|e, it| {
        let Some((buffer, indices)) = pointers.get(&it.id(0)).cloned() else {
            return Ok(Edit::Keep);
        };
        let plan = &plans[&buffer];
        match (it.op(), &plan.root.shape) {
            (Op::AccessChain, _) => {
                pointers.insert(it.result(), (buffer, it.ids(1)));
                return Ok(Edit::Remove);
            }
            (Op::ArrayLength, Shape::Parts(members)) => {
                let member = members.get(it.literal(1) as usize).map(|member| &member.shape);
                let Some(Shape::Member(field, _)) = member else { return Err(unreachable_part(e)) };
                it.set(1, plan.member_indices[*field]);
                return Ok(Edit::Keep);
            }
            _ => {}
        }
        match (it.op(), plan.locate(e, &plan.root, Vec::new(), &indices)?) {
            (Op::Load, access) => Ok(Edit::Value(read(e, buffer, &access)?)),
            (Op::Store, access) => write(e, buffer, &access, it.id(1)).map(|()| Edit::Remove),
            (_, Access::Direct(path)) => {
                it.set_id(0, e.access(buffer, &path));
                Ok(Edit::Keep)
            }
            _ => Err(unreachable_part(e)),
        }
    })
}

impl BufferPlan {
    /// `path` leads to what the plan is for, in the new type. `rest` goes on from there, in the old.
    fn locate(
        &self,
        e: &mut Editor,
        plan: &Plan,
        mut path: Vec<Word>,
        rest: &[Word],
    ) -> Outcome<Access> {
        e.count_growth()?;
        match (&plan.shape, rest) {
            (Shape::Same, _) => Ok(Access::Direct([&path, rest].concat())),
            (Shape::Member(field, inner), _) => {
                path.push(e.uint(self.member_indices[*field]));
                self.locate(e, inner, path, rest)
            }
            (Shape::Transposed(rows), []) => {
                Ok(Access::Transposed(plan.ty, rows.ty, self.locate(e, rows, path, &[])?.into()))
            }
            (Shape::Transposed(rows), [column, row, ..]) => {
                self.locate(e, rows, path, &[*row, *column])
            }
            (Shape::Transposed(_), [_]) => self.parts(e, plan, &path, rest, e.part(plan.ty, 0)),
            (_, []) => self.parts(e, plan, &path, rest, plan.ty),
            (Shape::List(element), [index, rest @ ..]) => {
                path.push(*index);
                self.locate(e, element, path, rest)
            }
            (Shape::Parts(parts), [index, rest @ ..]) => {
                if let Some(part) = e.bits(*index).and_then(|index| parts.get(index as usize)) {
                    return self.locate(e, part, path, rest);
                }
                let choices = parts.iter().map(|part| self.locate(e, part, path.clone(), rest));
                Ok(Access::Picked(choices.collect::<Outcome<_>>()?, *index))
            }
        }
    }

    /// Locates each part of the composite of type `ty` that `rest` leads to.
    fn parts(
        &self,
        e: &mut Editor,
        plan: &Plan,
        path: &[Word],
        rest: &[Word],
        ty: Word,
    ) -> Outcome<Access> {
        let parts = (0..e.part_count(ty).unwrap_or(0)).map(|index| {
            let rest = [rest, &[e.uint(index)]].concat();
            self.locate(e, plan, path.to_vec(), &rest)
        });
        Ok(Access::Parts(ty, parts.collect::<Outcome<_>>()?))
    }
}

fn read(e: &mut Editor, buffer: Word, access: &Access) -> Outcome<Word> {
    Ok(match access {
        Access::Direct(path) => e.load(buffer, path),
        Access::Parts(ty, parts) => {
            e.compose(*ty, parts.len() as u32, |e, part| read(e, buffer, &parts[part as usize]))?
        }
        Access::Transposed(ty, _, rows) => {
            let rows = read(e, buffer, rows)?;
            e.op(Op::Transpose, *ty, &[rows])
        }
        Access::Picked(choices, index) => {
            let mut picked = None;
            for (position, choice) in (0..).zip(choices) {
                let value = read(e, buffer, choice)?;
                let Some(earlier) = picked.replace(value) else { continue };
                let position = e.constant(e.type_of(*index), position);
                let is_chosen = e.compare(Op::IEqual, *index, position);
                picked = Some(e.choose(is_chosen, value, earlier)?);
            }
            picked.unwrap_or(0)
        }
    })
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
        fields::LAYOUT
            .into_iter()
            .chain([Decoration::Block])
            .for_each(|which| e.undecorate(ty, which));
    }
}
