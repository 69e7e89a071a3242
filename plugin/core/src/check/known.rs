//! The variants that were recorded or declared.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use rayon::prelude::*;

use super::ShaderCheck;
use crate::{
    Code, DefValue, Diagnostic, Module, Request, Severity, Target,
    defs::{self, Defs},
    engine::{MATERIAL_BIND_GROUP, WEBGL2_MARK, pipeline_defs, wgsl},
    limits,
    pipeline::{PipelineInterface, StageModule},
    recording::{RecordedPipeline, RecordedStage},
    settings::SETTINGS_FILE,
    unit::Input,
};

/// A pipeline's defs, and those that the game's code sets.
pub(super) type VariantDefs = (Defs, Defs);

impl ShaderCheck<'_> {
    fn users(&self) -> &[&RecordedPipeline] {
        self.checker.users.get(self.request.path()).map_or(&[], Vec::as_slice)
    }

    fn recorded(&self) -> BTreeSet<VariantDefs> {
        let stages = self.users().iter().flat_map(|pipeline| pipeline.stages());
        let own = stages.filter(|(_, stage)| stage.shader == self.request.path);
        own.map(|(_, stage)| (stage.defs.clone(), stage.own_defs.clone())).collect()
    }

    /// The recorded variants that must run on a target. A game is built apart for WebGL 2, and may
    /// set other defs there. So each kind of build answers for its own recording, if it has one.
    fn recorded_for(&self, target: &Target) -> BTreeSet<VariantDefs> {
        let is_webgl2 = pipeline_defs::lacks_storage_buffers(target.defs());
        let (alike, others): (BTreeSet<_>, _) = (self.recorded().into_iter())
            .partition(|(defs, _)| defs.contains_key(WEBGL2_MARK) == is_webgl2);
        adapted(if alike.is_empty() { others } else { alike }, target)
    }

    /// Each recorded variant, or else the usual one, in each combination of the declared axes.
    pub(super) fn known_variants(&self, target: &Target) -> Result<Vec<VariantDefs>, Diagnostic> {
        let mut variants = Vec::from_iter(self.recorded_for(target));
        let axes = self.sources.own.variants.iter().filter(|(_, values)| !values.is_empty());
        let count = axes.clone().map(|(_, values)| values.len() as f64).product::<f64>();
        let count = count * variants.len().max(1) as f64;
        if axes.clone().next().is_none() {
            return Ok(variants);
        }
        if count > limits::VARIANTS as f64 {
            let message = format!(
                "`variants` makes {count} variants of {}, and the limit is {}",
                self.request.path,
                limits::VARIANTS
            );
            return Err(Diagnostic::error(Code::Limit, SETTINGS_FILE, message)
                .with_help("declare fewer axes, or record the variants that the game uses"));
        }
        let with = |defs: &Defs, name: &String, value: &DefValue| {
            let mut defs = defs.clone();
            match value {
                DefValue::Bool(false) => defs.remove(name),
                _ => defs.insert(name.clone(), value.clone()),
            };
            defs
        };
        if variants.is_empty() {
            let first = axes
                .clone()
                .fold(Defs::new(), |defs, (name, values)| with(&defs, name, &values[0]));
            variants.push((self.usual_defs(&first, target), Defs::new()));
        }
        // There may be many variants, so each keeps only the defs that matter.
        for (defs, _) in &mut variants {
            defs.retain(|name, _| self.may_matter(name));
        }
        for (name, values) in axes {
            let each = |(defs, own): &VariantDefs| {
                values
                    .iter()
                    .map(|value| (with(defs, name, value), own.clone()))
                    .collect::<Vec<_>>()
            };
            variants = variants.iter().flat_map(each).collect();
        }
        Ok(variants)
    }

    pub(super) fn may_matter(&self, def: &str) -> bool {
        self.sources.scan.mentions(def) || !self.sources.own.fallbacks.is_empty()
    }

    pub(super) fn request_for(&self, (defs, own): &VariantDefs) -> Request {
        self.request.clone().with_defs(own).with_pipeline_defs(defs.clone())
    }

    /// A fault that several variants share is told once, with the defs of the first.
    pub(super) fn check_variants(
        &self,
        variants: &[VariantDefs],
        target: &Target,
    ) -> Vec<Diagnostic> {
        let results: Vec<_> = variants
            .par_iter()
            .map(|variant| self.check_variant(&self.request_for(variant), target))
            .collect();
        let (mut seen, mut all) = (HashSet::new(), Vec::new());
        for ((defs, _), found) in variants.iter().zip(results) {
            let new = found.into_iter().filter(|diagnostic| seen.insert(diagnostic.clone()));
            all.extend(new.map(|diagnostic| self.with_defs_named(diagnostic, defs)));
        }
        all
    }

    /// Adds to an error those defs that the game's own files mention.
    pub(super) fn with_defs_named(&self, mut diagnostic: Diagnostic, defs: &Defs) -> Diagnostic {
        let files = self.own_files();
        let mut defs = defs.clone();
        defs.retain(|name, _| {
            self.sources.scan.mentioned.contains(name)
                && name != MATERIAL_BIND_GROUP
                && files.iter().any(|file| file.text.contains(name))
        });
        if diagnostic.severity == Severity::Error && !defs.is_empty() {
            diagnostic.message += &format!(" (with {})", defs::list(&defs));
        }
        diagnostic
    }

    /// How the shader fails to fit the pipelines that it was recorded in.
    pub(super) fn recorded_misfits(&self) -> Vec<Diagnostic> {
        let users = if self.request.is_foreign { &[] } else { self.users() };
        users.par_iter().flat_map_iter(|pipeline| self.misfits_on_every_target(pipeline)).collect()
    }

    /// A recording does not say which target it was made on, so it is enough to fit on one.
    fn misfits_on_every_target(&self, pipeline: &RecordedPipeline) -> Vec<Diagnostic> {
        let targets = self.checker.targets;
        let wanted = targets.iter().filter(|target| !self.sources.own.skips(target.name()));
        let mut first = None;
        for target in wanted.map(Some).chain(targets.is_empty().then_some(None)) {
            match self.misfits(pipeline, target) {
                Some(misfits) if !misfits.is_empty() => _ = first.get_or_insert(misfits),
                _ => return Vec::new(),
            }
        }
        first.unwrap_or_default()
    }

    /// Checks one pipeline, or gives `None` if a stage does not compile, which is reported
    /// elsewhere.
    fn misfits(
        &self,
        pipeline: &RecordedPipeline,
        target: Option<&Target>,
    ) -> Option<Vec<Diagnostic>> {
        let module = |stage: &RecordedStage| -> Option<Arc<Module>> {
            let request = if stage.shader == self.request.path {
                self.request.clone()
            } else {
                request_of_recorded(&stage.shader)
            };
            let mut request =
                request.with_defs(&stage.own_defs).with_pipeline_defs(stage.defs.clone());
            if !request.is_foreign
                && let Some(target) = target
            {
                request = request.for_target(target);
            }
            self.checker.compile(&request).ok().filter(|module| module.obstacles.is_empty())
        };
        let modules: Vec<_> =
            pipeline.stages().map(|(_, stage)| module(stage)).collect::<Option<_>>()?;
        let stages: Vec<_> = pipeline
            .stages()
            .zip(&modules)
            .map(|((stage, recorded), module)| StageModule {
                stage,
                module,
                entry_point: recorded.entry_point.as_deref(),
            })
            .collect();
        let draw = pipeline.draw.clone().unwrap_or_default();
        let interface = PipelineInterface {
            stages: &stages,
            groups: &self.checker.recording.groups(pipeline),
            immediate_size: pipeline.immediate_size,
            vertex_attributes: &draw
                .buffers
                .into_iter()
                .flat_map(|buffer| buffer.attributes)
                .collect::<Vec<_>>(),
            color_targets: &draw.targets,
            has_depth: draw.depth_stencil.is_some_and(|state| state.format.has_depth_aspect()),
        };
        let own = |misfit: &crate::pipeline::Misfit| {
            let mut own = pipeline.stages().filter(|(_, stage)| stage.shader == self.request.path);
            own.find_map(|(stage, _)| misfit.for_stage(stage).cloned())
        };
        Some(interface.check().iter().filter_map(own).collect())
    }

    /// Compiles, with no complaint, what a game may ask for beyond what was checked.
    pub(super) fn compile_unchecked_variants(&self) {
        let mut variants = self.recorded();
        // A shader is first compiled when it loads, before any pipeline uses it.
        let own_defs: BTreeSet<_> =
            variants.iter().map(|(_, own)| own.clone()).chain([Defs::new()]).collect();
        let needs_pipeline = match &*self.sources.input {
            Input::Wgsl(imports) => {
                wgsl::needs_pipeline(imports, &self.sources.own_defs(self.request))
            }
            _ => false,
        };
        if !needs_pipeline && !self.request.is_foreign {
            variants.extend(own_defs.iter().map(|own| (Defs::new(), own.clone())));
        }
        let strongest = Target::built_in("max");
        for target in self.checker.targets.iter().chain(&self.checker.ship_to).chain(&strongest) {
            let mut variants: Vec<_> = variants.iter().cloned().collect();
            let known = self.known_variants(target).unwrap_or_default();
            variants.extend(
                known.into_iter().chain(adapted(self.recorded(), target)).collect::<BTreeSet<_>>(),
            );
            // A shipped game can compile only WGSL on a miss, so the other languages get every
            // plausible variant.
            if !matches!(*self.sources.input, Input::Wgsl(_)) {
                for defs in self.plausible_defs(target) {
                    variants.extend(own_defs.iter().map(|own| (defs.clone(), own.clone())));
                }
            }
            variants
                .par_iter()
                .for_each(|variant| drop(self.check_variant(&self.request_for(variant), target)));
        }
    }
}

/// Recorded variants as Bevy would ask for them on a target.
fn adapted(variants: BTreeSet<VariantDefs>, target: &Target) -> BTreeSet<VariantDefs> {
    let adapt = |(defs, own): VariantDefs| (pipeline_defs::adapted(&defs, target.defs()), own);
    variants.into_iter().map(adapt).collect()
}

pub(crate) fn request_of_recorded(path: &str) -> Request {
    if RecordedStage::is_foreign(path) { Request::foreign(path) } else { Request::new(path) }
}
