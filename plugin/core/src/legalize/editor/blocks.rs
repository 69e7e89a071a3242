//! Adding blocks and local variables to a function, and changing where its blocks lead.

use std::mem::take;

use rspirv::{
    dr::{Block, Instruction, Operand},
    spirv::{Op, SelectionControl, StorageClass, Word},
};

use super::{Editor, Outcome, Type};
use crate::spirv::Operands;

impl Editor<'_> {
    /// Edits the blocks of each function in turn, until one is refused.
    pub fn edit_functions(
        &mut self,
        mut edit: impl FnMut(&mut Self, &mut Vec<Block>) -> Outcome,
    ) -> Outcome {
        let mut functions = take(&mut self.module.functions);
        let outcome = functions.iter_mut().try_for_each(|function| {
            let outcome = edit(self, &mut function.blocks);
            let locals = take(&mut self.locals);
            if let Some(first) = function.blocks.first_mut() {
                first.instructions.splice(0..0, locals);
            }
            outcome
        });
        self.code.clear();
        self.line = None;
        self.module.functions = functions;
        outcome
    }

    /// Adds a variable to the function that [`Editor::edit_functions`] is at.
    pub fn add_local(&mut self, holds: Word) -> Word {
        let pointer = self.declare(Type::Pointer(StorageClass::Function, holds));
        let variable = self.emit(Op::Variable, pointer, vec![StorageClass::Function.into()]);
        self.locals.extend(self.code.pop());
        variable
    }

    /// Makes a block of the pending code.
    pub fn take_block(&mut self, label: Word) -> Block {
        let label = Some(Instruction::new(Op::Label, None, Some(label), vec![]));
        Block { label, instructions: take(&mut self.code) }
    }

    /// Puts the pending code at the end of a block, before its branch.
    pub fn append_to(&mut self, block: &mut Block) {
        let end = block.start_of_ending();
        block.instructions.splice(end..end, self.code.drain(..));
    }

    /// Gives a block a new label, and returns its old label and its new one. Branches still lead to
    /// the old label, so a block that takes it comes before this one.
    pub fn relabel(&mut self, block: &mut Block) -> (Word, Word) {
        let (old, new) = (block.id(), self.new_id());
        block.label = Some(Instruction::new(Op::Label, None, Some(new), vec![]));
        (old, new)
    }

    /// Emits the merge instruction of a selection.
    pub fn selection_merge(&mut self, merge: Word) {
        let operands = vec![Operand::IdRef(merge), SelectionControl::NONE.into()];
        self.code.push(Instruction::new(Op::SelectionMerge, None, None, operands));
    }

    /// Emits the header of an `if` with no `else`.
    pub fn branch_if(&mut self, condition: Word, target: Word, merge: Word) {
        self.selection_merge(merge);
        self.statement(Op::BranchConditional, &[condition, target, merge]);
    }
}

/// How a block ends. The block may be malformed.
pub(in crate::legalize) trait Ending {
    /// The block's label.
    fn id(&self) -> Word;
    /// The opcode of the last instruction.
    fn terminator(&self) -> Op;
    /// The merge instruction, if the block is the header of a selection or a loop.
    fn merge(&self) -> Option<&Instruction>;
    /// Where the last instruction stands, or the merge instruction that goes with it.
    fn start_of_ending(&self) -> usize;
    /// The labels that the block branches to. A label may be listed more than once.
    fn targets(&self) -> Vec<Word>;
    /// Replaces each label that the block branches to.
    fn retarget(&mut self, replace: impl FnMut(Word) -> Word);
}

impl Ending for Block {
    fn id(&self) -> Word {
        self.label_id().unwrap_or(0)
    }

    fn terminator(&self) -> Op {
        self.instructions.last().map_or(Op::Nop, Operands::op)
    }

    fn merge(&self) -> Option<&Instruction> {
        let [.., merge, _] = &self.instructions[..] else { return None };
        matches!(merge.op(), Op::LoopMerge | Op::SelectionMerge).then_some(merge)
    }

    fn start_of_ending(&self) -> usize {
        self.instructions.len().saturating_sub(if self.merge().is_some() { 2 } else { 1 })
    }

    fn targets(&self) -> Vec<Word> {
        let branch = self.instructions.last().zip(first_target(self.terminator()));
        branch.map_or_else(Vec::new, |(branch, first)| branch.ids(first))
    }

    fn retarget(&mut self, mut replace: impl FnMut(Word) -> Word) {
        let Some(first) = first_target(self.terminator()) else { return };
        let Some(branch) = self.instructions.last_mut() else { return };
        for label in branch.operands.iter_mut().skip(first).filter_map(Operand::id_ref_any_mut) {
            *label = replace(*label);
        }
    }
}

/// The position of the first label among a branch's operands.
fn first_target(terminator: Op) -> Option<usize> {
    match terminator {
        Op::Branch => Some(0),
        Op::BranchConditional | Op::Switch => Some(1),
        _ => None,
    }
}
