//! Runs a compile so that it can be abandoned, and logs one that takes long.
//!
//! Neither naga nor a driver can be interrupted. So the work gets a thread of its own, and the
//! pool's thread only waits for it. When a newer save cancels the work, the pool's thread goes on
//! to that save at once, and the other thread ends when its current step does.

use std::{
    sync::{
        Arc, Condvar, Mutex,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use bevy::{
    log::{info, warn},
    platform::time::Instant,
};
use shader_kiln::Cancellation;

use crate::lock;

/// Work that takes longer than this is logged.
const SLOW: Duration = Duration::from_secs(2);
/// wgpu and the driver recurse over a shader. Only the part of a stack that is used takes memory.
const STACK_SIZE: usize = 16 << 20;

/// Cancels a job when it is dropped.
#[derive(Default)]
pub(crate) struct CancelOnDrop(pub Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Counts the threads that are at work, abandoned ones included.
#[derive(Default)]
pub(crate) struct Supervisor {
    threads: Mutex<usize>,
    ended: Condvar,
}

/// A thread's place in the count. It is given up when dropped, even by a panic.
struct Counted(Arc<Supervisor>);

impl Drop for Counted {
    fn drop(&mut self) {
        *lock(&self.0.threads) -= 1;
        self.0.ended.notify_all();
    }
}

impl Supervisor {
    /// The result of some work on the shaders that `label` names. `None` if it was cancelled, or
    /// if it panicked.
    pub fn run<T: Send + 'static>(
        self: &Arc<Self>,
        label: &str,
        cancellation: &Cancellation,
        work: impl FnOnce() -> T + Clone + Send + 'static,
    ) -> Option<T> {
        if cancellation.is_cancelled() {
            return None;
        }
        *lock(&self.threads) += 1;
        let (counted, on_thread) = (Counted(self.clone()), work.clone());
        let (sender, receiver) = mpsc::channel();
        let builder = thread::Builder::new().name("shader job".to_owned()).stack_size(STACK_SIZE);
        let spawned = builder.spawn(move || {
            let _counted = counted;
            drop(sender.send(on_thread()));
        });
        if spawned.is_err() {
            // The web has no threads.
            return Some(work());
        }

        let (start, mut is_slow) = (Instant::now(), false);
        let result = loop {
            match receiver.recv_timeout(Cancellation::POLL) {
                Ok(result) => break Some(result),
                Err(RecvTimeoutError::Timeout) if !cancellation.is_cancelled() => {}
                Err(_) => break None,
            }
            if !is_slow && start.elapsed() > SLOW {
                is_slow = true;
                warn!("Still compiling {label} after {} s", SLOW.as_secs());
            }
        };
        let result = result.filter(|_| !cancellation.is_cancelled());
        if is_slow {
            let verb = if result.is_some() { "Finished" } else { "Stopped" };
            info!("{verb} compiling {label} after {:.1} s", start.elapsed().as_secs_f32());
        }
        result
    }

    /// Waits for every thread to end, but no longer than `patience`.
    pub fn wait(&self, patience: Duration) {
        drop(self.ended.wait_timeout_while(lock(&self.threads), patience, |threads| *threads > 0));
    }
}
