//! Declares each built-in input of an entry point once, and as Vulkan wants it.
//!
//! glslang declares a new one in each scope of HLSL that calls `WaveGetLaneIndex` or
//! `WaveGetLaneCount`, and naga refuses a built-in that comes twice. glslang also leaves `Flat`
//! off them, which every integer input of a fragment shader must have.

use hashbrown::{HashMap, HashSet};
use rspirv::{
    dr::{Function, Operand},
    spirv::{BuiltIn, Decoration, Op, StorageClass, Word},
};

use super::{
    dead_functions::ids_used_by,
    editor::{Edit, Editor, Outcome, Type, Variable},
};
use crate::{
    Stage,
    spirv::{Operands, describe_entry_point},
};

pub(super) fn run(e: &mut Editor) -> Outcome {
    merge_repeated(e);
    make_facing_boolean(e)?;
    make_integers_flat(e);
    Ok(())
}

/// HLSL may declare `SV_IsFrontFace` as a `uint`.
fn make_facing_boolean(e: &mut Editor) -> Outcome {
    let mut inputs = e.variables();
    inputs.retain(|input| {
        e.built_in(input.id, None) == Some(BuiltIn::FrontFacing)
            && matches!(e.ty(input.holds), Type::Int { .. })
    });
    if inputs.is_empty() {
        return Ok(());
    }
    for input in &mut inputs {
        input.holds = e.declare(Type::Bool);
        e.undecorate(input.id, Decoration::Flat);
    }
    e.redeclare(&inputs);
    e.rewrite(|e, load| {
        if load.op() != Op::Load || !inputs.iter().any(|input| input.id == load.id(0)) {
            return Ok(Edit::Keep);
        }
        let is_front = e.load(load.id(0), &[]);
        let (one, zero) = (e.constant(load.ty(), 1), e.constant(load.ty(), 0));
        Ok(Edit::Value(e.select(is_front, one, zero)))
    })
}

fn make_integers_flat(e: &mut Editor) {
    let entry_points = e.module.entry_points.iter();
    let fragments = entry_points.filter(|entry| describe_entry_point(entry).1 == Stage::Fragment);
    let listed: Vec<Word> = fragments.flat_map(|entry| entry.ids(3)).collect();
    for id in listed {
        if let Some(Variable { class: StorageClass::Input, holds, .. }) = e.variable(id)
            && matches!(e.ty(e.scalar(holds)), Type::Int { .. })
            && e.built_in(id, None).is_some()
            && !e.has(id, None, Decoration::Flat)
        {
            e.decorate(id, None, vec![Decoration::Flat.into()]);
        }
    }
}

fn merge_repeated(e: &mut Editor) {
    let mut inputs = e.variables();
    inputs.retain(|variable| variable.class == StorageClass::Input);
    let built_ins: Vec<_> = (inputs.iter())
        .filter_map(|input| Some((input.id, (e.built_in(input.id, None)?, input.holds))))
        .collect();
    let kinds: HashSet<_> = built_ins.iter().map(|(_, kind)| kind).collect();
    if kinds.len() == built_ins.len() {
        return;
    }
    for position in 0..e.module.entry_points.len() {
        let entry = &e.module.entry_points[position];
        let mut used = ids_used_by(e, vec![entry.id(1)]);
        used.extend(entry.ids(3));
        let (mut firsts, mut replacements) = (HashMap::new(), HashMap::<Word, Word>::new());
        for (variable, kind) in built_ins.iter().filter(|(variable, _)| used.contains(variable)) {
            let first = *firsts.entry(kind).or_insert(*variable);
            if first != *variable {
                replacements.insert(*variable, first);
            }
        }
        if replacements.is_empty() {
            continue;
        }
        let code = e.module.functions.iter_mut().flat_map(Function::all_inst_iter_mut);
        let users = code.chain(&mut e.module.entry_points);
        for id in users.flat_map(|user| &mut user.operands).filter_map(Operand::id_ref_any_mut) {
            *id = replacements.get(id).copied().unwrap_or(*id);
        }
    }
}
