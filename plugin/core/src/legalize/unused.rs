//! Removes the globals that nothing uses, since naga refuses a type even if it is only declared.
//!
//! Outputs stay, because the next stage may expect them. So do resources, for reflection, unless
//! they are of a kind that naga cannot read.

use hashbrown::HashSet;
use rspirv::{
    dr::{Function, Operand},
    spirv::{Op, StorageClass},
};

use super::{
    dead_functions::ids_used_by,
    editor::{Editor, Outcome, Type},
    unsupported,
};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    let code = e.module.functions.iter().flat_map(Function::all_inst_iter);
    let mut used = HashSet::new();
    for inst in code.chain(&e.module.execution_modes) {
        used.extend(inst.operands.iter().filter_map(Operand::id_ref_any).chain(inst.result_type));
    }
    for variable in e.variables() {
        let is_expected = variable.class == StorageClass::Output || e.slot(variable.id).is_some();
        if is_expected && unsupported::fault_of_variable(e, variable).is_none() {
            used.insert(variable.id);
        }
    }
    for global in e.module.types_global_values.iter().rev() {
        if used.contains(&global.result()) {
            used.extend(global.ids(0).into_iter().chain(global.result_type));
        }
    }
    let ids = e.module.types_global_values.iter().filter_map(|global| global.result_id);
    let unused: HashSet<_> = ids.filter(|id| !used.contains(id)).collect();
    e.retain_annotations(|annotation| !unused.contains(&annotation.id(0)));
    e.retain_globals(|global| match global.op() {
        Op::TypeForwardPointer => used.contains(&global.id(0)),
        _ => global.result_id.is_none_or(|id| used.contains(&id)),
    });
    list_interfaces(e);
    keep_coordinate_types(e);
    Ok(())
}

/// An entry point lists its inputs and outputs, and from SPIR-V 1.4 every global that it uses.
fn list_interfaces(e: &mut Editor) {
    let mut entry_points = std::mem::take(&mut e.module.entry_points);
    for entry in &mut entry_points {
        let mut listed = entry.ids(3);
        let used = ids_used_by(e, vec![entry.id(1)]);
        listed.extend(
            e.variables().iter().map(|variable| variable.id).filter(|id| used.contains(id)),
        );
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
    for inst in e.instructions() {
        if matches!(inst.op(), Op::ImageFetch | Op::ImageRead | Op::ImageWrite)
            && let Some(image) = e.image(e.type_of(inst.id(0)))
        {
            wanted.push((e.scalar(e.type_of(inst.id(1))), image.axes()));
        }
    }
    for (scalar, axes) in wanted {
        if let Type::Int { .. } = e.ty(scalar) {
            let ty = e.vector(scalar, axes);
            e.remove_name(ty);
        }
    }
}
