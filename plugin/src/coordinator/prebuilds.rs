//! Decides what to build ahead of need, holds it until Bevy asks, and keeps the list for next time.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use bevy::platform::time::Instant;
use shader_kiln::{Cancellation, recording::RecordedStage};

use super::scheduler::Scheduler;
use crate::{
    assets::{ShaderId, ShaderSource},
    gpu::LinkedPipeline,
    jobs::{Job, Predictions, Priority, RecordedPrediction, RecordedSnapshots, RememberedPipeline},
    platform::IS_WEB,
    status::Progress,
};

/// No more pipelines than this are remembered, or are prebuilt from packs without a warm-up.
const MOST_PIPELINES: usize = 1024;
/// A pipeline that this many runs in a row have not used is forgotten.
const MOST_UNUSED_RUNS: u8 = 3;
/// A prebuilt pipeline that the game has not asked for after this long is dropped.
const HOLD: Duration = Duration::from_secs(300);

/// The prebuilding for one device.
#[derive(Default)]
pub(super) struct Prebuilds {
    phase: Phase,
    /// Whether the game has asked for all recorded pipelines to be built, waited for and kept.
    is_warm_up: bool,
    cancellation: Cancellation,
    /// The list that the last run left.
    remembered: Vec<RememberedPipeline>,
    /// The recorded pipelines that wait for foreign shaders to load.
    waiting: Vec<RecordedPrediction>,
    snapshots: Arc<RecordedSnapshots>,
    remembered_in_flight: usize,
    recorded: Progress,
    held: Vec<Arc<LinkedPipeline>>,
    warmed_up: Vec<Arc<LinkedPipeline>>,
}

#[derive(Default, PartialEq)]
enum Phase {
    #[default]
    Unstarted,
    /// The lists are being read.
    Predicting,
    /// The lists were read at this time.
    Holding(Instant),
    /// What was not used has been dropped.
    Over,
}

impl Drop for Prebuilds {
    fn drop(&mut self) {
        self.cancellation.cancel();
    }
}

impl Prebuilds {
    /// Has the lists read, unless that has been done.
    pub fn start(&mut self, scheduler: &mut Scheduler) {
        if self.phase == Phase::Unstarted && scheduler.context.gpu.is_some() {
            self.phase = Phase::Predicting;
            self.is_warm_up =
                scheduler.context.files.packs.get().is_some_and(|packs| packs.warms_up);
            // In a browser, building ahead takes time from the frames, so the game must ask for it.
            if IS_WEB && !self.is_warm_up {
                self.phase = Phase::Over;
                return;
            }
            scheduler.add_cancellable(Job::Predict, Priority::Needed, &self.cancellation);
        }
    }

    pub fn take_predictions(&mut self, mut predictions: Predictions, scheduler: &mut Scheduler) {
        self.phase = Phase::Holding(Instant::now());
        self.remembered_in_flight = predictions.remembered.len();
        for pipeline in &predictions.remembered {
            let job = Job::PrebuildRemembered(pipeline.clone());
            scheduler.add_cancellable(job, pipeline.priority, &self.cancellation);
        }
        self.remembered = predictions.remembered;
        if !self.is_warm_up {
            predictions.recorded.truncate(MOST_PIPELINES);
        }
        self.recorded.pending = predictions.recorded.len();
        self.waiting = predictions.recorded;
    }

    pub fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Tries each recorded pipeline again if more shaders have loaded, and gives up on those that
    /// still lack one once no more can come.
    pub fn start_recorded(
        &mut self,
        sources: &HashMap<ShaderId, ShaderSource>,
        may_get_more: bool,
        scheduler: &mut Scheduler,
    ) {
        let known = Some(sources.len());
        if may_get_more && self.waiting.iter().all(|recorded| recorded.tried_with == known) {
            return;
        }
        let foreign = sources.values().filter(|source| source.is_foreign());
        let foreign: HashMap<_, _> = foreign.map(|source| (source.path(), source)).collect();
        let source = |RecordedStage { shader, own_defs, .. }: &RecordedStage| {
            match RecordedStage::is_foreign(shader) {
                true => foreign.get(shader.as_str()).copied().cloned(),
                false => Some(ShaderSource::File { path: shader.clone(), defs: own_defs.clone() }),
            }
        };
        let priority = if self.is_warm_up { Priority::NeededSoon } else { Priority::Speculative };
        for mut recorded in std::mem::take(&mut self.waiting) {
            let tried_with = std::mem::replace(&mut recorded.tried_with, known);
            match recorded.stages.iter().map(source).collect() {
                Some(stages) if tried_with != known => {
                    let job = Job::PrebuildRecorded(recorded, stages, self.snapshots.clone());
                    scheduler.add_cancellable(job, priority, &self.cancellation);
                }
                _ if may_get_more => self.waiting.push(recorded),
                _ => self.end_recorded(None),
            }
        }
    }

    pub fn wait_for_modules(&mut self, recorded: RecordedPrediction) {
        self.waiting.push(recorded);
    }

    pub fn end_remembered(&mut self, linked: Option<Arc<LinkedPipeline>>) {
        self.remembered_in_flight = self.remembered_in_flight.saturating_sub(1);
        self.held.extend(linked.filter(|_| self.phase != Phase::Over));
    }

    pub fn end_recorded(&mut self, linked: Option<Arc<LinkedPipeline>>) {
        self.recorded.pending = self.recorded.pending.saturating_sub(1);
        self.recorded.ready += 1;
        match self.is_warm_up {
            true => self.warmed_up.extend(linked),
            false => self.held.extend(linked.filter(|_| self.phase != Phase::Over)),
        }
    }

    /// Drops the pipelines that have been held for long enough. Those in use are held by their users.
    pub fn drop_unused(&mut self, now: Instant) {
        if matches!(self.phase, Phase::Holding(since) if now.saturating_duration_since(since) > HOLD)
        {
            (self.phase, self.held) = (Phase::Over, Vec::new());
            self.snapshots = Arc::default();
        }
    }

    /// The part of the prebuilding that a loading screen waits for.
    pub fn progress(&self) -> Progress {
        match (self.is_warm_up, &self.phase) {
            (false, _) => Progress::default(),
            (true, Phase::Predicting) => Progress { pending: 1, ..Progress::default() },
            (true, _) => self.recorded,
        }
    }

    #[cfg(feature = "bench")]
    pub fn is_quiet(&self) -> bool {
        self.phase != Phase::Predicting && self.remembered_in_flight + self.recorded.pending == 0
    }

    /// The list for the next run, given the pipelines of this one. It is `None` while the last run's
    /// list is not known, and would be lost.
    pub fn next_list(&self, used: Vec<RememberedPipeline>) -> Option<Vec<RememberedPipeline>> {
        let is_known = matches!(self.phase, Phase::Holding(_) | Phase::Over);
        is_known.then(|| merge(used, &self.remembered))
    }
}

/// The pipelines of this run, the most urgent first, and then those of earlier runs that are kept.
fn merge(
    mut list: Vec<RememberedPipeline>,
    earlier: &[RememberedPipeline],
) -> Vec<RememberedPipeline> {
    list.sort_by_key(|pipeline| pipeline.priority);
    let unused = earlier.iter().map(|pipeline| RememberedPipeline {
        priority: Priority::Speculative,
        unused_runs: pipeline.unused_runs.saturating_add(1),
        ..pipeline.clone()
    });
    list.extend(unused.filter(|pipeline| pipeline.unused_runs < MOST_UNUSED_RUNS));
    let mut seen = HashSet::new();
    list.retain(|pipeline| seen.insert(pipeline.key.clone()));
    list.truncate(MOST_PIPELINES);
    list
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{gpu::LinkKey, pipeline::PipelineState};

    fn pipeline(number: u32, priority: Priority) -> RememberedPipeline {
        let state = PipelineState {
            groups: Vec::new(),
            immediate_size: number,
            zeroes_workgroup_memory: false,
            draw: None,
        };
        let key = LinkKey { stages: Vec::new(), state: Arc::new(state) };
        RememberedPipeline { key, label: None, priority, unused_runs: 0 }
    }

    fn numbers(list: &[RememberedPipeline]) -> Vec<u32> {
        list.iter().map(|pipeline| pipeline.key.state.immediate_size).collect()
    }

    #[test]
    fn the_most_urgent_come_first_and_the_unused_are_forgotten_after_three_runs() {
        let used = || vec![pipeline(1, Priority::Eager), pipeline(2, Priority::NeededSoon)];
        let mut list = vec![pipeline(3, Priority::NeededSoon), pipeline(1, Priority::Eager)];
        for expected in [&[2, 1, 3][..], &[2, 1, 3], &[2, 1]] {
            list = merge(used(), &list);
            assert_eq!(numbers(&list), expected);
        }
    }

    #[test]
    fn the_list_is_bounded() {
        let used = (0..2000).map(|number| pipeline(number, Priority::Speculative)).collect();
        assert_eq!(numbers(&merge(used, &[])), (0..1024).collect::<Vec<_>>());
    }
}
