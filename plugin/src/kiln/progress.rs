//! Counts what is ready, what is on its way, and what never will be.

use std::sync::atomic::Ordering;

use super::{Id, Record, State};
use crate::{Counters, Progress, ShaderState, render::PipelineStage};

impl State {
    pub fn counters(&self) -> Counters {
        let tally = &self.workshop.toolchain.tally;
        let count = |state| {
            self.entries
                .values()
                .filter(|entry| entry.status.as_ref().is_some_and(|status| status.state == state))
                .count()
        };
        Counters {
            compiled: tally.compiled.load(Ordering::Relaxed),
            cache_hits: tally.cache_hits.load(Ordering::Relaxed),
            pack_hits: tally.pack_hits.load(Ordering::Relaxed),
            pack_misses: tally.pack_misses.load(Ordering::Relaxed),
            composed_by_bevy: tally.composed_by_bevy.load(Ordering::Relaxed),
            rejected: count(ShaderState::Rejected),
            failed: count(ShaderState::Failed),
        }
    }

    /// Whether a shader is being read or looked for, or a frame has something to hand on.
    pub fn is_working(&self) -> bool {
        self.is_starting()
            || self.warm_up.pending > 0
            || self.running > 0
            || !self.unread.is_empty()
            || self.entries.values().any(|entry| entry.unresolved.is_some())
    }

    /// `unbuilt` are the pipelines that Bevy has not built yet, sorted. It has given up on `broken`.
    pub fn progress(&self, unbuilt: &[usize], broken: &[usize]) -> Progress {
        let mut progress =
            Progress { ready: self.warm_up.done, pending: self.warm_up.pending, failed: 0 };
        for (id, entry) in &self.entries {
            let Some(status) = &entry.status else { continue };
            *match status.state {
                _ if self.is_busy(*id) => &mut progress.pending,
                ShaderState::Pending => &mut progress.pending,
                ShaderState::Ready => &mut progress.ready,
                ShaderState::Rejected | ShaderState::Failed => &mut progress.failed,
            } += 1;
        }
        for (index, record) in self.records.iter().enumerate() {
            // Bevy queues a pipeline with no shader where it has turned a feature off, as on WebGL 2.
            let has_no_shader = |stage: &PipelineStage| stage.shader == Id::default();
            if record.pipeline.stages.iter().all(has_no_shader) {
                continue;
            }
            let is_unbuilt = unbuilt.binary_search(&index).is_ok();
            let is_refused = record
                .shown
                .as_ref()
                .is_some_and(|shown| shown.parts.iter().any(|part| part.content.is_none()));
            if record.is_building() || is_unbuilt && self.can_be_built(record) {
                progress.pending += 1;
            } else if is_unbuilt || is_refused || broken.contains(&index) {
                progress.failed += 1;
            } else {
                progress.ready += 1;
            }
        }
        progress
    }

    fn can_be_built(&self, record: &Record) -> bool {
        let is_coming = |stage: &PipelineStage| {
            self.is_being_read(stage.shader)
                || self.users(stage.shader).rev().any(Record::is_building)
                || self.workshop.files.server.load_state(stage.shader).is_loading()
        };
        let is_here = |stage: &PipelineStage| {
            let foreign = self.foreign.get(&stage.shader);
            let is_whole = foreign.is_none_or(|shader| {
                self.workshop.files.libraries.satisfy(shader) || self.may_get_modules()
            });
            is_whole
                && if self.is_ours(&record.pipeline, stage) {
                    self.slots.get(stage.slot).is_some()
                } else {
                    foreign.is_some()
                }
        };
        let stages = &record.pipeline.stages;
        stages.iter().all(is_here) || stages.iter().any(is_coming)
    }
}
