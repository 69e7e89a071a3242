//! Reads and writes a value of a buffer's old type, where the buffer has a new one.

use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::plan::{BufferPlan, Plan, Shape};
use crate::{
    Code, Diagnostic,
    legalize::editor::{Editor, Outcome, Type},
    limits::COPIED_ARRAY_BYTES,
};

/// A longer array is copied in a loop, and so is an array of arrays.
const LONGEST_UNROLLED_ARRAY: u32 = 8;

/// How to reach a value in the new type.
pub(super) enum Access<'a> {
    /// It is there as it is, at these indices.
    Direct(Vec<Word>),
    /// It is a composite of this type, which is reached part by part.
    Parts(Word, Vec<Self>),
    /// It is the transpose of a matrix. The types are its own and that matrix's.
    Transposed(Word, Word, Box<Self>),
    /// It is one of several values, by a run-time index.
    Picked(Vec<Self>, Word),
    /// It is an array, which is copied in a loop.
    Looped(Array<'a>),
}

pub(super) struct Array<'a> {
    ty: Word,
    element: &'a Plan,
    /// The indices that lead to it in the new type.
    path: Vec<Word>,
}

/// A buffer with its new type.
#[derive(Clone, Copy)]
pub(super) struct Buffer<'a> {
    pub variable: Word,
    pub plan: &'a BufferPlan,
}

impl<'a> Buffer<'a> {
    /// `path` leads to what the plan is for, in the new type. `rest` goes on from there, in the old.
    pub fn locate(
        self,
        e: &mut Editor,
        plan: &'a Plan,
        mut path: Vec<Word>,
        rest: &[Word],
    ) -> Outcome<Access<'a>> {
        e.count_growth()?;
        match (&plan.shape, rest) {
            (Shape::Same, _) => Ok(Access::Direct([&path, rest].concat())),
            (Shape::Member(field, inner), _) => {
                path.push(e.uint(self.plan.member_indices[*field]));
                self.locate(e, inner, path, rest)
            }
            (Shape::Transposed(rows), []) => {
                Ok(Access::Transposed(plan.ty, rows.ty, self.locate(e, rows, path, &[])?.into()))
            }
            (Shape::Transposed(rows), [column, row, ..]) => {
                self.locate(e, rows, path, &[*row, *column])
            }
            (Shape::Transposed(_), [_]) => self.parts(e, plan, &path, rest, e.part(plan.ty, 0)),
            (Shape::List(element), [])
                if e.part_count(plan.ty)
                    > Some(if element.has_list() { 1 } else { LONGEST_UNROLLED_ARRAY }) =>
            {
                Ok(Access::Looped(Array { ty: plan.ty, element, path }))
            }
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
        self,
        e: &mut Editor,
        plan: &'a Plan,
        path: &[Word],
        rest: &[Word],
        ty: Word,
    ) -> Outcome<Access<'a>> {
        let parts = (0..e.part_count(ty).unwrap_or(0)).map(|index| {
            let rest = [rest, &[e.uint(index)]].concat();
            self.locate(e, plan, path.to_vec(), &rest)
        });
        Ok(Access::Parts(ty, parts.collect::<Outcome<_>>()?))
    }

    pub fn read(self, e: &mut Editor, access: &Access<'a>) -> Outcome<Word> {
        Ok(match access {
            Access::Direct(path) => e.load(self.variable, path),
            Access::Parts(ty, parts) => {
                e.compose(*ty, parts.len() as u32, |e, part| self.read(e, &parts[part as usize]))?
            }
            Access::Transposed(ty, _, rows) => {
                let rows = self.read(e, rows)?;
                e.op(Op::Transpose, *ty, &[rows])
            }
            Access::Picked(choices, index) => {
                let mut picked = None;
                for (position, choice) in (0..).zip(choices) {
                    let value = self.read(e, choice)?;
                    let Some(earlier) = picked.replace(value) else { continue };
                    let position = e.constant(e.type_of(*index), position);
                    let is_chosen = e.compare(Op::IEqual, *index, position);
                    picked = Some(e.choose(is_chosen, value, earlier)?);
                }
                picked.unwrap_or(0)
            }
            Access::Looped(array) => self.copy_in_loop(e, array, None)?,
        })
    }

    pub fn write(self, e: &mut Editor, access: &Access<'a>, value: Word) -> Outcome {
        match access {
            Access::Direct(path) => e.store(self.variable, path, value),
            Access::Parts(_, parts) => {
                for (index, part) in (0..).zip(parts) {
                    let value = e.extract(value, index);
                    self.write(e, part, value)?;
                }
            }
            Access::Transposed(_, ty, rows) => {
                let value = e.op(Op::Transpose, *ty, &[value]);
                self.write(e, rows, value)?;
            }
            // Storing the whole vector would race with whoever stores its other components.
            Access::Picked(..) => return Err(unreachable_part(e)),
            Access::Looped(array) => _ = self.copy_in_loop(e, array, Some(value))?,
        }
        Ok(())
    }

    /// Calls a new function that writes `value` to an array, or else reads the array. A loop needs
    /// blocks of its own, which cannot be added in the middle of the caller's.
    fn copy_in_loop(self, e: &mut Editor, array: &Array<'a>, value: Option<Word>) -> Outcome<Word> {
        let stored = e.part_at(self.plan.stored, &array.path);
        let stride = e.number(stored, None, Decoration::ArrayStride).unwrap_or(0);
        if u64::from(stride) * u64::from(e.part_count(array.ty).unwrap_or(1)) > COPIED_ARRAY_BYTES {
            let message =
                format!("this copies a padded array of over {} MiB", COPIED_ARRAY_BYTES >> 20);
            return Err(e.refuse(Code::Limit, message).with_help("copy it element by element"));
        }
        let caller = std::mem::take(&mut e.code);
        let function = self.copying_function(e, array, value.is_some());
        e.code = caller;
        let (function, returns) = function?;
        let run_time_indices =
            array.path.iter().copied().filter(|index| e.global(*index).is_none());
        let operands: Vec<_> =
            [function].into_iter().chain(run_time_indices).chain(value).collect();
        Ok(e.op(Op::FunctionCall, returns, &operands))
    }

    /// Adds that function, and gives it with the type of its result.
    fn copying_function(
        self,
        e: &mut Editor,
        array: &Array<'a>,
        writes: bool,
    ) -> Outcome<(Word, Word)> {
        let mut path = array.path.clone();
        for index in &mut path {
            if e.global(*index).is_none() {
                *index = e.op(Op::FunctionParameter, e.type_of(*index), &[]);
            }
        }
        let given = writes.then(|| e.op(Op::FunctionParameter, array.ty, &[]));
        let parameters = std::mem::take(&mut e.code);

        let uint = e.declare(Type::UINT);
        let [copy, counter] = [array.ty, uint].map(|ty| {
            let pointer = e.declare(Type::Pointer(StorageClass::Function, ty));
            e.emit(Op::Variable, pointer, vec![StorageClass::Function.into()])
        });
        if let Some(given) = given {
            e.store(copy, &[], given);
        }
        e.repeat(counter, e.part_count(array.ty).unwrap_or(1), |e, index| {
            let element = self.locate(e, array.element, [&path[..], &[index]].concat(), &[])?;
            if writes {
                let value = e.load(copy, &[index]);
                return self.write(e, &element, value);
            }
            let value = self.read(e, &element)?;
            e.store(copy, &[index], value);
            Ok(())
        })?;
        let returns = if writes {
            e.statement(Op::Return, &[]);
            e.intern(Op::TypeVoid, None, vec![])
        } else {
            let whole = e.load(copy, &[]);
            e.statement(Op::ReturnValue, &[whole]);
            array.ty
        };
        Ok((e.add_function(returns, parameters), returns))
    }
}

pub(super) fn unreachable_part(e: &Editor) -> Diagnostic {
    e.refuse(Code::WgpuLacks, "wgpu cannot change a tightly packed vector at a run-time index")
        .with_help("align the vector as std430 does, or make it an array")
}
