//! A GLSL compute shader that draws the ember's texture on every frame.

use bevy::{
    asset::RenderAssetUsages,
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

/// WebGL 2 has no compute shaders, so there the ember has no cracks and glows evenly.
pub const HAS_COMPUTE: bool = !cfg!(target_arch = "wasm32") || cfg!(feature = "webgpu");

const SIZE: u32 = 256;
const WORKGROUP: u32 = 8;
const FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;

/// The texture that the shader fills.
#[derive(Resource, Clone)]
pub struct Cracks(pub Handle<Image>);

#[derive(Resource)]
struct Pipeline {
    id: CachedComputePipelineId,
    layout: BindGroupLayoutDescriptor,
}

pub fn plugin(app: &mut App) {
    let size = Extent3d { width: SIZE, height: SIZE, ..default() };
    let (even_glow, usage) = ([40, 128, 0, 255], RenderAssetUsages::RENDER_WORLD);
    let mut image = Image::new_fill(size, TextureDimension::D2, &even_glow, FORMAT, usage);
    image.texture_descriptor.usage.set(TextureUsages::STORAGE_BINDING, HAS_COMPUTE);
    let cracks = Cracks(app.world_mut().resource_mut::<Assets<Image>>().add(image));
    app.insert_resource(cracks.clone());
    if HAS_COMPUTE {
        app.sub_app_mut(RenderApp)
            .insert_resource(cracks)
            .add_systems(RenderStartup, queue_pipeline)
            .add_systems(RenderGraph, dispatch.before(camera_driver));
    }
}

fn queue_pipeline(mut commands: Commands, server: Res<AssetServer>, cache: Res<PipelineCache>) {
    let texture = texture_storage_2d(FORMAT, StorageTextureAccess::WriteOnly);
    let layout = BindGroupLayoutDescriptor::new(
        "cracks",
        &BindGroupLayoutEntries::single(ShaderStages::COMPUTE, texture),
    );
    let id = cache.queue_compute_pipeline(ComputePipelineDescriptor {
        label: Some("cracks".into()),
        layout: vec![layout.clone()],
        shader: server.load("shaders/cracks.comp"),
        ..default()
    });
    commands.insert_resource(Pipeline { id, layout });
}

fn dispatch(
    mut context: RenderContext,
    device: Res<RenderDevice>,
    cache: Res<PipelineCache>,
    pipeline: Res<Pipeline>,
    cracks: Res<Cracks>,
    images: Res<RenderAssets<GpuImage>>,
) {
    let (Some(built), Some(image)) =
        (cache.get_compute_pipeline(pipeline.id), images.get(&cracks.0))
    else {
        return;
    };
    let layout = cache.get_bind_group_layout(&pipeline.layout);
    let group =
        device.create_bind_group("cracks", &layout, &BindGroupEntries::single(&image.texture_view));
    let mut pass = context.command_encoder().begin_compute_pass(&default());
    pass.set_pipeline(built);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(SIZE / WORKGROUP, SIZE / WORKGROUP, 1);
}
