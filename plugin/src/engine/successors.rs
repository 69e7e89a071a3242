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

use super::feeder::Feeder;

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
    old.0.clear();
    objects.for_each_changed(|drawing, pipeline| _ = old.0.insert(drawing, pipeline));
}

pub(super) fn find_successors(
    objects: ObjectPipelines,
    old: Res<OldPipelines>,
    mut feeder: If<ResMut<Feeder>>,
) {
    if old.0.is_empty() {
        return;
    }
    objects.for_each_changed(|drawing, new| {
        if let Some(old) = old.0.get(&drawing).filter(|old| **old != new) {
            feeder.predecessors.insert(new.id(), old.id());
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
            for item in phase.items.values().filter(|item| changed.contains(&item.entity.1)) {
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
                visit_if_drawn(Pass::Shadow, view, table.get(object).map(|(pipeline, _)| pipeline));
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
        let batched = phase.batchable_meshes.iter();
        let batched = batched
            .flat_map(|((_, key), bin)| bin.entities().keys().map(move |object| (key, object)));
        let single = phase.unbatchable_meshes.iter();
        let single =
            single.flat_map(|((_, key), bin)| bin.entities.keys().map(move |object| (key, object)));
        for (key, object) in batched.chain(single).filter(|(_, object)| changed.contains(*object)) {
            visit((Pass::Main2d, *view, *object), pipeline_of(key));
        }
    }
}
