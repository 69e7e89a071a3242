//! Takes a shader from a change in its files to a saved version.

use super::{
    Domain, Effect, Owner, Purpose, TrackedPipeline, Tracker,
    shader::{Incoming, Live, Reading, Version, Versions},
};

impl<D: Domain> Tracker<D> {
    pub(super) fn request_read(&mut self, id: D::ShaderId) {
        let Some(shader) = self.shaders.get_mut(&id) else { return };
        shader.reading = match shader.reading {
            Reading::Unneeded => Reading::Unneeded,
            Reading::Done | Reading::Due => Reading::Due,
            Reading::Running(job) | Reading::Overtaken(job) => Reading::Overtaken(job),
        };
        self.agenda.reads.insert(id);
    }

    /// Starts to follow a foreign shader, now that a pipeline uses it.
    pub(super) fn require(&mut self, id: D::ShaderId) {
        if let Some(shader) = self.shaders.get_mut(&id)
            && shader.reading == Reading::Unneeded
        {
            shader.reading = Reading::Due;
            self.agenda.reads.insert(id);
        }
    }

    pub(super) fn start_read(&mut self, id: D::ShaderId) {
        if self.shaders.get(&id).is_none_or(|shader| shader.reading != Reading::Due) {
            return;
        }
        let job = self.start_job(Purpose::Read(id));
        let Some(shader) = self.shaders.get_mut(&id) else { return };
        shader.reading = Reading::Running(job);
        let known = shader.last_read().map(|version| version.snapshot.clone());
        self.effects.push(Effect::Read { job, shader: id, known });
    }

    pub(super) fn end_read(&mut self, id: D::ShaderId, snapshot: Option<D::Snapshot>) {
        let (number, is_unused) = (self.next_number(), self.users(id).next().is_none());
        let Some(shader) = self.shaders.get_mut(&id) else { return };
        if let Reading::Overtaken(_) = std::mem::replace(&mut shader.reading, Reading::Done) {
            shader.reading = Reading::Due;
            self.agenda.reads.insert(id);
        }
        let Some(snapshot) = snapshot else {
            if !matches!(shader.incoming, Incoming::Compiling(..)) {
                self.finish_loading(id);
            }
            return;
        };

        // Whether a first load has pipelines by now is a matter of timing. It is always compiled
        // alone, because every start must ask for the same modules for the cache to hold them all.
        let is_first = matches!(shader.versions, Versions::None);
        let compiles_alone = shader.owner == Owner::Game && (is_first || is_unused);
        if let Incoming::Compiling(_, outdated) = shader.incoming.take() {
            self.cancel(outdated);
        }
        let version = Version { number, snapshot };
        if compiles_alone {
            self.start_compile(id, version);
        } else {
            self.take_version(id, version);
        }
    }

    fn start_compile(&mut self, id: D::ShaderId, version: Version<D>) {
        let job = self.start_job(Purpose::Compile(id));
        self.effects.push(Effect::Compile { job, shader: id, snapshot: version.snapshot.clone() });
        if let Some(shader) = self.shaders.get_mut(&id) {
            shader.incoming = Incoming::Compiling(version, job);
        }
    }

    pub(super) fn end_compile(&mut self, id: D::ShaderId) {
        let incoming = self.shaders.get_mut(&id).map(|shader| shader.incoming.take());
        if let Some(Incoming::Compiling(version, _)) = incoming {
            self.take_version(id, version);
        }
    }

    fn take_version(&mut self, id: D::ShaderId, version: Version<D>) {
        if !D::misses_a_module(&version.snapshot) {
            self.save(id, version);
        } else if let Some(shader) = self.shaders.get_mut(&id) {
            shader.incoming = Incoming::AwaitingModules(version);
        }
        self.finish_loading(id);
    }

    fn finish_loading(&mut self, id: D::ShaderId) {
        self.effects.push(Effect::Loaded(id));
        self.agenda.shaders.insert(id);
        self.revisit_unswapped();
    }

    pub(super) fn stop_awaiting_modules(&mut self) {
        let mut versions = Vec::new();
        for (id, shader) in &mut self.shaders {
            // A read that is under way may yet find the module.
            if let (Reading::Done, Incoming::AwaitingModules(version)) =
                (shader.reading, &shader.incoming)
            {
                versions.push((*id, version.clone()));
                shader.incoming = Incoming::None;
            }
        }
        for (id, version) in versions {
            self.save(id, version);
        }
        self.revisit_unswapped();
    }

    /// Makes a version the saved one. It is live at once if there is no pipeline to protect.
    fn save(&mut self, id: D::ShaderId, version: Version<D>) {
        let is_protected = self.users(id).any(TrackedPipeline::is_protected);
        let Some(shader) = self.shaders.get_mut(&id) else { return };
        shader.versions = match shader.versions.take() {
            Versions::Current(live) | Versions::Behind { live, .. } if is_protected => {
                Versions::Behind { live, saved: version, held_by: None }
            }
            _ => {
                shader.has_unannounced_version = true;
                Versions::Current(Live { version, previous: None })
            }
        };
        self.revisit(id);
    }
}
