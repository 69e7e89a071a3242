//! What the proxy says to each pipeline that Bevy asks it for.
//!
//! wgpu's descriptor does not say which of Bevy's pipelines it is for, and two of them may differ
//! only in their defs. But the cache is synchronous, and takes its waiting pipelines in the order in
//! which it lists them. So the feeder writes down that order just before it has the cache run.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use bevy::log::error;

use crate::{
    gpu::{Constants, Gpu, GpuPipeline, PipelineParts},
    jobs::Product,
    pipeline::Pipeline,
    tracker::PipelineId,
};

/// A pipeline that Bevy is about to ask for.
pub(in crate::engine) struct Expected {
    pub id: PipelineId,
    pub pipeline: Arc<Pipeline>,
    /// It is `None` for a material that is let through before it is built.
    pub product: Option<Product>,
    /// For each stage, whether Bevy has a stub for it, and not the shader itself.
    pub is_stub: Vec<bool>,
}

pub(in crate::engine) struct Answers {
    pub(super) gpu: Arc<Gpu>,
    expected: VecDeque<Expected>,
    /// Whether each stub that Bevy compiles is sure to be for the first expected pipeline.
    is_order_certain: bool,
    /// The error for the scope that Bevy is about to close.
    refusal: Option<String>,
    /// The pipelines that join Bevy's modules to ours, with those modules. They have no pipeline if
    /// wgpu refused them.
    joined: HashMap<PipelineId, (Vec<wgpu::ShaderModule>, Option<GpuPipeline>)>,
}

impl Answers {
    pub(super) fn new(gpu: Arc<Gpu>) -> Self {
        Self {
            gpu,
            expected: VecDeque::new(),
            is_order_certain: false,
            refusal: None,
            joined: HashMap::new(),
        }
    }

    /// Sets the pipelines that Bevy will ask for next, in order.
    pub fn expect(&mut self, expected: VecDeque<Expected>, is_order_certain: bool) {
        (self.expected, self.is_order_certain) = (expected, is_order_certain);
    }

    /// Whether wgpu refused to join Bevy's modules to ours, so that the pipeline does nothing.
    pub fn has_failed_to_join(&self, id: PipelineId) -> bool {
        self.joined.get(&id).is_some_and(|(_, pipeline)| pipeline.is_none())
    }

    /// Forgets what was joined for a pipeline that has been built anew.
    pub fn forget(&mut self, id: PipelineId) {
        self.joined.remove(&id);
    }

    /// Bevy has compiled a stub. If that is for a refused pipeline, the stub is made to fail.
    pub(super) fn stub_compiled(&mut self) {
        let is_refused = |next: &mut Expected| matches!(next.product, Some(Product::Refused));
        if self.is_order_certain
            && let Some(refused) = self.expected.pop_front_if(is_refused)
        {
            let name = refused.pipeline.name();
            self.refusal =
                Some(format!("a shader has errors in {name}, which ShaderKilnPlugin has logged"));
        }
    }

    pub(super) fn take_refusal(&mut self) -> Option<String> {
        self.refusal.take()
    }

    /// The pipeline to give Bevy, or `None` if it must get one that does nothing. `modules` holds
    /// the module of each stage that Bevy has compiled itself.
    pub(super) fn next_pipeline(
        &mut self,
        label: Option<&str>,
        modules: &[Option<&wgpu::ShaderModule>],
        mut constants: [Constants<'_>; 2],
    ) -> Option<GpuPipeline> {
        let next = self.expected.pop_front_if(|next| {
            next.pipeline.label.as_deref() == label
                && modules.iter().map(Option::is_none).eq(next.is_stub.iter().copied())
        })?;
        match next.product.as_ref()? {
            Product::Pipeline(linked) | Product::ErrorLook(linked) => Some(linked.pipeline.clone()),
            Product::Refused => None,
            Product::LeftToBevy(ours) => {
                let stages = modules
                    .iter()
                    .zip(ours)
                    .map(|(bevys, ours)| bevys.or(ours.as_deref()).cloned());
                // Our modules have their constants built in.
                for (constants, bevys) in constants.iter_mut().zip(modules) {
                    *constants = bevys.map_or(&[], |_| constants);
                }
                self.join(&next, stages.collect::<Option<_>>()?, constants)
            }
        }
    }

    fn join(
        &mut self,
        next: &Expected,
        modules: Vec<wgpu::ShaderModule>,
        constants: [Constants<'_>; 2],
    ) -> Option<GpuPipeline> {
        if let Some((_, known)) = self.joined.get(&next.id).filter(|(known, _)| *known == modules) {
            return known.clone();
        }
        let Pipeline { label, stages, state, .. } = &*next.pipeline;
        let mut entries = modules
            .iter()
            .zip(stages)
            .map(|(module, stage)| (module, stage.entry_point.as_deref()));
        let parts = PipelineParts {
            label: label.as_deref(),
            state,
            first: entries.next()?,
            fragment: entries.next(),
            constants,
        };
        let created = self.gpu.create_pipeline(&parts, None);
        let pipeline = created
            .inspect_err(|reason| {
                error!("A shader does not fit {}: {reason}", next.pipeline.name())
            })
            .ok();
        self.joined.insert(next.id, (modules, pipeline.clone()));
        pipeline
    }
}
