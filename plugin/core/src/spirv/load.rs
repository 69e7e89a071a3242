//! Loads words into a module, including what rspirv's own loader turns down.

use hashbrown::HashSet;
use rspirv::{
    binary::{Consumer, ParseAction, ParseState, parse_words},
    dr::{Instruction, Loader, Module, ModuleHeader, Operand},
    spirv::{Op, Word},
};

use super::Operands;

pub(super) const HEADER_WORDS: usize = 5;

/// Instruction sets that only inform debuggers, by the start of their names.
const DEBUG_SETS: [&str; 3] = ["NonSemantic.", "OpenCL.DebugInfo", "DebugInfo"];

/// Loads a module whose instructions are all whole. Debug instruction sets are left out.
pub(super) fn load(words: &[Word]) -> Result<Module, ParseState> {
    let mut consumer = TolerantLoader::default();
    // rspirv reads at most one literal in an `OpSpecConstantOp`, so it is shown the plain form.
    let (header, mut rest) = words.split_at(HEADER_WORDS.min(words.len()));
    let mut plain = header.to_vec();
    for position in 0.. {
        let Some(first) = rest.first() else { break };
        let instruction;
        (instruction, rest) = rest.split_at((*first as usize >> 16).clamp(1, rest.len()));
        match *instruction {
            [head, ty, id, op, ref operands @ ..] if head & 0xffff == Op::SpecConstantOp as u32 => {
                consumer.spec_operations.insert(position);
                plain.extend([((head >> 16) - 1) << 16 | op & 0xffff, ty, id]);
                plain.extend(operands);
            }
            _ => plain.extend(instruction),
        }
    }
    parse_words(&plain, &mut consumer)?;
    let mut module = consumer.loader.module();
    module.execution_modes.extend(consumer.modes_with_ids);
    module.types_global_values.extend(consumer.untyped_variables);
    module.debug_names.retain(|name| !consumer.left_out.contains(&name.id(0)));
    Ok(module)
}

#[derive(Default)]
struct TolerantLoader {
    loader: Loader,
    position: usize,
    spec_operations: HashSet<usize>,
    modes_with_ids: Vec<Instruction>,
    untyped_variables: Vec<Instruction>,
    in_functions: bool,
    left_out: HashSet<Word>,
}

impl Consumer for TolerantLoader {
    fn initialize(&mut self) -> ParseAction {
        self.loader.initialize()
    }

    fn finalize(&mut self) -> ParseAction {
        self.loader.finalize()
    }

    fn consume_header(&mut self, header: ModuleHeader) -> ParseAction {
        self.loader.consume_header(header)
    }

    fn consume_instruction(&mut self, mut instruction: Instruction) -> ParseAction {
        if self.spec_operations.contains(&self.position) {
            instruction.operands.insert(0, Operand::LiteralSpecConstantOpInteger(instruction.op()));
            instruction = Instruction::new(
                Op::SpecConstantOp,
                instruction.result_type,
                instruction.result_id,
                instruction.operands,
            );
        }
        self.position += 1;
        self.in_functions |= instruction.op() == Op::Function;
        match instruction.op() {
            Op::UntypedVariableKHR if !self.in_functions => {
                self.untyped_variables.push(instruction)
            }
            Op::ExecutionModeId => self.modes_with_ids.push(instruction),
            Op::ExtInstImport
                if DEBUG_SETS.iter().any(|set| instruction.text(0).starts_with(set)) =>
            {
                self.left_out.insert(instruction.result());
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR
                if self.left_out.contains(&instruction.id(0)) =>
            {
                self.left_out.insert(instruction.result());
            }
            _ => return self.loader.consume_instruction(instruction),
        }
        ParseAction::Continue
    }
}
