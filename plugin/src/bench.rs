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
    let gpu = render_world.resource::<Coordinator>().gpu();
    gpu.map_or(0, |gpu| gpu.link_count.load(Ordering::Relaxed))
}

/// How many stored bytes the driver's own pipeline cache was started from.
pub fn driver_cache_start(render_world: &World) -> usize {
    let gpu = render_world.resource::<Coordinator>().gpu();
    gpu.map_or(0, |gpu| gpu.driver_cache_start.load(Ordering::Relaxed))
}

/// Whether the plugin has nothing left to do, not even prebuilding or writing to the disk.
pub fn is_quiet(main_world: &World) -> bool {
    main_world.get_resource::<Coordinator>().is_none_or(Coordinator::is_quiet)
}

/// Waits until the plugin is not compiling or linking anything, for at most `patience`.
pub fn wait_for_compilers(main_world: &World, patience: Duration) {
    main_world.resource::<Coordinator>().wait_for_compilers(patience);
}

/// Drops the prebuilt pipelines that would be dropped if the game left them unused for this much longer.
pub fn age_prebuilds(main_world: &World, time: Duration) {
    main_world.resource::<Coordinator>().drop_unused_prebuilds(Instant::now() + time);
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
