//! Builds the pipelines that the packs were baked for, before the game asks for them.

use std::sync::Arc;

use bevy::prelude::*;

use super::{Id, State};
use crate::{job::Workshop, render::Pipeline};

#[derive(Default)]
pub(super) struct WarmUp {
    has_begun: bool,
    /// Holding them keeps their shaders loaded, and so their modules.
    all: Vec<Arc<Pipeline>>,
    /// Those whose shaders have not been read.
    waiting: Vec<Arc<Pipeline>>,
    pub done: usize,
}

impl WarmUp {
    pub fn pending(&self) -> usize {
        self.all.len().saturating_sub(self.done)
    }
}

fn recorded(workshop: &Workshop) -> Vec<Arc<Pipeline>> {
    let mut all = shader_kiln::internal::Recording::default();
    for pack in workshop.files.packs.all() {
        match pack.recording() {
            Ok(recording) => all.merge(recording),
            Err(error) => error!("\n{error}"),
        }
    }
    let pipelines =
        all.pipelines().filter_map(|it| Pipeline::of_recorded(it, &all, &workshop.files.server));
    pipelines.map(Arc::new).collect()
}

impl State {
    pub(super) fn warm_up(&mut self) {
        let is_wanted = self.workshop.files.packs.opened().is_some_and(|packs| packs.warms_up);
        if is_wanted
            && self.workshop.gpu.is_some()
            && !std::mem::replace(&mut self.warm_up.has_begun, true)
        {
            self.spawn(Id::default(), recorded, |state, all| {
                (state.warm_up.waiting, state.warm_up.all) = (all.clone(), all);
            });
        }
        for pipeline in std::mem::take(&mut self.warm_up.waiting) {
            pipeline.stages.iter().for_each(|stage| self.adopt(stage.shader));
            let is_lost = |id: Id| {
                !self.entries.contains_key(&id)
                    && self.workshop.files.server.load_state(id).is_failed()
            };
            if let Some(recipe) = self.recipe(&pipeline, |entry| entry.live.as_ref()) {
                let lane = pipeline.stages[0].shader;
                self.spawn(
                    lane,
                    move |workshop| workshop.warm_up(&pipeline, &recipe),
                    |state, ()| state.warm_up.done += 1,
                );
            } else if pipeline.stages.iter().any(|stage| is_lost(stage.shader)) {
                self.warm_up.done += 1;
            } else {
                self.warm_up.waiting.push(pipeline);
            }
        }
    }
}
