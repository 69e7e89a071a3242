//! Gives each block one role, and puts the blocks in the order of their nesting.
//!
//! naga's reader keeps one meaning for each label. If a loop's header is also the merge block of
//! the loop before it, the branch back to that header is read as a `break`. The reader also takes
//! blocks in the order of the file, and runs one that nothing leads to as part of the function.

use hashbrown::{HashMap, HashSet};
use rspirv::{
    dr::{Block, Instruction, Operand},
    spirv::{Op, Word},
};

use super::editor::{Editor, Ending, Kind, Outcome, Role, Structure};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    e.edit_functions(|e, blocks| {
        blocks.iter_mut().for_each(tidy_ending);
        separate_exits(e, blocks);
        separate_loop_headers(e, blocks)
    })
}

fn tidy_ending(block: &mut Block) {
    // Some compilers put an `OpLine` between a merge instruction and its branch.
    if let [before @ .., _] = &mut block.instructions[..] {
        let is_code = |found: &Instruction| !matches!(found.op(), Op::Line | Op::NoLine);
        if let Some(last) = before.iter().rposition(is_code)
            && matches!(before[last].op(), Op::LoopMerge | Op::SelectionMerge)
        {
            before[last..].rotate_left(1);
        }
    }
    let is_selection = block.merge().is_some_and(|merge| merge.op() == Op::SelectionMerge);
    if let Some(branch) = block.instructions.last_mut()
        && branch.op() == Op::BranchConditional
        && branch.id(1) == branch.id(2)
        && !is_selection
    {
        *branch = Instruction::new(Op::Branch, None, None, vec![Operand::IdRef(branch.id(1))]);
    }
}

/// Older compilers use a loop's continue target as a merge block too, and lead a switch straight to
/// the exit of a construct around it. Each such use gets a block of its own, which goes on there.
fn separate_exits(e: &mut Editor, blocks: &mut Vec<Block>) {
    let continue_target = |block: &Block| {
        let merge = block.merge().filter(|merge| merge.op() == Op::LoopMerge)?;
        Some(merge.id(1)).filter(|target| *target != block.id())
    };
    let continue_targets: HashSet<Word> = blocks.iter().filter_map(continue_target).collect();
    let merges: HashSet<Word> =
        blocks.iter().filter_map(Ending::merge).map(|merge| merge.id(0)).collect();
    let mut added = Vec::new();
    let mut detour = |target: Word| {
        let label = e.new_id();
        e.statement(Op::Branch, &[target]);
        added.push(e.take_block(label));
        label
    };
    for block in blocks.iter_mut() {
        let Some(mut merge) = block.merge().map(|merge| merge.id(0)) else { continue };
        if continue_targets.contains(&merge) {
            merge = detour(merge);
            let position = block.start_of_ending();
            block.instructions[position].set_id(0, merge);
        }
        if block.terminator() == Op::Switch {
            let mut detours = HashMap::new();
            block.retarget(|target| {
                let is_exit = merges.contains(&target) || continue_targets.contains(&target);
                match is_exit && target != merge {
                    true => *detours.entry(target).or_insert_with(|| detour(target)),
                    false => target,
                }
            });
        }
    }
    blocks.append(&mut added);
}

/// Puts an empty block before each loop header that is also a merge block, a continue target or a
/// case, and leaves that role to it.
fn separate_loop_headers(e: &mut Editor, blocks: &mut Vec<Block>) -> Outcome {
    let structure = Structure::of(e, blocks)?;
    for construct in structure.constructs.iter().filter(|construct| construct.kind == Kind::Loop) {
        let header = &mut blocks[construct.header];
        if structure.role(header.id()) == Role::Plain {
            continue;
        }
        let (old, new) = e.relabel(header);
        let position = header.start_of_ending();
        let merge = &mut header.instructions[position];
        if merge.id(1) == old {
            merge.set_id(1, new);
        }
        for &block in &construct.back_edges {
            blocks[block].retarget(|target| if target == old { new } else { target });
        }
        e.statement(Op::Branch, &[new]);
        blocks.push(e.take_block(old));
    }
    Ok(())
}
