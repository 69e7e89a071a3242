//! What is known about one pipeline, and the builds that it needs.

use std::sync::Arc;

use bevy::platform::time::Instant;

use super::{Entry, Id, State};
use crate::{
    draft::{Draft, Subject},
    job::{Build, CancelOnDrop, Ingredient, Part, Recipe},
    render::{Pipeline, PipelineStage},
};

pub(super) struct Record {
    pub pipeline: Arc<Pipeline>,
    /// From the live drafts.
    pub live: Option<Attempt>,
    /// From the saved drafts, where those differ.
    pub next: Option<Attempt>,
    /// The last build from live drafts that was finished.
    pub shown: Option<Arc<Build>>,
    /// Bevy could build it before we had checked it, since its shaders were in use already.
    pub is_exposed: bool,
    /// When it was last found to make wgpu raise errors.
    pub caught: Option<Instant>,
}

pub(super) struct Attempt {
    recipe: Arc<Recipe>,
    /// Dropping the attempt cancels its job.
    _job: CancelOnDrop,
    pub build: Option<Arc<Build>>,
}

impl Record {
    pub fn new(pipeline: Pipeline, is_exposed: bool) -> Self {
        Self {
            pipeline: Arc::new(pipeline),
            live: None,
            next: None,
            shown: None,
            is_exposed,
            caught: None,
        }
    }

    pub fn is_building(&self) -> bool {
        self.live.iter().chain(&self.next).any(|attempt| attempt.build.is_none())
    }

    /// Whether the build from the files as they were last saved is unfinished.
    pub fn is_building_newest(&self) -> bool {
        self.next.as_ref().or(self.live.as_ref()).is_some_and(|attempt| attempt.build.is_none())
    }

    /// The build from the files as they were last saved.
    pub fn newest(&self) -> Option<&Build> {
        self.next.as_ref().or(self.live.as_ref())?.build.as_deref()
    }

    /// The parts of one of its builds that come from a shader, with the places of their stages.
    pub fn parts_of<'a>(
        &'a self,
        id: Id,
        build: &'a Build,
    ) -> impl Iterator<Item = (usize, &'a Part)> + Clone {
        build
            .parts
            .iter()
            .enumerate()
            .filter(move |(place, _)| self.pipeline.stages[*place].shader == id)
    }
}

impl State {
    /// Whether it is up to us to give a stage its module.
    pub(super) fn is_ours(&self, pipeline: &Pipeline, stage: &PipelineStage) -> bool {
        pipeline.has_variants() || self.owns(stage.shader)
    }

    /// Whether a pipeline runs the shaders that it asked for.
    pub(super) fn works(&self, record: &Record) -> bool {
        let Record { pipeline, shown, .. } = record;
        let is_served = |stage: &PipelineStage| {
            !self.is_ours(pipeline, stage) || self.slots.is_genuine(stage.slot)
        };
        shown.as_ref().is_some_and(|shown| shown.works()) && pipeline.stages.iter().all(is_served)
    }

    pub(super) fn is_in_use(&self, id: Id) -> bool {
        self.users(id).any(|record| self.works(record))
    }

    /// Starts the builds that a pipeline lacks, and publishes the one that it should have.
    pub(super) fn refresh(&mut self, index: usize) {
        let pipeline = self.records[index].pipeline.clone();
        if !pipeline.stages.iter().any(|stage| self.is_ours(&pipeline, stage)) {
            let record = &mut self.records[index];
            (record.live, record.next, record.shown) = (None, None, None);
            return;
        }
        for stage in &pipeline.stages {
            self.adopt(stage.shader);
            self.touched.insert(stage.shader);
            if !pipeline.has_variants() {
                self.share_defs(stage);
            }
        }
        let live = self.recipe(&pipeline, |entry| entry.live.as_ref());
        let next = self
            .recipe(&pipeline, |entry| entry.saved.as_ref())
            .filter(|next| Some(next) != live.as_ref());

        let record = &mut self.records[index];
        let mut known: Vec<Attempt> =
            record.live.take().into_iter().chain(record.next.take()).collect();
        let [live, next] = [live, next].map(|recipe| {
            let recipe = recipe?;
            Some(match known.iter().position(|attempt| *attempt.recipe == recipe) {
                Some(place) => known.swap_remove(place),
                None => self.start_build(index, recipe),
            })
        });
        let finished = live.as_ref().and_then(|attempt| attempt.build.clone());
        let record = &mut self.records[index];
        (record.live, record.next) = (live, next);
        let Some(build) = finished else { return };
        if record.is_exposed && build.parts.iter().any(|part| part.is_misfit) {
            record.caught = Some(Instant::now());
        }
        record.is_exposed = false;
        record.shown = Some(build.clone());
        if pipeline.has_variants() {
            self.serve_variants(&pipeline, &build);
        }
    }

    /// Starts to follow a foreign shader.
    fn adopt(&mut self, id: Id) {
        if let Some(shader) = self.foreign.get(&id).filter(|_| !self.entries.contains_key(&id)) {
            self.entries.insert(id, Entry::new(Subject::Foreign(shader.clone())));
            self.unread.insert(id);
            self.start_reads();
        }
    }

    /// `None` while a stage has no draft.
    fn recipe(
        &self,
        pipeline: &Pipeline,
        draft: fn(&Entry) -> Option<&Arc<Draft>>,
    ) -> Option<Recipe> {
        let ingredient = |stage: &PipelineStage| {
            let entry = self.entries.get(&stage.shader)?;
            let draft = draft(entry)?.clone();
            // Bevy composes WGSL for each pipeline, but SPIR-V is one module for all of them.
            let is_shared = !pipeline.has_variants() && !draft.is_composable();
            Some(Ingredient { shared_defs: entry.shared_defs.clone().filter(|_| is_shared), draft })
        };
        pipeline.stages.iter().map(ingredient).collect()
    }

    fn start_build(&mut self, index: usize, recipe: Recipe) -> Attempt {
        let recipe = Arc::new(recipe);
        let Record { pipeline, shown, .. } = &self.records[index];
        let (pipeline, shown) = (pipeline.clone(), shown.clone());
        let lane = pipeline.stages.last().map(|stage| stage.shader).unwrap_or_default();
        let (wanted, job) = (Arc::downgrade(&recipe), CancelOnDrop::default());
        let cancellation = job.0.clone();
        self.spawn(
            lane,
            move |workshop| {
                let recipe = wanted.upgrade()?;
                workshop.supervised(&label(&recipe), cancellation, move |workshop| {
                    (workshop.build(&pipeline, &recipe, shown.as_deref()), recipe)
                })
            },
            move |state, built| {
                let (Some((build, recipe)), Some(record)) = (built, state.records.get_mut(index))
                else {
                    return;
                };
                let mut attempts = record.live.iter_mut().chain(&mut record.next);
                if let Some(attempt) =
                    attempts.find(|attempt| Arc::ptr_eq(&attempt.recipe, &recipe))
                {
                    attempt.build = Some(Arc::new(build));
                    state.stale.insert(index);
                }
            },
        );
        Attempt { recipe, _job: job, build: None }
    }

    fn serve_variants(&mut self, pipeline: &Pipeline, build: &Build) {
        let genuine = build.contents();
        let contents = genuine.as_ref().or(build.stand_in.as_ref());
        for (place, stage) in pipeline.stages.iter().enumerate() {
            let content = contents.map(|contents| contents[place].clone());
            self.serve(stage.shader, stage.slot, content, genuine.is_some());
        }
    }
}

/// How the log names a pipeline: by the game's shaders in it, or else by all of them.
fn label(recipe: &Recipe) -> String {
    let drafts = || recipe.iter().map(|stage| &stage.draft);
    let is_all_foreign = drafts().all(|draft| draft.subject.is_foreign());
    let named = drafts().filter(|draft| is_all_foreign || !draft.subject.is_foreign());
    let mut paths: Vec<&str> = named.map(|draft| draft.path()).collect();
    paths.dedup();
    paths.join(" and ")
}
