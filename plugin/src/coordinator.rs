//! Connects the tracker to the world: it turns messages into events, and effects into jobs, offers
//! and reports.
//!
//! The loader, the watcher, the workers and the two worlds each send it a [`Message`]. It sits
//! behind one lock and does no slow work. Each message starts the jobs that follow from it at once,
//! so a save goes from the disk to a linked pipeline without waiting for a frame in between.

mod housekeeping;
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

use bevy::{asset::AssetPath, prelude::*};
use shader_kiln::Defs;

use crate::{
    assets::{Fingerprint, ForeignShader, ShaderAsset, ShaderId},
    gpu::Gpu,
    jobs::{Build, HAS_THREADS, Job, JobContext, JobResult, Product, Task, Workers},
    snapshot::Snapshot,
    status::{Counters, Progress, ShaderStatus},
    sync::lock,
    tracker::{Domain, PipelineId},
};
pub(crate) use pipelines::{QueuedPipeline, ShortBuffer};
use scheduler::ScheduledJob;
use state::State;

/// How long the app's exit waits for a job. A compiler may crash if the process ends under it.
const EXIT_PATIENCE: Duration = Duration::from_secs(5);
/// Where there are no threads, jobs may take this much of each frame.
const FRAME_BUDGET: Duration = Duration::from_millis(12);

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
    /// time. Where there are no threads it does not wait.
    pub fn wait_for(&self, pipelines: &[PipelineId], patience: Duration) -> bool {
        let is_working = |state: &mut Option<State>| {
            state.as_ref().is_some_and(|state| pipelines.iter().any(|id| state.has_job_for(*id)))
        };
        !HAS_THREADS
            || pipelines.is_empty()
            || (self.0.job_ended.wait_timeout_while(lock(&self.0.state), patience, is_working))
                .is_ok_and(|(_, wait)| !wait.timed_out())
    }

    /// Takes the offers that have been made since the last call.
    pub fn take_offers(&self) -> Vec<Offer> {
        self.0.readers.run_without_threads(FRAME_BUDGET);
        self.0.compilers.run_without_threads(FRAME_BUDGET);
        lock(&self.0.state).as_mut().map(State::take_offers).unwrap_or_default()
    }

    /// Lets time pass, and takes the news for the main world, if there can be any.
    pub fn take_report(&self) -> Option<Report> {
        self.0.readers.run_without_threads(FRAME_BUDGET);
        self.update(State::tick);
        lock(&self.0.state).as_mut()?.take_report()
    }

    /// Tells it that the game's first scene is complete, so that later pipelines are less urgent in
    /// the next run.
    pub fn end_start_up(&self) {
        self.update(State::end_start_up);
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

    fn task(&self, ScheduledJob { job, context, priority, shader }: ScheduledJob) -> Task {
        let (coordinator, cancellation) = (self.clone(), context.cancellation.clone());
        let name = job.shader_names();
        let work = Box::new(move || {
            let result = job.run(&context);
            // Jobs are cancelled under the lock, so this is where the answer is certain.
            coordinator.update(|state| {
                if !context.cancellation.is_cancelled() {
                    state.receive(Message::JobEnded(result));
                }
            });
            coordinator.0.job_ended.notify_all();
        });
        Task { priority, shader, name, cancellation, work }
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
