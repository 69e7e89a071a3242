//! Compares a recording with the project as it is now.

use std::{collections::BTreeSet, sync::Arc};

use rayon::prelude::*;

use super::{Checker, ShaderCheck};
use crate::{
    Code, DefValue, Diagnostic, Language, MATERIAL_BIND_GROUP, Module, Severity, Target, engine,
    material::{LAYOUT_DEF, MaterialLayout},
    pipeline::{Misfit, PipelineInterface, StageModule},
    recording::{IN_CODE_DEF, RecordedPipeline, RecordedStage, request_of_recorded},
};

impl Checker<'_> {
    /// Why a recorded pipeline is of no more use, if it is not: its shader is gone or does not fit
    /// it, or it is another Bevy's. A shader that does not compile outdates nothing.
    pub fn why_outdated(&self, pipeline: &RecordedPipeline) -> Option<String> {
        if let Some(other) = pipeline.other_bevy() {
            return Some(format!("it was recorded with Bevy {other}"));
        }
        let own = pipeline.stages().map(|(_, stage)| stage.shader.as_str());
        own.filter(|path| !RecordedStage::is_foreign(path)).find_map(|path| {
            if self.missing_recorded(path).is_some_and(|found| found.severity == Severity::Error) {
                return Some(format!("{path} is not among the files"));
            }
            let request = request_of_recorded(path);
            let sources = self.compiler.sources(&request, self.project.context()).ok()?;
            let misfits =
                ShaderCheck::new(self, &request, sources).misfits_on_every_target(pipeline);
            (!misfits.is_empty()).then(|| format!("{path} does not fit it"))
        })
    }

    /// What to say of a recorded shader that is in no file. It is an error unless the game can do without.
    pub(super) fn missing_recorded(&self, path: &str) -> Option<Diagnostic> {
        let users = self.users.get(path).filter(|_| !self.project.has_file(path))?;
        let mut stages = users.iter().flat_map(|pipeline| pipeline.stages());
        if stages.any(|(_, stage)| stage.shader == path && stage.defs.contains_key(IN_CODE_DEF)) {
            return None;
        }
        let file = users.first().and_then(|pipeline| self.recording.file_of(pipeline));
        let file = file.unwrap_or("the recording");
        let message = format!("{file} has recorded this shader, and it is not among the files");
        // A game has the WGSL of its crates and of its other asset sources, and can compose it.
        let is_wgsl = Language::of_path(path).is_none_or(Language::is_wgsl);
        if is_wgsl && (path.contains("://") || Language::of_path(path).is_none()) {
            return Some(Diagnostic::warning(Code::Unchecked, path, message));
        }
        Some(Diagnostic::error(Code::Unreadable, path, message).with_help(format!(
            "put the shader back, or run `shader-kiln variants prune {file} --against ASSETS`"
        )))
    }

    /// A warning for each shader of the game's whose recorded pipelines are left out.
    pub(super) fn recorded_with_other_bevy(&self) -> impl Iterator<Item = Diagnostic> {
        let shaders = self.recording.pipelines().flat_map(|pipeline| {
            pipeline
                .stages()
                .filter_map(|(_, stage)| Some((&*stage.shader, pipeline.other_bevy()?)))
        });
        let shaders: BTreeSet<_> =
            shaders.filter(|(path, _)| !engine::is_engine_file(path)).collect();
        shaders.into_iter().map(|(path, other)| {
            let message = format!(
                "this shader was recorded with Bevy {other}, and those pipelines are left out on Bevy {}",
                engine::BEVY_VERSION
            );
            Diagnostic::warning(Code::Unchecked, path, message).with_help("record the game again, into a new file")
        })
    }
}

impl ShaderCheck<'_> {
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
        let file = self.checker.recording.file_of(pipeline).unwrap_or("the recording");
        let blame = |error: Diagnostic| {
            let advice = format!(
                "if the game's material has changed, record the game again, or run `shader-kiln variants prune {file} --against ASSETS`"
            );
            let help =
                error.help.iter().map(|help| format!("; if not, {help}")).collect::<String>();
            let message = format!(
                "the shader does not fit a pipeline that {file} has recorded: {}",
                error.message
            );
            Diagnostic { message, ..error }.with_help(advice + &help)
        };
        first.into_iter().flatten().map(blame).collect()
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
        let defs = &pipeline.stages().next()?.1.defs;
        // A layout that comes from reflection follows the shader, so it is never out of date.
        let reflected = match (defs.contains_key(LAYOUT_DEF), defs.get(MATERIAL_BIND_GROUP)) {
            (true, Some(DefValue::UInt(group))) => {
                let layouts = modules.iter().map(|module| MaterialLayout::of(module, *group));
                let entries = layouts.flatten().flat_map(|layout| layout.entries);
                Some((*group as usize, entries.collect::<Vec<_>>()))
            }
            _ => None,
        };
        let mut groups = self.checker.recording.groups(pipeline);
        if let Some((group, entries)) = &reflected
            && let Some(recorded) = groups.get_mut(*group)
        {
            *recorded = entries;
        }
        let interface = PipelineInterface {
            stages: &stages,
            groups: &groups,
            immediate_size: pipeline.immediate_size,
            vertex_attributes: &draw
                .buffers
                .into_iter()
                .flat_map(|buffer| buffer.attributes)
                .collect::<Vec<_>>(),
            color_targets: &draw.targets,
            has_depth: draw.depth_stencil.is_some_and(|state| state.format.has_depth_aspect()),
        };
        let own = |misfit: Misfit| {
            let misfit = misfit.in_pass(defs);
            let mut own = pipeline.stages().filter(|(_, stage)| stage.shader == self.request.path);
            own.find_map(|(stage, _)| misfit.for_stage(stage).cloned())
        };
        Some(interface.check().into_iter().filter_map(own).collect())
    }
}
