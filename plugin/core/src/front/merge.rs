//! Joins modules that were compiled from one file, an entry point at a time.

use std::collections::HashMap;

use rspirv::{
    binary::Assemble,
    dr::{Instruction, Module, Operand},
    spirv::{Op, StorageClass, Word},
};

use crate::spirv::Operands;

/// One module with all the entry points. They share types, constants and resources.
pub(super) fn merge(modules: Vec<Module>) -> Module {
    let is_several = modules.len() > 1;
    let mut modules = modules.into_iter();
    let mut all = modules.next().unwrap_or_default();
    for mut next in modules {
        let bound = |module: &Module| module.header.as_ref().map_or(0, |header| header.bound);
        let offset = bound(&all);
        next.all_inst_iter_mut().for_each(|instruction| rename(instruction, |id| id + offset));
        if let Some(header) = &mut all.header {
            header.bound += bound(&next);
        }
        next.capabilities.retain(|capability| !all.capabilities.contains(capability));
        next.extensions.retain(|extension| !all.extensions.contains(extension));
        all.capabilities.extend(next.capabilities);
        all.extensions.extend(next.extensions);
        all.ext_inst_imports.extend(next.ext_inst_imports);
        all.entry_points.extend(next.entry_points);
        all.execution_modes.extend(next.execution_modes);
        all.debug_string_source.extend(next.debug_string_source);
        all.debug_names.extend(next.debug_names);
        all.annotations.extend(next.annotations);
        all.types_global_values.extend(next.types_global_values);
        all.functions.extend(next.functions);
    }
    if is_several {
        let same = duplicates(&all);
        let is_first = |id: Word| !same.contains_key(&id);
        all.ext_inst_imports.retain(|import| is_first(import.result()));
        all.types_global_values.retain(|global| is_first(global.result()));
        all.debug_names.retain(|name| is_first(name.id(0)));
        all.annotations.retain(|annotation| is_first(annotation.id(0)));
        all.all_inst_iter_mut()
            .for_each(|instruction| rename(instruction, |id| *same.get(&id).unwrap_or(&id)));
    }
    all
}

fn rename(instruction: &mut Instruction, new: impl Fn(Word) -> Word) {
    let operands = instruction.operands.iter_mut().filter_map(Operand::id_ref_any_mut);
    for id in operands.chain(&mut instruction.result_type).chain(&mut instruction.result_id) {
        *id = new(*id);
    }
}

/// For each global that repeats an earlier one, with its names and decorations, the earlier id.
fn duplicates(module: &Module) -> HashMap<Word, Word> {
    let mut notes = HashMap::<Word, Vec<Vec<Word>>>::new();
    for note in module.debug_names.iter().chain(&module.annotations) {
        let mut words = note.assemble();
        words[1] = 0;
        notes.entry(note.id(0)).or_default().push(words);
    }
    let (mut known, mut same) = (HashMap::new(), HashMap::new());
    for global in module.ext_inst_imports.iter().chain(&module.types_global_values) {
        let Some(id) = global.result_id.filter(|_| is_shared(global)) else { continue };
        let mut shape = global.clone();
        shape.result_id = None;
        rename(&mut shape, |id| *same.get(&id).unwrap_or(&id));
        let mut notes = notes.remove(&id).unwrap_or_default();
        // Two of any other type may not stand in one module, whatever they are called.
        if global.op().is_type()
            && !matches!(global.op(), Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray)
        {
            notes.clear();
        }
        notes.sort();
        let first = *known.entry((shape.assemble(), notes)).or_insert(id);
        same.extend((first != id).then_some((id, first)));
    }
    same
}

/// Each entry point keeps its own variables, other than resources.
fn is_shared(global: &Instruction) -> bool {
    use StorageClass::{PushConstant, StorageBuffer, Uniform, UniformConstant};
    global.op() != Op::Variable
        || matches!(
            global.operands.first(),
            Some(Operand::StorageClass(PushConstant | StorageBuffer | Uniform | UniformConstant))
        )
}
