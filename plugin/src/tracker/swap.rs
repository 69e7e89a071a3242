//! Replaces live versions with saved ones, for a whole group of shaders or for none of it.

use std::collections::BTreeSet;

use super::{
    Domain, TrackedPipeline, Tracker,
    shader::{Live, Versions},
};

impl<D: Domain> Tracker<D> {
    /// Lets a shader's save go live if that breaks no pipeline, and says whether it did.
    pub(super) fn try_swap(&mut self, id: D::ShaderId) -> bool {
        if !self.is_behind(id) || self.is_checking_save(id) {
            return false;
        }
        let Some(group) = self.group(id) else { return false };
        let culprit = self.culprit(&group);
        for member in group {
            let Some(shader) = self.shaders.get_mut(&member) else { continue };
            let Versions::Behind { live, saved, held_by } = &mut shader.versions else { continue };
            if culprit.is_none() {
                let previous = Some(live.version.clone());
                shader.versions = Versions::Current(Live { version: saved.clone(), previous });
                shader.has_unannounced_version = true;
                self.revisit(member);
            } else {
                // The verdict holds for the whole group, so no other member need work it out again.
                let has_changed = std::mem::replace(held_by, culprit) != culprit;
                let was_due = self.agenda.shaders.remove(&member);
                if member != id && (has_changed || was_due) {
                    self.announce_if_idle(member);
                }
            }
        }
        culprit.is_none()
    }

    /// Goes back to the version before the live one, if there is one.
    pub(super) fn roll_back(&mut self, id: D::ShaderId) {
        let Some(shader) = self.shaders.get_mut(&id) else { return };
        let Some(saved) = shader.versions.saved().cloned() else { return };
        if let Versions::Current(live) | Versions::Behind { live, .. } = &mut shader.versions
            && let Some(version) = live.previous.take()
        {
            let live = Live { version, previous: None };
            shader.versions = Versions::Behind { live, saved, held_by: None };
        }
        self.rebuild_users(id);
    }

    /// Whether the verdict on a shader's last save is still out. A build from the live version does
    /// not count, so that a variant which never finishes cannot keep out the save that mends it.
    fn is_checking_save(&self, id: D::ShaderId) -> bool {
        self.is_loading(id) || self.users(id).rev().any(TrackedPipeline::is_building_newest)
    }

    /// The saves that go live together with this one, or `None` while any of them is unfinished.
    fn group(&self, id: D::ShaderId) -> Option<BTreeSet<D::ShaderId>> {
        let (mut group, mut unvisited) = (BTreeSet::from([id]), vec![id]);
        let mut seen_modules = BTreeSet::new();
        while let Some(member) = unvisited.pop() {
            let other_stages = self.users(member).flat_map(|pipeline| &pipeline.shaders).copied();
            let mut modules = self.edited_shared_modules(member);
            modules.retain(|module| seen_modules.insert(module.clone()));
            let importers = modules.iter().flat_map(|module| self.sharing_importers(module));
            for other in other_stages.chain(importers) {
                if self.is_loading(other) {
                    return None;
                }
                if self.is_behind(other) && group.insert(other) {
                    if self.is_checking_save(other) {
                        return None;
                    }
                    unvisited.push(other);
                }
            }
        }
        Some(group)
    }

    /// Whether a shader must see the same text of a WGSL module as the others that import it.
    ///
    /// In stock Bevy, all pipelines do. That stays so for the pipelines that have not asked for
    /// variants of their own.
    fn shares_modules(&self, id: D::ShaderId) -> bool {
        self.users(id).any(|pipeline| !pipeline.has_variants)
    }

    /// The shared modules whose edit is part of a shader's save.
    fn edited_shared_modules(&self, id: D::ShaderId) -> Vec<String> {
        match (self.live(id), self.saved(id)) {
            (Some(live), Some(saved)) if self.shares_modules(id) => D::edited_modules(live, saved),
            _ => Vec::new(),
        }
    }

    fn sharing_importers(&self, module: &str) -> impl Iterator<Item = D::ShaderId> {
        self.shaders.keys().copied().filter(move |id| {
            self.live(*id).is_some_and(|live| D::imports(live, module)) && self.shares_modules(*id)
        })
    }

    /// A member whose save would break a working pipeline. One that has errors of its own comes
    /// before one that only fails to fit a stage which has not changed.
    fn culprit(&self, group: &BTreeSet<D::ShaderId>) -> Option<D::ShaderId> {
        let mut suspect = None;
        for member in group {
            for pipeline in self.users(*member).filter(|pipeline| pipeline.is_protected()) {
                let Some(build) = pipeline.newest_build() else { continue };
                if pipeline.stages_of(*member).any(|stage| !D::stage_works(build, stage)) {
                    return Some(*member);
                }
                if !pipeline.is_good(build) {
                    suspect.get_or_insert(*member);
                }
            }
        }
        suspect
    }
}
