//! Draws one pixel with a fragment shader, through naga as a game would, and reads it back.
//!
//! Every buffer that the shader binds holds the floats 1, 2, 3 and so on. Every texture holds 0.5,
//! and a comparison passes for a value below that.

use std::sync::Arc;

use shader_kiln::Module;
use wgpu::{
    BindingType, BufferUsages, TextureFormat, TextureUsages,
    naga::{self, AddressSpace, ImageClass, StorageAccess, TypeInner},
    util::DeviceExt,
};

/// This covers the target with a front face, and gives the `uv` that a Shadertoy shader reads.
const VERTEX: &str = "
struct Corner { @builtin(position) at: vec4f, @location(2) uv: vec2f }
@vertex fn main(@builtin(vertex_index) index: u32) -> Corner {
    let uv = vec2f(vec2((index << 1) & 2, index & 2));
    return Corner(vec4(uv * 2.0 - 1.0, 0.0, 1.0), uv);
}";

const FORMAT: TextureFormat = TextureFormat::Rgba32Float;

enum Resource {
    Buffer(wgpu::Buffer),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

impl Resource {
    fn bind(&self, binding: u32) -> wgpu::BindGroupEntry<'_> {
        let resource = match self {
            Self::Buffer(buffer) => buffer.as_entire_binding(),
            Self::Texture(view) => wgpu::BindingResource::TextureView(view),
            Self::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
        };
        wgpu::BindGroupEntry { binding, resource }
    }
}

pub struct Canvas {
    device: wgpu::Device,
    queue: wgpu::Queue,
    vertex: Arc<Module>,
}

impl Canvas {
    pub fn open() -> Self {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends: wgpu::Backends::VULKAN,
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()));
        let device = adapter.expect("there is a Vulkan driver").request_device(&Default::default());
        let (device, queue) = pollster::block_on(device).unwrap();
        Self { device, queue, vertex: crate::compile_file("cover.wgsl", VERTEX).unwrap() }
    }

    /// The colour that a module writes to the output at `location`.
    pub fn pixel(&self, module: &Module, location: usize) -> [f32; 4] {
        let read = naga::front::spv::parse_u8_slice(module.spirv(), &Default::default()).unwrap();
        let (layouts, groups): (Vec<_>, Vec<_>) =
            (0..4).map(|group| self.bind_group(&read, group)).unzip();
        let pipeline = self.pipeline(module, &layouts, location);
        let target = self.texture(FORMAT);

        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut attachments = vec![None; location];
        attachments.push(Some(cleared(&target)));
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &attachments,
            ..Default::default()
        });
        pass.set_pipeline(&pipeline);
        for (index, group) in (0..).zip(&groups) {
            pass.set_bind_group(index, group, &[]);
        }
        pass.draw(0..3, 0..1);
        drop(pass);

        let copy = self.buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let destination = wgpu::TexelCopyBufferInfo { buffer: &copy, layout: Default::default() };
        let texture = target.texture();
        encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        self.queue.submit([encoder.finish()]);
        copy.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let bytes = copy.get_mapped_range(..);
        #[cfg(bevy_0_20)]
        let bytes = bytes.unwrap();
        bytemuck::pod_read_unaligned(&bytes[..16])
    }

    fn buffer(&self, usage: BufferUsages) -> wgpu::Buffer {
        let floats: Vec<f32> = (1..=256u16).map(f32::from).collect();
        let contents = bytemuck::cast_slice(&floats);
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    }

    /// Makes a texture of one texel, which is 0.5 in every channel.
    fn texture(&self, format: TextureFormat) -> wgpu::TextureView {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d::default(),
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::RENDER_ATTACHMENT
                | TextureUsages::TEXTURE_BINDING
                | TextureUsages::COPY_SRC,
            view_formats: &[],
        });
        let view = texture.create_view(&Default::default());
        let depth = wgpu::RenderPassDepthStencilAttachment {
            view: &view,
            depth_ops: Some(wgpu::Operations {
                load: wgpu::LoadOp::Clear(0.5),
                ..Default::default()
            }),
            stencil_ops: None,
        };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[format.has_color_aspect().then(|| cleared(&view))],
            depth_stencil_attachment: format.has_depth_aspect().then_some(depth),
            ..Default::default()
        });
        self.queue.submit([encoder.finish()]);
        view
    }

    /// Makes a resource that fits a global variable.
    fn resource(&self, space: AddressSpace, ty: &TypeInner) -> (BindingType, Resource) {
        let buffer = |ty| {
            let binding =
                BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
            (binding, Resource::Buffer(self.buffer(BufferUsages::UNIFORM | BufferUsages::STORAGE)))
        };
        let texture = |sample_type, format| {
            let view_dimension = wgpu::TextureViewDimension::D2;
            let binding = BindingType::Texture { sample_type, view_dimension, multisampled: false };
            (binding, Resource::Texture(self.texture(format)))
        };
        let sampler = |ty, compare| {
            let descriptor = wgpu::SamplerDescriptor { compare, ..Default::default() };
            (BindingType::Sampler(ty), Resource::Sampler(self.device.create_sampler(&descriptor)))
        };
        match (space, ty) {
            (AddressSpace::Storage { access }, _) => {
                let read_only = !access.contains(StorageAccess::STORE);
                buffer(wgpu::BufferBindingType::Storage { read_only })
            }
            (_, TypeInner::Image { class: ImageClass::Depth { .. }, .. }) => {
                texture(wgpu::TextureSampleType::Depth, TextureFormat::Depth32Float)
            }
            (_, TypeInner::Image { .. }) => {
                texture(wgpu::TextureSampleType::Float { filterable: false }, FORMAT)
            }
            (_, TypeInner::Sampler { comparison: true }) => {
                sampler(wgpu::SamplerBindingType::Comparison, Some(wgpu::CompareFunction::Less))
            }
            (_, TypeInner::Sampler { .. }) => sampler(wgpu::SamplerBindingType::NonFiltering, None),
            _ => buffer(wgpu::BufferBindingType::Uniform),
        }
    }

    fn bind_group(
        &self,
        module: &naga::Module,
        group: u32,
    ) -> (wgpu::BindGroupLayout, wgpu::BindGroup) {
        let (mut declared, mut resources) = (Vec::new(), Vec::new());
        for (_, global) in module.global_variables.iter() {
            if let Some(slot) = global.binding.filter(|slot| slot.group == group) {
                let (ty, resource) = self.resource(global.space, &module.types[global.ty].inner);
                let (binding, visibility) = (slot.binding, wgpu::ShaderStages::FRAGMENT);
                declared.push(wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None });
                resources.push((binding, resource));
            }
        }
        let descriptor = wgpu::BindGroupLayoutDescriptor { label: None, entries: &declared };
        let layout = self.device.create_bind_group_layout(&descriptor);
        let entries: Vec<_> =
            resources.iter().map(|(binding, resource)| resource.bind(*binding)).collect();
        let descriptor =
            wgpu::BindGroupDescriptor { label: None, layout: &layout, entries: &entries };
        let group = self.device.create_bind_group(&descriptor);
        (layout, group)
    }

    fn pipeline(
        &self,
        module: &Module,
        layouts: &[wgpu::BindGroupLayout],
        location: usize,
    ) -> wgpu::RenderPipeline {
        let [vertex, fragment] = [&*self.vertex, module].map(|module| {
            let source = wgpu::util::make_spirv(module.spirv());
            self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
        });
        let layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &layouts.iter().map(Some).collect::<Vec<_>>(),
            ..Default::default()
        });
        let mut targets = vec![None; location];
        targets.push(Some(FORMAT.into()));
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module: &vertex,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module: &fragment,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &targets,
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        })
    }
}

fn cleared(view: &wgpu::TextureView) -> wgpu::RenderPassColorAttachment<'_> {
    let load = wgpu::LoadOp::Clear(wgpu::Color { r: 0.5, g: 0.5, b: 0.5, a: 0.5 });
    let ops = wgpu::Operations { load, ..Default::default() };
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops }
}
