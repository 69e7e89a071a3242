//! Drops the code that control never reaches, such as that after an `if` whose arms both return.
//!
//! naga would keep such code and write it out for the driver, and `spirv-val` 2023.1 refuses a
//! `continue` in a `switch` that cannot be reached. A merge block or a continue target must stay,
//! so it is emptied instead.

use rspirv::{dr::Block, spirv::Op};

use super::editor::{Editor, Ending, Kind, Outcome, Structure};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    e.edit_functions(|e, blocks| {
        let structure = Structure::of(e, blocks)?;
        let is_reached = reached(blocks, &structure);
        if !is_reached.contains(&false) {
            return Ok(());
        }
        let unreached = |label| structure.position(label).filter(|&block| !is_reached[block]);
        for construct in &structure.constructs {
            // Every path through a continue construct must lead on to the loop's back edge.
            if !is_reached[construct.header] || structure.scope(construct.header).is_continuing {
                continue;
            }
            let header = &blocks[construct.header];
            let continue_target = header.merge().filter(|_| construct.kind == Kind::Loop);
            if let Some(block) = continue_target.and_then(|merge| unreached(merge.id(1))) {
                e.statement(Op::Branch, &[header.id()]);
                blocks[block] = e.take_block(blocks[block].id());
            }
            if let Some(block) = unreached(construct.merge) {
                e.statement(Op::Unreachable, &[]);
                blocks[block] = e.take_block(construct.merge);
            }
        }
        // This drops the blocks that only the emptied ones led to.
        Structure::of(e, blocks).map(drop)
    })
}

/// Tells for each block whether branches lead to it from the start of the function.
fn reached(blocks: &[Block], structure: &Structure) -> Vec<bool> {
    let mut is_reached = vec![false; blocks.len()];
    let mut pending: Vec<_> = blocks.first().map(Ending::id).into_iter().collect();
    while let Some(label) = pending.pop() {
        if let Some(block) = structure.position(label).filter(|&block| !is_reached[block]) {
            is_reached[block] = true;
            pending.extend(blocks[block].targets());
        }
    }
    is_reached
}
