//! Stops a compile whose result is no longer wanted.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use crate::{Code, Diagnostic};

/// A flag that one thread sets and a compile on another looks at. Clones share the flag.
///
/// A cancelled compile kills the process that works for it, or else ends after its current step.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// How often a thread that is waiting for something else looks at the flag.
    pub const POLL: Duration = Duration::from_millis(10);

    /// Sets the flag.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether the flag is set.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Fails if the flag is set, with an error of a kind that no cache stores.
    pub(crate) fn check(&self, path: &str) -> Result<(), Diagnostic> {
        if self.is_cancelled() {
            Err(Diagnostic::error(Code::Internal, path, "the compile was cancelled"))
        } else {
            Ok(())
        }
    }
}
