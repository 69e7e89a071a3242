//! Compiles every stage of one pipeline, checks that together they fit it, and links them.

use std::sync::Arc;

use bevy::log::info_span;
use shader_kiln::{Code, Diagnostic, Stage, pipeline::Misfit};

use super::{JobContext, layout::add_layout_faults, tally::Demand};
use crate::{
    assets::{ForeignShader, ShaderSource, SharedPacks},
    gpu::{Gpu, LinkError, LinkKey, LinkStage, LinkedPipeline},
    pipeline::{Pipeline, PipelineStage},
    snapshot::{CompiledShader, Snapshot},
};

/// What came of building a pipeline from a snapshot of each of its shaders.
pub(crate) struct Build {
    pub stages: Vec<CompiledShader>,
    pub product: Product,
    /// Whether the pipeline was made for a layout that its shader no longer has. The product is then
    /// for the pipeline that will take its place, and is not served.
    pub is_superseded: bool,
}

/// What a build gives the game to draw with.
#[derive(Clone)]
pub(crate) enum Product {
    /// The pipeline that the game asked for.
    Pipeline(Arc<LinkedPipeline>),
    /// A shader has errors, and this pipeline draws the error look in its place.
    ErrorLook(Arc<LinkedPipeline>),
    /// A shader has errors, and there is nothing to draw with.
    Refused,
    /// We cannot compile a foreign shader, or this is a mesh pipeline, so it gets the chance that it
    /// has in stock Bevy. This holds our module for each stage, and `None` for each that Bevy must
    /// compile.
    LeftToBevy(Vec<Option<Arc<wgpu::ShaderModule>>>),
}

impl Build {
    /// A build that has failed as a whole. The error goes to each of the game's shaders in it.
    pub(super) fn failed(snapshots: &[Arc<Snapshot>], error: impl Fn(&str) -> Diagnostic) -> Self {
        let is_all_foreign = last_own_stage(snapshots).is_none();
        let stage = |snapshot: &Arc<Snapshot>| match is_all_foreign || !snapshot.source.is_foreign()
        {
            true => CompiledShader::failed(error(snapshot.path())),
            false => CompiledShader::default(),
        };
        let product = match is_all_foreign {
            true => Product::LeftToBevy(vec![None; snapshots.len()]),
            false => Product::Refused,
        };
        Self { stages: snapshots.iter().map(stage).collect(), product, is_superseded: false }
    }
}

/// The error for a shader that wgpu refuses in a pipeline.
pub(crate) fn misfit_error(path: &str, pipeline: &Pipeline, reason: &str) -> Diagnostic {
    let message = format!("the shader does not fit {}: {reason}", pipeline.name());
    Diagnostic::error(Code::Pipeline, path, message)
}

pub(super) fn last_own_stage(snapshots: &[Arc<Snapshot>]) -> Option<usize> {
    snapshots.iter().rposition(|snapshot| !snapshot.source.is_foreign())
}

/// Whether a stage's errors stop the pipeline. A foreign shader's do only if a strict pack lacks it.
fn is_at_fault(snapshot: &Snapshot, compiled: &CompiledShader) -> bool {
    let is_pack_miss = compiled.diagnostics.iter().any(|found| found.code == Code::PackMiss);
    compiled.has_errors() && (is_pack_miss || !snapshot.source.is_foreign())
}

fn link_stage(
    stage: &PipelineStage,
    snapshot: &Snapshot,
    compiled: &CompiledShader,
) -> Option<LinkStage> {
    Some(LinkStage {
        stage: stage.stage,
        module: compiled.module.as_ref()?.0,
        entry_point: stage.entry_point.clone(),
        has_runtime_checks: snapshot.source.wants_runtime_checks(),
    })
}

impl JobContext {
    pub(super) fn build(&self, pipeline: &Pipeline, snapshots: &[Arc<Snapshot>]) -> Build {
        let path = snapshots.last().map_or("", |last| last.path());
        let _span = info_span!("shader_kiln.build", path, label = pipeline.label).entered();
        let uncompiled = |product| Build {
            stages: vec![CompiledShader::default(); snapshots.len()],
            product,
            is_superseded: false,
        };
        let Some(gpu) = &self.gpu else { return uncompiled(Product::Refused) };
        if pipeline.is_mesh_pipeline() {
            return uncompiled(Product::LeftToBevy(vec![None; snapshots.len()]));
        }
        let layout = self.current_layout(pipeline, snapshots);
        if let Some((_, Ok(layout))) = &layout
            && let Some(build) = self.build_superseded(pipeline, snapshots, layout)
        {
            return build;
        }
        if let Some(recorder) = &self.toolchain.recorder {
            recorder.add(pipeline, snapshots, &gpu.global_defs.defs);
        }
        let demand = Demand::of(pipeline, snapshots);
        let (mut stages, mut linked) = self.compile_and_link(gpu, pipeline, snapshots, demand);
        if let (Some((stage, layout)), Some((_, group))) = (layout, pipeline.reflected_layout())
            && add_layout_faults(&mut stages[stage], layout, group)
        {
            linked = None;
        }

        let product = if let Some(linked) = linked {
            Product::Pipeline(linked)
        } else if self.cancellation.is_cancelled() {
            Product::Refused
        } else if snapshots
            .iter()
            .zip(&stages)
            .any(|(snapshot, stage)| is_at_fault(snapshot, stage))
        {
            let look = self.error_look(gpu, pipeline, snapshots, &stages);
            look.map_or(Product::Refused, Product::ErrorLook)
        } else {
            // If every stage has a module, it was the link that failed, and Bevy starts from nothing.
            if stages.iter().all(|stage| stage.module.is_some()) {
                stages.iter_mut().for_each(|stage| stage.module = None);
            }
            let module = |((stage, snapshot), compiled): ((_, &Arc<Snapshot>), &CompiledShader)| {
                gpu.shader_module(&link_stage(stage, snapshot, compiled)?, compiled.module()?).ok()
            };
            Product::LeftToBevy(
                pipeline.stages.iter().zip(snapshots).zip(&stages).map(module).collect(),
            )
        };
        Build { stages, product, is_superseded: false }
    }

    /// Each stage as it compiled, with any errors from linking, and the pipeline if there were none.
    pub(super) fn compile_and_link(
        &self,
        gpu: &Gpu,
        pipeline: &Pipeline,
        snapshots: &[Arc<Snapshot>],
        demand: Demand,
    ) -> (Vec<CompiledShader>, Option<Arc<LinkedPipeline>>) {
        let inputs = pipeline.stages.iter().zip(snapshots);
        let mut stages: Vec<_> =
            inputs.map(|(stage, snapshot)| self.compile(snapshot, Some(stage), demand)).collect();
        match self.link(gpu, pipeline, snapshots, &stages) {
            Ok(linked) => (stages, Some(linked)),
            Err(errors) => {
                for (stage, error) in errors {
                    stages[stage].diagnostics.push(error);
                }
                (stages, None)
            }
        }
    }

    /// The pipeline, or each error with the stage that it is laid to. That is one of the game's
    /// wherever there is one. There are no errors if a stage has no module to link.
    fn link(
        &self,
        gpu: &Gpu,
        pipeline: &Pipeline,
        snapshots: &[Arc<Snapshot>],
        compiled: &[CompiledShader],
    ) -> Result<Arc<LinkedPipeline>, Vec<(usize, Diagnostic)>> {
        let stages = pipeline.stages.iter().zip(snapshots).zip(compiled);
        let stages =
            stages.map(|((stage, snapshot), compiled)| link_stage(stage, snapshot, compiled));
        // Nobody will look at the result of a cancelled job, so the driver is spared.
        let (Some(stages), false) = (stages.collect(), self.cancellation.is_cancelled()) else {
            return Err(Vec::new());
        };
        let key = LinkKey { stages, state: pipeline.state.clone() };
        let modules: Vec<_> = compiled.iter().filter_map(CompiledShader::module).cloned().collect();

        // Our own check comes first, since it speaks in the author's names and gives lines.
        let last_own = last_own_stage(snapshots);
        if last_own.is_some() {
            let lay = |misfit: Misfit| {
                let misfit = misfit.in_pass(&pipeline.stages[0].defs);
                let mut own = (0..snapshots.len())
                    .rev()
                    .filter(|stage| !snapshots[*stage].source.is_foreign());
                own.find_map(|stage| {
                    Some((stage, misfit.for_stage(pipeline.stages[stage].stage)?.clone()))
                })
            };
            let stages = key.stage_modules(&modules);
            let misfits = key.state.with_interface(&stages, |interface| interface.check());
            let errors: Vec<_> = misfits.into_iter().filter_map(lay).collect();
            if !errors.is_empty() {
                return Err(errors);
            }
        }
        let linked = gpu.link(key, pipeline.label.as_deref(), modules, &self.toolchain.compiler);
        linked.map_err(|error| {
            let stage = last_own.unwrap_or(snapshots.len() - 1);
            let errors = match error {
                LinkError::Form(errors) => errors,
                LinkError::Refused(reason) => {
                    vec![misfit_error(snapshots[stage].path(), pipeline, &reason)]
                }
            };
            errors.into_iter().map(|error| (stage, error)).collect()
        })
    }

    /// A pipeline with the error look in place of the fragment stage and of any stage at fault.
    ///
    /// Only materials get one, since a failed post-process effect should not paint over the game.
    fn error_look(
        &self,
        gpu: &Gpu,
        pipeline: &Pipeline,
        snapshots: &[Arc<Snapshot>],
        compiled: &[CompiledShader],
    ) -> Option<Arc<LinkedPipeline>> {
        // No pack has the error look.
        let mut unpacked = self.clone();
        unpacked.files.packs = SharedPacks::default();
        let (mut stages, mut snapshots) = (pipeline.stages.clone(), snapshots.to_vec());
        for ((stage, snapshot), compiled) in stages.iter_mut().zip(&mut snapshots).zip(compiled) {
            if stage.stage == Stage::Fragment || is_at_fault(snapshot, compiled) {
                let text = (self.toolchain.error_look)(pipeline.material?, stage.stage)?;
                let look = ForeignShader {
                    path: "error look".to_owned(),
                    text: Some(text),
                    ..ForeignShader::default()
                };
                *snapshot = unpacked.read(ShaderSource::Foreign(Arc::new(look)));
                stage.entry_point = None;
            }
        }
        let (label, state) = (pipeline.label.clone(), pipeline.state.clone());
        let look = Pipeline { stages, label, state, ..*pipeline };
        self.compile_and_link(gpu, &look, &snapshots, Demand::Game).1
    }
}
