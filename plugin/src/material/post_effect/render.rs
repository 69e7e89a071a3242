//! Draws post effects in the render world.

use std::{collections::HashMap, sync::Arc};

use bevy::{
    core_pipeline::{Core2d, Core2dSystems, Core3d, Core3dSystems},
    prelude::*,
    render::{
        Extract, Render, RenderStartup, RenderSystems,
        globals::{GlobalsBuffer, GlobalsUniform},
        render_resource::{binding_types::*, *},
        renderer::{RenderContext, RenderDevice, ViewQuery},
        view::{ExtractedView, ViewTarget, ViewUniform, ViewUniformOffset, ViewUniforms},
    },
};

use super::PostEffect;
use crate::{
    engine::{ViewDepth, bindable_depth},
    material::{
        bind_group::BindGroupSources,
        bound::Bound,
        fullscreen::{self, FullscreenKey, FullscreenPipelines},
    },
};

/// The effect of each camera, by the camera's entity in the main world.
#[derive(Resource, Default)]
struct Effects {
    wanted: HashMap<Entity, Arc<Bound>>,
    /// What is drawn. It stays until what is wanted can take its place.
    ready: HashMap<Entity, ReadyEffect>,
    sampler: Option<Sampler>,
}

struct ReadyEffect {
    bound: Arc<Bound>,
    parameters: BindGroup,
    pipeline: RenderPipeline,
    view_layout: BindGroupLayout,
    depth: Option<TextureView>,
}

pub(super) fn install(render_app: &mut SubApp) {
    fullscreen::install(render_app);
    let start = |mut commands: Commands, device: Res<RenderDevice>| {
        let linear = SamplerDescriptor {
            mag_filter: FilterMode::Linear,
            min_filter: FilterMode::Linear,
            ..default()
        };
        commands.insert_resource(Effects {
            sampler: Some(device.create_sampler(&linear)),
            ..default()
        });
    };
    render_app
        .init_resource::<Effects>()
        .add_systems(RenderStartup, start)
        .add_systems(ExtractSchedule, extract)
        .add_systems(Render, prepare.in_set(RenderSystems::PrepareBindGroups))
        .add_systems(
            Core3d,
            draw.after(Core3dSystems::EarlyPostProcess).before(Core3dSystems::PostProcess),
        )
        .add_systems(
            Core2d,
            draw.after(Core2dSystems::EarlyPostProcess).before(Core2dSystems::PostProcess),
        );
}

fn extract(mut effects: ResMut<Effects>, cameras: Extract<Query<(Entity, &PostEffect)>>) {
    effects.wanted = cameras
        .iter()
        .filter_map(|(camera, effect)| Some((camera, effect.bound.clone()?)))
        .collect();
}

/// The layout of group 0, which the built-in headers declare. The depth has this many samples, if it is there.
fn view_layout(depth_samples: Option<u32>) -> BindGroupLayoutDescriptor {
    let unfiltered = TextureSampleType::Float { filterable: false };
    let always = [
        uniform_buffer::<ViewUniform>(true),
        uniform_buffer::<GlobalsUniform>(false),
        texture_2d(TextureSampleType::Float { filterable: true }),
        sampler(SamplerBindingType::Filtering),
    ];
    let depth = depth_samples.map(|count| {
        if count > 1 { texture_2d_multisampled(unfiltered) } else { texture_2d(unfiltered) }
    });
    let entries = (0..).zip(always.into_iter().chain(depth));
    let entries: Vec<_> =
        entries.map(|(binding, entry)| entry.build(binding, ShaderStages::FRAGMENT)).collect();
    BindGroupLayoutDescriptor::new("post_effect_view", &entries)
}

fn prepare(
    mut effects: ResMut<Effects>,
    views: Query<(&ExtractedView, Option<&ViewDepth>), With<ViewTarget>>,
    mut pipelines: FullscreenPipelines,
    sources: BindGroupSources,
) {
    let mut earlier = std::mem::take(&mut effects.ready);
    for (view, depth) in
        views.iter().filter(|(view, _)| view.retained_view_entity.subview_index == 0)
    {
        let camera = view.retained_view_entity.main_entity.id();
        let Some(wanted) = effects.wanted.get(&camera) else { continue };
        let last = earlier.remove(&camera);
        let mut ready = |bound: &Arc<Bound>| {
            let depth =
                depth.and_then(bindable_depth).filter(|_| bound.layout.traits().reads_screen_depth);
            let samples = depth.map(|(_, samples)| samples);
            let defs = &["SCENE_DEPTH", "SCENE_DEPTH_MULTISAMPLED"]
                [..samples.map_or(0, |count| count.min(2) as usize)];
            let (shader, layout, view_layout) =
                (bound.shader.clone(), bound.layout.clone(), view_layout(samples));
            let key = FullscreenKey {
                shader,
                layout,
                view_layout: view_layout.clone(),
                format: view.target_format,
                defs,
            };
            let pipeline = pipelines.get(key)?;
            let parameters = match last.as_ref().filter(|last| Arc::ptr_eq(&last.bound, bound)) {
                Some(last) => last.parameters.clone(),
                None => sources.bind_group(bound, &pipelines.cache)?,
            };
            let (view_layout, depth) = (
                pipelines.cache.get_bind_group_layout(&view_layout),
                depth.map(|(view, _)| view.clone()),
            );
            Some(ReadyEffect { bound: bound.clone(), parameters, pipeline, view_layout, depth })
        };
        let ready = ready(wanted).or_else(|| ready(&last.as_ref()?.bound));
        effects.ready.extend(ready.map(|ready| (camera, ready)));
    }
}

fn draw(
    view: ViewQuery<(&ExtractedView, &ViewTarget, &ViewUniformOffset)>,
    effects: Res<Effects>,
    (views, globals): (Res<ViewUniforms>, Res<GlobalsBuffer>),
    mut context: RenderContext,
) {
    let (view, target, offset) = view.into_inner();
    let (Some(effect), Some(sampler), Some(views), Some(globals)) = (
        effects.ready.get(&view.retained_view_entity.main_entity.id()),
        &effects.sampler,
        views.uniforms.binding(),
        globals.buffer.binding(),
    ) else {
        return;
    };
    let picture = target.post_process_write();
    let resources = [views, globals, picture.source.into_binding(), sampler.into_binding()];
    let resources =
        resources.into_iter().chain(effect.depth.as_ref().map(IntoBinding::into_binding));
    let entries: Vec<_> = (0..)
        .zip(resources)
        .map(|(binding, resource)| BindGroupEntry { binding, resource })
        .collect();
    let view_group = context.render_device().create_bind_group(
        "post_effect_view",
        &effect.view_layout,
        &entries,
    );
    let groups = [&view_group, &effect.parameters];
    fullscreen::draw(
        context.command_encoder(),
        (picture.destination, LoadOp::default()),
        &effect.pipeline,
        groups,
        &[offset.offset],
    );
}
