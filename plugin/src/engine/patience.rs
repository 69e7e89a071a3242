//! Decides how long a frame waits for the pipelines that it has asked for.

use std::time::Duration;

use super::plan::CacheModel;
use crate::{coordinator::Coordinator, pipeline::Pipeline, platform::IS_WEB, tracker::PipelineId};

/// A frame waits this long for its new pipelines, which is enough to find those that were prebuilt.
const FOR_ANY: Duration = Duration::from_millis(2);
/// A frame waits this long for the pipelines that stock Bevy would have blocked on.
const FOR_BLOCKING: Duration = Duration::from_secs(30);

/// A frame waits this long for the pipelines of a material whose shader has been saved with other parameters.
const FOR_NEW_LAYOUT: Duration = Duration::from_millis(500);

/// Waits for the pipelines that objects have moved to because their material has a new layout. No
/// other can stand in for those, and they were usually linked when the save was checked.
pub(super) fn wait_for_new_layouts(
    moves: impl Iterator<Item = (PipelineId, PipelineId)>,
    model: &CacheModel,
    coordinator: &Coordinator,
) {
    let has_new_layout = |(old, new): (PipelineId, PipelineId)| {
        let [earlier, later] = [model.pipelines.get(old)?, model.pipelines.get(new)?];
        let is_other = earlier.pipeline.reflected_layout()? != later.pipeline.reflected_layout()?;
        (is_other && earlier.shaders().last() == later.shaders().last()).then_some(new)
    };
    coordinator.wait_for(&moves.filter_map(has_new_layout).collect::<Vec<_>>(), FOR_NEW_LAYOUT);
}

/// Whether a pipeline copies a camera's picture to its target. Bevy always blocks on that one, so
/// that no frame goes without output.
pub(super) fn is_blit(pipeline: &Pipeline) -> bool {
    pipeline.label.as_deref() == Some("blit pipeline")
}

pub(super) struct Patience {
    /// `RenderPlugin::synchronous_pipeline_compilation`, which asks to block on every pipeline.
    is_synchronous: bool,
    /// How many pipelines there were in the last frame.
    known: usize,
    /// The pipelines to block on that have had no offer. They may be waiting for a shader to load.
    blocking: Vec<PipelineId>,
}

impl Patience {
    pub fn new(is_synchronous: bool) -> Self {
        Self { is_synchronous, known: 0, blocking: Vec::new() }
    }

    /// Waits for the builds that this frame should not go without.
    pub fn wait(&mut self, model: &CacheModel, coordinator: &Coordinator) {
        let new = Vec::from_iter(self.known..model.pipelines.len());
        self.known = model.pipelines.len();
        // WebGPU accepts no pipeline within a frame, so waiting for one would run every job there is.
        let blocks = |id: &&PipelineId| {
            self.is_synchronous || !IS_WEB && is_blit(&model.pipelines[**id].pipeline)
        };
        self.blocking.extend(new.iter().filter(blocks));
        self.blocking.retain(|id| model.pipelines[*id].offer.is_none());

        // A build that never ends holds up one frame, and not every frame.
        if !coordinator.wait_for(&self.blocking, FOR_BLOCKING) {
            self.blocking.clear();
        }
        if !IS_WEB {
            coordinator.wait_for(&new, FOR_ANY);
        }
    }
}
