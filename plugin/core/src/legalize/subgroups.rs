//! Spells out the subgroup operations that naga does not read, with those that it does.

use rspirv::{
    dr::{Instruction, Operand},
    spirv::{
        BuiltIn, Capability, Decoration, GlslStd450Op, GroupOperation, Op, StorageClass, Word,
    },
};

use super::editor::{Edit, Editor, Outcome, Type};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    let mut lane_variable = None;
    e.rewrite(|e, inst| {
        let (scope, value) = (inst.id(0), inst.id(1));
        Ok(Edit::Value(match inst.op() {
            Op::GroupNonUniformElect => {
                e.require(Capability::GroupNonUniformArithmetic);
                let (one, zero) = (e.uint(1), e.uint(0));
                let scan = GroupOperation::ExclusiveScan.into();
                let operands = vec![Operand::IdScope(scope), scan, Operand::IdRef(one)];
                let before = e.emit(Op::GroupNonUniformIAdd, e.type_of(one), operands);
                e.compare(Op::IEqual, before, zero)
            }
            Op::GroupNonUniformAllEqual => all_equal(e, inst),
            Op::GroupNonUniformBallotBitCount => {
                let mut ballot = inst.id(2);
                if inst.operands.get(1) != Some(&GroupOperation::Reduce.into()) {
                    let variable = *lane_variable.get_or_insert_with(|| lane_input(e));
                    let mut lanes = e.load(variable, &[]);
                    if inst.operands.get(1) == Some(&GroupOperation::InclusiveScan.into()) {
                        lanes = e.with_constant(Op::IAdd, lanes, 1);
                    }
                    ballot = lowest_bits(e, ballot, lanes);
                }
                let counts = e.op(Op::BitCount, e.type_of(ballot), &[ballot]);
                let counts = e.components(counts).into_iter();
                counts.reduce(|sum, count| e.binary(Op::IAdd, sum, count)).unwrap_or(0)
            }
            Op::GroupNonUniformQuadSwap => {
                e.require(Capability::GroupNonUniformShuffle);
                // Across is lane ^ 1, down is lane ^ 2, and diagonally is lane ^ 3.
                let mask = e.uint((e.bits(inst.id(2)).unwrap_or(0) as u32 & 3) + 1);
                e.op(Op::GroupNonUniformShuffleXor, inst.ty(), &[scope, value, mask])
            }
            Op::GroupNonUniformQuadBroadcast => {
                e.require(Capability::GroupNonUniformShuffle);
                let variable = *lane_variable.get_or_insert_with(|| lane_input(e));
                let lane = e.load(variable, &[]);
                let first = e.with_constant(Op::BitwiseAnd, lane, !3);
                let source = e.binary(Op::BitwiseOr, first, inst.id(2));
                e.op(Op::GroupNonUniformShuffle, inst.ty(), &[scope, value, source])
            }
            _ => return Ok(Edit::Keep),
        }))
    })
}

/// A ballot with only the bits of its first `count` invocations.
fn lowest_bits(e: &mut Editor, ballot: Word, count: Word) -> Word {
    let zero = e.uint(0);
    let mut words = e.components(ballot);
    for (word, first) in words.iter_mut().zip((0..).step_by(32)) {
        let (start, end) = (e.uint(first), e.uint(first + 32));
        let clamped = e.math(GlslStd450Op::UClamp, e.type_of(count), &[count, start, end]);
        let kept = e.binary(Op::ISub, clamped, start);
        *word = e.op(Op::BitFieldUExtract, e.type_of(*word), &[*word, zero, kept]);
    }
    e.gather(&words)
}

fn all_equal(e: &mut Editor, inst: &Instruction) -> Word {
    e.require(Capability::GroupNonUniformBallot);
    let (scope, mut value) = (inst.id(0), inst.id(1));
    if e.ty(e.scalar(e.type_of(value))) == Type::Bool {
        let uint = e.shaped(e.type_of(value), Type::UINT);
        let (one, zero) = (e.one(uint), e.constant(uint, 0));
        value = e.select(value, one, zero);
    }
    let ty = e.type_of(value);
    let first = e.op(Op::GroupNonUniformBroadcastFirst, ty, &[scope, value]);
    let is_float = matches!(e.ty(e.scalar(ty)), Type::Float { .. });
    let mut equal = e.compare(if is_float { Op::FOrdEqual } else { Op::IEqual }, value, first);
    if e.lanes(ty) > 1 {
        equal = e.op(Op::All, inst.ty(), &[equal]);
    }
    e.op(Op::GroupNonUniformAll, inst.ty(), &[scope, equal])
}

/// The variable that holds an invocation's index in its subgroup.
fn lane_input(e: &mut Editor) -> Word {
    let built_in = BuiltIn::SubgroupLocalInvocationId;
    let declared =
        e.variables().into_iter().find(|variable| e.built_in(variable.id, None) == Some(built_in));
    declared.map(|variable| variable.id).unwrap_or_else(|| {
        let uint = e.declare(Type::UINT);
        let variable = e.add_variable(StorageClass::Input, uint);
        e.decorate(variable, None, vec![Decoration::BuiltIn.into(), built_in.into()]);
        e.decorate(variable, None, vec![Decoration::Flat.into()]);
        variable
    })
}
