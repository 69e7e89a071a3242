//! Connects the tracker to the world: it turns messages into events, and effects into jobs, offers
//! and reports.
//!
//! The loader, the watcher, the workers and the two worlds each send it a [`Message`]. It sits
//! behind one lock and does no slow work. Each message starts the jobs that follow from it at once,
//! so a save goes from the disk to a linked pipeline without waiting for a frame in between.

mod frame_budget;
mod housekeeping;
mod layouts;
mod loads;
mod modules;
mod pipelines;
mod prebuilds;
mod scheduler;
mod state;
mod statuses;

use std::{
    sync::{Arc, Condvar, Mutex},
    time::Duration,
};

use bevy::{asset::AssetPath, platform::time::Instant, prelude::*, tasks::IoTaskPool};
use shader_kiln::Defs;

use crate::{
    assets::{Fingerprint, ForeignShader, ShaderAsset, ShaderId},
    gpu::Gpu,
    jobs::{Build, Job, JobContext, JobResult, Product, Task, Workers},
    layouts::{Layout, LayoutKey},
    platform::IS_WEB,
    snapshot::Snapshot,
    status::{Counters, Progress, ShaderStatus, ShaderVariant},
    sync::lock,
    tracker::{Domain, PipelineId},
};
use frame_budget::FrameBudget;
pub(crate) use pipelines::{QueuedPipeline, ShortBuffer};
use scheduler::ScheduledJob;
use state::State;

/// How long the app's exit waits for a job. A compiler may crash if the process ends under it.
const EXIT_PATIENCE: Duration = Duration::from_secs(5);

/// Something that has happened outside the coordinator.
pub(crate) enum Message {
    /// Our loader was called for an asset. `reply` gets what to store under its id.
    LoadRequested {
        path: AssetPath<'static>,
        defs: Defs,
        reply: async_channel::Sender<ShaderAsset>,
    },
    /// Bevy opens a file before it calls a loader, so this is how a missing one gets watched for.
    LoadFailed {
        id: ShaderId,
        path: String,
    },
    /// An asset was added or changed. It is foreign unless its fingerprint is one of ours.
    AssetSet {
        id: ShaderId,
        fingerprint: Fingerprint,
        shader: ForeignShader,
    },
    AssetDropped(ShaderId),
    /// Files or folders under the asset root were saved, made, moved or removed.
    #[cfg(feature = "hot_reload")]
    FilesChanged(Vec<String>),
    /// One of a shader's files differs from its snapshot.
    #[cfg(feature = "hot_reload")]
    ShaderOutdated(ShaderId),
    /// The game has changed the defs that it gives all its shaders.
    DefsChanged(Defs),
    /// A material needs the layout that a shader's reflection gives, now and after every save.
    LayoutWanted(LayoutKey),
    /// The renderer has a new device, and no pipelines.
    DeviceReady(Arc<Gpu>),
    /// The next pipeline in Bevy's cache has been queued.
    PipelineQueued(QueuedPipeline),
    /// Bevy has been handed the last offer for a pipeline, and has or has not a pipeline now.
    Delivered {
        pipeline: PipelineId,
        is_built: bool,
    },
    JobEnded(JobResult),
}

/// What a pipeline should draw with from now on. With `None`, it must wait for another offer.
pub(crate) type Offer = (PipelineId, Option<Product>);

/// What the main world has to learn and to do.
#[derive(Default)]
pub(crate) struct Report {
    /// The new statuses, in order. `None` is for a shader that has none any more.
    pub statuses: Vec<(ShaderId, Option<ShaderStatus>)>,
    /// Assets to replace.
    pub assets: Vec<(ShaderId, ShaderAsset)>,
    /// Assets to load again. With no threads that calls the loader at once, which needs the lock.
    pub reloads: Vec<ShaderId>,
    /// The material files and Shadertoy projects that were saved.
    pub saved_manifests: Vec<String>,
    /// The new layouts. `None` is for a shader that is gone.
    pub layouts: Vec<(LayoutKey, Option<Arc<Layout>>)>,
    pub variants: Vec<ShaderVariant>,
    pub counters: Counters,
    pub progress: Progress,
}

/// The tracker's view of real shaders and builds.
struct Shaders;

impl Domain for Shaders {
    type ShaderId = ShaderId;
    type Snapshot = Arc<Snapshot>;
    type Build = Arc<Build>;

    fn misses_a_module(snapshot: &Arc<Snapshot>) -> bool {
        snapshot.misses_a_module()
    }

    fn edited_modules(old: &Arc<Snapshot>, new: &Arc<Snapshot>) -> Vec<String> {
        let is_edited = |(name, text): &&(String, Arc<str>)| {
            old.imports().iter().any(|(old_name, old_text)| old_name == name && old_text != text)
        };
        new.imports().iter().filter(is_edited).map(|(name, _)| name.clone()).collect()
    }

    fn imports(snapshot: &Arc<Snapshot>, module: &str) -> bool {
        snapshot.imports().iter().any(|(name, _)| name == module)
    }

    fn stage_works(build: &Arc<Build>, stage: usize) -> bool {
        !build.stages[stage].has_errors()
    }
}

/// A handle to the coordinator, for any thread. Once the app has ended, it does nothing.
#[derive(Resource, Clone)]
pub(crate) struct Coordinator(Arc<Shared>);

struct Shared {
    /// This is `None` once the app has ended.
    state: Mutex<Option<State>>,
    job_ended: Condvar,
    /// Reading has threads of its own, since it is a read that finds a slow compile to be outdated.
    readers: Arc<Workers>,
    compilers: Arc<Workers>,
    /// Only a browser uses this.
    frame_budget: Mutex<FrameBudget>,
}

/// Stops the coordinator when the main world is dropped.
#[derive(Resource)]
pub(crate) struct StopOnExit(pub Coordinator);

impl Coordinator {
    pub fn new(context: JobContext, has_renderer: bool, cores: usize) -> Self {
        Self(Arc::new(Shared {
            state: Mutex::new(Some(State::new(context, has_renderer))),
            job_ended: Condvar::new(),
            readers: Workers::new(cores),
            compilers: Workers::new(cores),
            frame_budget: Mutex::default(),
        }))
    }

    pub fn send(&self, message: Message) {
        self.send_all([message]);
    }

    /// Sends several messages, and starts the jobs that follow from all of them together.
    pub fn send_all(&self, messages: impl IntoIterator<Item = Message>) {
        self.update(|state| messages.into_iter().for_each(|message| state.receive(message)));
    }

    /// Waits until no job is in flight for any of some pipelines, and says whether that came about in
    /// time. In a browser it runs the jobs itself, for as long as there are any.
    pub fn wait_for(&self, pipelines: &[PipelineId], patience: Duration) -> bool {
        let is_working = |state: &mut Option<State>| {
            state.as_ref().is_some_and(|state| pipelines.iter().any(|id| state.has_job_for(*id)))
        };
        if IS_WEB {
            let start = Instant::now();
            while is_working(&mut lock(&self.0.state))
                && start.elapsed() < patience
                && self.run_next_job()
            {}
            return start.elapsed() < patience;
        }
        pipelines.is_empty()
            || (self.0.job_ended.wait_timeout_while(lock(&self.0.state), patience, is_working))
                .is_ok_and(|(_, wait)| !wait.timed_out())
    }

    /// Takes the offers that have been made since the last call.
    pub fn take_offers(&self) -> Vec<Offer> {
        self.work_in_this_frame();
        lock(&self.0.state).as_mut().map(State::take_offers).unwrap_or_default()
    }

    /// Lets time pass, and takes the news for the main world, if there can be any.
    pub fn take_report(&self) -> Option<Report> {
        // With a renderer, the jobs run once it has queued this frame's pipelines.
        if IS_WEB && lock(&self.0.state).as_ref().is_some_and(|state| !state.has_renderer) {
            self.work_in_this_frame();
        }
        self.update(State::tick);
        lock(&self.0.state).as_mut()?.take_report()
    }

    /// Tells it that a scene is complete. The pipelines that follow the first one are less urgent in
    /// the next run.
    pub fn end_loading(&self) {
        self.update(State::end_loading);
    }

    /// Rolls back the shader that needs more of a buffer than it was given, and says whether one of
    /// the game's does.
    pub fn blame(&self, buffer: &ShortBuffer) -> bool {
        self.update(|state| state.blame(buffer)).unwrap_or(false)
    }

    /// The last snapshot of every shader that has been read, or `None` once the app has ended.
    #[cfg(feature = "hot_reload")]
    pub fn snapshots(&self) -> Option<Vec<(ShaderId, Arc<Snapshot>)>> {
        lock(&self.0.state).as_ref().map(State::snapshots)
    }

    /// Whether no job of any kind is running, waiting or due.
    #[cfg(feature = "bench")]
    pub fn is_quiet(&self) -> bool {
        lock(&self.0.state).as_ref().is_none_or(State::is_quiet)
    }

    /// Waits until nothing is being compiled or linked, for at most `patience`.
    #[cfg(feature = "bench")]
    pub fn wait_for_compilers(&self, patience: Duration) {
        self.0.compilers.wait_until_idle(patience);
    }

    /// The current device.
    #[cfg(feature = "bench")]
    pub fn gpu(&self) -> Option<Arc<Gpu>> {
        lock(&self.0.state).as_ref().and_then(State::gpu)
    }

    /// Drops the prebuilt pipelines that would have been held for too long at this time.
    #[cfg(feature = "bench")]
    pub fn drop_unused_prebuilds(&self, now: bevy::platform::time::Instant) {
        self.update(|state| state.drop_unused_prebuilds(now));
    }

    /// Changes the state, does all that follows without waiting, and starts the jobs for the rest.
    fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> Option<T> {
        let mut state = lock(&self.0.state);
        let state = state.as_mut()?;
        let answer = change(state);
        let is_read = |scheduled: &ScheduledJob| {
            matches!(scheduled.job, Job::Read { .. } | Job::SearchModules(_) | Job::Predict)
        };
        let (reads, others): (Vec<_>, Vec<_>) = state.advance().into_iter().partition(is_read);
        for (workers, jobs) in [(&self.0.readers, reads), (&self.0.compilers, others)] {
            if !jobs.is_empty() {
                workers.add(jobs.into_iter().map(|job| self.task(job)));
            }
        }
        Some(answer)
    }

    /// In a browser, runs jobs until the frame's share of time is spent. At least one runs.
    fn work_in_this_frame(&self) {
        if IS_WEB {
            let end = lock(&self.0.frame_budget).deadline(Instant::now());
            while self.run_next_job() && Instant::now() < end {}
            lock(&self.0.frame_budget).stop(Instant::now());
        }
    }

    fn run_next_job(&self) -> bool {
        self.0.readers.run_next() || self.0.compilers.run_next()
    }

    fn task(&self, scheduled: ScheduledJob) -> Task {
        let ScheduledJob { priority, shader, .. } = scheduled;
        let (name, cancellation) =
            (scheduled.job.shader_names(), scheduled.context.cancellation.clone());
        let coordinator = self.clone();
        let work = Box::new(move || coordinator.run(scheduled));
        Task { priority, shader, name, cancellation, work }
    }

    fn run(self, scheduled: ScheduledJob) {
        let result = scheduled.job.run(&scheduled.context);
        let verdict = result.pipeline().and_then(|linked| linked.late_verdict.clone());
        let Some(verdict) = verdict.filter(|_| IS_WEB) else {
            return self.end_job(result, &scheduled.context);
        };
        // Drawing with a pipeline that the browser refuses would end the game. A second run of the
        // job meets the refusal as it would meet wgpu's.
        let finish = async move {
            if verdict.is_acceptance().await {
                self.end_job(result, &scheduled.context);
            } else {
                self.0.compilers.add([self.task(scheduled)]);
            }
        };
        IoTaskPool::get().spawn(finish).detach();
    }

    fn end_job(&self, result: JobResult, context: &JobContext) {
        // Jobs are cancelled under the lock, so this is where the answer is certain.
        self.update(|state| {
            if !context.cancellation.is_cancelled() {
                state.receive(Message::JobEnded(result));
            }
        });
        self.0.job_ended.notify_all();
    }
}

impl Drop for StopOnExit {
    fn drop(&mut self) {
        let Shared { state, readers, compilers, .. } = &*self.0.0;
        let Some(state) = lock(state).take() else { return };
        let (last_jobs, context) = state.stop();
        readers.stop(EXIT_PATIENCE);
        compilers.stop(EXIT_PATIENCE);
        for job in last_jobs {
            job.run(&context);
        }
    }
}
