//! Spells out carries, full products and integer dot products, which naga does not read.

use rspirv::{
    dr::Instruction,
    spirv::{Op, Word},
};

use super::editor::{Edit, Editor, Outcome, Type};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    e.rewrite(|e, inst| {
        let op = match inst.op() {
            Op::IAddCarry => Op::IAdd,
            Op::ISubBorrow => Op::ISub,
            Op::UMulExtended | Op::SMulExtended => Op::IMul,
            Op::SDot | Op::UDot | Op::SUDot => return Ok(Edit::Value(dot(e, inst))),
            _ => return Ok(Edit::Keep),
        };
        let (a, b) = (inst.id(0), inst.id(1));
        let low = e.binary(op, a, b);
        let high = match inst.op() {
            Op::IAddCarry => is_below(e, low, a),
            Op::ISubBorrow => is_below(e, a, b),
            _ => high_product(e, a, b, inst.op() == Op::SMulExtended),
        };
        Ok(Edit::Value(e.op(Op::CompositeConstruct, inst.ty(), &[low, high])))
    })
}

/// Emits 1 if `left` is below `right`, both read as unsigned, and otherwise 0.
fn is_below(e: &mut Editor, left: Word, right: Word) -> Word {
    let below = e.compare(Op::ULessThan, left, right);
    let (one, zero) = (e.one(e.type_of(left)), e.constant(e.type_of(left), 0));
    e.select(below, one, zero)
}

/// Multiplies by halves, so that it needs no wider integer.
fn high_product(e: &mut Editor, a: Word, b: Word, signed: bool) -> Word {
    let half = u64::from(e.width(e.type_of(a)).clamp(2, 64) / 2);
    let split = |e: &mut Editor, value| {
        let low = e.with_constant(Op::BitwiseAnd, value, (1 << half) - 1);
        (low, e.with_constant(Op::ShiftRightLogical, value, half))
    };
    let multiply_add = |e: &mut Editor, left, right, carry| {
        let product = e.binary(Op::IMul, left, right);
        e.binary(Op::IAdd, product, carry)
    };
    let ((a0, a1), (b0, b1)) = (split(e, a), split(e, b));
    let lowest = e.binary(Op::IMul, a0, b0);
    let carry = split(e, lowest).1;
    let first = multiply_add(e, a1, b0, carry);
    let (middle, first_carry) = split(e, first);
    let second = multiply_add(e, a0, b1, middle);
    let second_carry = split(e, second).1;
    let high = multiply_add(e, a1, b1, first_carry);
    let mut high = e.binary(Op::IAdd, high, second_carry);
    for (factor, other) in [(a, b), (b, a)].into_iter().filter(|_| signed) {
        // Read as unsigned, a negative factor is too large by 2 to the power of the width.
        let sign = e.with_constant(Op::ShiftRightArithmetic, factor, 2 * half - 1);
        let excess = e.binary(Op::BitwiseAnd, sign, other);
        high = e.binary(Op::ISub, high, excess);
    }
    high
}

fn dot(e: &mut Editor, inst: &Instruction) -> Word {
    let left = factors(e, inst.id(0), inst.op() != Op::UDot, inst.ty());
    let right = factors(e, inst.id(1), inst.op() == Op::SDot, inst.ty());
    let products: Vec<_> =
        left.into_iter().zip(right).map(|(a, b)| e.binary(Op::IMul, a, b)).collect();
    products.into_iter().reduce(|sum, product| e.binary(Op::IAdd, sum, product)).unwrap_or(0)
}

/// The components of a vector, or the four bytes of a scalar, as type `ty`.
fn factors(e: &mut Editor, value: Word, signed: bool, ty: Word) -> Vec<Word> {
    let mut lanes = e.components(value);
    if let [packed] = lanes[..] {
        let op = if signed { Op::BitFieldSExtract } else { Op::BitFieldUExtract };
        let mut byte = |offset| {
            let operands = [packed, e.uint(offset), e.uint(8)];
            e.op(op, e.type_of(packed), &operands)
        };
        lanes = [0, 8, 16, 24].map(&mut byte).to_vec();
    }
    let wide = e.declare(Type::Int { bits: e.width(ty), signed });
    for lane in &mut lanes {
        if e.width(e.type_of(*lane)) != e.width(ty) {
            *lane = e.op(if signed { Op::SConvert } else { Op::UConvert }, wide, &[*lane]);
        }
        *lane = e.bitcast(*lane, ty);
    }
    lanes
}
