//! Serves the pipelines that look for a shader under its own id. They all get the same thing.

use std::sync::Arc;

use shader_kiln::Defs;

use super::{Id, State};
use crate::{
    defs::SharedDefs,
    job::{Content, Import, WgslSource},
    render::PipelineStage,
};

impl State {
    /// Narrows a shader's shared defs to those that this stage has too.
    pub(super) fn share_defs(&mut self, stage: &PipelineStage) {
        let Some(entry) = self.entries.get_mut(&stage.shader) else { return };
        let shared = entry.shared_defs.get_or_insert_with(|| Arc::new(SharedDefs::of(&stage.defs)));
        let narrowed = shared.with(&stage.defs);
        if narrowed != **shared {
            *shared = Arc::new(narrowed);
            self.revisit(stage.shader);
        }
    }

    pub(super) fn serve_in_place(&mut self, id: Id) {
        if !self.owns(id) {
            return;
        }
        self.offer_for_import(id);
        if let Some((content, is_genuine)) = self.choose_in_place(id) {
            self.serve(id, id, content, is_genuine);
        }
    }

    /// The one content for all, and whether it is the real thing. `None` if no pipeline asks.
    fn choose_in_place(&self, id: Id) -> Option<(Option<Content>, bool)> {
        let records = self.users(id).filter(|record| !record.pipeline.has_variants());
        let builds = records.filter_map(|record| Some((record, record.shown.as_deref()?)));
        let stages = Vec::from_iter(builds.flat_map(|(record, build)| {
            record
                .parts_of(id, build)
                .map(|(place, part)| (part, build.stand_in.as_ref().map(|all| &all[place])))
        }));
        let (_, stand_in) = *stages.first()?;
        // Bevy reports a variant that does not compile and goes on, but not one that does not fit.
        if !stages.iter().any(|(part, _)| part.is_misfit)
            && let Some(content) = stages.iter().find_map(|(part, _)| part.content.clone())
        {
            return Some((Some(content), true));
        }
        let fits_all =
            stages.iter().all(|(part, other)| part.content.is_none() && *other == stand_in);
        Some((stand_in.filter(|_| fits_all).cloned(), false))
    }

    /// Lets shaders that Bevy composes without us import a module that the game has loaded.
    fn offer_for_import(&mut self, id: Id) {
        let Some(entry) = self.entries.get(&id) else { return };
        let Some(draft) =
            entry.live.clone().filter(|draft| draft.alone.get().is_none_or(|part| part.is_good()))
        else {
            return;
        };
        let (Some(outline), Some(wgsl)) = (draft.outlined(), draft.wgsl()) else { return };
        if !outline.is_library && wgsl.module_name.is_none() || wgsl.stalls_bevy {
            return;
        }
        let file = Some((wgsl.text.clone(), draft.subject.defs()));
        let own_names = wgsl.module_name.iter().cloned().chain([format!("\"{}\"", draft.path())]);
        let mut imports = WgslSource::new(wgsl, Defs::new(), &draft.files).imports;
        imports.extend(own_names.map(|name| Import { name, file: file.clone() }));
        for import in imports {
            // A module that one of our shaders is composed with changes only together with it.
            if !self.entries.values().any(|entry| entry.composed_with.contains(&import.name)) {
                self.slots.set_module(&import);
            }
        }
    }

    /// Gives pipelines a shader's content under one id, or takes it away.
    pub(super) fn serve(&mut self, id: Id, slot: Id, content: Option<Content>, is_genuine: bool) {
        if let Some(Content::Source(source)) = &content {
            let files = source.imports.iter().filter(|import| import.file.is_some());
            for import in files.clone() {
                let is_pinned = self.composers_of(&import.name).any(|other| {
                    self.entries[&other].is_behind() || other != id && self.is_being_read(other)
                });
                if !is_pinned {
                    self.slots.set_module(import);
                }
            }
            if let Some(entry) = self.entries.get_mut(&id) {
                entry.composed_with = files.map(|import| import.name.clone()).collect();
            }
        }
        if let Some(entry) = self.entries.get(&id) {
            self.slots.set(slot, &entry.subject, content, is_genuine);
        }
    }

    /// The shaders that Bevy composes with one of the game's modules.
    pub(super) fn composers_of<'a>(&'a self, name: &'a String) -> impl Iterator<Item = Id> + 'a {
        self.entries
            .iter()
            .filter(|(_, entry)| entry.composed_with.contains(name))
            .map(|(id, _)| *id)
    }
}
