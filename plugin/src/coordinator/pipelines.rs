//! The pipelines in Bevy's cache, and what Bevy has been offered for each.

use std::sync::Arc;

use bevy::{asset::AssetServer, log::info};
use shader_kiln::{Diagnostic, reflection::BufferLayout};

use super::{Offer, Shaders};
use crate::{
    assets::ShaderId,
    jobs::{Priority, Product, RememberedPipeline, misfit_error},
    pipeline::Pipeline,
    status::Progress,
    tracker::{PipelineId, Tracker},
};

/// A pipeline that has been queued in Bevy's cache.
pub(crate) struct QueuedPipeline {
    pub pipeline: Arc<Pipeline>,
    /// The shader of each stage.
    pub shaders: Vec<ShaderId>,
    pub priority: Priority,
}

/// A buffer that was bound at draw time, and is smaller than a shader needs.
#[derive(Debug, PartialEq)]
pub(crate) struct ShortBuffer {
    pub group: u32,
    pub shader_size: u64,
    pub bound_size: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Delivery {
    NotBuilt,
    /// The render world has taken an offer, and has not yet handed it to Bevy.
    UnderWay,
    Built,
}

#[derive(Default)]
pub(super) struct Pipelines {
    all: Vec<(QueuedPipeline, Delivery)>,
    offers: Vec<Offer>,
    /// How many pipelines there were when the game's first scene was complete.
    start_up_count: Option<usize>,
}

impl QueuedPipeline {
    /// Bevy queues a pipeline with no shader where it has turned a feature off, as on WebGL 2.
    fn has_no_shader(&self) -> bool {
        self.shaders.iter().all(|shader| *shader == ShaderId::default())
    }
}

impl Pipelines {
    pub fn add(&mut self, pipeline: QueuedPipeline) {
        self.all.push((pipeline, Delivery::NotBuilt));
    }

    pub fn get(&self, id: PipelineId) -> &QueuedPipeline {
        &self.all[id].0
    }

    pub fn offer(&mut self, id: PipelineId, product: Option<Product>) {
        self.offers.push((id, product));
    }

    pub fn has_offers(&self) -> bool {
        !self.offers.is_empty()
    }

    pub fn take_offers(&mut self) -> Vec<Offer> {
        for (id, _) in &self.offers {
            self.all[*id].1 = Delivery::UnderWay;
        }
        std::mem::take(&mut self.offers)
    }

    pub fn set_delivered(&mut self, id: PipelineId, is_built: bool, tracker: &Tracker<Shaders>) {
        let Some((queued, delivery)) = self.all.get_mut(id) else { return };
        let old = std::mem::replace(
            delivery,
            if is_built { Delivery::Built } else { Delivery::NotBuilt },
        );
        if let Some(Product::LeftToBevy(modules)) = tracker.served(id).map(|build| &build.product)
            && is_built
            && old != Delivery::Built
        {
            let left = queued.shaders.iter().zip(modules).filter(|(_, module)| module.is_none());
            let mut paths: Vec<_> =
                left.filter_map(|(shader, _)| Some(tracker.live(*shader)?.path())).collect();
            paths.dedup();
            let (paths, pipeline) = (paths.join(" and "), queued.pipeline.name());
            info!("Only Bevy can compile {paths}, so {pipeline} is neither cached nor checked");
        }
    }

    pub fn end_start_up(&mut self) {
        self.start_up_count.get_or_insert(self.all.len());
    }

    /// Adds each pipeline to one of the figures, and gives how many Bevy has built by itself.
    pub fn count(
        &self,
        progress: &mut Progress,
        tracker: &Tracker<Shaders>,
        server: &AssetServer,
    ) -> usize {
        let mut left_to_bevy = 0;
        for (id, (queued, delivery)) in self.all.iter().enumerate() {
            let is_loading = |shader: &ShaderId| server.load_state(*shader).is_loading();
            match (tracker.served(id).map(|build| &build.product), delivery) {
                _ if queued.has_no_shader() => {}
                _ if tracker.is_pending(id) => progress.pending += 1,
                _ if tracker.served(id).is_some_and(|build| build.is_superseded) => {}
                (_, Delivery::UnderWay) => progress.pending += 1,
                (None, _) if queued.shaders.iter().any(is_loading) => progress.pending += 1,
                (Some(Product::Pipeline(_)), Delivery::Built) => progress.ready += 1,
                (Some(Product::LeftToBevy(_)), Delivery::Built) => {
                    progress.ready += 1;
                    left_to_bevy += 1;
                }
                _ if self.has_offers() => progress.pending += 1,
                _ => progress.failed += 1,
            }
        }
        left_to_bevy
    }

    /// The pipelines that work now, each with the urgency that it will have in the next run.
    pub fn to_remember(&self, tracker: &Tracker<Shaders>) -> Vec<RememberedPipeline> {
        let remember = |(id, (queued, _)): (PipelineId, &(QueuedPipeline, _))| {
            let build = tracker.served(id).filter(|build| !build.is_superseded)?;
            let Product::Pipeline(linked) = &build.product else { return None };
            let priority = match self.start_up_count {
                _ if queued.priority == Priority::Eager => Priority::Eager,
                Some(count) if id >= count => Priority::Speculative,
                _ => Priority::NeededSoon,
            };
            let (key, label) = (linked.key.clone(), linked.label.clone());
            Some(RememberedPipeline { key, label, priority, unused_runs: 0 })
        };
        self.all.iter().enumerate().filter_map(remember).collect()
    }

    /// The shader of the game's that needs this much of a buffer, and the error to give it.
    ///
    /// Several shaders may need as much, and be given enough. The one that changed last is taken.
    /// The binding in wgpu's error is a place among the layout's unsized buffers, so it is no help.
    pub fn culprit(
        &self,
        short: &ShortBuffer,
        tracker: &Tracker<Shaders>,
    ) -> Option<(ShaderId, Diagnostic)> {
        let mut suspects = Vec::new();
        for (id, (queued, _)) in self.all.iter().enumerate() {
            let build =
                tracker.served(id).filter(|build| matches!(build.product, Product::Pipeline(_)));
            for (shader, compiled) in
                build.into_iter().flat_map(|build| queued.shaders.iter().zip(&build.stages))
            {
                let mut buffers = compiled.module().into_iter().flat_map(|module| module.buffers());
                if let Some(live) = tracker.live(*shader).filter(|live| !live.source.is_foreign())
                    && let Some(BufferLayout { name, group, binding, min_size, .. }) =
                        buffers.find(|buffer| {
                            (buffer.group, buffer.min_size) == (short.group, short.shader_size)
                        })
                {
                    let reason = format!(
                        "`{name}` (group {group}, binding {binding}) needs {min_size} bytes, but the buffer bound there has {}",
                        short.bound_size
                    );
                    suspects.push((*shader, misfit_error(live.path(), &queued.pipeline, &reason)));
                }
            }
        }
        suspects.into_iter().max_by_key(|(shader, _)| tracker.live_version_number(*shader))
    }
}
