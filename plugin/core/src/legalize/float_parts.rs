//! Spells out `modf`, `frexp` and `quantizeToF16`, which naga does not read.

use rspirv::spirv::{Capability, GlslStd450Op as Math, Op, Word};

use super::editor::{Edit, Editor, Outcome, Type};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    e.rewrite(|e, inst| {
        if inst.op() == Op::QuantizeToF16 {
            return Ok(Edit::Value(quantize(e, inst.id(0))));
        }
        let function = e.math_function(inst);
        let (first, second) = match function {
            Some(Math::Modf | Math::ModfStruct) => modf(e, inst.id(2)),
            Some(Math::Frexp | Math::FrexpStruct) => frexp(e, inst.id(2)),
            _ => return Ok(Edit::Keep),
        };
        if let Some(Math::Modf | Math::Frexp) = function {
            let second = cast(e, second, e.pointee(e.type_of(inst.id(3))));
            e.store(inst.id(3), &[], second);
            return Ok(Edit::Value(first));
        }
        let second = cast(e, second, e.part(inst.ty(), 1));
        Ok(Edit::Value(e.op(Op::CompositeConstruct, inst.ty(), &[first, second])))
    })
}

/// HLSL keeps an exponent in a float, and a whole part in an integer.
fn cast(e: &mut Editor, value: Word, ty: Word) -> Word {
    match (e.ty(e.scalar(e.type_of(value))), e.ty(e.scalar(ty))) {
        (Type::Int { .. }, Type::Float { .. }) => e.op(Op::ConvertSToF, ty, &[value]),
        (Type::Float { .. }, Type::Int { .. }) => e.op(Op::ConvertFToS, ty, &[value]),
        _ => e.bitcast(value, ty),
    }
}

/// The fraction and the whole part.
fn modf(e: &mut Editor, x: Word) -> (Word, Word) {
    let ty = e.type_of(x);
    let whole = e.math(Math::Trunc, ty, &[x]);
    let fraction = e.binary(Op::FSub, x, whole);
    // Infinity has no fraction, but subtracting it gives NaN.
    let is_whole = e.compare(Op::FOrdEqual, x, whole);
    let zero = e.constant(ty, 0);
    (e.select(is_whole, zero, fraction), whole)
}

/// The significand and the exponent. A subnormal number counts as zero, as Vulkan allows.
fn frexp(e: &mut Editor, x: Word) -> (Word, Word) {
    let (ty, width) = (e.type_of(x), e.width(e.type_of(x)));
    if width == 16 {
        let single = e.shaped(ty, Type::FLOAT);
        let wide = e.op(Op::FConvert, single, &[x]);
        let (significand, exponent) = frexp(e, wide);
        return (e.op(Op::FConvert, ty, &[significand]), exponent);
    }
    let (fraction_bits, exponent_mask): (u64, u64) =
        if width == 64 { (52, 0x7ff) } else { (23, 0xff) };
    // This is the exponent field of the numbers from 0.5 up to 1.
    let half = exponent_mask / 2 - 1;
    if width == 64 {
        e.require(Capability::Int64);
    }
    let (uint, int) =
        (e.shaped(ty, Type::Int { bits: width, signed: false }), e.shaped(ty, Type::INT));
    let bits = e.bitcast(x, uint);
    let shifted = e.with_constant(Op::ShiftRightLogical, bits, fraction_bits);
    let field = e.with_constant(Op::BitwiseAnd, shifted, exponent_mask);
    let field = if width == 64 { e.op(Op::SConvert, int, &[field]) } else { e.bitcast(field, int) };
    let (no_exponent, zero) = (e.constant(int, 0), e.constant(ty, 0));
    let is_zero = e.compare(Op::IEqual, field, no_exponent);

    let rest = e.with_constant(Op::BitwiseAnd, bits, !(exponent_mask << fraction_bits));
    let significand = e.with_constant(Op::BitwiseOr, rest, half << fraction_bits);
    let significand = e.bitcast(significand, ty);
    let exponent = e.with_constant(Op::ISub, field, half);
    (e.select(is_zero, zero, significand), e.select(is_zero, no_exponent, exponent))
}

fn quantize(e: &mut Editor, x: Word) -> Word {
    let uint = e.declare(Type::UINT);
    let mut lanes = e.components(x);
    for lane in &mut lanes {
        let pair = e.gather(&[*lane, *lane]);
        let packed = e.math(Math::PackHalf2x16, uint, &[pair]);
        let pair = e.math(Math::UnpackHalf2x16, e.type_of(pair), &[packed]);
        *lane = e.extract(pair, 0);
    }
    e.gather(&lanes)
}
