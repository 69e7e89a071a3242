//! Decides when to write to the disk. All of that waits until the game has been served.

use std::time::Duration;

use bevy::platform::time::Instant;

use super::scheduler::Scheduler;
use crate::{
    jobs::{Job, Priority, RememberedPipeline},
    platform::IS_WEB,
};

/// The list of pipelines is written once it has not changed for this long, and when the app ends.
const REMEMBER_AFTER: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Housekeeping {
    is_writing_results: bool,
    is_remembering: bool,
    /// When a pipeline was last served, if the list has not been written since.
    list_changed: Option<Instant>,
}

impl Housekeeping {
    pub fn pipeline_served(&mut self) {
        // A browser has no disk to keep the list on.
        self.list_changed = (!IS_WEB).then(Instant::now);
    }

    pub fn write_results_if_any(&mut self, scheduler: &mut Scheduler) {
        if !self.is_writing_results && scheduler.context.toolchain.has_results_to_write() {
            self.is_writing_results = true;
            scheduler.add(Job::WriteResults, Priority::Housekeeping);
        }
    }

    pub fn is_writing_results(&self) -> bool {
        self.is_writing_results
    }

    pub fn results_written(&mut self) {
        self.is_writing_results = false;
    }

    pub fn is_list_due(&self) -> bool {
        !self.is_remembering
            && self.list_changed.is_some_and(|time| time.elapsed() > REMEMBER_AFTER)
    }

    /// Whether the list on the disk may be older than the pipelines.
    pub fn is_list_outdated(&self) -> bool {
        self.is_remembering || self.list_changed.is_some()
    }

    pub fn remember(&mut self, list: Vec<RememberedPipeline>, scheduler: &mut Scheduler) {
        (self.is_remembering, self.list_changed) = (true, None);
        scheduler.add(Job::Remember(list), Priority::Housekeeping);
    }

    pub fn remembered(&mut self) {
        self.is_remembering = false;
    }
}
