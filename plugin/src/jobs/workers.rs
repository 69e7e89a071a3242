//! Runs tasks on threads, the most urgent first, so that a slow or abandoned one holds up no other.
//!
//! Neither naga nor a driver can be interrupted. So there is no fixed pool: a task that has been
//! cancelled, or that has turned out to be slow, stops counting towards the number of cores, and
//! another thread starts beside it.

use std::{
    collections::BTreeMap,
    sync::{Arc, Condvar, Mutex, PoisonError},
    thread,
    time::Duration,
};

use bevy::{
    log::{info, warn},
    platform::time::Instant,
};
use serde::{Deserialize, Serialize};
use shader_kiln::{Cancellation, spawn_compiler_thread};

use crate::{assets::ShaderId, platform::IS_WEB, sync::lock};

/// A task that has run for this long lets another start beside it.
const LINGERING: Duration = Duration::from_millis(500);
/// A task that has run for this long is logged.
const SLOW: Duration = Duration::from_secs(2);
/// How many threads may start beside lingering tasks, beyond one for each core.
const SPARE_THREADS: usize = 2;
/// How often the running tasks are looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(50);

/// How urgent a task is. The first is the most urgent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Priority {
    /// The render thread is waiting for it.
    Blocking,
    /// The game has loaded it, or a view has asked for it, so a frame lacks something until it is done.
    Needed,
    /// A view has asked for it to draw a 3D material. Those are many and slow, and they cannot draw
    /// without the passes before them. A loading screen does not need them.
    NeededForMeshes,
    /// A view asked for it in an earlier run, before that run had settled.
    NeededSoon,
    /// A plugin queued it when the renderer started, in case it is ever used.
    Eager,
    /// It writes results to the disk.
    Housekeeping,
    /// The game may ask for it some time later. It takes at most half of the cores.
    Speculative,
}

pub(crate) struct Task {
    pub priority: Priority,
    /// The shader that it is for. One shader's tasks never take the spare threads.
    pub shader: Option<ShaderId>,
    /// What the log calls it if it is slow. Without a name it is not logged.
    pub name: Option<String>,
    pub cancellation: Cancellation,
    /// The work, which must not panic.
    pub work: Box<dyn FnOnce() + Send>,
}

pub(crate) struct Workers {
    cores: usize,
    queue: Mutex<Queue>,
    thread_ended: Condvar,
}

#[derive(Default)]
struct Queue {
    /// The tasks that have not started, by their priority and the order in which they came.
    waiting: BTreeMap<(Priority, u64), Task>,
    running: BTreeMap<u64, Running>,
    task_count: u64,
    /// Whether the thread that looks at the running tasks is alive.
    is_watched: bool,
    is_stopped: bool,
}

struct Running {
    priority: Priority,
    shader: Option<ShaderId>,
    name: Option<String>,
    cancellation: Cancellation,
    start: Instant,
    is_logged: bool,
}

type Started = (u64, Box<dyn FnOnce() + Send>);

impl Workers {
    pub fn new(cores: usize) -> Arc<Self> {
        Arc::new(Self { cores, queue: Mutex::default(), thread_ended: Condvar::new() })
    }

    /// Queues some tasks, and starts as many as there is room for.
    pub fn add(self: &Arc<Self>, tasks: impl IntoIterator<Item = Task>) {
        let mut queue = lock(&self.queue);
        for task in tasks {
            queue.task_count += 1;
            let place = (task.priority, queue.task_count);
            queue.waiting.insert(place, task);
        }
        self.start_threads(&mut queue);
    }

    /// Runs the most urgent task on this thread, and says whether there was one. The web has no
    /// threads, so there no task runs otherwise.
    pub fn run_next(&self) -> bool {
        let Some((_, task)) = lock(&self.queue).waiting.pop_first() else { return false };
        if !task.cancellation.is_cancelled() {
            (task.work)();
        }
        true
    }

    /// Drops the tasks that have not started, and waits for the others for at most `patience`.
    pub fn stop(&self, patience: Duration) {
        let mut queue = lock(&self.queue);
        queue.is_stopped = true;
        queue.waiting.clear();
        drop(queue);
        self.wait_until_idle(patience);
    }

    /// Waits until no task is running, for at most `patience`.
    pub fn wait_until_idle(&self, patience: Duration) {
        let queue = lock(&self.queue);
        // In a browser nothing is ever running here, and a timed wait panics.
        if queue.running.is_empty() {
            return;
        }
        drop(
            self.thread_ended
                .wait_timeout_while(queue, patience, |queue| !queue.running.is_empty()),
        );
    }

    fn start_threads(self: &Arc<Self>, queue: &mut Queue) {
        while !IS_WEB && let Some(first) = self.start_next(queue) {
            let (workers, number) = (self.clone(), first.0);
            if let Err(error) = spawn_compiler_thread("shader job", move || workers.work(first)) {
                warn!("Cannot start a thread to compile shaders on: {error}");
                queue.running.remove(&number);
                return;
            }
        }
        if !queue.is_watched && !queue.running.is_empty() {
            let workers = self.clone();
            let builder = thread::Builder::new().name("shader job watch".to_owned());
            queue.is_watched = builder.spawn(move || workers.watch()).is_ok();
        }
    }

    /// Moves the most urgent task that there is room for to the running ones.
    fn start_next(&self, queue: &mut Queue) -> Option<Started> {
        let counted = queue.running.values().filter(|task| !task.cancellation.is_cancelled());
        let fresh = counted.clone().filter(|task| task.start.elapsed() < LINGERING).count();
        if queue.is_stopped
            || fresh >= self.cores
            || counted.clone().count() >= self.cores + SPARE_THREADS
        {
            return None;
        }
        let has_room = |task: &Task| match task.priority {
            _ if task.cancellation.is_cancelled() => true,
            Priority::Speculative => {
                let speculative = counted.clone().filter(|other| other.priority == task.priority);
                counted.clone().count() < self.cores && speculative.count() < self.cores.div_ceil(2)
            }
            _ => counted.clone().filter(|other| other.shader == task.shader).count() < self.cores,
        };
        let (place, task) = loop {
            let (place, _) = queue.waiting.iter().find(|(_, task)| has_room(task))?;
            let (place, task) = queue.waiting.remove_entry(&place.clone())?;
            if !task.cancellation.is_cancelled() {
                break (place, task);
            }
        };
        let Task { priority, shader, name, cancellation, work } = task;
        let start = Instant::now();
        queue.running.insert(
            place.1,
            Running { priority, shader, name, cancellation, start, is_logged: false },
        );
        Some((place.1, work))
    }

    /// The life of a thread, which goes on to other tasks for as long as there is room.
    fn work(&self, first: Started) {
        let mut next = Some(first);
        while let Some((number, work)) = next {
            work();
            let mut queue = lock(&self.queue);
            if let Some(task) = queue.running.remove(&number) {
                task.log_end();
            }
            next = self.start_next(&mut queue);
        }
        self.thread_ended.notify_all();
    }

    /// Logs slow tasks and starts others beside them, until nothing runs.
    fn watch(self: &Arc<Self>) {
        let mut queue = lock(&self.queue);
        while !queue.running.is_empty() && !queue.is_stopped {
            queue.running.values_mut().for_each(Running::log_if_slow);
            self.start_threads(&mut queue);
            let woken = self.thread_ended.wait_timeout(queue, WATCH_INTERVAL);
            queue = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
        queue.is_watched = false;
    }
}

impl Running {
    fn log_if_slow(&mut self) {
        let is_slow = self.start.elapsed() > SLOW && !self.cancellation.is_cancelled();
        if let Some(name) = self.name.as_ref().filter(|_| is_slow && !self.is_logged) {
            self.is_logged = true;
            warn!("Still compiling {name} after {} s", SLOW.as_secs());
        }
    }

    fn log_end(&self) {
        if let Some(name) = self.name.as_ref().filter(|_| self.is_logged) {
            let verb = if self.cancellation.is_cancelled() { "Stopped" } else { "Finished" };
            info!("{verb} compiling {name} after {:.1} s", self.start.elapsed().as_secs_f32());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    fn task(priority: Priority, work: impl FnOnce() + Send + 'static) -> Task {
        let cancellation = Cancellation::default();
        Task { priority, shader: None, name: None, cancellation, work: Box::new(work) }
    }

    #[test]
    fn the_most_urgent_task_runs_first_and_a_cancelled_one_never() {
        let (sender, order) = mpsc::channel();
        let priorities =
            [Priority::Speculative, Priority::Needed, Priority::Eager, Priority::Needed];
        let tasks: Vec<_> = (priorities.into_iter().enumerate())
            .map(|(number, priority)| {
                let sender = sender.clone();
                task(priority, move || sender.send(number).unwrap())
            })
            .collect();
        drop(sender);
        tasks[1].cancellation.cancel();
        Workers::new(1).add(tasks);
        assert_eq!(order.iter().collect::<Vec<_>>(), [3, 2, 0]);
    }

    #[test]
    fn a_task_that_never_ends_holds_up_no_other_shader() {
        let ((release, stalled), (sender, done)) = (mpsc::channel::<()>(), mpsc::channel());
        let other = task(Priority::Needed, move || sender.send(()).unwrap());
        Workers::new(1).add([
            task(Priority::Needed, move || _ = stalled.recv()),
            Task { shader: Some(ShaderId::default()), ..other },
        ]);
        assert_eq!(done.recv(), Ok(()));
        drop(release);
    }
}
