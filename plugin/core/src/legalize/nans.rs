//! Keeps what comparisons, minima and tests say about NaN.
//!
//! naga reads an unordered comparison as an ordered one and `NMin` as `FMin`, and it cannot write
//! `isnan` or `isinf` for WebGPU.

use rspirv::spirv::{GlslStd450Op as Math, Op, Word};

use super::editor::{Edit, Editor, Outcome, Type};
use crate::spirv::Operands;

/// Each unordered comparison is true when none of these ordered ones is.
const OPPOSITES: &[(Op, &[Op])] = &[
    (Op::FUnordNotEqual, &[Op::FOrdEqual]),
    (Op::FUnordEqual, &[Op::FOrdLessThan, Op::FOrdGreaterThan]),
    (Op::FUnordLessThan, &[Op::FOrdGreaterThanEqual]),
    (Op::FUnordLessThanEqual, &[Op::FOrdGreaterThan]),
    (Op::FUnordGreaterThan, &[Op::FOrdLessThanEqual]),
    (Op::FUnordGreaterThanEqual, &[Op::FOrdLessThan]),
];

pub(super) fn run(e: &mut Editor) -> Outcome {
    e.rewrite(|e, inst| {
        if let Some((_, opposites)) = OPPOSITES.iter().find(|(op, _)| *op == inst.op()) {
            let tests: Vec<_> =
                opposites.iter().map(|&op| e.compare(op, inst.id(0), inst.id(1))).collect();
            let any = tests.into_iter().reduce(|a, b| e.binary(Op::LogicalOr, a, b)).unwrap_or(0);
            return Ok(Edit::Value(e.op(Op::LogicalNot, inst.ty(), &[any])));
        }
        Ok(Edit::Value(match (inst.op(), e.math_function(inst)) {
            (Op::IsNan | Op::IsInf, _) if e.width(e.type_of(inst.id(0))) == 32 => {
                let uint = e.shaped(inst.ty(), Type::UINT);
                let bits = e.bitcast(inst.id(0), uint);
                let magnitude = e.with_constant(Op::BitwiseAnd, bits, 0x7fff_ffff);
                let infinity = e.constant(uint, f32::INFINITY.to_bits().into());
                let op = if inst.op() == Op::IsNan { Op::UGreaterThan } else { Op::IEqual };
                e.compare(op, magnitude, infinity)
            }
            (_, Some(Math::NMin)) => of_numbers(e, Math::FMin, inst.id(2), inst.id(3)),
            (_, Some(Math::NMax)) => of_numbers(e, Math::FMax, inst.id(2), inst.id(3)),
            (_, Some(Math::NClamp)) => {
                let raised = of_numbers(e, Math::FMax, inst.id(2), inst.id(3));
                of_numbers(e, Math::FMin, raised, inst.id(4))
            }
            _ => return Ok(Edit::Keep),
        }))
    })
}

/// The minimum or maximum, or the other operand if one is NaN.
fn of_numbers(e: &mut Editor, function: Math, left: Word, right: Word) -> Word {
    let mut result = e.math(function, e.type_of(left), &[left, right]);
    for (operand, other) in [(left, right), (right, left)] {
        // No constant is a NaN by now.
        if e.global(operand).is_none() {
            let is_number = e.compare(Op::FOrdEqual, operand, operand);
            result = e.select(is_number, result, other);
        }
    }
    result
}
