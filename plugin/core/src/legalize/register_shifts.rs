//! Separates register classes that share binding numbers.
//!
//! Direct3D numbers `b`, `t`, `u` and `s` registers apart, and OpenGL does the like; wgpu has one
//! range for a group. A class that collides with an earlier one moves as a whole, to just past them.

use std::collections::{BTreeMap, BTreeSet};

use rspirv::spirv::{Decoration, StorageClass};

use super::editor::{Editor, Outcome, Type, Variable};
use crate::settings::Class;

impl Class {
    pub(super) fn of(e: &Editor, variable: Variable) -> Self {
        let is_read_only = !e.is_glsl && e.has(variable.id, None, Decoration::NonWritable);
        match (e.image(variable.holds), variable.class) {
            (Some(image), _) if image.storage => Self::U,
            (Some(_), _) => Self::T,
            (_, StorageClass::Uniform) => Self::B,
            (_, StorageClass::StorageBuffer) if !is_read_only => Self::U,
            _ if e.ty(e.element(variable.holds)) == Type::Sampler => Self::S,
            _ => Self::T,
        }
    }
}

pub(super) fn run(e: &mut Editor) -> Outcome {
    let mut classes = BTreeMap::<_, Vec<_>>::new();
    for variable in e.variables() {
        let Some((group, binding)) = e.slot(variable.id) else { continue };
        // The texture of a combined sampler never moves, so those come first.
        let is_combined = matches!(e.ty(e.element(variable.holds)), Type::SampledImage(_));
        let rank = (!is_combined).then(|| Class::of(e, variable));
        classes.entry((group, rank)).or_default().push((binding, variable.id));
    }
    let mut groups = BTreeMap::<u32, BTreeSet<u32>>::new();
    for ((group, _), members) in classes {
        let taken = groups.entry(group).or_default();
        let collides = members.iter().any(|(binding, _)| taken.contains(binding));
        let shift = match (taken.last(), members.iter().min()) {
            (Some(last), Some((first, _))) if collides => (last - first).saturating_add(1),
            _ => 0,
        };
        for (binding, id) in members {
            taken.insert(binding.saturating_add(shift));
            e.set_slot(id, (group, binding.saturating_add(shift)));
        }
    }
    Ok(())
}
