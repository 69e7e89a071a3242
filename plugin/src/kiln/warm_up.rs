//! Builds the pipelines that the packs were baked for, before the game asks for them.
//!
//! It loads no assets, since the first load of a path decides its settings for all later ones.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use bevy::prelude::*;
use shader_kiln::{
    Defs,
    recording::{RecordedStage, Recording},
};

use super::{Id, State};
use crate::{
    draft::{Draft, Subject},
    job::{Ingredient, Workshop},
    lock,
    render::Pipeline,
};

type Drafts = Mutex<HashMap<(String, Defs), Arc<Draft>>>;

#[derive(Default)]
pub(super) struct WarmUp {
    has_begun: bool,
    /// Each with how many of Bevy's shaders had loaded when it was last tried.
    waiting: Vec<(Recorded, Option<usize>)>,
    /// Holding them keeps their modules in memory.
    drafts: Arc<Drafts>,
    pub pending: usize,
    pub done: usize,
}

struct Recorded {
    pipeline: Pipeline,
    stages: Vec<RecordedStage>,
}

fn recorded(workshop: &Workshop) -> Vec<Recorded> {
    let mut all = Recording::default();
    for pack in workshop.files.packs.all() {
        match pack.recording() {
            Ok(recording) => all.merge(recording),
            Err(error) => error!("\n{error}"),
        }
    }
    let is_baked = |stage: &RecordedStage| {
        workshop.files.packs.all().iter().any(|pack| pack.has(&stage.shader))
    };
    let pipelines = all.pipelines().filter_map(|it| {
        let stages = Vec::from_iter(it.stages().map(|(_, stage)| stage.clone()));
        let pipeline = Pipeline::of_recorded(it, &all)?;
        (stages.len() == pipeline.stages.len() && stages.iter().all(is_baked))
            .then_some(Recorded { pipeline, stages })
    });
    pipelines.collect()
}

/// `None` while a module that a stage imports has not loaded.
fn build(
    workshop: &Workshop,
    recorded: &Recorded,
    subjects: Vec<Subject>,
    drafts: &Drafts,
) -> Option<()> {
    let ingredient = |(stage, subject): (&RecordedStage, Subject)| {
        let name = (stage.shader.clone(), stage.own_defs.clone());
        let known = lock(drafts).get(&name).cloned();
        let draft = known.or_else(|| {
            Some(Arc::new(Draft::read(subject, workshop))).filter(|it| !it.misses_a_module())
        })?;
        Some(Ingredient {
            draft: lock(drafts).entry(name).or_insert(draft).clone(),
            shared_defs: None,
        })
    };
    let recipe = recorded.stages.iter().zip(subjects).map(ingredient).collect::<Option<_>>()?;
    workshop.warm_up(&recorded.pipeline, &recipe);
    Some(())
}

impl State {
    pub(super) fn warm_up(&mut self) {
        let is_wanted = self.workshop.files.packs.opened().is_some_and(|packs| packs.warms_up);
        if is_wanted
            && self.workshop.gpu.is_some()
            && !std::mem::replace(&mut self.warm_up.has_begun, true)
        {
            self.spawn(Id::default(), recorded, |state, all| {
                state.warm_up.pending = all.len();
                state.warm_up.waiting = all.into_iter().map(|it| (it, None)).collect();
            });
        }
        let (loaded, may_get_more) =
            (self.foreign.len(), !self.warm_up.waiting.is_empty() && self.may_get_modules());
        for (recorded, tried_with) in std::mem::take(&mut self.warm_up.waiting) {
            match (tried_with == Some(loaded), may_get_more) {
                (false, _) => self.start_warming(recorded, loaded),
                (true, true) => self.warm_up.waiting.push((recorded, tried_with)),
                (true, false) => self.warm_up.finish_one(),
            }
        }
    }

    fn start_warming(&mut self, recorded: Recorded, loaded: usize) {
        let subject = |RecordedStage { shader, own_defs, .. }: &RecordedStage| {
            match RecordedStage::is_foreign(shader) {
                true => self
                    .foreign
                    .values()
                    .find(|it| it.path == *shader)
                    .cloned()
                    .map(Subject::Foreign),
                false => Some(Subject::File { path: shader.clone(), defs: own_defs.clone() }),
            }
        };
        let subjects: Option<Vec<_>> = recorded.stages.iter().map(subject).collect();
        let drafts = self.warm_up.drafts.clone();
        self.spawn(
            Id::default(),
            move |workshop| {
                subjects.and_then(|it| build(workshop, &recorded, it, &drafts)).ok_or(recorded)
            },
            move |state, built| match built {
                Ok(()) => state.warm_up.finish_one(),
                Err(recorded) => state.warm_up.waiting.push((recorded, Some(loaded))),
            },
        );
    }
}

impl WarmUp {
    fn finish_one(&mut self) {
        (self.pending, self.done) = (self.pending.saturating_sub(1), self.done + 1);
    }
}
