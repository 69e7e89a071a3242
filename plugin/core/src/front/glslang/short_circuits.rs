//! Makes HLSL's `?:`, `&&` and `||` pass over an operand that has side effects, as HLSL 2021 does.
//!
//! glslang evaluates every operand, and no expression makes it branch. So the lowering puts calls
//! of three empty functions around such operands, and here those calls become branches.

use rspirv::{
    dr::{Block, Instruction, Module, Operand},
    spirv::{Op, SelectionControl, Word},
};

use crate::spirv::Operands;

/// A call of this function starts the code that runs if its argument is true.
pub(super) const WHEN: &str = "kiln_when";
/// A call of this function starts the code that runs if that argument is false.
pub(super) const OTHERWISE: &str = "kiln_otherwise";
/// A call of this function ends both branches.
pub(super) const DONE: &str = "kiln_done";

/// The definitions of the three functions, in HLSL.
pub(super) fn declarations() -> String {
    format!("void {WHEN}(bool test) {{}} void {OTHERWISE}() {{}} void {DONE}() {{}} ")
}

pub(super) fn make_branches(module: &mut Module) {
    let [when, otherwise, done] = [WHEN, OTHERWISE, DONE].map(|function| {
        let is_it = |name: &&Instruction| {
            name.text(1).split_once('(').is_some_and(|(name, _)| name == function)
        };
        module.debug_names.iter().find(is_it).map(|name| name.id(0))
    });
    let boolean = module.types_global_values.iter().find(|ty| ty.op() == Op::TypeBool);
    let (Some(boolean), Some(header), Some(_)) = (boolean, &mut module.header, when) else {
        return;
    };
    let mut new_id = || {
        header.bound += 1;
        header.bound - 1
    };
    let plain = |op, operands| Instruction::new(op, None, None, operands);
    for function in &mut module.functions {
        // The labels of the second branch and of the merge block of each open selection.
        let mut open: Vec<(Word, Word)> = Vec::new();
        for old in std::mem::take(&mut function.blocks) {
            let mut block = Block { label: old.label, instructions: Vec::new() };
            for instruction in old.instructions {
                let callee = (instruction.op() == Op::FunctionCall).then(|| instruction.id(0));
                let next = if callee.is_some() && callee == when {
                    let [test, first, second, merge] = [(); 4].map(|()| new_id());
                    open.push((second, merge));
                    // glslang passes every argument in a variable.
                    let argument = vec![Operand::IdRef(instruction.id(1))];
                    block.instructions.extend([
                        Instruction::new(Op::Load, boolean.result_id, Some(test), argument),
                        plain(
                            Op::SelectionMerge,
                            vec![Operand::IdRef(merge), SelectionControl::NONE.into()],
                        ),
                        plain(
                            Op::BranchConditional,
                            [test, first, second].map(Operand::IdRef).into(),
                        ),
                    ]);
                    first
                } else if callee.is_some()
                    && [otherwise, done].contains(&callee)
                    && let Some(&(second, merge)) = open.last()
                {
                    block.instructions.push(plain(Op::Branch, vec![Operand::IdRef(merge)]));
                    if callee == done {
                        open.pop();
                    }
                    if callee == done { merge } else { second }
                } else {
                    block.instructions.push(instruction);
                    continue;
                };
                let label = Some(Instruction::new(Op::Label, None, Some(next), Vec::new()));
                function
                    .blocks
                    .push(std::mem::replace(&mut block, Block { label, instructions: Vec::new() }));
            }
            function.blocks.push(block);
        }
    }
}
