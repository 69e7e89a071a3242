//! Ends each case with a jump, and each function that has a result with a `return`.
//!
//! Where every path has left already, as after an `if` whose arms both return, SPIR-V needs no such
//! ending. But naga takes a case without one to fall through, and writes it as wrongly as one that
//! does. WGSL and HLSL refuse a function that seems to reach its end with no result.

use hashbrown::HashMap;
use rspirv::{
    dr::Block,
    spirv::{Op, Word},
};

use super::editor::{Editor, Ending, Outcome, Structure};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    let result_types: HashMap<Word, Word> = (e.module.functions.iter())
        .filter_map(|function| Some((function.blocks.first()?.id(), function.def.as_ref()?.ty())))
        .filter(|(_, ty)| e.global(*ty).is_some_and(|ty| ty.op() != Op::TypeVoid))
        .collect();
    e.edit_functions(|e, blocks| {
        let result_type = blocks.first().and_then(|first| result_types.get(&first.id()).copied());
        close(e, blocks, result_type)
    })
}

fn close(e: &mut Editor, blocks: &mut Vec<Block>, result_type: Option<Word>) -> Outcome {
    let structure = Structure::of(e, blocks)?;
    let mut added = Vec::new();
    for (position, block) in blocks.iter_mut().enumerate() {
        let scope = structure.scope(position);
        let end_of_switch = scope.whole_case.and(scope.construct);
        let end_of_switch = end_of_switch.map(|switch| structure.constructs[switch].merge);
        match (block.terminator(), end_of_switch, result_type) {
            (Op::Unreachable, Some(merge), _) => {
                e.statement(Op::Branch, &[merge]);
                block.instructions.pop();
                block.instructions.append(&mut e.code);
            }
            (Op::Unreachable, None, Some(ty)) if scope.construct.is_none() => {
                let zero = e.intern(Op::ConstantNull, Some(ty), Vec::new());
                e.statement(Op::ReturnValue, &[zero]);
                block.instructions.pop();
                block.instructions.append(&mut e.code);
            }
            // naga puts all the rest of the case inside the arms of such a branch.
            (Op::BranchConditional, Some(merge), _) if block.merge().is_none() => {
                let after = e.new_id();
                e.selection_merge(after);
                e.append_to(block);
                e.statement(Op::Branch, &[merge]);
                added.push(e.take_block(after));
            }
            _ => {}
        }
    }
    blocks.append(&mut added);
    Ok(())
}
