//! The pipelines and passes that cover a whole texture: post effects, and the tabs of a Shadertoy project.

use std::{collections::HashMap, sync::Arc};

use bevy::{
    core_pipeline::FullscreenShader,
    ecs::system::SystemParam,
    prelude::*,
    render::{RenderStartup, render_resource::*},
};
use shader_kiln::{MATERIAL_BIND_GROUP, material::LAYOUT_DEF};

use crate::{
    engine::{self, use_variants},
    layouts::Layout,
};

/// The bind group of the shader's own parameters.
pub(crate) const GROUP: u32 = 1;

/// All that decides such a pipeline.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct FullscreenKey {
    pub shader: Handle<Shader>,
    pub layout: Arc<Layout>,
    /// The layout of group 0.
    pub view_layout: BindGroupLayoutDescriptor,
    pub format: TextureFormat,
    pub defs: &'static [&'static str],
}

#[derive(Resource, Default)]
pub(crate) struct Queued(HashMap<FullscreenKey, CachedRenderPipelineId>);

pub(crate) fn install(render_app: &mut SubApp) {
    super::bind_group::install(render_app);
    // A renderer that recovers has a new pipeline cache.
    let forget = |mut queued: ResMut<Queued>| queued.0.clear();
    render_app.init_resource::<Queued>().add_systems(RenderStartup, forget);
}

#[derive(SystemParam)]
pub(crate) struct FullscreenPipelines<'w> {
    pub cache: Res<'w, PipelineCache>,
    vertex_shader: Res<'w, FullscreenShader>,
    queued: ResMut<'w, Queued>,
}

impl FullscreenPipelines<'_> {
    /// The pipeline, once it has been built. The first call queues it.
    pub fn get(&mut self, key: FullscreenKey) -> Option<RenderPipeline> {
        let id = *self.queued.0.entry(key).or_insert_with_key(|key| {
            let of_layout = [(MATERIAL_BIND_GROUP, &GROUP.into()), (LAYOUT_DEF, &key.layout.def)];
            let of_layout = of_layout.map(|(name, value)| engine::to_bevy_def(name, value));
            let shader_defs: Vec<_> =
                key.defs.iter().map(|name| (*name).into()).chain(of_layout).collect();
            let mut descriptor = RenderPipelineDescriptor {
                label: Some("fullscreen_effect".into()),
                layout: vec![key.view_layout.clone(), key.layout.descriptor.clone()],
                vertex: VertexState {
                    shader_defs: shader_defs.clone(),
                    ..self.vertex_shader.to_vertex_state()
                },
                fragment: Some(FragmentState {
                    shader: key.shader.clone(),
                    shader_defs,
                    targets: vec![Some(key.format.into())],
                    ..default()
                }),
                ..default()
            };
            use_variants(&mut descriptor);
            self.cache.queue_render_pipeline(descriptor)
        });
        self.cache.get_render_pipeline(id).cloned()
    }
}

/// Draws one triangle over all of a texture. `offsets` are the dynamic ones of group 0.
pub(crate) fn draw(
    encoder: &mut CommandEncoder,
    (target, load): (&TextureView, LoadOp<wgpu::Color>),
    pipeline: &RenderPipeline,
    [view, own]: [&BindGroup; 2],
    offsets: &[u32],
) {
    let attachment = RenderPassColorAttachment {
        view: target,
        depth_slice: None,
        resolve_target: None,
        ops: Operations { load, store: StoreOp::Store },
    };
    let descriptor = RenderPassDescriptor {
        label: Some("fullscreen_effect"),
        color_attachments: &[Some(attachment)],
        ..default()
    };
    let mut pass = encoder.begin_render_pass(&descriptor);
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, view, offsets);
    pass.set_bind_group(GROUP, own, &[]);
    pass.draw(0..3, 0..1);
}
