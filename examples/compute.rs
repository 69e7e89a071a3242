//! A GLSL compute shader that fills a texture. The pipeline is made as in stock Bevy, and names
//! `examples/assets/compute.comp` where it would name a WGSL file. Edit that while it runs.
//!
//! ```sh
//! cargo run --features examples --example compute
//! ```

mod shared;

use bevy::{
    core_pipeline::schedule::camera_driver,
    prelude::*,
    render::{
        RenderApp, RenderStartup,
        render_asset::RenderAssets,
        render_resource::{binding_types::texture_storage_2d, *},
        renderer::{RenderContext, RenderDevice, RenderGraph},
        texture::GpuImage,
    },
};
use bevy_shader_kiln::prelude::*;

const SIZE: u32 = 640;
const WORKGROUP: u32 = 8;
const FORMAT: TextureFormat = TextureFormat::Rgba16Float;

#[derive(Resource)]
struct Canvas(Handle<Image>);

#[derive(Resource)]
struct Pipeline(CachedComputePipelineId, BindGroupLayoutDescriptor);

fn main() {
    let mut app = App::new();
    app.add_plugins((shared::default_plugins(), ShaderKilnPlugin::default()));

    let mut image = Image::new_target_texture(SIZE, SIZE, FORMAT, None);
    image.texture_descriptor.usage |= TextureUsages::STORAGE_BINDING;
    let image = app.world_mut().resource_mut::<Assets<Image>>().add(image);
    app.sub_app_mut(RenderApp)
        .insert_resource(Canvas(image.clone()))
        .add_systems(RenderStartup, queue_pipeline)
        .add_systems(RenderGraph, dispatch.before(camera_driver));
    app.add_systems(Startup, move |mut commands: Commands| {
        commands.spawn(Camera2d);
        commands.spawn(Sprite::from_image(image.clone()));
    });
    app.run();
}

fn queue_pipeline(mut commands: Commands, assets: Res<AssetServer>, cache: Res<PipelineCache>) {
    let texture = texture_storage_2d(FORMAT, StorageTextureAccess::WriteOnly);
    let entries = BindGroupLayoutEntries::single(ShaderStages::COMPUTE, texture);
    let layout = BindGroupLayoutDescriptor::new("canvas", &entries);
    let id = cache.queue_compute_pipeline(ComputePipelineDescriptor {
        layout: vec![layout.clone()],
        shader: assets.load("compute.comp"),
        ..default()
    });
    commands.insert_resource(Pipeline(id, layout));
}

fn dispatch(
    mut context: RenderContext,
    device: Res<RenderDevice>,
    cache: Res<PipelineCache>,
    pipeline: Res<Pipeline>,
    canvas: Res<Canvas>,
    images: Res<RenderAssets<GpuImage>>,
) {
    let Some(built) = cache.get_compute_pipeline(pipeline.0) else { return };
    let Some(image) = images.get(&canvas.0) else { return };
    let layout = cache.get_bind_group_layout(&pipeline.1);
    let group =
        device.create_bind_group("canvas", &layout, &BindGroupEntries::single(&image.texture_view));
    let mut pass = context.command_encoder().begin_compute_pass(&default());
    pass.set_pipeline(built);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(SIZE / WORKGROUP, SIZE / WORKGROUP, 1);
}
