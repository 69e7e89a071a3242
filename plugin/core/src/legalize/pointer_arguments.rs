//! Passes a part of a variable to a function through a copy.
//!
//! glslang calls a method with a pointer to its struct wherever that is, as in `lights[i].dim()`.
//! SPIR-V allows only a whole local variable there, and naga's writer panics on anything else.

use std::mem::take;

use hashbrown::{HashMap, HashSet};
use rspirv::spirv::{Op, StorageClass, Word};

use super::editor::{Editor, Outcome, Type};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    let parts: HashSet<Word> = (e.instructions())
        .filter(|chain| matches!(chain.op(), Op::AccessChain | Op::InBoundsAccessChain))
        .map(Operands::result)
        .collect();
    let parameter_types: HashMap<Word, Vec<Word>> = (e.module.functions.iter())
        .filter_map(|function| {
            Some((function.def_id()?, function.parameters.iter().map(Operands::ty).collect()))
        })
        .collect();
    e.edit_functions(|e, blocks| {
        for block in blocks {
            if !block.instructions.iter().any(|call| call.op() == Op::FunctionCall) {
                continue;
            }
            for mut instruction in take(&mut block.instructions) {
                let callee = (instruction.op() == Op::FunctionCall).then(|| instruction.id(0));
                let wanted = callee.and_then(|callee| parameter_types.get(&callee));
                let mut copies = Vec::new();
                for (position, &wanted) in (1..).zip(wanted.into_iter().flatten()) {
                    let argument = instruction.id(position);
                    if let Type::Pointer(StorageClass::Function, holds) = e.ty(wanted)
                        && e.pointee(e.type_of(argument)) == holds
                        && (parts.contains(&argument) || e.variable(argument).is_some())
                    {
                        let (copy, value) = (e.add_local(holds), e.load(argument, &[]));
                        e.store(copy, &[], value);
                        instruction.set_id(position, copy);
                        copies.push((argument, copy));
                    }
                }
                e.code.push(instruction);
                for (argument, copy) in copies {
                    let value = e.load(copy, &[]);
                    e.store(argument, &[], value);
                }
            }
            block.instructions = take(&mut e.code);
        }
        Ok(())
    })
}
