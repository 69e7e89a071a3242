//! Decides whether an error that wgpu has raised is due to one of the game's shaders.

use std::time::Duration;

use bevy::platform::time::Instant;
use shader_kiln::Module;

use super::{Id, Record, State};
use crate::{job::misfit, render::Pipeline};

/// Frames that were under way when a shader was withdrawn still raise its error.
const ECHO: Duration = Duration::from_secs(2);

/// What an error of wgpu's says about where it comes from.
pub(crate) struct Suspicion<'a> {
    /// Labels are shared, so this alone proves nothing.
    pub could_be: &'a dyn Fn(&Pipeline) -> bool,
    /// If it was raised at draw time, and a module could cause it: how.
    pub explain: &'a dyn Fn(&Module) -> Option<String>,
}

impl State {
    /// Whether the error is ours, in which case its cause is withdrawn. `None` while checks that
    /// will tell are under way.
    pub fn blame(&mut self, suspicion: &Suspicion<'_>) -> Option<bool> {
        let suspects = self.records.iter().filter(|record| (suspicion.could_be)(&record.pipeline));
        let suspects: Vec<usize> = suspects.map(|record| record.pipeline.index).collect();
        let is_unchecked = |record: &Record| {
            record.is_exposed
                && record.pipeline.stages.iter().any(|stage| self.is_busy(stage.shader))
        };
        if suspects.iter().any(|index| is_unchecked(&self.records[*index])) {
            return None;
        }
        let causes = suspects.iter().filter_map(|index| self.cause_in(*index, suspicion));
        // Several shaders may need as much, and be given enough. The one that changed last goes first.
        let cause =
            causes.max_by_key(|(id, ..)| self.entries.get(id).map(|entry| entry.live_since));
        if let Some((id, index, complaint)) = cause {
            self.roll_back(id, index, &complaint);
        }
        let was_caught =
            |index: &usize| self.records[*index].caught.is_some_and(|time| time.elapsed() < ECHO);
        Some(suspects.iter().any(was_caught))
    }

    fn cause_in(&self, index: usize, suspicion: &Suspicion<'_>) -> Option<(Id, usize, String)> {
        let record = &self.records[index];
        let shown = record.shown.as_ref().filter(|_| self.works(record))?;
        let stages = record.pipeline.stages.iter().zip(&shown.parts).rev();
        stages.filter(|(stage, _)| self.owns(stage.shader)).find_map(|(stage, part)| {
            Some((stage.shader, index, (suspicion.explain)(part.module.as_ref()?)?))
        })
    }

    /// Goes back to the draft before the live one, or to the error look.
    fn roll_back(&mut self, id: Id, index: usize, complaint: &str) {
        let Some(entry) = self.entries.get_mut(&id) else { return };
        let Some(live) = entry.live.clone() else { return };
        let _ = live.condemned.set(misfit(live.path(), &self.records[index].pipeline, complaint));
        entry.live = entry.previous.take().or(Some(live));
        for index in self.users.get(&id).cloned().unwrap_or_default() {
            let record = &mut self.records[index];
            (record.live, record.next, record.caught) = (None, None, Some(Instant::now()));
            for stage in record.pipeline.clone().stages.iter().filter(|stage| stage.shader == id) {
                self.serve(id, stage.slot, None, false);
            }
        }
        self.revisit(id);
    }
}
