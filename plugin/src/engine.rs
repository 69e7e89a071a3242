//! Everything that knows which version of Bevy this is: 0.19.
//!
//! Bevy's pipeline cache composes each shader and creates each pipeline itself, with no way to look
//! at a pipeline first or to put a finished one in. But it takes its own device, and it retries a
//! pipeline whose shader is missing. So it is given no shaders at all, and a proxy for a device.
//! Once our workers have built and checked a pipeline, the cache gets a stub for each of its shaders.
//! It then asks the proxy to create the pipeline, and the proxy answers with the one that we built.

mod assets;
mod convert;
mod error_look;
mod errors;
mod feeder;
mod imports;
mod loader;
#[cfg(feature = "pbr")]
mod materials;
mod plan;
mod proxy;
mod stubs;
mod successors;
mod variants;

use std::sync::Arc;

use bevy::{
    prelude::*,
    render::{
        Render, RenderStartup, RenderSystems,
        renderer::{RenderAdapter, RenderDevice},
    },
};

use crate::{
    assets::SharedPacks,
    coordinator::{Coordinator, Message},
    gpu::{Gpu, GpuOptions},
    systems::ShaderKilnSystems,
};
pub(crate) use convert::to_bevy_shader;
pub(crate) use error_look::error_look_writer;
pub(crate) use errors::take_over_errors;
#[cfg(feature = "pbr")]
pub(crate) use materials::give_materials_variants;
pub use variants::{AnyPipelineDescriptor, use_variants};

/// In the render world: how the game wants its device used, and the device that is in use.
#[derive(Resource)]
struct Device {
    options: GpuOptions,
    current: Option<(wgpu::Device, Arc<Gpu>)>,
}

/// Has the main world's shader assets go through the coordinator.
pub(crate) fn install_assets(app: &mut App, coordinator: &Coordinator, packs: SharedPacks) {
    loader::register(app.world().resource(), coordinator.clone(), packs);
    app.add_systems(Last, assets::read_assets.in_set(ShaderKilnSystems::ReadAssets));
}

/// Has the render world's pipelines go through the coordinator.
pub(crate) fn install_pipelines(
    render_app: &mut SubApp,
    coordinator: &Coordinator,
    options: GpuOptions,
) {
    assets::withhold_shaders(render_app);
    let serving = ShaderKilnSystems::ServePipelines;
    render_app
        .insert_resource(coordinator.clone())
        .insert_resource(Device { options, current: None })
        .configure_sets(Render, serving.after(RenderSystems::Prepare).before(RenderSystems::Render))
        .add_systems(RenderStartup, start_renderer)
        .add_systems(ExtractSchedule, feeder::take_eager_pipelines)
        .init_resource::<successors::OldPipelines>()
        // The prepass specializes as early as `PrepareMeshes`.
        .add_systems(
            Render,
            successors::note_old_pipelines
                .after(RenderSystems::ExtractCommands)
                .before(RenderSystems::PrepareMeshes),
        )
        .add_systems(
            Render,
            (successors::find_successors, feeder::serve_pipelines).chain().in_set(serving),
        );
}

/// Tells the coordinator of the render world's device, if there is one and it is new.
///
/// This is first called before the game's first frame, so that prebuilding starts at once.
pub(crate) fn announce_device(render_world: &mut World) -> Option<Arc<Gpu>> {
    let device = render_world.get_resource::<RenderDevice>()?.wgpu_device().clone();
    let adapter = render_world.get_resource::<RenderAdapter>()?.clone();
    let Device { options, current } = render_world.get_resource::<Device>()?;
    if let Some((_, gpu)) = current.as_ref().filter(|(known, _)| *known == device) {
        return Some(gpu.clone());
    }
    #[cfg(feature = "bench")]
    let options =
        &GpuOptions { browser_texts: render_world.get_resource().cloned(), ..options.clone() };
    let global_defs = convert::global_defs(&device, &adapter);
    let gpu = Arc::new(Gpu::new(device.clone(), &adapter, global_defs, options));
    render_world.resource_mut::<Device>().current = Some((device, gpu.clone()));
    render_world.resource::<Coordinator>().send(Message::DeviceReady(gpu.clone()));
    Some(gpu)
}

/// Runs when the renderer starts, and again whenever it recovers with a new device and a new cache.
fn start_renderer(world: &mut World) {
    // Devices of different wgpu instances can compare as equal, so after a recovery none is known.
    if world.contains_resource::<feeder::Feeder>() {
        world.resource_mut::<Device>().current = None;
    }
    if let Some(gpu) = announce_device(world) {
        let proxy = proxy::install(world, gpu.clone());
        world.insert_resource(feeder::Feeder::new(proxy, &gpu.global_defs));
    }
}
