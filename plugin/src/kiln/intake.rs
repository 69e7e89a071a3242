//! Takes in what has happened outside: loads, saves, assets, pipelines and devices.

use std::sync::Arc;

use bevy::{asset::AssetPath, prelude::*, shader::Source};
use shader_kiln::Defs;

use super::{Entry, Id, Record, State, is_our_asset, slots};
use crate::{
    defs,
    draft::Subject,
    loader::path_text,
    render::{Gpu, Pipeline},
};

/// Bevy keeps a file open while its loader waits. Past this many, a load is answered at once with
/// an empty asset, which is replaced when the shader has been read.
const WAITING_LOADERS: usize = 64;

impl State {
    /// Our loader was called for an asset. `reply` gets what to store under its id.
    pub fn load(&mut self, path: &AssetPath<'_>, defs: Defs, reply: async_channel::Sender<Shader>) {
        let Some(handle) = self.workshop.files.server.get_handle::<Shader>(path) else { return };
        let may_wait = self.waiting_loaders < WAITING_LOADERS;
        self.waiting_loaders += usize::from(may_wait);
        let entry = self.own(handle.id(), path_text(path), defs);
        if may_wait {
            entry.loaders.push(reply);
        } else {
            entry.awaits_empty_asset = true;
            let _ = reply.try_send(slots::asset(&entry.subject, None, None));
        }
    }

    /// Bevy opens a file before it calls a loader, so this is how a missing one gets watched for.
    pub fn load_failed(&mut self, id: Id, path: &AssetPath<'_>) {
        if !self.owns(id) && self.workshop.files.server.is_managed(id) {
            self.own(id, path_text(path), Defs::new());
        }
    }

    /// Whether an asset is one of the game's files, and so reaches pipelines only through us.
    pub fn owns(&self, id: Id) -> bool {
        self.entries.get(&id).is_some_and(|entry| !entry.subject.is_foreign())
    }

    fn own(&mut self, id: Id, path: String, defs: Defs) -> &mut Entry {
        let subject = Subject::File { path, defs };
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
            if !self.owns(id) {
                // It is a copy that the game has made, to give it other defs.
                self.own(id, shader.path.clone(), defs);
            } else if let Some(Entry { subject: Subject::File { defs: known, .. }, .. }) =
                self.entries.get_mut(&id)
                && std::mem::replace(known, defs) != *known
            {
                self.unread.insert(id);
            }
            // An empty answer is replaced only once it is here, or it could land on top.
            if matches!(&shader.source, Source::Wgsl(text) if text.is_empty())
                && let Some(entry) = self.entries.get_mut(&id)
                && std::mem::take(&mut entry.awaits_empty_asset)
            {
                entry.has_empty_asset = true;
                self.touched.insert(id);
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
        self.waiting_loaders -= entry.loaders.len();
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
        let changed = std::collections::HashSet::from_iter(paths.iter().map(std::path::Path::new));
        for (id, entry) in &self.entries {
            // What a reading that is under way depends on is not known yet.
            if entry.is_reading
                || entry.last_read().is_some_and(|draft| draft.files.has_read(&changed))
            {
                self.unread.insert(*id);
            }
            // Only Bevy can read a `.meta` file.
            if changed.contains(std::path::Path::new(&format!("{}.meta", entry.subject.path()))) {
                self.output.reloads.push(*id);
            }
        }
        self.modules.files_changed(paths);
    }

    /// Every draft that is the newest of its shader.
    #[cfg(feature = "hot_reload")]
    pub fn drafts(&self) -> Vec<(Id, Arc<crate::draft::Draft>)> {
        self.entries
            .iter()
            .filter_map(|(id, entry)| Some((*id, entry.last_read()?.clone())))
            .collect()
    }

    /// Has shaders read again, in case they have changed.
    #[cfg(feature = "hot_reload")]
    pub fn read_again(&mut self, ids: impl IntoIterator<Item = Id>) {
        self.unread.extend(ids);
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
            let Entry {
                subject,
                loaders,
                awaits_empty_asset,
                has_empty_asset,
                module_name,
                status,
                is_reading,
                ..
            } = std::mem::replace(entry, Entry::new(entry.subject.clone()));
            *entry = Entry {
                loaders,
                awaits_empty_asset,
                has_empty_asset,
                module_name,
                status,
                is_reading,
                ..Entry::new(subject)
            };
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
