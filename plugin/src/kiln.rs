//! Keeps track of every shader and pipeline: what needs work, and what Bevy has been given.
//!
//! The [`State`] sits behind one lock and does no slow work. The loader, the watcher, the workers
//! and the frame each tell it what has happened, and it starts jobs and queues [`Output`] at once,
//! so a save goes from the disk to a checked pipeline without waiting for a frame in between.

mod blame;
mod entry;
mod in_place;
mod intake;
mod modules;
mod progress;
mod reading;
mod record;
mod slots;
mod swap;
mod verdict;
mod warm_up;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::{Arc, Mutex, Weak},
};

use bevy::{asset::AssetId, prelude::*};

pub(crate) use blame::Suspicion;
pub(crate) use slots::{Order, is_our_asset};

use crate::{
    ShaderStatus,
    job::{Recorder, Workshop},
    lock,
    workers::{EXIT_PATIENCE, Workers},
};
use entry::Entry;
use modules::ModuleIndex;
use record::Record;
use slots::Slots;
use warm_up::WarmUp;

type Id = AssetId<Shader>;
/// Slow work, which gives what to do with its result.
type Job = Box<dyn FnOnce() -> Box<dyn FnOnce(&mut State)> + Send>;

/// The threads that a job waits for.
#[derive(Clone, Copy)]
enum Queue {
    /// Reading has its own, since it is a reading that finds a slow compile to be out of date.
    Reading,
    Compiling,
}

/// Owns the state. Dropping it ends the work.
#[derive(Resource)]
pub(crate) struct Kiln(Arc<Shared>);

/// Reaches the state from another thread, for as long as the app lives.
#[derive(Clone)]
pub(crate) struct Link(Weak<Shared>);

struct Shared {
    state: Mutex<State>,
    /// A pool for each [`Queue`].
    workers: [Arc<Workers>; 2],
}

pub(crate) struct State {
    workshop: Workshop,
    /// There is a renderer, but it has not started, so nothing can be checked yet.
    awaits_gpu: bool,
    /// The game's shaders, and the foreign ones that we compile.
    entries: BTreeMap<Id, Entry>,
    /// Every shader asset that did not come through our loader.
    foreign: HashMap<Id, Arc<Shader>>,
    modules: ModuleIndex,
    /// Every pipeline, in the order of Bevy's pipeline cache.
    records: Vec<Record>,
    /// The pipelines that use each shader.
    users: HashMap<Id, Vec<usize>>,
    slots: Slots,
    warm_up: WarmUp,

    /// Shaders whose files may have changed.
    unread: BTreeSet<Id>,
    /// Pipelines whose drafts or builds have changed.
    stale: BTreeSet<usize>,
    /// Shaders with such a pipeline.
    touched: BTreeSet<Id>,
    jobs: Vec<(Queue, Id, Job)>,
    /// Jobs that have not reported back.
    running: usize,
    waiting_loaders: usize,
    output: Output,
}

/// What the next frame must hand on.
#[derive(Default)]
pub(crate) struct Output {
    /// For Bevy's pipeline cache.
    pub orders: Vec<Order>,
    /// For `Assets<Shader>`.
    pub assets: Vec<(Id, Shader)>,
    /// For the asset server. With no threads it calls the loader at once, which needs the lock.
    pub reloads: Vec<Id>,
    pub statuses: Vec<ShaderStatus>,
    /// Shaders that have no status any more.
    pub gone: Vec<Id>,
}

impl Kiln {
    pub fn new(workshop: Workshop, has_renderer: bool) -> Self {
        let state = State {
            workshop,
            awaits_gpu: has_renderer,
            entries: BTreeMap::new(),
            foreign: HashMap::new(),
            modules: ModuleIndex::default(),
            records: Vec::new(),
            users: HashMap::new(),
            slots: Slots::default(),
            warm_up: WarmUp::default(),
            unread: BTreeSet::new(),
            stale: BTreeSet::new(),
            touched: BTreeSet::new(),
            jobs: Vec::new(),
            running: 0,
            waiting_loaders: 0,
            output: Output::default(),
        };
        Self(Arc::new(Shared {
            state: Mutex::new(state),
            workers: [Workers::new(), Workers::new()],
        }))
    }

    pub fn link(&self) -> Link {
        Link(Arc::downgrade(&self.0))
    }

    /// Tells the state something, and starts the work that follows from it.
    pub fn with<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        self.0.workers.iter().for_each(|workers| workers.run_waiting());
        self.0.with(change)
    }
}

impl Drop for Kiln {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.entries.clear();
        state.records.clear();
        state.users.clear();
        state.warm_up = WarmUp::default();
        let toolchain = state.workshop.toolchain.clone();
        drop(state);
        self.0.workers.iter().for_each(|workers| workers.stop());
        toolchain.supervisor.wait(EXIT_PATIENCE);
        toolchain.recorder.iter().for_each(Recorder::save);
    }
}

impl Link {
    /// As [`Kiln::with`]. `None` once the app has ended.
    pub fn with<T>(&self, change: impl FnOnce(&mut State) -> T) -> Option<T> {
        Some(self.0.upgrade()?.with(change))
    }
}

impl Shared {
    fn with<T>(self: &Arc<Self>, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = lock(&self.state);
        let answer = change(&mut state);
        state.advance();
        for (queue, lane, job) in std::mem::take(&mut state.jobs) {
            let link = Link(Arc::downgrade(self));
            self.workers[queue as usize].spawn(lane, Box::new(move || _ = link.with(job())));
        }
        answer
    }
}

impl State {
    /// Does all that can be done without waiting.
    pub fn advance(&mut self) {
        if self.is_starting() {
            return;
        }
        self.start_reads();
        self.start_search();
        self.warm_up();
        loop {
            if let Some(index) = self.stale.pop_first() {
                self.refresh(index);
            } else if let Some(id) = self.touched.pop_first() {
                self.conclude(id);
            } else {
                break;
            }
        }
        let recorder = self.workshop.toolchain.recorder.as_ref();
        if self.running == 0 && recorder.is_some_and(Recorder::take_news) {
            self.spawn(
                Id::default(),
                |workshop| workshop.toolchain.recorder.iter().for_each(Recorder::save),
                |_, ()| {},
            );
        }
    }

    fn is_starting(&self) -> bool {
        self.awaits_gpu || self.workshop.files.packs.is_opening()
    }

    /// Acts on a shader once all the work for it is done.
    fn conclude(&mut self, id: Id) {
        if self.try_swap(id) || self.is_busy(id) {
            return;
        }
        self.serve_in_place(id);
        self.announce(id);
    }

    pub fn take_output(&mut self) -> Output {
        self.advance();
        Output { orders: self.slots.take_orders(), ..std::mem::take(&mut self.output) }
    }

    fn spawn<T: 'static>(
        &mut self,
        lane: Id,
        work: impl FnOnce(&Workshop) -> T + Send + 'static,
        then: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        self.spawn_on(Queue::Compiling, lane, work, then);
    }

    fn spawn_on<T: 'static>(
        &mut self,
        queue: Queue,
        lane: Id,
        work: impl FnOnce(&Workshop) -> T + Send + 'static,
        then: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        let workshop = self.workshop.clone();
        let job: Job = Box::new(move || {
            let result = work(&workshop);
            Box::new(|state| {
                state.running -= 1;
                then(state, result);
            })
        });
        self.running += 1;
        self.jobs.push((queue, lane, job));
    }

    fn users(&self, id: Id) -> impl DoubleEndedIterator<Item = &Record> + Clone {
        self.users.get(&id).into_iter().flatten().map(|index| &self.records[*index])
    }

    /// Has a shader's pipelines, and then the shader, looked at again.
    fn revisit(&mut self, id: Id) {
        self.stale.extend(self.users.get(&id).into_iter().flatten());
        self.touched.insert(id);
    }

    /// Whether a shader is being read, or a pipeline that uses it is being built.
    fn is_busy(&self, id: Id) -> bool {
        // The newest pipelines are the likeliest to be unfinished.
        self.is_being_read(id) || self.users(id).rev().any(Record::is_building)
    }

    fn is_being_read(&self, id: Id) -> bool {
        let is_reading = |entry: &Entry| {
            entry.is_reading || entry.compiling.is_some() || entry.unresolved.is_some()
        };
        self.unread.contains(&id) || self.entries.get(&id).is_some_and(is_reading)
    }
}
