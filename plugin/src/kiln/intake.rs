//! Takes in what has happened outside: loads, saves, assets, pipelines and devices.

use std::sync::Arc;

use bevy::{asset::AssetPath, prelude::*};
use shader_kiln::internal::Defs;

use super::{Entry, Id, Record, State, is_our_asset};
use crate::{
    defs,
    draft::Subject,
    loader::path_text,
    render::{Gpu, Pipeline},
};

impl State {
    /// Our loader was called for an asset. `reply` gets what to store under its id.
    pub fn load(&mut self, path: &AssetPath<'_>, defs: Defs, reply: async_channel::Sender<Shader>) {
        if let Some(handle) = self.workshop.files.server.get_handle::<Shader>(path) {
            self.own(handle.id(), path, defs).loaders.push(reply);
        }
    }

    /// Bevy opens a file before it calls a loader, so this is how a missing one gets watched for.
    pub fn load_failed(&mut self, id: Id, path: &AssetPath<'_>) {
        if !self.owns(id) && self.workshop.files.server.is_managed(id) {
            self.own(id, path, Defs::new());
        }
    }

    /// Whether an asset is one of the game's files, and so reaches pipelines only through us.
    pub fn owns(&self, id: Id) -> bool {
        self.entries.get(&id).is_some_and(|entry| !entry.subject.is_foreign())
    }

    fn own(&mut self, id: Id, path: &AssetPath<'_>, defs: Defs) -> &mut Entry {
        let subject = Subject::File { path: path_text(path), defs };
        if !self.owns(id) {
            self.forget(id);
            self.entries.insert(id, Entry::new(subject.clone()));
            self.announce_pending(id);
            self.revisit(id);
        }
        self.unread.insert(id);
        let entry = self.entries.entry(id).or_insert_with(|| Entry::new(subject.clone()));
        entry.subject = subject;
        entry
    }

    /// An asset was added or changed.
    pub fn asset_set(&mut self, id: Id, shader: &Shader) {
        if is_our_asset(shader) {
            // The game may have changed its defs in place.
            let defs = defs::from_bevy(&shader.shader_defs);
            if let Some(Entry { subject: Subject::File { defs: known, .. }, .. }) =
                self.entries.get_mut(&id)
                && std::mem::replace(known, defs) != *known
            {
                self.unread.insert(id);
            }
            return;
        }
        if self.owns(id) {
            self.forget(id);
        }
        let shader = Arc::new(shader.clone());
        self.set_foreign(id, Some(shader.clone()));
        match self.entries.get_mut(&id) {
            Some(entry) => {
                entry.subject = Subject::Foreign(shader);
                self.unread.insert(id);
            }
            None => self.revisit(id),
        }
    }

    /// An asset was dropped.
    pub fn forget(&mut self, id: Id) {
        self.set_foreign(id, None);
        self.unread.remove(&id);
        let Some(entry) = self.entries.remove(&id) else { return };
        self.slots.forget(id);
        self.output.gone.push(id);
        // The same file may have been loaded again already, under a new id.
        if self.entries.values().all(|other| other.subject.path() != entry.subject.path()) {
            self.unshelve(&entry);
        }
        self.revisit(id);
    }

    /// Files or folders under the asset root were saved, made, moved or removed.
    #[cfg(feature = "hot_reload")]
    pub fn files_changed(&mut self, paths: &[String]) {
        for (id, entry) in &self.entries {
            let has_read =
                |path: &String| entry.newest().is_some_and(|draft| draft.files.has_read(path));
            // What a reading that is under way depends on is not known yet.
            if entry.is_reading || paths.iter().any(has_read) {
                self.unread.insert(*id);
            }
            // Only Bevy can read a `.meta` file.
            if paths.iter().any(|path| path.strip_suffix(".meta") == Some(entry.subject.path())) {
                self.reload_asset(*id);
            }
        }
        self.modules.files_changed(paths);
    }

    /// Every draft that is the newest of its shader.
    #[cfg(feature = "hot_reload")]
    pub fn drafts(&self) -> Vec<(Id, Arc<crate::draft::Draft>)> {
        self.entries.iter().filter_map(|(id, entry)| Some((*id, entry.newest()?.clone()))).collect()
    }

    /// Has shaders read again, in case they have changed.
    #[cfg(feature = "hot_reload")]
    pub fn read_again(&mut self, ids: impl IntoIterator<Item = Id>) {
        self.unread.extend(ids);
    }

    /// Has Bevy call the loader again.
    pub(super) fn reload_asset(&self, id: Id) {
        let server = &self.workshop.files.server;
        if let Some(path) = server.get_path(id) {
            server.reload(path);
        }
    }

    /// The renderer has started, or recovered with a new device and an empty pipeline cache.
    pub fn start_over(&mut self, gpu: Gpu) {
        self.workshop.gpu = Some(Arc::new(gpu));
        self.awaits_gpu = false;
        self.records.clear();
        self.users.clear();
        self.stale.clear();
        self.entries.retain(|_, entry| !entry.subject.is_foreign());
        // Bevy has filled the new cache from the assets.
        self.slots.start_over(self.entries.keys().copied());
        for (id, entry) in &mut self.entries {
            let Entry { subject, loaders, module_name, status, is_reading, .. } =
                std::mem::replace(entry, Entry::new(entry.subject.clone()));
            *entry = Entry { loaders, module_name, status, is_reading, ..Entry::new(subject) };
            self.unread.insert(*id);
        }
    }

    /// How many of the pipeline cache's pipelines are known.
    pub fn pipeline_count(&self) -> usize {
        self.records.len()
    }

    pub fn add_pipeline(&mut self, pipeline: Pipeline) {
        let index = self.records.len();
        let mut shaders: Vec<Id> = pipeline.stages.iter().map(|stage| stage.shader).collect();
        shaders.dedup();
        for id in shaders {
            self.users.entry(id).or_default().push(index);
        }
        let is_held = pipeline
            .stages
            .iter()
            .any(|stage| self.is_ours(&pipeline, stage) && self.slots.get(stage.slot).is_none());
        self.records.push(Record::new(pipeline, !is_held));
        self.stale.insert(index);
    }
}
