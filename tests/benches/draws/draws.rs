//! Prints the least time, in nanoseconds, that wgpu takes to record and encode 10,000 draw calls.
//!
//! Each sets a pipeline, a bind group and a vertex buffer, as an object that Bevy cannot batch does.
//! Nothing is submitted, so the GPU's own time is left out.

use std::time::Instant;

const DRAWS: u32 = 10_000;
const ROUNDS: usize = 300;
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
const SHADER: &str = "
    @group(0) @binding(0) var<uniform> tint: vec4f;
    @vertex fn vertex(@location(0) place: vec4f) -> @builtin(position) vec4f { return place; }
    @fragment fn fragment() -> @location(0) vec4f { return tint; }";

/// A pipeline, with a bind group and a vertex buffer for it.
fn object(device: &wgpu::Device) -> (wgpu::RenderPipeline, wgpu::BindGroup, wgpu::Buffer) {
    let source = wgpu::ShaderSource::Wgsl(SHADER.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let vertices = wgpu::VertexBufferLayout {
        array_stride: 16,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x4],
    };
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[vertices],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(FORMAT.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 64,
        usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::VERTEX,
        mapped_at_creation: false,
    });
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }],
    });
    (pipeline, group, buffer)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let adapter =
        pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let (device, _queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let objects = [object(&device), object(&device)];
    let target = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: Default::default(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    });
    let view = &target.create_view(&Default::default());
    let attachment = wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: Default::default(),
    };
    let color_attachments = &[Some(attachment)];

    let times = (0..ROUNDS).map(|_| {
        let start = Instant::now();
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments,
            ..Default::default()
        });
        for (draw, (pipeline, group, buffer)) in (0..DRAWS).zip(objects.iter().cycle()) {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, group, &[]);
            pass.set_vertex_buffer(0, buffer.slice(..));
            pass.draw(0..3, draw..draw + 1);
        }
        drop(pass);
        let _commands = encoder.finish();
        start.elapsed().as_nanos()
    });
    println!("{}", times.min().unwrap_or_default());
    Ok(())
}
