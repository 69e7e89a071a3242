//! Removes the globals that nothing uses, since naga refuses a type even if it is only declared.
//!
//! Outputs stay, because the next stage may expect them. So do resources, for reflection, unless
//! they are of a kind that naga cannot read.

use std::collections::{HashMap, HashSet};

use rspirv::{
    dr::{Function, Operand},
    spirv::{Op, StorageClass, Word},
};

use super::{
    editor::{Editor, Outcome, Type},
    unsupported,
};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    let code = e.module.functions.iter().flat_map(Function::all_inst_iter);
    let mut used = HashSet::new();
    for it in code.chain(&e.module.execution_modes) {
        used.extend(it.operands.iter().filter_map(Operand::id_ref_any).chain(it.result_type));
    }
    for variable in e.variables() {
        let is_resource = e.slot(variable.id).is_some();
        if variable.class == StorageClass::Output
            || is_resource && unsupported::fault_of_variable(e, variable).is_none()
        {
            used.insert(variable.id);
        }
    }
    for global in e.module.types_global_values.iter().rev() {
        if used.contains(&global.result()) {
            used.extend(global.ids(0).into_iter().chain(global.result_type));
        }
    }
    e.retain_globals(|global| match global.op() {
        Op::TypeForwardPointer => used.contains(&global.id(0)),
        _ => global.result_id.is_none_or(|id| used.contains(&id)),
    });
    list_interfaces(e);
    keep_coordinate_types(e);
    Ok(())
}

/// The global variables that a function uses, itself or through calls, in order of their ids.
pub(super) fn variables_of(e: &Editor, function: Word) -> Vec<Word> {
    let functions: HashMap<_, _> =
        e.module.functions.iter().filter_map(|it| Some((it.def_id()?, it))).collect();
    let (mut seen, mut pending) = (HashSet::from([function]), vec![function]);
    while let Some(id) = pending.pop() {
        let code = functions.get(&id).into_iter().flat_map(|it| it.all_inst_iter());
        let ids = code.flat_map(|it| &it.operands).filter_map(Operand::id_ref_any);
        pending.extend(ids.filter(|id| seen.insert(*id) && functions.contains_key(id)));
    }
    e.variables().into_iter().map(|it| it.id).filter(|id| seen.contains(id)).collect()
}

/// An entry point lists its inputs and outputs, and from SPIR-V 1.4 every global that it uses.
fn list_interfaces(e: &mut Editor) {
    let mut entry_points = std::mem::take(&mut e.module.entry_points);
    for entry in &mut entry_points {
        let mut listed = entry.ids(3);
        listed.extend(variables_of(e, entry.id(1)));
        let mut seen = HashSet::new();
        listed.retain(|&id| {
            let class = e.variable(id).map(|variable| variable.class);
            let is_io = matches!(class, Some(StorageClass::Input | StorageClass::Output));
            class.is_some() && (is_io || e.version() >= (1, 4)) && seen.insert(id)
        });
        entry.operands.truncate(3);
        entry.operands.extend(listed.into_iter().map(Operand::IdRef));
    }
    e.module.entry_points = entry_points;
}

/// naga panics on integer texture coordinates unless it has seen a nameless vector of their size.
fn keep_coordinate_types(e: &mut Editor) {
    let mut wanted = Vec::new();
    for it in e.instructions() {
        if matches!(it.op(), Op::ImageFetch | Op::ImageRead | Op::ImageWrite)
            && let Some(image) = e.image(e.type_of(it.id(0)))
        {
            wanted.push((e.scalar(e.type_of(it.id(1))), image.axes()));
        }
    }
    for (scalar, axes) in wanted {
        if let Type::Int { .. } = e.ty(scalar) {
            let ty = e.vector(scalar, axes);
            e.remove_name(ty);
        }
    }
}
