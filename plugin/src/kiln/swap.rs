//! Replaces live drafts with saved ones, all of a group or none.

use std::collections::BTreeSet;

use super::{Id, Record, State};

impl State {
    /// Lets a shader's save go live if that breaks no pipeline. Says whether it did.
    pub(super) fn try_swap(&mut self, id: Id) -> bool {
        if !self.is_behind(id) || self.is_checking_save(id) {
            return false;
        }
        // The last of a group to finish comes here and decides for all.
        let Some(group) = self.group(id) else { return false };
        let culprit = group.iter().find(|member| self.would_break_a_pipeline(**member));
        let held_by = culprit.map(|culprit| self.entries[culprit].subject.path().to_owned());
        for member in &group {
            let Some(entry) = self.entries.get_mut(member) else { continue };
            if held_by.is_none() {
                entry.go_live();
                self.revisit(*member);
            } else if std::mem::replace(&mut entry.held_by, held_by.clone()) != held_by {
                self.touched.insert(*member);
            }
        }
        held_by.is_none()
    }

    /// Whether the verdict on a shader's last save is still out. A build from the live draft does
    /// not count, so that a variant which never finishes cannot keep out the save that mends it.
    fn is_checking_save(&self, id: Id) -> bool {
        self.is_being_read(id) || self.users(id).rev().any(Record::is_building_newest)
    }

    fn is_behind(&self, id: Id) -> bool {
        self.entries.get(&id).is_some_and(|entry| entry.is_behind())
    }

    /// The saves that were checked together with this one: those that share a pipeline with it, or
    /// a changed module that Bevy keeps one copy of. `None` while any of them is unfinished.
    fn group(&self, id: Id) -> Option<BTreeSet<Id>> {
        let (mut group, mut open) = (BTreeSet::from([id]), vec![id]);
        while let Some(member) = open.pop() {
            let entry = self.entries.get(&member)?;
            let partners = self
                .users(member)
                .flat_map(|record| &record.pipeline.stages)
                .map(|stage| stage.shader);
            let modules =
                entry.saved.iter().filter_map(|draft| draft.wgsl()).flat_map(|wgsl| &wgsl.modules);
            let changed = modules.filter(|(name, text)| {
                entry.composed_with.contains(name) && self.slots.module_text(name) != Some(text)
            });
            for other in partners.chain(changed.flat_map(|(name, _)| self.composers_of(name))) {
                if self.is_being_read(other) {
                    return None;
                }
                if self.is_behind(other) && group.insert(other) {
                    open.push(other);
                }
            }
        }
        (!group.iter().any(|member| self.is_checking_save(*member))).then_some(group)
    }

    fn would_break_a_pipeline(&self, id: Id) -> bool {
        let is_in_place = self.slots.is_genuine(id);
        self.users(id).any(|record| {
            let Some(next) = record.newest() else { return false };
            let (works, shares_id) =
                (self.works(record), is_in_place && !record.pipeline.has_variants());
            let is_blameless =
                record.pipeline.stages.iter().zip(&next.parts).any(|(stage, part)| {
                    stage.shader != id && self.is_behind(stage.shader) && !part.is_good()
                }) && record.parts_of(id, next).all(|(_, part)| part.is_good());
            !is_blameless
                && (works && !next.works()
                    || shares_id && record.parts_of(id, next).any(|(_, part)| part.is_misfit))
        })
    }
}
