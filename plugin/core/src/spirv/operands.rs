//! Reads an instruction that may be malformed. What is missing reads as 0, which is never an id.

use rspirv::{
    dr::{Instruction, Operand},
    spirv::{Op, Word},
};

/// An instruction's parts. Positions count from the first operand after the result.
pub(crate) trait Operands {
    fn op(&self) -> Op;
    fn result(&self) -> Word;
    /// The type of the result.
    fn ty(&self) -> Word;
    fn id(&self, position: usize) -> Word;
    /// The ids from a position on.
    fn ids(&self, from: usize) -> Vec<Word>;
    fn literal(&self, position: usize) -> u32;
    fn text(&self, position: usize) -> &str;
    fn set(&mut self, position: usize, operand: impl Into<Operand>);
    fn set_id(&mut self, position: usize, id: Word) {
        self.set(position, Operand::IdRef(id));
    }
}

impl Operands for Instruction {
    fn op(&self) -> Op {
        self.class.opcode
    }

    fn result(&self) -> Word {
        self.result_id.unwrap_or(0)
    }

    fn ty(&self) -> Word {
        self.result_type.unwrap_or(0)
    }

    fn id(&self, position: usize) -> Word {
        self.operands.get(position).and_then(Operand::id_ref_any).unwrap_or(0)
    }

    fn ids(&self, from: usize) -> Vec<Word> {
        self.operands.iter().skip(from).filter_map(Operand::id_ref_any).collect()
    }

    fn literal(&self, position: usize) -> u32 {
        if let Some(Operand::LiteralBit32(number)) = self.operands.get(position) {
            *number
        } else {
            0
        }
    }

    fn text(&self, position: usize) -> &str {
        if let Some(Operand::LiteralString(text)) = self.operands.get(position) { text } else { "" }
    }

    fn set(&mut self, position: usize, operand: impl Into<Operand>) {
        if let Some(old) = self.operands.get_mut(position) {
            *old = operand.into();
        }
    }
}
