//! Takes a material's layout from its shader, and deals with the pipelines of an earlier layout.
//!
//! Bevy never drops a pipeline, so those that were made for an earlier layout would keep out every
//! save that adds a parameter. Each is built with the new layout in its place instead. That checks the
//! save, and links the very pipeline that the material is about to ask for.

use std::sync::Arc;

use shader_kiln::{
    Cancellation, Code, DefValue, Diagnostic, MATERIAL_BIND_GROUP, Request, Target,
    material::{LAYOUT_DEF, MaterialLayout},
};

use super::{Build, JobContext, Product, build::last_own_stage, tally::Demand};
use crate::{
    layouts::Layout,
    pipeline::{Pipeline, PipelineState},
    platform::IS_WEB,
    snapshot::{CompiledShader, LayoutResult, Snapshot},
};

impl JobContext {
    /// What a snapshot asks of a material that has this bind group.
    pub(super) fn layout(&self, snapshot: &Snapshot, group: u32) -> LayoutResult {
        // Every later job shares the result, so the cancelling of this one must not cut it short.
        let context = || Self { cancellation: Cancellation::default(), ..self.clone() };
        let known = snapshot.layouts.get((group as usize).wrapping_sub(1)).ok_or_else(Vec::new)?;
        known.get_or_init(|| context().reflect(snapshot, group)).clone()
    }

    fn reflect(&self, snapshot: &Snapshot, group: u32) -> LayoutResult {
        // In a browser, an app with no renderer gets no layouts. That spares every other game there
        // the download of the code that reads profiles.
        let desktop = || if IS_WEB { None } else { Target::built_in("desktop") };
        let target = self
            .gpu
            .as_ref()
            .map(|gpu| gpu.target.clone())
            .or_else(desktop)
            .ok_or_else(Vec::new)?;
        let attempt = |request: &Request| {
            let (_, module) = self.find_or_compile(snapshot, request, Demand::Prediction)?;
            // The defs are only a guess at a pipeline's, so what Bevy's own modules need proves nothing.
            let mut refusals = target.check(&module);
            refusals.retain(|found| found.code != Code::TargetLacks || !found.is_in_the_engine());
            if refusals.is_empty() { Ok(module) } else { Err(refusals) }
        };
        let request = snapshot.request.for_material_layout(group, &target);
        let fit = self.toolchain.compiler.first_fit(
            &request,
            &target,
            snapshot.files.context(),
            attempt,
        )?;
        let layout = MaterialLayout::of(&fit.value, group)?.within_limits_of(&target)?;
        Ok(Arc::new(Layout::new(Some(layout))))
    }

    /// If a pipeline's layout comes from reflection: the stage whose shader gives it, and that layout now.
    pub(super) fn current_layout(
        &self,
        pipeline: &Pipeline,
        snapshots: &[Arc<Snapshot>],
    ) -> Option<(usize, LayoutResult)> {
        let stage = last_own_stage(snapshots)?;
        let (_, group) = pipeline.reflected_layout()?;
        Some((stage, self.layout(&snapshots[stage], group)))
    }

    /// The build of a pipeline that was made for another layout than this, if it was.
    pub(super) fn build_superseded(
        &self,
        pipeline: &Pipeline,
        snapshots: &[Arc<Snapshot>],
        layout: &Layout,
    ) -> Option<Build> {
        let (old_def, group) =
            pipeline.reflected_layout().filter(|(def, _)| **def != layout.def)?;
        let (gpu, reflected) = (self.gpu.as_ref()?, layout.reflected.as_ref()?);
        // With other traits the material needs other stages, and this pipeline says nothing of those.
        if !reflected.has_traits_of(old_def) {
            let stages = vec![CompiledShader::default(); snapshots.len()];
            return Some(Build { stages, product: Product::Refused, is_superseded: true });
        }
        let mut state = PipelineState::clone(&pipeline.state);
        state.groups.get_mut(group as usize)?.clone_from(&reflected.entries);
        let (label, stages) = (pipeline.label.clone(), pipeline.stages.clone());
        let successor = Pipeline { label, stages, state: Arc::new(state), ..*pipeline };
        let (stages, linked) = self.compile_and_link(gpu, &successor, snapshots, Demand::Game);
        Some(Build {
            stages,
            product: linked.map_or(Product::Refused, Product::Pipeline),
            is_superseded: true,
        })
    }
}

impl Pipeline {
    /// If its material's layout comes from reflection: the def that names that layout, and its bind group.
    pub fn reflected_layout(&self) -> Option<(&DefValue, u32)> {
        let defs = &self.stages.last()?.defs;
        let DefValue::UInt(group) = defs.get(MATERIAL_BIND_GROUP)? else { return None };
        Some((defs.get(LAYOUT_DEF)?, *group))
    }
}

/// Adds to a stage what is wrong with its shader's layout, and says whether that stops the pipeline.
pub(super) fn add_layout_faults(
    stage: &mut CompiledShader,
    layout: LayoutResult,
    group: u32,
) -> bool {
    let reflected = layout.as_ref().ok().and_then(|layout| layout.reflected.as_ref());
    let misfit = reflected.and_then(|layout| layout.misfit_of(stage.module()?, group));
    let layout = misfit.map_or(layout, |misfit| Err(vec![misfit]));
    let found: Vec<Diagnostic> = match &layout {
        Ok(layout) => layout.reflected.iter().flat_map(|layout| layout.warnings.clone()).collect(),
        // A misfit only follows from the layout that is missing.
        Err(errors) => {
            stage.diagnostics.retain(|found| found.code != Code::Pipeline);
            if stage.has_errors() { Vec::new() } else { errors.clone() }
        }
    };
    stage.diagnostics.extend(found);
    layout.is_err()
}
