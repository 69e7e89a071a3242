//! The state of one pipeline, and the builds that it needs.

use super::{
    Domain, Effect, JobId, PipelineId, Purpose, Tracker,
    shader::{Version, Versions},
};

pub(super) struct TrackedPipeline<D: Domain> {
    /// The shader of each stage.
    pub shaders: Vec<D::ShaderId>,
    /// Whether it went through `use_variants`.
    pub has_variants: bool,
    /// The build from the live versions. There is none while a shader has no version.
    live: Option<Attempt<D>>,
    /// The build from the saved versions, if those differ from the live ones.
    next: Option<Attempt<D>>,
    serving: Serving<D>,
}

/// A build from particular versions, finished or not.
struct Attempt<D: Domain> {
    versions: Vec<u64>,
    job: JobId,
    build: Option<D::Build>,
}

enum Serving<D: Domain> {
    Nothing,
    /// It worked until a version failed at draw time, and is being built from the one before.
    RolledBack,
    /// The build that this job made.
    Build(JobId, D::Build),
}

impl<D: Domain> TrackedPipeline<D> {
    pub fn is_building(&self) -> bool {
        self.live.iter().chain(&self.next).any(|attempt| attempt.build.is_none())
    }

    /// Whether the build from the files as they were last saved is unfinished.
    pub fn is_building_newest(&self) -> bool {
        self.newest().is_some_and(|attempt| attempt.build.is_none())
    }

    /// The build from the files as they were last saved.
    pub fn newest_build(&self) -> Option<&D::Build> {
        self.newest()?.build.as_ref()
    }

    fn newest(&self) -> Option<&Attempt<D>> {
        self.next.as_ref().or(self.live.as_ref())
    }

    pub fn served(&self) -> Option<&D::Build> {
        match &self.serving {
            Serving::Build(_, build) => Some(build),
            Serving::Nothing | Serving::RolledBack => None,
        }
    }

    /// Whether it draws with the shaders that it asked for.
    pub fn works(&self) -> bool {
        self.served().is_some_and(|build| self.is_good(build))
    }

    /// Whether a save that would break it must be kept back.
    pub fn is_protected(&self) -> bool {
        matches!(self.serving, Serving::RolledBack) || self.works()
    }

    pub fn is_good(&self, build: &D::Build) -> bool {
        (0..self.shaders.len()).all(|stage| D::stage_works(build, stage))
    }

    /// The stages that a shader is in.
    pub fn stages_of(&self, id: D::ShaderId) -> impl Iterator<Item = usize> {
        (0..self.shaders.len()).filter(move |stage| self.shaders[*stage] == id)
    }

    pub fn end_build(&mut self, job: JobId, build: D::Build) {
        let mut attempts = self.live.iter_mut().chain(&mut self.next);
        if let Some(attempt) = attempts.find(|attempt| attempt.job == job) {
            attempt.build = Some(build);
        }
    }

    fn take_attempts(&mut self) -> Vec<Attempt<D>> {
        self.live.take().into_iter().chain(self.next.take()).collect()
    }
}

impl<D: Domain> Tracker<D> {
    pub(super) fn add_pipeline(&mut self, shaders: Vec<D::ShaderId>, has_variants: bool) {
        let id = self.pipelines.len();
        for shader in &shaders {
            let users = self.users.entry(*shader).or_default();
            if users.last() != Some(&id) {
                users.push(id);
            }
        }
        let (live, next, serving) = (None, None, Serving::Nothing);
        self.pipelines.push(TrackedPipeline { shaders, has_variants, live, next, serving });
        self.agenda.pipelines.insert(id);
    }

    /// Starts the builds that a pipeline lacks, cancels those that it no longer needs, and serves
    /// the one from the live versions once that is finished.
    pub(super) fn refresh(&mut self, id: PipelineId) {
        for shader in self.pipelines[id].shaders.clone() {
            self.require(shader);
            self.agenda.shaders.insert(shader);
        }
        let live = self.versions_for(id, Versions::live);
        let saved = self.versions_for(id, Versions::saved);
        let differs = saved.as_deref().map(numbers) != live.as_deref().map(numbers);

        let mut known = self.pipelines[id].take_attempts();
        let [live, next] = [live, saved.filter(|_| differs)].map(|versions| {
            let versions = versions?;
            Some(match known.iter().position(|attempt| attempt.versions == numbers(&versions)) {
                Some(place) => known.swap_remove(place),
                None => self.start_build(id, versions),
            })
        });
        for outdated in known {
            self.cancel(outdated.job);
        }

        let pipeline = &mut self.pipelines[id];
        (pipeline.live, pipeline.next) = (live, next);
        match (&pipeline.live, &pipeline.serving) {
            (Some(Attempt { job, .. }), Serving::Build(served, _)) if job == served => {}
            (Some(Attempt { job, build: Some(build), .. }), _) => {
                self.effects.push(Effect::Serve(id, build.clone()));
                pipeline.serving = Serving::Build(*job, build.clone());
            }
            (None, Serving::Build(..) | Serving::RolledBack) => {
                self.effects.push(Effect::Withdraw(id));
                pipeline.serving = Serving::Nothing;
            }
            _ => {}
        }
    }

    /// One version for each stage, or `None` while a shader has none.
    fn versions_for(
        &self,
        id: PipelineId,
        choose: fn(&Versions<D>) -> Option<&Version<D>>,
    ) -> Option<Vec<Version<D>>> {
        let version = |shader| choose(&self.shaders.get(shader)?.versions).cloned();
        self.pipelines[id].shaders.iter().map(version).collect()
    }

    fn start_build(&mut self, pipeline: PipelineId, versions: Vec<Version<D>>) -> Attempt<D> {
        let job = self.start_job(Purpose::Build(pipeline));
        let attempt = Attempt { versions: numbers(&versions), job, build: None };
        let snapshots = versions.into_iter().map(|version| version.snapshot).collect();
        self.effects.push(Effect::Build { job, pipeline, snapshots });
        attempt
    }

    /// Stops every pipeline of a shader from drawing, and has each built anew.
    pub(super) fn rebuild_users(&mut self, shader: D::ShaderId) {
        for id in self.users.get(&shader).cloned().unwrap_or_default() {
            let pipeline = &mut self.pipelines[id];
            let was_protected = pipeline.is_protected();
            pipeline.serving = if was_protected { Serving::RolledBack } else { Serving::Nothing };
            for attempt in pipeline.take_attempts() {
                self.cancel(attempt.job);
            }
            self.effects.push(Effect::Withdraw(id));
        }
        self.revisit(shader);
    }
}

fn numbers<D: Domain>(versions: &[Version<D>]) -> Vec<u64> {
    versions.iter().map(|version| version.number).collect()
}
