//! Replaces each phi with a variable, which the blocks before it store to.
//!
//! naga's reader would do the same. With the phis gone first, the passes on control flow can add
//! blocks and move branches freely.

use std::mem::take;

use hashbrown::HashMap;
use rspirv::{
    dr::{Block, Instruction, Operand},
    spirv::{Op, Word},
};

use super::editor::{Editor, Ending, Outcome};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    e.edit_functions(|e, blocks| replace(e, blocks))
}

fn replace(e: &mut Editor, blocks: &mut [Block]) -> Outcome {
    let mut stores: HashMap<Word, Vec<Instruction>> = HashMap::new();
    let instructions = blocks.iter_mut().flat_map(|block| &mut block.instructions);
    for phi in instructions.filter(|instruction| instruction.op() == Op::Phi) {
        e.check_growth()?;
        let variable = e.add_local(phi.ty());
        for at in (0..phi.operands.len()).step_by(2) {
            e.store(variable, &[], phi.id(at));
            stores.entry(phi.id(at + 1)).or_default().extend(take(&mut e.code));
        }
        let operands = vec![Operand::IdRef(variable)];
        *phi = Instruction::new(Op::Load, phi.result_type, phi.result_id, operands);
    }
    for block in blocks {
        if let Some(stores) = stores.remove(&block.id()) {
            e.code = stores;
            e.append_to(block);
        }
    }
    Ok(())
}
