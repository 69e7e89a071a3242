//! Makes the types of integer operands say what the instruction says.
//!
//! In SPIR-V the opcode decides between signed and unsigned; in naga the type does. This also
//! repairs a bitfield instruction whose base is not of its result type.

use rspirv::{
    dr::Instruction,
    spirv::{GlslStd450Op as Math, Op, Word},
};

use super::editor::{Edit, Editor, Outcome, Type};
use crate::spirv::Operands;

/// Whether an instruction is signed, and the positions of the operands that this applies to.
fn rule(e: &Editor, inst: &Instruction) -> Option<(bool, &'static [usize])> {
    let as_result = || is_signed(e, inst.ty());
    Some(match inst.op() {
        Op::SDiv | Op::SRem | Op::SMod => (true, &[0, 1]),
        Op::UDiv | Op::UMod => (false, &[0, 1]),
        Op::SNegate | Op::ShiftRightArithmetic | Op::BitFieldSExtract => (true, &[0]),
        Op::ConvertSToF | Op::ConvertFToS | Op::SConvert => (true, &[0]),
        Op::ShiftRightLogical | Op::BitFieldUExtract => (false, &[0]),
        Op::ConvertUToF | Op::ConvertFToU | Op::UConvert => (false, &[0]),
        Op::ShiftLeftLogical | Op::BitReverse | Op::BitCount => (as_result()?, &[0]),
        Op::BitFieldInsert => (as_result()?, &[0, 1]),
        Op::AtomicIAdd
        | Op::AtomicISub
        | Op::AtomicAnd
        | Op::AtomicOr
        | Op::AtomicXor
        | Op::AtomicExchange => (as_result()?, &[3]),
        Op::AtomicSMin | Op::AtomicSMax | Op::AtomicUMin | Op::AtomicUMax => (as_result()?, &[3]),
        Op::GroupNonUniformSMin | Op::GroupNonUniformSMax => (true, &[2]),
        Op::GroupNonUniformUMin | Op::GroupNonUniformUMax => (false, &[2]),
        Op::GroupNonUniformBroadcast
        | Op::GroupNonUniformShuffle
        | Op::GroupNonUniformShuffleXor
        | Op::GroupNonUniformShuffleUp
        | Op::GroupNonUniformShuffleDown => (false, &[1, 2]),
        Op::ExtInst => match e.math_function(inst)? {
            Math::SAbs | Math::SSign | Math::SMin | Math::SMax | Math::SClamp => (true, &[2, 3, 4]),
            Math::FindSMsb | Math::Ldexp => (true, &[2, 3]),
            Math::UMin | Math::UMax | Math::UClamp | Math::FindUMsb => (false, &[2, 3, 4]),
            Math::FindILsb => (as_result()?, &[2]),
            Math::PackSnorm4x8 | Math::PackUnorm4x8 | Math::PackHalf2x16 => (false, &[]),
            Math::PackSnorm2x16 | Math::PackUnorm2x16 => (false, &[]),
            Math::UnpackSnorm4x8 | Math::UnpackUnorm4x8 | Math::UnpackHalf2x16 => (false, &[2]),
            Math::UnpackSnorm2x16 | Math::UnpackUnorm2x16 => (false, &[2]),
            _ => return None,
        },
        _ => return None,
    })
}

pub(super) fn run(e: &mut Editor) -> Outcome {
    e.rewrite(|e, inst| {
        let Some((signed, positions)) = rule(e, inst) else { return Ok(Edit::Keep) };
        for &position in
            positions.iter().filter(|&&position| inst.id(position) != 0).collect::<Vec<_>>()
        {
            let ty = with_sign(e, e.type_of(inst.id(position)), signed);
            inst.set_id(position, e.bitcast(inst.id(position), ty));
        }
        let shifts = [Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic];
        if shifts.contains(&inst.op()) && e.width(e.type_of(inst.id(1))) == 64 {
            let narrow = e.shaped(inst.ty(), Type::UINT);
            inst.set_id(1, e.op(Op::UConvert, narrow, &[inst.id(1)]));
        }
        let ty = with_sign(e, inst.ty(), signed);
        let value = match inst.op() {
            Op::SMod => modulo(e, inst.id(0), inst.id(1)),
            _ if ty == inst.ty() => return Ok(Edit::Keep),
            op => e.emit(op, ty, inst.operands.clone()),
        };
        Ok(Edit::Value(e.bitcast(value, inst.ty())))
    })
}

fn is_signed(e: &Editor, ty: Word) -> Option<bool> {
    if let Type::Int { signed, .. } = e.ty(e.scalar(ty)) { Some(signed) } else { None }
}

/// An integer type with that sign; any other type itself.
fn with_sign(e: &mut Editor, ty: Word, signed: bool) -> Word {
    match is_signed(e, ty) {
        Some(has) if has != signed => e.shaped(ty, Type::Int { bits: e.width(ty), signed }),
        _ => ty,
    }
}

/// The remainder with the sign of the divisor. naga computes it in floats, which lose digits.
fn modulo(e: &mut Editor, left: Word, right: Word) -> Word {
    let rest = e.binary(Op::SRem, left, right);
    let zero = e.constant(e.type_of(rest), 0);
    let signs = e.binary(Op::BitwiseXor, rest, right);
    let differ = e.compare(Op::SLessThan, signs, zero);
    let exact = e.compare(Op::IEqual, rest, zero);
    let moved = e.binary(Op::IAdd, rest, right);
    let inexact = e.select(differ, moved, rest);
    e.select(exact, zero, inexact)
}
