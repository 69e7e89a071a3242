//! Passes each value that is used outside its scope through a variable.
//!
//! In SPIR-V a value lives on after the loop or the case that made it. naga's reader cannot keep a
//! pointer that long, and the passes that move branches leave values that no longer dominate their
//! uses.
//!
//! A loop's continue construct, such as the step of a `for` loop, counts as outside its body.
//! naga's writers for HLSL, MSL and GLSL put that code above the body. There they work out each of
//! the body's values again, from variables that may have changed since. The writer for MSL does the
//! same with the test that ends a `do` loop, so that test gets a variable too.

use std::mem::take;

use hashbrown::HashMap;
use rspirv::{
    dr::{Block, Instruction, Operand},
    spirv::{Op, Word},
};

use super::editor::{Editor, Ending, Outcome, Structure, Type};
use crate::{Code, limits::NESTING, spirv::Operands};

pub(super) fn run(e: &mut Editor) -> Outcome {
    e.edit_functions(|e, blocks| {
        if blocks.len() < 2 {
            return Ok(());
        }
        let structure = Structure::of(e, blocks)?;
        let mut carrier = Carrier::new(blocks, &structure);
        for (position, block) in blocks.iter_mut().enumerate() {
            carrier.carry_into(e, block, position)?;
        }
        carrier.add_stores(e, blocks);
        keep_last_tests(e, blocks, &structure);
        Ok(())
    })
}

/// Brings the values of one function to the blocks that use them.
struct Carrier<'a> {
    structure: &'a Structure,
    /// The position of the block that defines each value.
    homes: HashMap<Word, usize>,
    /// The instructions that make pointers, which no variable can hold.
    pointers: HashMap<Word, Instruction>,
    /// The variable that holds each carried value.
    holders: HashMap<Word, Word>,
}

impl<'a> Carrier<'a> {
    fn new(blocks: &[Block], structure: &'a Structure) -> Self {
        let (mut homes, mut pointers) = (HashMap::new(), HashMap::new());
        for (position, block) in blocks.iter().enumerate() {
            for instruction in &block.instructions {
                let Some(value) = instruction.result_id else { continue };
                homes.insert(value, position);
                if let Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject = instruction.op()
                {
                    pointers.insert(value, instruction.clone());
                }
            }
        }
        Self { structure, homes, pointers, holders: HashMap::new() }
    }

    fn is_out_of_scope(&self, value: Word, block: usize) -> bool {
        self.homes.get(&value).is_some_and(|&home| !self.structure.is_in_scope(home, block))
    }

    fn carry_into(&mut self, e: &mut Editor, block: &mut Block, position: usize) -> Outcome {
        let operands = block.instructions.iter().flat_map(|instruction| &instruction.operands);
        if !operands.filter_map(Operand::id_ref_any).any(|id| self.is_out_of_scope(id, position)) {
            return Ok(());
        }
        let mut instructions = block.instructions.clone();
        let mut ending = instructions.split_off(block.start_of_ending());
        for mut instruction in instructions {
            self.carry_operands(e, &mut instruction, position, 0)?;
            e.code.push(instruction);
        }
        if let Some(branch) = ending.last_mut() {
            self.carry_operands(e, branch, position, 0)?;
        }
        block.instructions = [take(&mut e.code), ending].concat();
        Ok(())
    }

    fn carry_operands(
        &mut self,
        e: &mut Editor,
        instruction: &mut Instruction,
        block: usize,
        depth: usize,
    ) -> Outcome {
        for id in instruction.operands.iter_mut().filter_map(Operand::id_ref_any_mut) {
            *id = self.carry(e, *id, block, depth)?;
        }
        Ok(())
    }

    /// Gives what `block` should use for a value, and emits the code that makes it.
    fn carry(&mut self, e: &mut Editor, value: Word, block: usize, depth: usize) -> Outcome<Word> {
        let ty = e.type_of(value);
        if !self.is_out_of_scope(value, block) || e.is_opaque(ty) {
            return Ok(value);
        }
        e.count_growth()?;
        if !matches!(e.ty(ty), Type::Pointer(..)) {
            let holder = *self.holders.entry(value).or_insert_with(|| e.add_local(ty));
            return Ok(e.load(holder, &[]));
        }
        if depth >= NESTING {
            return Err(e.refuse(Code::Limit, format!("access chains nest over {NESTING} deep")));
        }
        let Some(mut pointer) = self.pointers.get(&value).cloned() else { return Ok(value) };
        self.carry_operands(e, &mut pointer, block, depth + 1)?;
        Ok(e.emit(pointer.op(), ty, pointer.operands))
    }

    /// Stores each carried value at the end of its own block.
    fn add_stores(self, e: &mut Editor, blocks: &mut [Block]) {
        for block in blocks {
            for value in block.instructions.iter().filter_map(|instruction| instruction.result_id) {
                if let Some(&holder) = self.holders.get(&value) {
                    e.store(holder, &[], value);
                }
            }
            e.append_to(block);
        }
    }
}

/// Passes the condition of each branch that may repeat a loop through a variable.
fn keep_last_tests(e: &mut Editor, blocks: &mut [Block], structure: &Structure) {
    for &position in structure.constructs.iter().flat_map(|construct| &construct.back_edges) {
        let block = &mut blocks[position];
        if let Some(branch) = block.instructions.last_mut()
            && branch.op() == Op::BranchConditional
        {
            let variable = e.add_local(e.type_of(branch.id(0)));
            e.store(variable, &[], branch.id(0));
            branch.set_id(0, e.load(variable, &[]));
            e.append_to(block);
        }
    }
}
