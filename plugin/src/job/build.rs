//! Compiles every stage of one pipeline, and checks that together they fit it.

use std::sync::Arc;

use bevy::{log::info_span, shader::Shader};
use shader_kiln::{Code, Diagnostic, Module, Stage, internal::Misfit};

use super::{Content, Part, Workshop, contained, part::Route};
use crate::{
    defs::SharedDefs,
    draft::{Draft, Subject},
    render::{Pipeline, PipelineStage},
};

/// What to build a pipeline from: an ingredient for each stage.
pub(crate) type Recipe = Vec<Ingredient>;

#[derive(Clone)]
pub(crate) struct Ingredient {
    pub draft: Arc<Draft>,
    /// Used in place of the stage's defs, where one module must serve several pipelines.
    pub shared_defs: Option<Arc<SharedDefs>>,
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

fn route<'a>(pipeline: &Pipeline, stage: &'a PipelineStage) -> Route<'a> {
    if pipeline.has_variants() { Route::Variant } else { Route::InPlace(&stage.added_defs) }
}

impl Workshop {
    /// `shown` is the build that the pipeline has now.
    pub fn build(&self, pipeline: &Pipeline, recipe: &Recipe, shown: Option<&Build>) -> Build {
        let path = recipe.last().map_or("", |last| last.draft.path());
        let _span = info_span!("shader_kiln.build", path, pipeline = pipeline.index).entered();
        let mut parts =
            Vec::from_iter(pipeline.stages.iter().zip(recipe).map(|(stage, ingredient)| {
                let Ingredient { draft, shared_defs } = ingredient;
                let defs = shared_defs.as_ref().map_or(&stage.defs, |shared| &shared.agreed);
                let mut part = self.part(draft, defs, route(pipeline, stage), Some(stage));
                part.diagnostics
                    .extend(shared_defs.iter().flat_map(|shared| self.disputes(draft, shared)));
                part
            }));

        let proven = shown.filter(|shown| shown.works()).and_then(|shown| modules(&shown.parts));
        if let Some(modules) = modules(&parts).filter(|modules| proven.as_ref() != Some(modules)) {
            for (place, error) in self.misfits(pipeline, recipe, &modules) {
                let part = &mut parts[place];
                part.diagnostics.push(error);
                (part.content, part.is_misfit) = (None, true);
            }
        }
        let stand_in =
            contents(&parts).is_none().then(|| self.stand_in(pipeline, &parts)).flatten();
        Build { parts, stand_in }
    }

    /// A warning for each def that a shader mentions and cannot have.
    fn disputes(&self, draft: &Draft, shared: &SharedDefs) -> Vec<Diagnostic> {
        if shared.disputed.is_empty() || draft.subject.is_foreign() {
            return Vec::new();
        }
        let request = draft.request.clone().with_pipeline_defs(shared.disputed.clone());
        let Ok(outline) = self.toolchain.compiler.outline(&request, &draft.files).0 else {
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
    fn stand_in(&self, pipeline: &Pipeline, parts: &[Part]) -> Option<Vec<Content>> {
        let stages = || pipeline.stages.iter().zip(parts);
        let is_at_fault =
            |slot| stages().any(|(stage, part)| stage.slot == slot && part.content.is_none());
        let replace = |(stage, part): (&PipelineStage, &Part)| {
            // Only a variant's fragment stage is this pipeline's alone, and so ours to paint over.
            if !(is_at_fault(stage.slot)
                || pipeline.has_variants() && stage.stage == Stage::Fragment)
            {
                return Some(part.clone());
            }
            let text = self.toolchain.error_look.wgsl(pipeline, stage.slot)?;
            let draft = Draft::read(
                Subject::Foreign(Arc::new(Shader::from_wgsl(text, "error look"))),
                self,
            );
            Some(self.part(&draft, &stage.defs, route(pipeline, stage), Some(stage)))
        };
        let parts: Vec<Part> = stages().map(replace).collect::<Option<_>>()?;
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
