//! Compiles every stage of one pipeline, and checks that together they fit it.

use std::sync::Arc;

use bevy::{log::info_span, shader::Shader};
use shader_kiln::{Code, Defs, Diagnostic, Module, Stage, pipeline::Misfit};

use super::{Content, Part, WgslSource, Workshop, contained, part::Route};
use crate::{
    defs::SharedDefs,
    draft::{Draft, Subject},
    render::{Pipeline, PipelineStage, SpirvPath},
};

/// The position of the fragment stage among a render pipeline's stages.
const FRAGMENT: usize = 1;

/// What to build a pipeline from: an ingredient for each stage.
pub(crate) type Recipe = Vec<Ingredient>;

#[derive(Clone)]
pub(crate) struct Ingredient {
    pub draft: Arc<Draft>,
    /// Used in place of the stage's defs, where one module must serve several pipelines.
    pub shared_defs: Option<Arc<SharedDefs>>,
}

impl Ingredient {
    pub fn defs<'a>(&'a self, stage: &'a PipelineStage) -> &'a Defs {
        self.shared_defs.as_ref().map_or(&stage.defs, |shared| &shared.agreed)
    }
}

impl PartialEq for Ingredient {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.draft, &other.draft) && self.shared_defs == other.shared_defs
    }
}

/// What came of a recipe.
pub(crate) struct Build {
    /// One for each stage.
    pub parts: Vec<Part>,
    /// If it failed, and an error look fits: what each stage gets then.
    pub stand_in: Option<Vec<Content>>,
}

impl Build {
    pub fn works(&self) -> bool {
        self.parts.iter().all(Part::is_good)
    }

    /// What each stage gets, unless one of the game's shaders is at fault.
    pub fn contents(&self) -> Option<Vec<Content>> {
        contents(&self.parts)
    }
}

fn contents(parts: &[Part]) -> Option<Vec<Content>> {
    parts.iter().map(|part| part.content.clone()).collect()
}

fn modules(parts: &[Part]) -> Option<Vec<Arc<Module>>> {
    parts.iter().map(|part| part.module.clone().filter(|_| part.is_good())).collect()
}

fn route<'a>(pipeline: &Pipeline, stage: &'a PipelineStage, to_driver: bool) -> Route<'a> {
    match pipeline.has_variants() {
        true if to_driver => Route::ToDriver,
        true => Route::Variant,
        false => Route::InPlace(&stage.added_defs),
    }
}

impl Workshop {
    /// `shown` is the build that the pipeline has now.
    pub fn build(&self, pipeline: &Pipeline, recipe: &Recipe, shown: Option<&Build>) -> Build {
        let path = recipe.last().map_or("", |last| last.draft.path());
        let _span = info_span!("shader_kiln.build", path, pipeline = pipeline.index).entered();
        if let (Some(recorder), Some(gpu)) = (&self.toolchain.recorder, &self.gpu) {
            recorder.add(pipeline, recipe, &gpu.global_defs);
        }
        let mut parts = self.parts(pipeline, recipe);
        // Nobody will look at the result, so the driver is spared.
        if self.cancellation.is_cancelled() {
            return Build { parts, stand_in: None };
        }
        let proven = shown.filter(|shown| shown.works()).and_then(|shown| modules(&shown.parts));
        if let Some(modules) = modules(&parts).filter(|modules| proven.as_ref() != Some(modules)) {
            for (place, error) in self.misfits(pipeline, recipe, &modules) {
                let part = &mut parts[place];
                part.diagnostics.push(error);
                (part.content, part.is_misfit) = (None, true);
            }
        }
        let stand_in =
            contents(&parts).is_none().then(|| self.stand_in(pipeline, recipe, &parts)).flatten();
        Build { parts, stand_in }
    }

    /// Has a pipeline's modules ready, and lets the driver compile it once, for the driver's cache.
    pub fn warm_up(&self, pipeline: &Pipeline, recipe: &Recipe) {
        let _span = info_span!("shader_kiln.warm_up").entered();
        let stages = pipeline.stages.iter().zip(recipe);
        let parts = stages
            .map(|(stage, it)| self.part(&it.draft, &stage.defs, Route::ToDriver, Some(stage)));
        let (Some(gpu), Some(mut modules)) = (&self.gpu, modules(&Vec::from_iter(parts))) else {
            return;
        };
        // The driver's cache goes by a module's bytes, so this builds the form that Bevy will get.
        // A pipeline that was recorded on another kind of GPU may fail here, and is never asked for.
        let _ = contained("", || {
            if let Some(widened) = self.widened_fragment(pipeline, &modules).ok()? {
                modules[FRAGMENT] = widened;
            }
            let forms = (self.may_go_to_driver(pipeline, recipe))
                .then(|| pipeline.for_driver(&self.toolchain.compiler, &modules));
            match forms.flatten() {
                Some(forms) => gpu.trial_on_driver(pipeline, &modules, &forms).ok(),
                None => gpu.trial(pipeline, &modules).ok(),
            }
        });
    }

    /// wgpu wrongly refuses a vertex stage that it has not read before a fragment stage that it
    /// has, so it is all stages or none.
    fn may_go_to_driver(&self, pipeline: &Pipeline, recipe: &Recipe) -> bool {
        self.gpu.as_ref().is_some_and(|gpu| gpu.spirv_path == SpirvPath::Driver)
            && !recipe.iter().any(|it| it.draft.subject.must_stay_text())
            && pipeline.can_go_to_driver()
    }

    /// Each stage, compiled and in the form that Bevy can take.
    fn parts(&self, pipeline: &Pipeline, recipe: &Recipe) -> Vec<Part> {
        let compile = |to_driver| {
            let mut parts =
                Vec::from_iter(pipeline.stages.iter().zip(recipe).map(|(stage, ingredient)| {
                    let Ingredient { draft, shared_defs } = ingredient;
                    let mut part = self.part(
                        draft,
                        ingredient.defs(stage),
                        route(pipeline, stage, to_driver),
                        Some(stage),
                    );
                    part.diagnostics
                        .extend(shared_defs.iter().flat_map(|shared| self.disputes(draft, shared)));
                    part
                }));
            if let Err(errors) = self.widen_varyings(pipeline, recipe, &mut parts) {
                parts[FRAGMENT] = Part::failed(errors);
            }
            parts
        };
        if pipeline.has_variants() && self.may_go_to_driver(pipeline, recipe) {
            let mut parts = compile(true);
            let forms =
                modules(&parts).and_then(|it| pipeline.for_driver(&self.toolchain.compiler, &it));
            if let Some(forms) = forms {
                for (part, form) in parts.iter_mut().zip(forms) {
                    part.content = Some(Content::ForDriver(form.into()));
                }
                return parts;
            }
        }
        compile(false)
    }

    /// The fragment stage's module with wider inputs, if it needs them and the back end wants them.
    fn widened_fragment(
        &self,
        pipeline: &Pipeline,
        modules: &[Arc<Module>],
    ) -> Result<Option<Arc<Module>>, Vec<Diagnostic>> {
        match self.gpu.as_ref().is_some_and(|gpu| gpu.target.wants_equal_varyings()) {
            true => Ok(pipeline.widened_fragment(modules)?.map(Arc::new)),
            false => Ok(None),
        }
    }

    /// Serves the fragment stage with inputs as wide as the vertex stage's outputs, where it must.
    fn widen_varyings(
        &self,
        pipeline: &Pipeline,
        recipe: &Recipe,
        parts: &mut [Part],
    ) -> Result<(), Vec<Diagnostic>> {
        let (Some(modules), Some(Ingredient { draft, .. })) =
            (modules(parts), recipe.get(FRAGMENT))
        else {
            return Ok(());
        };
        // One text cannot stand in for WGSL that Bevy composes anew for each pipeline.
        let is_composed = draft.subject.is_foreign()
            || draft.wgsl().is_some_and(|wgsl| wgsl.needs_pipeline && !wgsl.stalls_bevy);
        if is_composed && !pipeline.has_variants() {
            return Ok(());
        }
        if let Some(widened) = self.widened_fragment(pipeline, &modules)? {
            let renamed = pipeline.stages[FRAGMENT].served_as.as_deref();
            let text = widened.to_wgsl(renamed.map(|name| (Stage::Fragment, name)))?;
            parts[FRAGMENT].content = Some(Content::Source(Arc::new(WgslSource::flat(text))));
            parts[FRAGMENT].module = Some(widened);
        }
        Ok(())
    }

    /// A warning for each def that a shader mentions and cannot have.
    fn disputes(&self, draft: &Draft, shared: &SharedDefs) -> Vec<Diagnostic> {
        if shared.disputed.is_empty() || draft.subject.is_foreign() {
            return Vec::new();
        }
        let request = draft.request.clone().with_pipeline_defs(shared.disputed.clone());
        let Ok(outline) = self.toolchain.compiler.outline(&request, draft.files.context()) else {
            return Vec::new();
        };
        let matters = |name: &&String| {
            outline.mentioned_defs.contains_key(*name) && !outline.own_defs.contains_key(*name)
        };
        let warning = |name| {
            let message = format!(
                "the pipelines that use this shader disagree on `{name}`, so none gives it a value"
            );
            Diagnostic::warning(Code::Pipeline, draft.path(), message).with_help(
                "pass their descriptors to `use_variants`, and each gets a module of its own",
            )
        };
        shared.disputed.keys().filter(matters).map(warning).collect()
    }

    /// Each error, with the place of the stage that it is laid to. That is always one of the game's:
    /// where every stage is foreign, there is nothing to hold back.
    fn misfits(
        &self,
        pipeline: &Pipeline,
        recipe: &Recipe,
        modules: &[Arc<Module>],
    ) -> Vec<(usize, Diagnostic)> {
        let own =
            || (0..recipe.len()).rev().filter(|place| !recipe[*place].draft.subject.is_foreign());
        let Some(last_own) = own().next() else { return Vec::new() };
        let lay = |misfit: &Misfit| {
            own().find_map(|place| {
                Some((place, misfit.for_stage(pipeline.stages[place].stage)?.clone()))
            })
        };
        let mut errors = Vec::from_iter(pipeline.misfits(modules).iter().filter_map(lay));
        // Only wgpu knows what the back end and the driver will take.
        if errors.is_empty() {
            errors.extend(
                self.trial(pipeline, modules, recipe[last_own].draft.path())
                    .err()
                    .map(|error| (last_own, error)),
            );
        }
        errors
    }

    fn trial(
        &self,
        pipeline: &Pipeline,
        modules: &[Arc<Module>],
        path: &str,
    ) -> Result<(), Diagnostic> {
        let Some(gpu) = &self.gpu else { return Ok(()) };
        contained(path, || gpu.trial(pipeline, modules))?
            .map_err(|complaint| misfit(path, pipeline, &complaint))
    }

    /// The error look in place of the stages at fault, if the pipeline accepts that.
    fn stand_in(
        &self,
        pipeline: &Pipeline,
        recipe: &Recipe,
        parts: &[Part],
    ) -> Option<Vec<Content>> {
        let is_at_fault = |slot| {
            pipeline
                .stages
                .iter()
                .zip(parts)
                .any(|(stage, part)| stage.slot == slot && part.content.is_none())
        };
        // No pack has the error look.
        let mut unpacked = self.clone();
        unpacked.files.packs = Default::default();
        let replace = |(stage, ingredient): (&PipelineStage, &Ingredient)| {
            // Only a variant's fragment stage is this pipeline's alone, and so ours to paint over.
            if !(is_at_fault(stage.slot)
                || pipeline.has_variants() && stage.stage == Stage::Fragment)
            {
                return Some(ingredient.clone());
            }
            let text = self.toolchain.error_look.wgsl(pipeline, stage.slot)?;
            let look = Subject::Foreign(Arc::new(Shader::from_wgsl(text, "error look")));
            Some(Ingredient { draft: Arc::new(Draft::read(look, &unpacked)), shared_defs: None })
        };
        let recipe = pipeline.stages.iter().zip(recipe).map(replace).collect::<Option<_>>()?;
        let parts = self.parts(pipeline, &recipe);
        self.trial(pipeline, &modules(&parts)?, "").ok()?;
        contents(&parts)
    }
}

/// The error for a pipeline that wgpu refuses.
pub(crate) fn misfit(path: &str, pipeline: &Pipeline, complaint: &str) -> Diagnostic {
    Diagnostic::error(
        Code::Pipeline,
        path,
        format!("the shader does not fit {}: {complaint}", pipeline.name()),
    )
}
