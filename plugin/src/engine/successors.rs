//! Finds the objects that Bevy has moved from one pipeline to another, because their material changed.
//!
//! Bevy draws nothing with a pipeline that is not ready. So that such an object does not vanish, the
//! feeder lets its old pipeline stand in for the new one until that is built.

use bevy::{
    core_pipeline::core_2d::{AlphaMask2d, Opaque2d, Transparent2d},
    ecs::system::SystemParam,
    platform::collections::HashMap,
    prelude::*,
    render::{
        camera::DirtySpecializations,
        render_phase::{BinnedPhaseItem, ViewBinnedRenderPhases, ViewSortedRenderPhases},
        render_resource::CachedRenderPipelineId,
        sync_world::{MainEntity, MainEntityHashSet},
        view::RetainedViewEntity,
    },
};

use super::feeder::{Feeder, Move};

/// One drawing of an object.
type Drawing = (Pass, RetainedViewEntity, MainEntity);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pass {
    Main2d,
    #[cfg(feature = "pbr")]
    Main3d,
    #[cfg(feature = "pbr")]
    Prepass,
    #[cfg(feature = "pbr")]
    Shadow,
}

/// The pipelines that this frame's changed objects had before Bevy specialized them again.
#[derive(Resource, Default)]
pub(super) struct OldPipelines(HashMap<Drawing, CachedRenderPipelineId>);

/// Where Bevy keeps each object's pipelines. In 2D it has a table for each type of material, which
/// cannot be reached without that type, so the render phases are read instead.
#[derive(SystemParam)]
pub(super) struct ObjectPipelines<'w> {
    dirty: Res<'w, DirtySpecializations>,
    opaque_2d: Option<Res<'w, ViewBinnedRenderPhases<Opaque2d>>>,
    masked_2d: Option<Res<'w, ViewBinnedRenderPhases<AlphaMask2d>>>,
    transparent_2d: Option<Res<'w, ViewSortedRenderPhases<Transparent2d>>>,
    #[cfg(feature = "pbr")]
    main_3d: Option<Res<'w, bevy::pbr::SpecializedMaterialPipelineCache>>,
    #[cfg(feature = "pbr")]
    prepass: Option<Res<'w, bevy::pbr::SpecializedPrepassMaterialPipelineCache>>,
    #[cfg(feature = "pbr")]
    shadow: Option<Res<'w, bevy::pbr::SpecializedShadowMaterialPipelineCache>>,
}

pub(super) fn note_old_pipelines(objects: ObjectPipelines, mut old: ResMut<OldPipelines>) {
    #[cfg(feature = "bench")]
    let _time = crate::bench::Stopwatch::start();
    old.0.clear();
    objects.for_each_changed(|drawing, pipeline| _ = old.0.insert(drawing, pipeline));
}

pub(super) fn find_successors(
    objects: ObjectPipelines,
    old: Res<OldPipelines>,
    mut feeder: If<ResMut<Feeder>>,
) {
    #[cfg(feature = "bench")]
    let _time = crate::bench::Stopwatch::start();
    if old.0.is_empty() {
        return;
    }
    objects.for_each_changed(|drawing, new| {
        if let Some(old) = old.0.get(&drawing).filter(|old| **old != new) {
            feeder.moves.insert(Move { old: old.id(), new: new.id() });
        }
    });
}

impl ObjectPipelines<'_> {
    fn for_each_changed(&self, mut visit: impl FnMut(Drawing, CachedRenderPipelineId)) {
        let changed = &self.dirty.changed_renderables;
        if changed.is_empty() {
            return;
        }
        visit_bins(self.opaque_2d.as_deref(), changed, |bin| bin.pipeline, &mut visit);
        visit_bins(self.masked_2d.as_deref(), changed, |bin| bin.pipeline, &mut visit);
        for (view, phase) in self.transparent_2d.iter().flat_map(|phases| phases.iter()) {
            let item_of = |object: &MainEntity| phase.items.get(&(Entity::PLACEHOLDER, *object));
            for item in changed.iter().filter_map(item_of) {
                visit((Pass::Main2d, *view, item.entity.1), item.pipeline);
            }
        }

        #[cfg(feature = "pbr")]
        for object in changed {
            let mut visit_if_drawn = |pass, view: &RetainedViewEntity, pipeline: Option<&_>| {
                if let Some(pipeline) = pipeline {
                    visit((pass, *view, *object), *pipeline);
                }
            };
            for (view, table) in self.main_3d.iter().flat_map(|views| views.iter()) {
                visit_if_drawn(Pass::Main3d, view, table.get(object));
            }
            for (view, table) in self.prepass.iter().flat_map(|views| views.iter()) {
                visit_if_drawn(
                    Pass::Prepass,
                    view,
                    table.get(object).map(|(_, pipeline, _)| pipeline),
                );
            }
            for (view, table) in self.shadow.iter().flat_map(|views| views.iter()) {
                visit_if_drawn(Pass::Shadow, view, table.get(object).map(|entry| &entry.0));
            }
        }
    }
}

fn visit_bins<Item: BinnedPhaseItem>(
    phases: Option<&ViewBinnedRenderPhases<Item>>,
    changed: &MainEntityHashSet,
    pipeline_of: fn(&Item::BinKey) -> CachedRenderPipelineId,
    visit: &mut impl FnMut(Drawing, CachedRenderPipelineId),
) {
    for (view, phase) in phases.iter().flat_map(|phases| phases.iter()) {
        for ((_, key), bin) in &phase.batchable_meshes {
            // There may be a great many objects in a bin, or a great many that have changed.
            let objects = bin.entities();
            let mut visit = |object: &_| visit((Pass::Main2d, *view, *object), pipeline_of(key));
            if objects.len() < changed.len() {
                objects.keys().filter(|object| changed.contains(*object)).for_each(&mut visit);
            } else {
                changed.iter().filter(|object| objects.contains_key(*object)).for_each(&mut visit);
            }
        }
        for ((_, key), bin) in &phase.unbatchable_meshes {
            for object in bin.entities.keys().filter(|object| changed.contains(*object)) {
                visit((Pass::Main2d, *view, *object), pipeline_of(key));
            }
        }
    }
}

/// Bevy queues every UI node anew in each frame, so this keeps the pipeline that each node with a
/// material had in the last one.
#[cfg(feature = "ui")]
pub(super) fn follow_ui(
    phases: If<Res<ViewSortedRenderPhases<bevy::ui_render::TransparentUi>>>,
    mut last_frame: Local<HashMap<(RetainedViewEntity, MainEntity), CachedRenderPipelineId>>,
    mut feeder: If<ResMut<Feeder>>,
) {
    #[cfg(feature = "bench")]
    let _time = crate::bench::Stopwatch::start();
    let old = std::mem::take(&mut *last_frame);
    for (view, phase) in phases.iter() {
        for item in phase.items.values() {
            let (node, new) = ((*view, item.entity.1), item.pipeline);
            // A pipeline that was queued in this frame is not in the model yet.
            let known = feeder.model.pipelines.get(new.id());
            if known.is_none_or(|known| known.pipeline.material.is_some()) {
                last_frame.insert(node, new);
                if let Some(old) = old.get(&node).filter(|old| **old != new) {
                    feeder.moves.insert(Move { old: old.id(), new: new.id() });
                }
            }
        }
    }
}
