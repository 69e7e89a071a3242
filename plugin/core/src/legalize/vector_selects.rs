//! Selects between vectors of integers or booleans one component at a time.
//!
//! naga writes such a selection as `mix`, which GLSL ES 3.00 has only for floats. Other passes
//! make these selections too, so this one runs after them.

use rspirv::spirv::Op;

use super::editor::{Edit, Editor, Outcome, Type};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    e.rewrite(|e, select| {
        let [condition, yes, no] = [0, 1, 2].map(|position| select.id(position));
        if select.op() != Op::Select
            || e.lanes(e.type_of(condition)) == 1
            || matches!(e.ty(e.scalar(select.ty())), Type::Float { .. })
        {
            return Ok(Edit::Keep);
        }
        let selected = e.compose(select.ty(), e.lanes(select.ty()), |e, lane| {
            let [condition, yes, no] = [condition, yes, no].map(|vector| e.extract(vector, lane));
            Ok(e.select(condition, yes, no))
        });
        selected.map(Edit::Value)
    })
}
