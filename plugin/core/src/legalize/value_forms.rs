//! Rewrites operations that naga has for scalars only or for vectors only, and values it misplaces.

use rspirv::{
    dr::{Instruction, Operand},
    spirv::{Decoration, GlslStd450Op as Math, Op},
};

use super::editor::{Edit, Editor, Outcome, Type};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    fill_empty_structs(e);
    e.rewrite(|e, inst| {
        let lanes = e.lanes(inst.ty());
        Ok(Edit::Value(match (inst.op(), e.math_function(inst)) {
            (Op::LogicalAnd, _) if lanes > 1 => e.select(inst.id(0), inst.id(1), inst.id(0)),
            (Op::LogicalOr, _) if lanes > 1 => e.select(inst.id(0), inst.id(0), inst.id(1)),
            // naga's validator turns down what its reader makes of an `OpUndef` in a function.
            (Op::Undef, _) => e.intern(Op::ConstantNull, inst.result_type, vec![]),
            (Op::CompositeConstruct, _) if inst.operands.is_empty() => {
                e.intern(Op::ConstantNull, inst.result_type, vec![])
            }
            (
                _,
                Some(
                    function
                    @ (Math::Normalize | Math::Reflect | Math::Refract | Math::FaceForward),
                ),
            ) if lanes == 1 => {
                // A scalar is a vector along the first axis.
                let (zero, mut arguments) = (e.constant(inst.ty(), 0), inst.ids(2));
                let vectors = if function == Math::Refract { 2 } else { 3 };
                for argument in arguments.iter_mut().take(vectors) {
                    *argument = e.gather(&[*argument, zero]);
                }
                let ty = e.vector(inst.ty(), 2);
                let result = e.math(function, ty, &arguments);
                e.extract(result, 0)
            }
            _ => return Ok(Edit::Keep),
        }))
    })
}

/// HLSL allows a struct with no members; naga does not.
fn fill_empty_structs(e: &mut Editor) {
    let is_empty = |inst: &Instruction| inst.op() == Op::TypeStruct && inst.operands.is_empty();
    if !e.module.types_global_values.iter().any(is_empty) {
        return;
    }
    let uint = e.declare(Type::UINT);
    let mut globals = e.take_globals();
    globals.sort_by_key(|global| global.result() != uint);
    for mut global in globals {
        if is_empty(&global) {
            global.operands.push(Operand::IdRef(uint));
            e.set_number(global.result(), Some(0), Decoration::Offset, 0);
        } else if global.op() == Op::ConstantComposite && global.operands.is_empty() {
            global =
                Instruction::new(Op::ConstantNull, global.result_type, global.result_id, vec![]);
        }
        e.push_global(global);
    }
}
