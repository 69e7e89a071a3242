//! Gives each stage input and output one scalar or vector at one location, as wgpu wants.
//!
//! Blocks, structs, arrays, matrices and variables that share a location become private
//! variables. A new entry function copies between those and the plain ones, around the old one.

mod leaves;

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use rspirv::{
    dr::{Instruction, Operand},
    spirv::{BuiltIn, Decoration, Op, StorageClass, Word},
};

use super::editor::{Editor, Outcome, Type, Variable};
use crate::{
    Stage,
    spirv::{Operands, describe_entry_point},
};
use leaves::{Leaf, Slot};

/// What may stand only on an input or output, besides the qualifiers.
const PLACEMENT: [Decoration; 4] =
    [Decoration::BuiltIn, Decoration::Location, Decoration::Component, Decoration::Index];

pub(super) fn run(e: &mut Editor) -> Outcome {
    let mut variables = e.variables();
    variables
        .retain(|variable| matches!(variable.class, StorageClass::Input | StorageClass::Output));
    let used = used_parts(e);
    let mut leaves = HashMap::new();
    for &variable in &variables {
        let mut found = leaves::of(e, variable)?;
        // What is never touched is left out, unless the next stage may expect it.
        found.retain(|leaf| {
            let is_expected = variable.class == StorageClass::Output
                && matches!(leaf.slot, Slot::Location(..) | Slot::BuiltIn(BuiltIn::Position));
            let member = leaf.path.first().copied();
            is_expected || [None, member].iter().any(|&part| used.contains(&(variable.id, part)))
        });
        leaves.insert(variable.id, found);
    }
    let shares_locations = leaves.values().flatten().any(|leaf| leaf.component != 0);
    let colours: HashSet<Word> = (e.module.entry_points.iter())
        .filter(|entry| describe_entry_point(entry).1 == Stage::Fragment)
        .flat_map(|entry| entry.ids(3))
        .filter(|&id| e.variable(id).is_some_and(|variable| variable.class == StorageClass::Output))
        .collect();
    variables.retain(|variable| {
        let has_initializer = e.global(variable.id).is_some_and(|inst| inst.operands.len() > 1);
        let is_plain = |leaf: &Leaf| {
            leaf.path.is_empty() && slot_type(e, &[leaf], colours.contains(&variable.id)) == leaf.ty
        };
        let is_plain = leaves[&variable.id].iter().all(is_plain);
        !is_plain || shares_locations || has_initializer || leaves[&variable.id].is_empty()
    });

    let private = |variable: &Variable| Variable { class: StorageClass::Private, ..*variable };
    e.redeclare(&variables.iter().map(private).collect::<Vec<_>>());
    let shadowed: HashMap<_, _> = variables
        .iter()
        .map(|variable| (variable.id, (variable.class, &leaves[&variable.id])))
        .collect();
    let mut entry_points = std::mem::take(&mut e.module.entry_points);
    let outcome = entry_points.iter_mut().try_for_each(|entry| wrap(e, entry, &shadowed));
    e.module.entry_points = entry_points;
    for variable in variables {
        undecorate(e, variable.id);
        undecorate_members(e, variable.holds);
    }
    outcome.and(e.refresh_types())
}

/// Each variable with each first index that it is used with, or with `None` for any.
fn used_parts(e: &Editor) -> HashSet<(Word, Option<u32>)> {
    let uses = e.instructions().filter(|inst| e.variable(inst.id(0)).is_some());
    let part = |inst: &Instruction| {
        let is_block = matches!(e.ty(e.pointee(e.type_of(inst.id(0)))), Type::Struct(_));
        e.bits(inst.id(1))
            .filter(|_| is_block && inst.op() == Op::AccessChain)
            .map(|bits| bits as u32)
    };
    uses.map(|inst| (inst.id(0), part(inst))).collect()
}

fn wrap(
    e: &mut Editor,
    entry: &mut Instruction,
    shadowed: &HashMap<Word, (StorageClass, &Vec<Leaf>)>,
) -> Outcome {
    let stage = describe_entry_point(entry).1;
    let mut slots = BTreeMap::<_, Vec<&Leaf>>::new();
    let mut has_position = false;
    for id in entry.ids(3) {
        has_position |= e.built_in(id, None) == Some(BuiltIn::Position);
        let Some((class, leaves)) = shadowed.get(&id) else { continue };
        for leaf in *leaves {
            has_position |= leaf.slot == Slot::BuiltIn(BuiltIn::Position);
            slots.entry((*class, leaf.slot)).or_default().push(leaf);
        }
    }
    if stage == Stage::Vertex && !has_position {
        // wgpu demands one, even where nothing is rasterized.
        let float = e.declare(Type::FLOAT);
        let ty = e.vector(float, 4);
        let position = e.add_variable(StorageClass::Output, ty);
        e.decorate(position, None, vec![Decoration::BuiltIn.into(), BuiltIn::Position.into()]);
        entry.operands.push(Operand::IdRef(position));
    }
    if slots.is_empty() {
        return Ok(());
    }

    let old = entry.id(1);
    for direction in [StorageClass::Input, StorageClass::Output] {
        for ((class, slot), leaves) in slots.iter().filter(|((class, _), _)| *class == direction) {
            e.check_growth()?;
            let ty =
                slot_type(e, leaves, stage == Stage::Fragment && *class == StorageClass::Output);
            let variable = declare(e, *class, *slot, ty, leaves[0]);
            entry.operands.push(Operand::IdRef(variable));
            match class {
                StorageClass::Input => copy_in(e, variable, leaves),
                _ => copy_out(e, variable, ty, leaves),
            }
        }
        if direction == StorageClass::Input {
            e.call_procedure(old);
        }
    }
    let new = e.add_procedure(Op::Return);
    entry.set_id(1, new);
    for mode in e.module.execution_modes.iter_mut().filter(|mode| mode.id(0) == old) {
        mode.set_id(0, new);
    }
    Ok(())
}

/// The type of the variable that holds all the leaves of one slot.
fn slot_type(e: &mut Editor, leaves: &[&Leaf], is_colour: bool) -> Word {
    let Some(first) = leaves.first() else { return 0 };
    let scalar = match (first.slot, e.ty(e.scalar(first.ty))) {
        (Slot::BuiltIn(_), Type::Int { .. }) => Type::UINT,
        (Slot::BuiltIn(_), _) | (_, Type::Array(..) | Type::Other) => return first.ty,
        // naga does not read the capability for 16-bit inputs and outputs.
        (_, Type::Float { bits: 16 }) => Type::FLOAT,
        (_, scalar) => scalar,
    };
    let ends = leaves.iter().map(|leaf| leaf.component + e.lanes(leaf.ty));
    // wgpu refuses a colour with fewer channels than its target. Vulkan does not.
    let is_colour = is_colour && matches!(first.slot, Slot::Location(..));
    let lanes = ends.chain(is_colour.then_some(4)).max().unwrap_or(1);
    let scalar = e.declare(scalar);
    e.vector(scalar, lanes)
}

fn declare(e: &mut Editor, class: StorageClass, slot: Slot, ty: Word, leaf: &Leaf) -> Word {
    let variable = e.add_variable(class, ty);
    e.set_name(variable, None, &leaf.name);
    match slot {
        Slot::BuiltIn(built_in) => {
            e.decorate(variable, None, vec![Decoration::BuiltIn.into(), built_in.into()])
        }
        Slot::Location(location, index) => {
            e.set_number(variable, None, Decoration::Location, location);
            index
                .into_iter()
                .for_each(|index| e.set_number(variable, None, Decoration::Index, index));
        }
    }
    leaf.qualifiers
        .iter()
        .for_each(|&qualifier| e.decorate(variable, None, vec![qualifier.into()]));
    variable
}

fn convert(e: &mut Editor, value: Word, ty: Word) -> Word {
    let same_width = e.width(ty) == e.width(e.type_of(value));
    if same_width { e.bitcast(value, ty) } else { e.op(Op::FConvert, ty, &[value]) }
}

fn copy_in(e: &mut Editor, variable: Word, leaves: &[&Leaf]) {
    let whole = e.load(variable, &[]);
    for leaf in leaves {
        let mut value = whole;
        if e.lanes(leaf.ty) != e.lanes(e.type_of(whole)) {
            let lanes = leaf.component..leaf.component + e.lanes(leaf.ty);
            let lanes: Vec<_> = lanes.map(|lane| e.extract(whole, lane)).collect();
            value = e.gather(&lanes);
        }
        let value = convert(e, value, leaf.ty);
        let path: Vec<_> = leaf.path.iter().map(|&index| e.uint(index)).collect();
        e.store(leaf.variable, &path, value);
    }
}

fn copy_out(e: &mut Editor, variable: Word, ty: Word, leaves: &[&Leaf]) {
    let scalar = e.scalar(ty);
    let mut lanes = vec![None; e.lanes(ty) as usize];
    for leaf in leaves {
        let path: Vec<_> = leaf.path.iter().map(|&index| e.uint(index)).collect();
        let value = e.load(leaf.variable, &path);
        if leaf.ty == ty {
            return e.store(variable, &[], value);
        }
        for (lane, part) in lanes.iter_mut().skip(leaf.component as usize).zip(e.components(value))
        {
            *lane = Some(convert(e, part, scalar));
        }
    }
    let filler =
        |e: &mut Editor, lane| if lane == 3 { e.one(scalar) } else { e.constant(scalar, 0) };
    let lanes: Vec<_> =
        (0..).zip(lanes).map(|(at, lane)| lane.unwrap_or_else(|| filler(e, at))).collect();
    let value = e.gather(&lanes);
    e.store(variable, &[], value);
}

fn undecorate(e: &mut Editor, id: Word) {
    PLACEMENT.iter().chain(&leaves::QUALIFIERS).for_each(|&which| e.undecorate(id, which));
}

fn undecorate_members(e: &mut Editor, ty: Word) {
    let ty = e.element(ty);
    let Type::Struct(members) = e.ty(ty) else { return };
    undecorate(e, ty);
    // A struct that has offsets may be the type of a buffer as well.
    if !e.has(ty, Some(0), Decoration::Offset) {
        e.undecorate(ty, Decoration::Block);
    }
    members.into_iter().for_each(|member| undecorate_members(e, member));
}
