//! Rewrites the instructions of SPIR-V 1.4 to 1.6, and the memory hints, that naga does not read.

use rspirv::{
    dr::{Instruction, Operand},
    spirv::{MemoryAccess, Op, Word},
};

use super::editor::{Edit, Editor, Outcome, Type};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    // Demotion does not end its block, as `OpKill` must, so it becomes a call.
    let demotes = e.instructions().any(|inst| inst.op() == Op::DemoteToHelperInvocation);
    let discard = if demotes { e.add_procedure(Op::Kill) } else { 0 };
    e.rewrite(|e, inst| {
        match inst.op() {
            Op::TerminateInvocation => *inst = Instruction::new(Op::Kill, None, None, vec![]),
            Op::DemoteToHelperInvocation => {
                e.call_procedure(discard);
                return Ok(Edit::Remove);
            }
            Op::CopyLogical => return Ok(Edit::Value(copy(e, inst.id(0), inst.ty())?)),
            Op::Select
                if !matches!(e.ty(inst.ty()), Type::Vector(..))
                    && e.part_count(inst.ty()).is_some() =>
            {
                return Ok(Edit::Value(select(e, inst.id(0), inst.id(1), inst.id(2))?));
            }
            Op::Select if e.lanes(e.type_of(inst.id(0))) < e.lanes(inst.ty()) => {
                inst.set_id(0, e.gather(&vec![inst.id(0); e.lanes(inst.ty()) as usize]));
            }
            Op::ExpectKHR => return Ok(Edit::Value(inst.id(0))),
            Op::AssumeTrueKHR | Op::Nop => return Ok(Edit::Remove),
            Op::CopyMemory => {
                let value = e.load(inst.id(1), &[]);
                e.store(inst.id(0), &[], value);
                return Ok(Edit::Remove);
            }
            Op::Load => drop_hints(inst, 1),
            Op::Store => drop_hints(inst, 2),
            _ => {}
        }
        Ok(Edit::Keep)
    })
}

fn drop_hints(inst: &mut Instruction, position: usize) {
    if let Some(Operand::MemoryAccess(access)) = inst.operands.get(position)
        && (MemoryAccess::ALIGNED | MemoryAccess::NONTEMPORAL).contains(*access)
    {
        inst.operands.truncate(position);
    }
}

/// The value as a type that differs only in its layout.
fn copy(e: &mut Editor, value: Word, ty: Word) -> Outcome<Word> {
    let Some(count) = e.part_count(ty).filter(|_| e.type_of(value) != ty) else { return Ok(value) };
    e.compose(ty, count, |e, index| {
        let part = e.extract(value, index);
        copy(e, part, e.part(ty, index))
    })
}

fn select(e: &mut Editor, condition: Word, yes: Word, no: Word) -> Outcome<Word> {
    let ty = e.type_of(yes);
    match e.part_count(ty) {
        Some(count) if e.lanes(ty) == 1 => e.compose(ty, count, |e, index| {
            let (yes, no) = (e.extract(yes, index), e.extract(no, index));
            select(e, condition, yes, no)
        }),
        _ => {
            let condition = e.gather(&vec![condition; e.lanes(ty) as usize]);
            Ok(e.select(condition, yes, no))
        }
    }
}
