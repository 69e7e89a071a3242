//! Keeps the values that a loop's continue construct uses, such as the step of a `for` loop.
//!
//! naga's writers for HLSL, MSL and GLSL put that code above the loop's body. There they work out
//! each of the body's values again, from variables that may have changed since. The writer for MSL
//! does the same with the test that ends a `do` loop. So each such value goes through a variable
//! of its own, which nothing else changes.

use std::mem::take;

use hashbrown::{HashMap, HashSet};
use rspirv::{
    dr::{Block, Function, Instruction, Operand},
    spirv::{Op, StorageClass, Word},
};

use super::editor::{Editor, Outcome, Type};
use crate::{Code, limits::NESTING, spirv::Operands};

pub(super) fn run(e: &mut Editor) -> Outcome {
    let mut functions = take(&mut e.module.functions);
    let outcome = functions.iter_mut().try_for_each(|function| repair(e, function));
    e.code.clear();
    e.module.functions = functions;
    outcome
}

/// A loop. Blocks are given by their position in the function.
struct Loop {
    header: usize,
    continue_construct: HashSet<usize>,
}

fn repair(e: &mut Editor, function: &mut Function) -> Outcome {
    let positions: HashMap<Word, usize> =
        function.blocks.iter().map(|block| block.label_id().unwrap_or(0)).zip(0..).collect();
    let loops = find_loops(e, &function.blocks, &positions)?;
    if loops.is_empty() {
        return Ok(());
    }
    let mut carrier = Carrier::new(&function.blocks, &loops);

    // naga reads a phi's operand at the end of the block that the operand comes from.
    let mut block_ends: HashMap<usize, Vec<Instruction>> = HashMap::new();
    let instructions = function.blocks.iter_mut().flat_map(|block| &mut block.instructions);
    for phi in instructions.filter(|it| it.op() == Op::Phi) {
        for at in (0..phi.operands.len()).step_by(2) {
            let Some(&from) = positions.get(&phi.id(at + 1)) else { continue };
            if carrier.continued.contains_key(&from) {
                phi.set_id(at, carrier.carry(e, phi.id(at), from, 0)?);
                block_ends.entry(from).or_default().append(&mut e.code);
            }
        }
    }

    for (position, block) in function.blocks.iter_mut().enumerate() {
        let Some(continued) = carrier.continued.get(&position) else { continue };
        let headers: Vec<_> = continued.iter().map(|it| it.header).collect();
        let mut instructions = block.instructions.clone();
        let mut ending = instructions.split_off(start_of_ending(block));
        for mut instruction in instructions {
            carrier.carry_operands(e, &mut instruction, position, 0)?;
            e.code.push(instruction);
        }
        e.code.extend(block_ends.remove(&position).unwrap_or_default());
        if let Some(branch) = ending.last_mut() {
            carrier.carry_operands(e, branch, position, 0)?;
            let repeats = |label| positions.get(label).is_some_and(|it| headers.contains(it));
            if branch.op() == Op::BranchConditional && branch.ids(1).iter().any(repeats) {
                let variable = carrier.new_variable(e, e.type_of(branch.id(0)));
                e.store(variable, &[], branch.id(0));
                branch.set_id(0, e.load(variable, &[]));
            }
        }
        block.instructions = [take(&mut e.code), ending].concat();
    }
    carrier.add_stores(e, &mut function.blocks);
    Ok(())
}

/// The loops that have a continue construct apart from their header, in order.
fn find_loops(
    e: &mut Editor,
    blocks: &[Block],
    positions: &HashMap<Word, usize>,
) -> Outcome<Vec<Loop>> {
    let mut loops = Vec::new();
    for (header, block) in blocks.iter().enumerate() {
        let [.., merge, _] = &block.instructions[..] else { continue };
        if merge.op() != Op::LoopMerge {
            continue;
        }
        let bounds = [block.label_id().unwrap_or(0), merge.id(0)];
        let (mut pending, mut continue_construct) = (vec![merge.id(1)], HashSet::new());
        while let Some(label) = pending.pop() {
            // A branch's condition is among these too. It is no block, so it leads nowhere.
            let Some(&next) = positions.get(&label).filter(|_| !bounds.contains(&label)) else {
                continue;
            };
            if continue_construct.insert(next) {
                e.count_growth()?;
                pending.extend(blocks[next].instructions.last().iter().flat_map(|it| it.ids(0)));
            }
        }
        if !continue_construct.is_empty() {
            loops.push(Loop { header, continue_construct });
        }
    }
    Ok(loops)
}

/// Where a block's last branch stands, or the merge instruction that goes with it.
fn start_of_ending(block: &Block) -> usize {
    match &block.instructions[..] {
        [body @ .., merge, _] if matches!(merge.op(), Op::LoopMerge | Op::SelectionMerge) => {
            body.len()
        }
        all => all.len().saturating_sub(1),
    }
}

/// Brings the values of one function's loop bodies into their continue constructs.
struct Carrier<'a> {
    /// The loops that each block continues.
    continued: HashMap<usize, Vec<&'a Loop>>,
    /// The block that defines each value.
    homes: HashMap<Word, usize>,
    /// The instructions that make pointers, which no variable can hold.
    pointers: HashMap<Word, Instruction>,
    /// The variable that holds each carried value.
    holders: HashMap<Word, Word>,
    declarations: Vec<Instruction>,
}

impl<'a> Carrier<'a> {
    fn new(blocks: &[Block], loops: &'a [Loop]) -> Self {
        let mut continued: HashMap<_, Vec<_>> = HashMap::new();
        for it in loops {
            for &block in &it.continue_construct {
                continued.entry(block).or_default().push(it);
            }
        }
        let (mut homes, mut pointers) = (HashMap::new(), HashMap::new());
        for (position, block) in blocks.iter().enumerate() {
            for it in block.instructions.iter().filter(|it| it.result_id.is_some()) {
                homes.insert(it.result(), position);
                if matches!(it.op(), Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) {
                    pointers.insert(it.result(), it.clone());
                }
            }
        }
        Self { continued, homes, pointers, holders: HashMap::new(), declarations: Vec::new() }
    }

    /// Whether a value comes from the body of a loop that `block` continues. SPIR-V puts a
    /// definition before its uses, so one that follows the header is inside the loop.
    fn is_from_body(&self, value: Word, block: usize) -> bool {
        let Some(home) = self.homes.get(&value) else { return false };
        let mut loops = self.continued.get(&block).into_iter().flatten();
        loops.any(|it| *home >= it.header && !it.continue_construct.contains(home))
    }

    /// Gives what `block` should use for a value, and emits the code that makes it.
    fn carry(&mut self, e: &mut Editor, value: Word, block: usize, depth: usize) -> Outcome<Word> {
        let ty = e.type_of(value);
        if !self.is_from_body(value, block) || e.is_opaque(ty) {
            return Ok(value);
        }
        e.count_growth()?;
        if !matches!(e.ty(ty), Type::Pointer(..)) {
            if !self.holders.contains_key(&value) {
                let variable = self.new_variable(e, ty);
                self.holders.insert(value, variable);
            }
            return Ok(e.load(self.holders[&value], &[]));
        }
        if depth >= NESTING {
            return Err(e.refuse(Code::Limit, format!("access chains nest over {NESTING} deep")));
        }
        let Some(mut pointer) = self.pointers.get(&value).cloned() else { return Ok(value) };
        self.carry_operands(e, &mut pointer, block, depth + 1)?;
        Ok(e.emit(pointer.op(), ty, pointer.operands))
    }

    fn carry_operands(
        &mut self,
        e: &mut Editor,
        instruction: &mut Instruction,
        block: usize,
        depth: usize,
    ) -> Outcome {
        if instruction.op() != Op::Phi {
            for id in instruction.operands.iter_mut().filter_map(Operand::id_ref_any_mut) {
                *id = self.carry(e, *id, block, depth)?;
            }
        }
        Ok(())
    }

    fn new_variable(&mut self, e: &mut Editor, holds: Word) -> Word {
        let pointer = e.declare(Type::Pointer(StorageClass::Function, holds));
        let variable = e.emit(Op::Variable, pointer, vec![StorageClass::Function.into()]);
        self.declarations.extend(e.code.pop());
        variable
    }

    /// Declares the variables, and stores each carried value at the end of its own block.
    fn add_stores(self, e: &mut Editor, blocks: &mut [Block]) {
        for block in blocks.iter_mut() {
            for value in block.instructions.iter().filter_map(|it| it.result_id) {
                if let Some(&holder) = self.holders.get(&value) {
                    e.store(holder, &[], value);
                }
            }
            let end = start_of_ending(block);
            block.instructions.splice(end..end, e.code.drain(..));
        }
        if let Some(first) = blocks.first_mut() {
            first.instructions.splice(0..0, self.declarations);
        }
    }
}
