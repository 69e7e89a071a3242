//! Evaluates `OpSpecConstantOp`.

use rspirv::{
    dr::{Instruction, Operand},
    spirv::{Op, Word},
};

use crate::{
    legalize::editor::{Editor, Type},
    spirv::Operands,
};

/// The constant that an operation on constants comes to.
pub(super) fn evaluate(e: &mut Editor, inst: &Instruction) -> Option<Word> {
    let Operand::LiteralSpecConstantOpInteger(op) = *inst.operands.first()? else { return None };
    let ids = inst.ids(1);
    let literals: Vec<u32> =
        (1 + ids.len()..inst.operands.len()).map(|at| inst.literal(at)).collect();
    match (op, &ids[..]) {
        (Op::CompositeExtract, &[whole]) => {
            literals.iter().try_fold(whole, |whole, &index| part(e, whole, index))
        }
        (Op::CompositeInsert, &[new, whole]) => insert(e, whole, &literals, new),
        (Op::VectorShuffle, &[left, right]) => {
            let count = e.lanes(e.type_of(left));
            let lanes = literals.iter().map(|&index| match index {
                u32::MAX => part(e, left, 0),
                _ if index < count => part(e, left, index),
                _ => part(e, right, index - count),
            });
            let lanes = lanes.collect::<Option<_>>()?;
            Some(composite(e, inst.ty(), lanes))
        }
        (Op::Select, &[condition, yes, no]) if e.lanes(e.type_of(condition)) == 1 => {
            Some(if e.bits(condition)? != 0 { yes } else { no })
        }
        _ => {
            let Type::Vector(scalar, count) = e.ty(inst.ty()) else {
                return lane(e, op, inst.ty(), &ids);
            };
            let lanes = (0..count).map(|index| {
                let operands =
                    ids.iter().map(|&id| part(e, id, index)).collect::<Option<Vec<_>>>()?;
                lane(e, op, scalar, &operands)
            });
            let lanes = lanes.collect::<Option<_>>()?;
            Some(composite(e, inst.ty(), lanes))
        }
    }
}

fn composite(e: &mut Editor, ty: Word, parts: Vec<Word>) -> Word {
    e.intern(Op::ConstantComposite, Some(ty), parts.into_iter().map(Operand::IdRef).collect())
}

fn part(e: &mut Editor, whole: Word, index: u32) -> Option<Word> {
    let constant = e.global(whole)?;
    let ty = Some(e.part(constant.ty(), index)).filter(|&ty| ty != 0)?;
    match constant.op() {
        Op::ConstantComposite => constant.operands.get(index as usize)?.id_ref_any(),
        Op::ConstantNull | Op::Undef if e.part_count(ty).is_none() => Some(e.constant(ty, 0)),
        Op::ConstantNull | Op::Undef => Some(e.intern(Op::ConstantNull, Some(ty), vec![])),
        _ => None,
    }
}

fn insert(e: &mut Editor, whole: Word, path: &[u32], new: Word) -> Option<Word> {
    let Some((&at, rest)) = path.split_first() else { return Some(new) };
    let ty = e.type_of(whole);
    let count = e.part_count(ty).filter(|&count| count < u16::MAX.into())?;
    let parts = (0..count).map(|index| {
        let old = part(e, whole, index)?;
        if index == at { insert(e, old, rest, new) } else { Some(old) }
    });
    let parts = parts.collect::<Option<_>>()?;
    Some(composite(e, ty, parts))
}

/// The unused high bits of a constant, when it is held in 64.
fn spare_bits(e: &Editor, constant: Word) -> u32 {
    64 - e.width(e.type_of(constant)).clamp(1, 64)
}

fn sign_extended(e: &Editor, constant: Word) -> Option<i64> {
    let spare = spare_bits(e, constant);
    Some((e.bits(constant)? << spare) as i64 >> spare)
}

/// The value of an integer constant, by the sign of its type.
pub(super) fn signed(e: &Editor, constant: Word) -> Option<i128> {
    match e.ty(e.type_of(constant)) {
        Type::Int { signed: true, .. } => sign_extended(e, constant).map(i128::from),
        _ => e.bits(constant).map(i128::from),
    }
}

/// The bits of the nearest float of a width, unless that is infinite.
pub(super) fn float_bits(number: f64, width: u32) -> Option<u64> {
    match width {
        16 => {
            let exponent = ((number.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(-14);
            let steps = (number.abs() * 2f64.powi(10 - exponent)).round_ties_even() as u64;
            let magnitude = (((exponent + 14) as u64) << 10).saturating_add(steps);
            (magnitude < 0x7c00).then_some(number.to_bits() >> 63 << 15 | magnitude)
        }
        32 => (number as f32).is_finite().then(|| (number as f32).to_bits().into()),
        _ => number.is_finite().then(|| number.to_bits()),
    }
}

fn float_value(bits: u64, width: u32) -> f64 {
    match width {
        16 => {
            let (exponent, fraction) = ((bits >> 10 & 31) as i32, bits & 1023);
            let steps = fraction + if exponent == 0 { 0 } else { 1024 };
            let sign = if bits & 0x8000 == 0 { 1.0 } else { -1.0 };
            sign * steps as f64 * 2f64.powi(exponent.max(1) - 25)
        }
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

fn lane(e: &mut Editor, op: Op, ty: Word, operands: &[Word]) -> Option<Word> {
    let (first, second) = (*operands.first()?, *operands.get(1).or(operands.first())?);
    let unsigned = |id| Some(e.bits(id)? << spare_bits(e, id) >> spare_bits(e, id));
    let (a, b) = (unsigned(first)?, unsigned(second)?);
    let (x, y) = (sign_extended(e, first)?, sign_extended(e, second)?);
    let float = || float_value(a, e.width(e.type_of(first)));
    let shift = u32::try_from(b).ok();
    let bits = match op {
        Op::Select => return operands.get(if a != 0 { 1 } else { 2 }).copied(),
        Op::UConvert | Op::Bitcast => a,
        Op::SConvert => x as u64,
        Op::FConvert => float_bits(float(), e.width(ty))?,
        Op::QuantizeToF16 => float_bits(float_value(float_bits(float(), 16)?, 16), 32)?,
        Op::SNegate => a.wrapping_neg(),
        Op::Not => !a,
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::UMod => a.checked_rem(b)?,
        Op::SDiv => x.checked_div(y)? as u64,
        Op::SRem => x.checked_rem(y)? as u64,
        Op::SMod => {
            let rest = x.checked_rem(y)?;
            (if rest != 0 && (rest ^ y) < 0 { rest + y } else { rest }) as u64
        }
        Op::ShiftLeftLogical => a.checked_shl(shift?)?,
        Op::ShiftRightLogical => a.checked_shr(shift?)?,
        Op::ShiftRightArithmetic => x.checked_shr(shift?)? as u64,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseXor => a ^ b,
        Op::LogicalNot => (a == 0).into(),
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (x < y).into(),
        Op::SLessThanEqual => (x <= y).into(),
        Op::SGreaterThan => (x > y).into(),
        Op::SGreaterThanEqual => (x >= y).into(),
        _ => return None,
    };
    Some(e.constant(ty, bits))
}
