//! What this repository's benchmarks and tests need. It is not a public API.

use std::{
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use bevy::{platform::time::Instant, prelude::*};

use crate::coordinator::Coordinator;
pub use crate::gpu::BrowserTexts;

/// As a resource that is there before the plugin is added, this replaces the name under which the
/// game's pipelines are remembered.
#[derive(Resource, Clone, Debug)]
pub struct GameName(pub String);

/// How many pipelines have been linked on the device of a render world.
pub fn linked_pipelines(render_world: &World) -> usize {
    render_world.resource::<Coordinator>().linked_pipelines()
}

/// Whether the plugin has nothing left to do, not even prebuilding or writing to the disk.
pub fn is_quiet(main_world: &World) -> bool {
    main_world.get_resource::<Coordinator>().is_none_or(Coordinator::is_quiet)
}

static NANOSECONDS: AtomicU64 = AtomicU64::new(0);

/// How long the plugin's steps in all frames have taken, in all apps of this process.
pub fn time_in_frames() -> Duration {
    Duration::from_nanos(NANOSECONDS.load(Ordering::Relaxed))
}

/// Adds its lifetime to [`time_in_frames`].
pub(crate) struct Stopwatch(Instant);

impl Stopwatch {
    pub fn start() -> Self {
        Self(Instant::now())
    }
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        NANOSECONDS.fetch_add(self.0.elapsed().as_nanos() as u64, Ordering::Relaxed);
    }
}
