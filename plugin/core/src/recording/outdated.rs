//! Brings an earlier recording up to date with a later one.
//!
//! A material that gains a field has a new layout in every one of its pipelines, and one run of the
//! game may use only a few of those. The others keep their defs, and take the new layout.

use std::collections::BTreeMap;

use wgpu_types::{BindGroupLayoutEntry, BindingType};

use super::{RecordedPipeline, RecordedStage, Recording};
use crate::{DefValue, MATERIAL_BIND_GROUP};

impl RecordedPipeline {
    /// Its text without its layouts, which two recordings of one pipeline share.
    fn identity(&self) -> String {
        Self { groups: Vec::new(), immediate_size: 0, ..self.clone() }.to_ron()
    }

    fn own_shaders(&self) -> impl Iterator<Item = &str> {
        let paths = self.stages().map(|(_, stage)| stage.shader.as_str());
        paths.filter(|path| !RecordedStage::is_foreign(path))
    }

    fn material_group(&self) -> Option<usize> {
        match self.stages().next()?.1.defs.get(MATERIAL_BIND_GROUP)? {
            DefValue::UInt(group) => Some(*group as usize),
            _ => None,
        }
    }
}

/// A shader of the game's, a bind group's number, and the name of a layout that it had there.
type Use<'a> = (&'a str, usize, &'a str);

impl Recording {
    /// Adds a later recording, in place of what that outdates.
    pub(super) fn update(&mut self, later: &Self) {
        let uses = |pipeline| uses_of(pipeline).collect::<Vec<_>>();
        let current: Vec<Use<'_>> = later.pipelines().flat_map(uses).collect();
        let twins: BTreeMap<_, _> =
            later.pipelines().map(|pipeline| (pipeline.identity(), pipeline)).collect();
        let earlier = std::mem::take(&mut self.pipelines);
        // Bevy's own shaders serve many materials, so their pipelines are never outdated by another's.
        let twin_of = |pipeline: &RecordedPipeline| {
            twins
                .get(&pipeline.identity())
                .copied()
                .filter(|twin| twin.own_shaders().next().is_some())
        };

        let mut successors = BTreeMap::<Use<'_>, &String>::new();
        for pipeline in earlier.values() {
            let twin = twin_of(pipeline);
            for old @ (shader, group, name) in
                uses_of(pipeline).filter(|old| !current.contains(old))
            {
                let grown = || {
                    let mut users = later.pipelines().filter(|user| {
                        user.material_group() == Some(group)
                            && user.own_shaders().any(|own| own == shader)
                    });
                    users.find_map(|user| {
                        let new = user.groups.get(group)?;
                        has_all_of(later.layouts.get(new)?, self.layouts.get(name)?).then_some(new)
                    })
                };
                successors.extend(
                    twin.and_then(|twin| twin.groups.get(group))
                        .or_else(grown)
                        .map(|new| (old, new)),
                );
            }
        }
        for pipeline in earlier.values() {
            let mut updated = pipeline.clone();
            for old @ (_, group, _) in uses_of(pipeline) {
                if let Some(new) = successors.get(&old) {
                    updated.groups[group].clone_from(new);
                }
            }
            if twin_of(pipeline).is_none() {
                self.add(updated);
            }
        }
        self.merge(later.clone());
        self.retain(|_| true);
    }
}

fn uses_of(pipeline: &RecordedPipeline) -> impl Iterator<Item = Use<'_>> {
    pipeline.own_shaders().flat_map(|shader| {
        pipeline.groups.iter().enumerate().map(move |(group, name)| (shader, group, name.as_str()))
    })
}

/// Whether every shader that fits an old layout fits a new one too.
fn has_all_of(new: &[BindGroupLayoutEntry], old: &[BindGroupLayoutEntry]) -> bool {
    let serves = |new: &BindGroupLayoutEntry, old: &BindGroupLayoutEntry| {
        let has_type = match (new.ty, old.ty) {
            (
                BindingType::Buffer { ty, min_binding_size: size, .. },
                BindingType::Buffer { ty: old_ty, min_binding_size: old_size, .. },
            ) => ty == old_ty && size >= old_size,
            (ty, old_ty) => ty == old_ty,
        };
        has_type
            && (new.binding, new.count) == (old.binding, old.count)
            && new.visibility.contains(old.visibility)
    };
    old.iter().all(|old| new.iter().any(|new| serves(new, old)))
}
