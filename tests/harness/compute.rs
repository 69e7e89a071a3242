//! Runs compute shaders through the app's pipeline cache, and reads their buffers back.

use bevy::{
    prelude::*,
    render::{
        render_resource::{
            BindGroupLayoutDescriptor, CachedComputePipelineId, ComputePipelineDescriptor,
            PipelineCache,
        },
        renderer::{RenderDevice, RenderQueue},
    },
};
use bytemuck::Pod;
use wgpu::{BufferUsages, util::DeviceExt};

use super::Game;

/// Something to bind.
pub enum Bound<'a> {
    /// A uniform or storage buffer with these bytes. They are replaced by what the shader leaves.
    Buffer(&'a mut [u8]),
    /// A texture view or a sampler, made with [`Game::device`].
    Other(wgpu::BindingResource<'a>),
}

/// A read-write storage buffer of any size.
pub fn storage_entry(binding: u32) -> wgpu::BindGroupLayoutEntry {
    let ty = wgpu::BufferBindingType::Storage { read_only: false };
    wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
        count: None,
    }
}

impl Game {
    /// Runs one workgroup of a shader on a storage buffer at group 0, binding 0.
    #[track_caller]
    pub fn compute<T: Pod>(&mut self, path: &str, buffer: &[T]) -> Vec<T> {
        let pipeline = self.queue_compute(self.compute_descriptor(path, &[storage_entry(0)]));
        self.run(pipeline, buffer)
    }

    /// The same with a pipeline that is built already.
    #[track_caller]
    pub fn run<T: Pod>(&self, pipeline: CachedComputePipelineId, buffer: &[T]) -> Vec<T> {
        let mut buffer = buffer.to_vec();
        self.dispatch(
            pipeline,
            &mut [(0, 0, Bound::Buffer(bytemuck::cast_slice_mut(&mut buffer)))],
        );
        buffer
    }

    /// With no entries for group 0, wgpu derives the whole layout from the shader.
    pub fn compute_descriptor(
        &self,
        path: &str,
        entries: &[wgpu::BindGroupLayoutEntry],
    ) -> ComputePipelineDescriptor {
        let layout = (!entries.is_empty()).then(|| BindGroupLayoutDescriptor::new("test", entries));
        ComputePipelineDescriptor {
            label: Some(path.to_owned().into()),
            layout: layout.into_iter().collect(),
            shader: self.load(path),
            ..default()
        }
    }

    /// Queues a pipeline, and waits until it is built or has failed.
    #[track_caller]
    pub fn queue_compute(
        &mut self,
        descriptor: ComputePipelineDescriptor,
    ) -> CachedComputePipelineId {
        let id = self.render_world().resource::<PipelineCache>().queue_compute_pipeline(descriptor);
        self.settle();
        id
    }

    pub fn is_built(&self, pipeline: CachedComputePipelineId) -> bool {
        self.render_world().resource::<PipelineCache>().get_compute_pipeline(pipeline).is_some()
    }

    /// Runs one workgroup. Each thing to bind comes with its group and binding.
    #[track_caller]
    pub fn dispatch(&self, pipeline: CachedComputePipelineId, bound: &mut [(u32, u32, Bound<'_>)]) {
        let world = self.render_world();
        let (device, queue) = (world.resource::<RenderDevice>(), world.resource::<RenderQueue>());
        let Some(pipeline) = world.resource::<PipelineCache>().get_compute_pipeline(pipeline)
        else {
            let faults = self.kiln().shaders().flat_map(|status| &status.diagnostics);
            panic!(
                "the pipeline was not built:\n{}",
                Vec::from_iter(faults.map(ToString::to_string)).join("\n")
            );
        };
        let usage = BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::COPY_SRC;
        let buffers = Vec::from_iter(bound.iter().map(|(.., bound)| {
            let Bound::Buffer(contents) = bound else { return None };
            Some(device.wgpu_device().create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents,
                usage,
            }))
        }));

        let mut encoder = device.create_command_encoder(&default());
        let mut pass = encoder.begin_compute_pass(&default());
        pass.set_pipeline(pipeline);
        for group in bound.iter().map(|(group, ..)| *group) {
            let members =
                bound.iter().zip(&buffers).filter(|((its_group, ..), _)| *its_group == group);
            let entries = Vec::from_iter(members.map(|((_, binding, bound), buffer)| {
                let resource = match bound {
                    Bound::Other(resource) => resource.clone(),
                    Bound::Buffer(_) => buffer.as_ref().unwrap().as_entire_binding(),
                };
                wgpu::BindGroupEntry { binding: *binding, resource }
            }));
            let layout = &pipeline.get_bind_group_layout(group);
            let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
            pass.set_bind_group(group, &device.wgpu_device().create_bind_group(&descriptor), &[]);
        }
        pass.dispatch_workgroups(1, 1, 1);
        drop(pass);
        queue.submit([encoder.finish()]);

        for ((.., bound), buffer) in bound.iter_mut().zip(&buffers) {
            if let (Bound::Buffer(contents), Some(buffer)) = (bound, buffer) {
                let copy = |encoder: &mut wgpu::CommandEncoder, to: &_| {
                    encoder.copy_buffer_to_buffer(buffer, 0, to, 0, None)
                };
                contents.copy_from_slice(&read_back(device, queue, buffer.size(), copy));
            }
        }
    }
}

/// The bytes that `copy` puts in a buffer.
pub fn read_back(
    device: &RenderDevice,
    queue: &RenderQueue,
    size: u64,
    copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
) -> Vec<u8> {
    let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    });
    let mut encoder = device.create_command_encoder(&default());
    copy(&mut encoder, &buffer);
    queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    let bytes = buffer.get_mapped_range(..);
    #[cfg(bevy_0_20)]
    let bytes = bytes.unwrap();
    bytes.to_vec()
}
