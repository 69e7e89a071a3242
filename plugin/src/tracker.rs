//! Decides which version of each shader is live, which pipelines use it, and when to swap.
//!
//! The tracker is plain code with no Bevy, no threads and no clock. It takes an [`Event`] and gives
//! the [`Effect`]s that follow. A save passes through these steps:
//!
//! 1. It is read, which gives a snapshot of the file and of all that it includes.
//! 2. If no pipeline uses the shader yet, the snapshot is compiled alone, to find its errors.
//! 3. It becomes the *saved* version, and each pipeline that uses the shader is built from it.
//! 4. If that breaks no working pipeline, it becomes the *live* version, and the builds are served.

mod pipeline;
mod reading;
mod shader;
mod swap;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use pipeline::TrackedPipeline;
pub(crate) use shader::Owner;
use shader::{Incoming, TrackedShader, Versions};

/// The things that the tracker passes around, and the little that it must know of them.
pub(crate) trait Domain: Sized {
    /// Names a shader.
    type ShaderId: Copy + Ord;
    /// A shader's files as they were at one moment.
    type Snapshot: Clone;
    /// What came of building a pipeline from a snapshot of each of its shaders.
    type Build: Clone;

    /// Whether a snapshot imports a WGSL module that is not known, and that may yet load.
    fn misses_a_module(snapshot: &Self::Snapshot) -> bool;
    /// The names of the modules that both snapshots import, and whose text differs between them.
    fn edited_modules(old: &Self::Snapshot, new: &Self::Snapshot) -> Vec<String>;
    /// Whether a snapshot imports a module.
    fn imports(snapshot: &Self::Snapshot, module: &str) -> bool;
    /// Whether one stage of a build is free of errors. The stages count from zero.
    fn stage_works(build: &Self::Build, stage: usize) -> bool;
}

/// A pipeline's place in the order in which pipelines were queued.
pub(crate) type PipelineId = usize;

/// Names a job, so that its result can be matched to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct JobId(u64);

/// Something that has happened.
pub(crate) enum Event<D: Domain> {
    /// All that jobs need is there. No job starts before this.
    Started,
    /// The renderer has a new device and no pipelines. Every shader must be checked again.
    DeviceChanged,
    /// There is a new shader asset.
    ShaderAdded(D::ShaderId, Owner),
    /// A shader's files, defs or modules may have changed.
    ShaderChanged(D::ShaderId),
    /// A shader asset was dropped.
    ShaderRemoved(D::ShaderId),
    /// No more WGSL modules are on their way, so an unknown one is now an error.
    ModulesSettled,
    /// The game has asked for the next pipeline, with a shader for each stage.
    PipelineQueued { shaders: Vec<D::ShaderId>, has_variants: bool },
    /// A shader's live version has caused an error at draw time.
    LiveVersionFailed(D::ShaderId),
    /// A read has ended. It gives no snapshot if the files are as they were.
    ReadEnded(JobId, Option<D::Snapshot>),
    /// A snapshot has been compiled alone.
    CompileEnded(JobId),
    /// A build has ended. One that failed or panicked has errors in its stages.
    BuildEnded(JobId, D::Build),
}

/// Something that the tracker's owner must do.
pub(crate) enum Effect<D: Domain> {
    /// Read a shader, and compare it with the snapshot that was read last.
    Read { job: JobId, shader: D::ShaderId, known: Option<D::Snapshot> },
    /// Compile a snapshot for no pipeline.
    Compile { job: JobId, shader: D::ShaderId, snapshot: D::Snapshot },
    /// Build a pipeline from a snapshot for each stage.
    Build { job: JobId, pipeline: PipelineId, snapshots: Vec<D::Snapshot> },
    /// Stop a job. Its result would be ignored.
    Cancel(JobId),
    /// A shader has been read, whether or not it had changed.
    Loaded(D::ShaderId),
    /// Draw with this build from now on.
    Serve(PipelineId, D::Build),
    /// Stop drawing with a pipeline until it is served again.
    Withdraw(PipelineId),
    /// All work on a shader is done, so tell the game how it stands.
    Announce { shader: D::ShaderId, has_new_version: bool },
}

/// What a job in flight is for.
enum Purpose<D: Domain> {
    Read(D::ShaderId),
    Compile(D::ShaderId),
    Build(PipelineId),
}

/// The state of every shader and pipeline.
pub(crate) struct Tracker<D: Domain> {
    has_started: bool,
    shaders: BTreeMap<D::ShaderId, TrackedShader<D>>,
    pipelines: Vec<TrackedPipeline<D>>,
    /// The pipelines that name each shader, which need not have been added yet.
    users: BTreeMap<D::ShaderId, Vec<PipelineId>>,
    jobs: BTreeMap<JobId, Purpose<D>>,
    /// The last number that was given to a job or a version.
    last_number: u64,
    agenda: Agenda<D>,
    effects: Vec<Effect<D>>,
}

/// What an event has left to be looked at.
struct Agenda<D: Domain> {
    reads: BTreeSet<D::ShaderId>,
    pipelines: BTreeSet<PipelineId>,
    shaders: BTreeSet<D::ShaderId>,
}

impl<D: Domain> Default for Tracker<D> {
    fn default() -> Self {
        Self {
            has_started: false,
            shaders: BTreeMap::new(),
            pipelines: Vec::new(),
            users: BTreeMap::new(),
            jobs: BTreeMap::new(),
            last_number: 0,
            agenda: Agenda {
                reads: BTreeSet::new(),
                pipelines: BTreeSet::new(),
                shaders: BTreeSet::new(),
            },
            effects: Vec::new(),
        }
    }
}

impl<D: Domain> Tracker<D> {
    /// Takes in some events that have happened together, and gives all that follows from them.
    pub fn handle(&mut self, events: impl IntoIterator<Item = Event<D>>) -> Vec<Effect<D>> {
        for event in events {
            self.apply(event);
        }
        while self.has_started {
            if let Some(shader) = self.agenda.reads.pop_first() {
                self.start_read(shader);
            } else if let Some(pipeline) = self.agenda.pipelines.pop_first() {
                self.refresh(pipeline);
            } else if let Some(shader) = self.agenda.shaders.pop_first() {
                self.conclude(shader);
            } else {
                break;
            }
        }
        std::mem::take(&mut self.effects)
    }

    fn apply(&mut self, event: Event<D>) {
        match event {
            Event::Started => self.has_started = true,
            Event::DeviceChanged => self.start_over(),
            Event::ShaderAdded(shader, owner) => self.add_shader(shader, owner),
            Event::ShaderChanged(shader) => self.request_read(shader),
            Event::ShaderRemoved(shader) => self.remove_shader(shader),
            Event::ModulesSettled => self.stop_awaiting_modules(),
            Event::PipelineQueued { shaders, has_variants } => {
                self.add_pipeline(shaders, has_variants);
            }
            Event::LiveVersionFailed(shader) => self.roll_back(shader),
            Event::ReadEnded(job, snapshot) => {
                if let Some(Purpose::Read(shader)) = self.jobs.remove(&job) {
                    self.end_read(shader, snapshot);
                }
            }
            Event::CompileEnded(job) => {
                if let Some(Purpose::Compile(shader)) = self.jobs.remove(&job) {
                    self.end_compile(shader);
                }
            }
            Event::BuildEnded(job, build) => {
                if let Some(Purpose::Build(pipeline)) = self.jobs.remove(&job) {
                    self.pipelines[pipeline].end_build(job, build);
                    self.agenda.pipelines.insert(pipeline);
                }
            }
        }
    }

    fn add_shader(&mut self, id: D::ShaderId, owner: Owner) {
        self.remove_shader(id);
        self.shaders.insert(id, TrackedShader::new(owner));
        if owner == Owner::Game {
            self.request_read(id);
        }
        self.revisit(id);
    }

    fn remove_shader(&mut self, id: D::ShaderId) {
        let Some(shader) = self.shaders.remove(&id) else { return };
        for job in shader.jobs() {
            self.cancel(job);
        }
        self.revisit(id);
        self.revisit_unswapped();
    }

    fn start_over(&mut self) {
        for job in std::mem::take(&mut self.jobs).into_keys() {
            self.effects.push(Effect::Cancel(job));
        }
        self.pipelines.clear();
        self.users.clear();
        self.agenda.pipelines.clear();
        let owners: Vec<_> = self.shaders.iter().map(|(id, shader)| (*id, shader.owner)).collect();
        self.shaders.clear();
        for (id, owner) in owners {
            self.add_shader(id, owner);
        }
    }

    /// Swaps a shader if it can be, and announces it once nothing is under way for it.
    fn conclude(&mut self, id: D::ShaderId) {
        if !self.try_swap(id) {
            self.announce_if_idle(id);
        }
    }

    fn announce_if_idle(&mut self, id: D::ShaderId) {
        if !self.is_busy(id)
            && let Some(shader) = self.shaders.get_mut(&id)
            && !matches!(shader.versions, Versions::None)
        {
            let has_new_version = std::mem::take(&mut shader.has_unannounced_version);
            self.effects.push(Effect::Announce { shader: id, has_new_version });
        }
    }

    /// Puts a shader and the pipelines that use it on the agenda.
    fn revisit(&mut self, id: D::ShaderId) {
        self.agenda.pipelines.extend(self.users.get(&id).into_iter().flatten());
        self.agenda.shaders.insert(id);
    }

    /// Puts every save that is not live on the agenda, since it may have waited for another shader.
    fn revisit_unswapped(&mut self) {
        let behind = self.shaders.iter().filter(|(_, shader)| shader.is_behind());
        self.agenda.shaders.extend(behind.map(|(id, _)| id));
    }

    fn next_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    fn start_job(&mut self, purpose: Purpose<D>) -> JobId {
        let job = JobId(self.next_number());
        self.jobs.insert(job, purpose);
        job
    }

    fn cancel(&mut self, job: JobId) {
        if self.jobs.remove(&job).is_some() {
            self.effects.push(Effect::Cancel(job));
        }
    }

    fn users(&self, id: D::ShaderId) -> impl DoubleEndedIterator<Item = &TrackedPipeline<D>> {
        self.users.get(&id).into_iter().flatten().map(|pipeline| &self.pipelines[*pipeline])
    }
}

/// Questions about the state.
impl<D: Domain> Tracker<D> {
    /// Whether nothing is under way, and nothing waits for a module or for the start.
    pub fn is_idle(&self) -> bool {
        self.has_started && self.jobs.is_empty() && !self.awaits_modules()
    }

    /// Whether a shader waits for a WGSL module that is not known.
    pub fn awaits_modules(&self) -> bool {
        self.shaders.values().any(|shader| matches!(shader.incoming, Incoming::AwaitingModules(_)))
    }

    /// Whether a shader is being read, or a pipeline that uses it is being built.
    pub fn is_busy(&self, id: D::ShaderId) -> bool {
        // The newest pipelines are the likeliest to be unfinished.
        self.is_loading(id) || self.users(id).rev().any(TrackedPipeline::is_building)
    }

    /// Whether a version of a shader is on its way to being the saved one.
    pub fn is_loading(&self, id: D::ShaderId) -> bool {
        self.shaders.get(&id).is_some_and(TrackedShader::is_loading)
    }

    /// Whether a read of a shader is in flight, so that what it depends on is not known yet.
    #[cfg(feature = "hot_reload")]
    pub fn is_being_read(&self, id: D::ShaderId) -> bool {
        self.shaders.get(&id).is_some_and(TrackedShader::is_being_read)
    }

    /// Whether a pipeline is being built, or one of its shaders is loading.
    pub fn is_pending(&self, id: PipelineId) -> bool {
        let pipeline = &self.pipelines[id];
        pipeline.is_building() || pipeline.shaders.iter().any(|shader| self.is_loading(*shader))
    }

    /// Whether a job is in flight for a pipeline, or for one of its shaders.
    pub fn has_job_for(&self, id: PipelineId) -> bool {
        let Some(pipeline) = self.pipelines.get(id) else { return false };
        let shaders = pipeline.shaders.iter().filter_map(|shader| self.shaders.get(shader));
        pipeline.is_building() || shaders.flat_map(TrackedShader::jobs).next().is_some()
    }

    /// Whether a pipeline draws with a version of this shader.
    pub fn is_in_use(&self, id: D::ShaderId) -> bool {
        self.users(id).any(TrackedPipeline::works)
    }

    /// The snapshot that was read last, which may not even be compiled yet.
    pub fn last_read(&self, id: D::ShaderId) -> Option<&D::Snapshot> {
        Some(&self.shaders.get(&id)?.last_read()?.snapshot)
    }

    /// The snapshot that was read last of every shader that has been read.
    pub fn all_last_read(&self) -> impl Iterator<Item = (D::ShaderId, &D::Snapshot)> {
        self.shaders.iter().filter_map(|(id, shader)| Some((*id, &shader.last_read()?.snapshot)))
    }

    /// The snapshot of the last save that has been checked, or is being checked, with its pipelines.
    pub fn saved(&self, id: D::ShaderId) -> Option<&D::Snapshot> {
        Some(&self.shaders.get(&id)?.versions.saved()?.snapshot)
    }

    /// The snapshot that pipelines are served from.
    pub fn live(&self, id: D::ShaderId) -> Option<&D::Snapshot> {
        Some(&self.shaders.get(&id)?.versions.live()?.snapshot)
    }

    /// A number that is greater for a shader whose live version was read later.
    pub fn live_version_number(&self, id: D::ShaderId) -> Option<u64> {
        Some(self.shaders.get(&id)?.versions.live()?.number)
    }

    /// Whether the last save of a shader has not gone live.
    pub fn is_behind(&self, id: D::ShaderId) -> bool {
        self.shaders.get(&id).is_some_and(TrackedShader::is_behind)
    }

    /// The shader whose errors keep a save from going live. It may be the shader itself.
    pub fn held_by(&self, id: D::ShaderId) -> Option<D::ShaderId> {
        match self.shaders.get(&id)?.versions {
            Versions::Behind { held_by, .. } => held_by,
            _ => None,
        }
    }

    /// The build that a pipeline draws with.
    pub fn served(&self, id: PipelineId) -> Option<&D::Build> {
        self.pipelines[id].served()
    }

    /// Each finished build from the last save of a shader, with a stage that the shader is in.
    pub fn builds_of_save(&self, id: D::ShaderId) -> impl Iterator<Item = (&D::Build, usize)> {
        self.users(id).flat_map(move |pipeline| {
            let builds = pipeline.newest_build().into_iter();
            builds.flat_map(move |build| pipeline.stages_of(id).map(move |stage| (build, stage)))
        })
    }
}
