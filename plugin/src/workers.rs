//! The threads that jobs run on.

use std::{
    collections::{HashMap, VecDeque},
    num::NonZero,
    sync::{Arc, Condvar, Mutex},
    thread,
    time::Duration,
};

use bevy::{asset::AssetId, shader::Shader};

use crate::lock;

/// Threads beyond one a core. A lane cannot take them, so a slow shader holds up no other.
const SPARE_THREADS: usize = 2;
/// How long the app's exit waits for a job. A compiler may crash if the process ends under it.
pub(crate) const EXIT_PATIENCE: Duration = Duration::from_secs(5);

pub(crate) type Task = Box<dyn FnOnce() + Send>;

/// A pool that takes each shader's jobs in turn.
pub(crate) struct Workers {
    /// `None` where there are no threads. Jobs then run in [`Workers::run_waiting`].
    pool: Option<rayon::ThreadPool>,
    lane_width: usize,
    lanes: Mutex<HashMap<AssetId<Shader>, Lane>>,
    emptied: Condvar,
}

#[derive(Default)]
struct Lane {
    waiting: VecDeque<Task>,
    running: usize,
}

impl Workers {
    pub fn new() -> Arc<Self> {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(cores + SPARE_THREADS)
            .thread_name(|number| format!("shader kiln {number}"))
            // Without a handler a panic would abort the game. It has been printed by now.
            .panic_handler(drop)
            .build();
        Arc::new(Self {
            pool: pool.ok(),
            lane_width: cores,
            lanes: Mutex::default(),
            emptied: Condvar::new(),
        })
    }

    pub fn spawn(self: &Arc<Self>, shader: AssetId<Shader>, task: Task) {
        let mut lanes = lock(&self.lanes);
        let lane = lanes.entry(shader).or_default();
        if self.pool.is_some() && lane.running < self.lane_width {
            lane.running += 1;
            self.start(shader, task);
        } else {
            lane.waiting.push_back(task);
        }
    }

    fn start(self: &Arc<Self>, shader: AssetId<Shader>, task: Task) {
        let Some(pool) = &self.pool else { return };
        let turn = Turn(self.clone(), shader);
        pool.spawn_fifo(move || {
            task();
            drop(turn);
        });
    }

    /// Runs the jobs that no thread will.
    pub fn run_waiting(&self) {
        if self.pool.is_none() {
            let lanes = std::mem::take(&mut *lock(&self.lanes));
            lanes.into_values().flat_map(|lane| lane.waiting).for_each(|task| task());
        }
    }

    /// Drops the jobs that have not started, and waits for the others.
    pub fn stop(&self) {
        let mut lanes = lock(&self.lanes);
        lanes.retain(|_, lane| {
            lane.waiting.clear();
            lane.running > 0
        });
        drop(self.emptied.wait_timeout_while(lanes, EXIT_PATIENCE, |lanes| !lanes.is_empty()));
    }
}

/// A place in a lane. It passes to the next job when dropped, even by a panic.
struct Turn(Arc<Workers>, AssetId<Shader>);

impl Drop for Turn {
    fn drop(&mut self) {
        let Self(workers, shader) = self;
        let mut lanes = lock(&workers.lanes);
        let Some(lane) = lanes.get_mut(shader) else { return };
        if let Some(next) = lane.waiting.pop_front() {
            return workers.start(*shader, next);
        }
        lane.running -= 1;
        if lane.running == 0 {
            lanes.remove(shader);
            workers.emptied.notify_all();
        }
    }
}
