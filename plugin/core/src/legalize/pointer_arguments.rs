//! Passes a part of a variable to a function through a copy.
//!
//! glslang calls a method with a pointer to its struct wherever that is, as in `lights[i].dim()`.
//! SPIR-V allows only a whole local variable there, and naga's writer panics on anything else.

use std::mem::take;

use hashbrown::{HashMap, HashSet};
use rspirv::spirv::{Op, StorageClass, Word};

use super::{
    dead_functions::ids_used_by,
    editor::{Editor, Outcome, Type},
};
use crate::{Code, spirv::Operands};

/// Maps each pointer to a part of something to the variable or the parameter that it leads into.
fn roots(e: &Editor) -> HashMap<Word, Word> {
    let mut roots = HashMap::new();
    for chain in e.instructions() {
        if matches!(chain.op(), Op::AccessChain | Op::InBoundsAccessChain) {
            let base = chain.id(0);
            roots.insert(chain.result(), roots.get(&base).copied().unwrap_or(base));
        }
    }
    roots
}

/// Refuses a method that also reaches its own global struct by name. It would not see the copy.
fn refuse_aliases(e: &Editor, roots: &HashMap<Word, Word>) -> Outcome {
    let mut used: HashMap<Word, HashSet<Word>> = HashMap::new();
    for call in e.instructions().filter(|call| call.op() == Op::FunctionCall) {
        for argument in call.ids(1) {
            let Some(global) = e
                .variable(*roots.get(&argument).unwrap_or(&argument))
                .filter(|global| global.class == StorageClass::Private)
            else {
                continue;
            };
            let callee = call.id(0);
            if used
                .entry(callee)
                .or_insert_with(|| ids_used_by(e, vec![callee]))
                .contains(&global.id)
            {
                let name = e.variable_name(global);
                let message = format!(
                    "a method of `{name}` also reaches it by name; naga, which reads SPIR-V for wgpu, can pass it only a copy"
                );
                let refusal = e.refuse_variable(global, Code::NagaLacks, message);
                return Err(
                    refusal.with_help("make the method a function that uses the global by name")
                );
            }
        }
    }
    Ok(())
}

pub(super) fn run(e: &mut Editor) -> Outcome {
    let roots = roots(e);
    let outcome = refuse_aliases(e, &roots);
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
                        && (roots.contains_key(&argument) || e.variable(argument).is_some())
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
    })?;
    outcome
}
