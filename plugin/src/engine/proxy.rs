//! The device that Bevy's pipeline cache is given.
//!
//! It answers a stub with a placeholder, and a pipeline that has a placeholder with the pipeline that
//! we have built. Every other call goes to the real device, so the objects that it gives are real.

mod answers;

use std::{
    future::ready,
    pin::Pin,
    sync::{Arc, Mutex},
};

use bevy::{
    prelude::*,
    render::{
        render_resource::{PipelineCache, PipelineDescriptor},
        renderer::RenderDevice,
    },
};
use wgpu::{ShaderModuleDescriptor, ShaderRuntimeChecks, ShaderSource, custom::*};

use super::{stubs::STUB_WORDS, version};
use crate::{
    gpu::{Gpu, GpuPipeline},
    sync::lock,
};
pub(super) use answers::{Answers, Expected};

/// Replaces the render world's pipeline cache by one on a proxy, and gives that proxy's answers.
pub(super) fn install(world: &mut World, gpu: Arc<Gpu>) -> Arc<Mutex<Answers>> {
    let device = world.resource::<RenderDevice>().wgpu_device().clone();
    let answers = Arc::new(Mutex::new(Answers::new(gpu)));
    let proxy = Proxy { dispatch: dispatch_of_device(device), answers: answers.clone() };
    // It is synchronous, since all that it has left to do is to take what our workers have built.
    let new = version::new_cache(world, wgpu::Device::from_custom(proxy));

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
            #[cfg(bevy_0_20)]
            PipelineDescriptor::MeshPipelineDescriptor(mesh) => {
                new.queue_mesh_pipeline((**mesh).clone());
            }
        }
    }
    *old = new;
    answers
}

/// Writes functions that give the one field of one of wgpu's objects.
macro_rules! dispatch_of {
    ($($name:ident: $object:ty => $dispatch:ty;)*) => {
        $(#[expect(unsafe_code, reason = "wgpu has no accessor for the field")]
        fn $name(object: $object) -> $dispatch {
            // SAFETY: the object is a struct whose only field has this type. `transmute` checks that
            // their sizes are equal, so the field fills the struct.
            unsafe { std::mem::transmute::<$object, $dispatch>(object) }
        })*
    };
}

dispatch_of! {
    dispatch_of_device: wgpu::Device => DispatchDevice;
    dispatch_of_render: wgpu::RenderPipeline => DispatchRenderPipeline;
    dispatch_of_compute: wgpu::ComputePipeline => DispatchComputePipeline;
}

struct Proxy {
    /// The real device.
    dispatch: DispatchDevice,
    answers: Arc<Mutex<Answers>>,
}

impl std::fmt::Debug for Proxy {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Proxy").field(&self.dispatch).finish()
    }
}

/// What Bevy holds for a stub. The real device would panic on it.
#[derive(Debug)]
struct Placeholder;

impl ShaderModuleInterface for Placeholder {
    fn get_compilation_info(&self) -> Pin<Box<dyn ShaderCompilationInfoFuture>> {
        Box::pin(ready(wgpu::CompilationInfo { messages: Vec::new() }))
    }
}

/// A stage's module if Bevy has compiled it, and `None` if it is a placeholder.
fn compiled_by_bevy(module: &wgpu::ShaderModule) -> Option<&wgpu::ShaderModule> {
    module.as_custom::<Placeholder>().is_none().then_some(module)
}

impl Proxy {
    fn placeholder(&self) -> DispatchShaderModule {
        lock(&self.answers).stub_compiled();
        DispatchShaderModule::custom(Placeholder)
    }
}

/// Writes methods that pass their arguments to the same method of the real device.
macro_rules! forward {
    ($($name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {
        $(fn $name(&self, $($argument: $ty),*) $(-> $result)? {
            self.dispatch.$name($($argument),*)
        })*
    };
}

/// The same for methods that are unsafe.
macro_rules! forward_unsafe {
    ($($name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {
        $(unsafe fn $name(&self, $($argument: $ty),*) $(-> $result)? {
            // SAFETY: the caller keeps the contract of this very method.
            unsafe { self.dispatch.$name($($argument),*) }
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
        match &descriptor.source {
            ShaderSource::SpirV(words) if **words == STUB_WORDS => self.placeholder(),
            _ => self.dispatch.create_shader_module(descriptor, checks),
        }
    }

    /// Bevy calls this for all SPIR-V if any crate has turned its passthrough feature on.
    unsafe fn create_shader_module_passthrough(
        &self,
        descriptor: &wgpu::ShaderModuleDescriptorPassthrough<'_>,
    ) -> DispatchShaderModule {
        match &descriptor.spirv {
            Some(words) if **words == STUB_WORDS => self.placeholder(),
            // SAFETY: the caller keeps the contract of this very method.
            _ => unsafe { self.dispatch.create_shader_module_passthrough(descriptor) },
        }
    }

    /// Bevy makes each module in an error scope, and gives up on the pipeline if that has an error.
    fn pop_error_scope(&self, index: u32) -> Pin<Box<dyn PopErrorScopeFuture>> {
        let real = self.dispatch.pop_error_scope(index);
        let Some(description) = lock(&self.answers).take_refusal() else { return real };
        let source = Box::new(std::io::Error::other(description.clone()));
        Box::pin(ready(Some(wgpu::Error::Validation { source, description })))
    }

    fn create_render_pipeline(
        &self,
        descriptor: &wgpu::RenderPipelineDescriptor<'_>,
    ) -> DispatchRenderPipeline {
        let fragment = descriptor.fragment.iter().map(|fragment| fragment.module);
        let modules: Vec<_> =
            [descriptor.vertex.module].into_iter().chain(fragment).map(compiled_by_bevy).collect();
        if modules.iter().all(Option::is_some) {
            return self.dispatch.create_render_pipeline(descriptor);
        }
        let of_fragment =
            descriptor.fragment.as_ref().map(|state| state.compilation_options.constants);
        let constants =
            [descriptor.vertex.compilation_options.constants, of_fragment.unwrap_or_default()];
        let mut answers = lock(&self.answers);
        dispatch_of_render(match answers.next_pipeline(descriptor.label, &modules, constants) {
            Some(GpuPipeline::Render(pipeline)) => pipeline,
            _ => answers.gpu.inert_render_pipeline(descriptor),
        })
    }

    fn create_compute_pipeline(
        &self,
        descriptor: &wgpu::ComputePipelineDescriptor<'_>,
    ) -> DispatchComputePipeline {
        if compiled_by_bevy(descriptor.module).is_some() {
            return self.dispatch.create_compute_pipeline(descriptor);
        }
        let mut answers = lock(&self.answers);
        dispatch_of_compute(match answers.next_pipeline(descriptor.label, &[None], [&[], &[]]) {
            Some(GpuPipeline::Compute(pipeline)) => pipeline,
            _ => answers.gpu.inert_compute_pipeline(descriptor),
        })
    }

    forward! {
        features() -> wgpu::Features;
        limits() -> wgpu::Limits;
        adapter_info() -> wgpu::AdapterInfo;
        create_bind_group_layout(descriptor: &wgpu::BindGroupLayoutDescriptor<'_>) -> DispatchBindGroupLayout;
        create_bind_group(descriptor: &wgpu::BindGroupDescriptor<'_>) -> DispatchBindGroup;
        create_pipeline_layout(descriptor: &wgpu::PipelineLayoutDescriptor<'_>) -> DispatchPipelineLayout;
        create_mesh_pipeline(descriptor: &wgpu::MeshPipelineDescriptor<'_>) -> DispatchRenderPipeline;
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
        poll(until: wgpu::wgt::PollType<u64>) -> Result<wgpu::PollStatus, wgpu::PollError>;
        get_internal_counters() -> wgpu::InternalCounters;
        generate_allocator_report() -> Option<wgpu::AllocatorReport>;
        destroy();
    }

    forward_unsafe! {
        create_pipeline_cache(descriptor: &wgpu::PipelineCacheDescriptor<'_>) -> DispatchPipelineCache;
        start_graphics_debugger_capture();
        stop_graphics_debugger_capture();
    }
}
