//! Has a browser's WebGPU get the WGSL that we write, in place of what wgpu would write.
//!
//! Whatever Bevy is given, it hands wgpu SPIR-V or a composed module, and wgpu's text for those
//! loses the offsets of members and breaks rules that only a browser applies. Bevy offers no way
//! to pass text through. But its pipeline cache takes a device of its own, and this one forwards
//! every call to the real device, with each shader turned into our text on the way.

use std::{pin::Pin, sync::Arc};

use bevy::{
    prelude::*,
    render::{
        render_resource::{PipelineCache, PipelineDescriptor},
        renderer::{RenderAdapter, RenderDevice},
    },
};
use shader_kiln::output::{BrowserInput, browser_wgsl};
use wgpu::{ShaderModuleDescriptor, ShaderRuntimeChecks, ShaderSource, custom::*};

/// In the render world, has the proxy used on any back end, and collects the texts that it writes.
#[derive(Resource, Clone, Debug, Default)]
pub struct BrowserTexts(pub Arc<std::sync::Mutex<Vec<String>>>);

/// Gives the pipeline cache the proxy, if the game runs on WebGPU. Call it when the renderer
/// starts, before the cache has been given any shader.
pub(super) fn install(world: &mut World) {
    let adapter = world.resource::<RenderAdapter>().clone();
    let texts = world.get_resource::<BrowserTexts>().cloned();
    if adapter.get_info().backend != wgpu::Backend::BrowserWebGpu && texts.is_none() {
        return;
    }
    let real = dispatcher(world.resource::<RenderDevice>().wgpu_device().clone());
    let proxy = wgpu::Device::from_custom(Proxy { real, texts });
    // A browser has no threads to build pipelines on.
    let new = PipelineCache::new(proxy.into(), adapter, true);

    // Ids count up from zero, so what was queued before keeps its id if it is queued again in order.
    let mut old = world.resource_mut::<PipelineCache>();
    old.process_queue();
    for cached in old.pipelines() {
        match &cached.descriptor {
            PipelineDescriptor::RenderPipelineDescriptor(render) => {
                new.queue_render_pipeline((**render).clone());
            }
            PipelineDescriptor::ComputePipelineDescriptor(compute) => {
                new.queue_compute_pipeline((**compute).clone());
            }
        }
    }
    *old = new;
}

#[expect(unsafe_code, reason = "wgpu has no accessor for the one field of a device")]
fn dispatcher(device: wgpu::Device) -> DispatchDevice {
    // SAFETY: a `Device` is a struct whose only field is a `DispatchDevice`. `transmute` checks
    // that their sizes are equal, so the field fills the struct.
    unsafe { std::mem::transmute::<wgpu::Device, DispatchDevice>(device) }
}

#[derive(Debug)]
struct Proxy {
    real: DispatchDevice,
    texts: Option<BrowserTexts>,
}

/// Writes methods that pass their arguments to the same method of the real device.
macro_rules! forward {
    ($($name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {
        $(fn $name(&self, $($argument: $ty),*) $(-> $result)? {
            self.real.$name($($argument),*)
        })*
    };
}

/// The same for methods that are unsafe.
macro_rules! forward_unsafe {
    ($($name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {
        $(unsafe fn $name(&self, $($argument: $ty),*) $(-> $result)? {
            // SAFETY: the caller keeps the contract of this very method.
            unsafe { self.real.$name($($argument),*) }
        })*
    };
}

#[expect(unsafe_code, reason = "the trait has unsafe methods")]
impl DeviceInterface for Proxy {
    fn create_shader_module(
        &self,
        descriptor: ShaderModuleDescriptor<'_>,
        checks: ShaderRuntimeChecks,
    ) -> DispatchShaderModule {
        let text = match &descriptor.source {
            ShaderSource::SpirV(words) => {
                let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
                browser_wgsl(BrowserInput::Spirv(&bytes)).ok()
            }
            ShaderSource::Naga(module) => browser_wgsl(BrowserInput::Composed(module)).ok(),
            _ => None,
        };
        if let (Some(texts), Some(text)) = (&self.texts, &text) {
            crate::lock(&texts.0).push(text.clone());
        }
        // What we cannot write goes on unchanged, for wgpu to report as it does without us.
        let source = text.map_or(descriptor.source, |text| ShaderSource::Wgsl(text.into()));
        self.real.create_shader_module(ShaderModuleDescriptor { source, ..descriptor }, checks)
    }

    forward! {
        features() -> wgpu::Features;
        limits() -> wgpu::Limits;
        adapter_info() -> wgpu::AdapterInfo;
        create_bind_group_layout(descriptor: &wgpu::BindGroupLayoutDescriptor<'_>) -> DispatchBindGroupLayout;
        create_bind_group(descriptor: &wgpu::BindGroupDescriptor<'_>) -> DispatchBindGroup;
        create_pipeline_layout(descriptor: &wgpu::PipelineLayoutDescriptor<'_>) -> DispatchPipelineLayout;
        create_render_pipeline(descriptor: &wgpu::RenderPipelineDescriptor<'_>) -> DispatchRenderPipeline;
        create_mesh_pipeline(descriptor: &wgpu::MeshPipelineDescriptor<'_>) -> DispatchRenderPipeline;
        create_compute_pipeline(descriptor: &wgpu::ComputePipelineDescriptor<'_>) -> DispatchComputePipeline;
        create_buffer(descriptor: &wgpu::BufferDescriptor<'_>) -> DispatchBuffer;
        create_texture(descriptor: &wgpu::TextureDescriptor<'_>) -> DispatchTexture;
        create_external_texture(descriptor: &wgpu::ExternalTextureDescriptor<'_>, planes: &[&wgpu::TextureView]) -> DispatchExternalTexture;
        create_blas(descriptor: &wgpu::CreateBlasDescriptor<'_>, sizes: wgpu::BlasGeometrySizeDescriptors) -> (Option<u64>, DispatchBlas);
        create_tlas(descriptor: &wgpu::CreateTlasDescriptor<'_>) -> DispatchTlas;
        create_sampler(descriptor: &wgpu::SamplerDescriptor<'_>) -> DispatchSampler;
        create_query_set(descriptor: &wgpu::QuerySetDescriptor<'_>) -> DispatchQuerySet;
        create_command_encoder(descriptor: &wgpu::CommandEncoderDescriptor<'_>) -> DispatchCommandEncoder;
        create_render_bundle_encoder(descriptor: &wgpu::RenderBundleEncoderDescriptor<'_>) -> DispatchRenderBundleEncoder;
        set_device_lost_callback(callback: BoxDeviceLostCallback);
        on_uncaptured_error(handler: Arc<dyn wgpu::UncapturedErrorHandler>);
        push_error_scope(filter: wgpu::ErrorFilter) -> u32;
        pop_error_scope(index: u32) -> Pin<Box<dyn PopErrorScopeFuture>>;
        poll(until: wgpu::wgt::PollType<u64>) -> Result<wgpu::PollStatus, wgpu::PollError>;
        get_internal_counters() -> wgpu::InternalCounters;
        generate_allocator_report() -> Option<wgpu::AllocatorReport>;
        destroy();
    }

    forward_unsafe! {
        create_shader_module_passthrough(descriptor: &wgpu::ShaderModuleDescriptorPassthrough<'_>) -> DispatchShaderModule;
        create_pipeline_cache(descriptor: &wgpu::PipelineCacheDescriptor<'_>) -> DispatchPipelineCache;
        start_graphics_debugger_capture();
        stop_graphics_debugger_capture();
    }
}
