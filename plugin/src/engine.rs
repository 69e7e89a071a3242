//! Everything that knows which version of Bevy this is. What differs between 0.19 and 0.20 is in a
//! module for each, but for mesh pipelines, which only 0.20 has.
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
mod patience;
mod plan;
mod proxy;
#[cfg(any(feature = "pbr", feature = "sprite"))]
mod reflected;
mod stubs;
mod successors;
#[cfg(not(bevy_0_20))]
mod v0_19;
#[cfg(bevy_0_20)]
mod v0_20;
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
    assets::AssetFiles,
    coordinator::{Coordinator, Message},
    gpu::{Gpu, GpuOptions},
    systems::ShaderKilnSystems,
};
pub(crate) use convert::{to_bevy_def, to_bevy_shader};
pub(crate) use error_look::error_look_writer;
pub(crate) use errors::take_over_errors;
#[cfg(feature = "pbr")]
pub(crate) use materials::give_materials_variants;
#[cfg(any(feature = "pbr", feature = "sprite"))]
pub(crate) use reflected::{bind_by_reflection, free_replaced_bind_groups};
#[cfg(not(bevy_0_20))]
use v0_19 as version;
#[cfg(bevy_0_20)]
use v0_20 as version;
pub use variants::{AnyPipelineDescriptor, use_variants};
#[cfg(feature = "pbr")]
pub(crate) use version::PREPASS_SHADER;
pub(crate) use version::{OnInsert, ViewDepth, bindable_depth};

/// In the render world: how the game wants its device used.
#[derive(Resource)]
struct DeviceSettings {
    options: GpuOptions,
    /// `RenderPlugin::synchronous_pipeline_compilation`.
    is_synchronous: bool,
}

/// Has the main world's shader assets go through the coordinator.
pub(crate) fn install_assets(app: &mut App, coordinator: &Coordinator, files: &AssetFiles) {
    loader::register(coordinator.clone(), files);
    app.add_systems(Last, assets::read_assets.in_set(ShaderKilnSystems::ReadAssets));
}

/// Has the render world's pipelines go through the coordinator.
pub(crate) fn install_pipelines(
    render_app: &mut SubApp,
    coordinator: &Coordinator,
    options: GpuOptions,
    is_synchronous: bool,
) {
    assets::withhold_shaders(render_app);
    let serving = ShaderKilnSystems::ServePipelines;
    render_app
        .insert_resource(coordinator.clone())
        .insert_resource(DeviceSettings { options, is_synchronous })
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
    #[cfg(feature = "ui")]
    render_app
        .add_systems(Render, successors::follow_ui.before(feeder::serve_pipelines).in_set(serving));
}

/// Takes over the render world's device and pipeline cache, if it has them.
///
/// This is first called before the game's first frame, so that prebuilding starts at once.
pub(crate) fn take_over_device(render_world: &mut World) {
    let (Some(device), Some(adapter), Some(DeviceSettings { options, is_synchronous })) = (
        render_world.get_resource::<RenderDevice>(),
        render_world.get_resource::<RenderAdapter>(),
        render_world.get_resource::<DeviceSettings>(),
    ) else {
        return;
    };
    #[cfg(feature = "bench")]
    let options =
        &GpuOptions { browser_texts: render_world.get_resource().cloned(), ..options.clone() };
    let (device, is_synchronous) = (device.wgpu_device().clone(), *is_synchronous);
    let global_defs = convert::global_defs(&device, adapter);
    let gpu = Arc::new(Gpu::new(device, adapter, global_defs, options));
    render_world.resource::<Coordinator>().send(Message::DeviceReady(gpu.clone()));
    let answers = proxy::install(render_world, gpu.clone());
    render_world.insert_resource(feeder::Feeder::new(
        answers,
        &gpu.global_defs.defs,
        is_synchronous,
    ));
}

/// Runs when the renderer starts, and again whenever it recovers with a new device and a new cache.
fn start_renderer(world: &mut World, mut has_started: Local<bool>) {
    let is_recovery = std::mem::replace(&mut *has_started, true);
    if is_recovery || !world.contains_resource::<feeder::Feeder>() {
        take_over_device(world);
    }
}
