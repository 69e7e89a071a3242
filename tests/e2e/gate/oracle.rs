//! What wgpu really does with a pipeline.

use std::{num::NonZeroU32, sync::Arc};

use shader_kiln::{
    Module, Stage,
    pipeline::{Misfit, PipelineInterface, StageModule},
};
use wgpu::{
    BindGroupLayoutEntry, BindingType, BufferUsages, ColorTargetState, ErrorFilter, ShaderStages,
    TextureFormat, VertexAttribute, VertexFormat,
};

use super::Gpu;

#[derive(Clone)]
pub struct Pipeline {
    pub stages: Vec<(Stage, Arc<Module>)>,
    /// The last stage's.
    pub entry_point: Option<&'static str>,
    /// With none, wgpu derives the layout from the shaders.
    pub groups: Vec<Vec<BindGroupLayoutEntry>>,
    pub immediate_size: u32,
    pub attributes: Vec<VertexAttribute>,
    pub targets: Vec<Option<ColorTargetState>>,
    pub has_depth: bool,
    /// A buffer to bind at group 0, binding 0: wgpu checks its size only then.
    pub buffer: Option<(BufferUsages, u64)>,
}

pub fn entry(binding: u32, ty: BindingType, count: u32) -> BindGroupLayoutEntry {
    let visibility = ShaderStages::FRAGMENT | ShaderStages::COMPUTE;
    BindGroupLayoutEntry { binding, visibility, ty, count: NonZeroU32::new(count) }
}

pub fn attribute(shader_location: u32, format: VertexFormat) -> VertexAttribute {
    VertexAttribute { format, offset: 0, shader_location }
}

impl Pipeline {
    pub fn new(stages: Vec<(Stage, Arc<Module>)>) -> Self {
        Self {
            stages,
            entry_point: None,
            groups: Vec::new(),
            immediate_size: 0,
            attributes: Vec::new(),
            targets: vec![Some(TextureFormat::Rgba8Unorm.into())],
            has_depth: true,
            buffer: None,
        }
    }

    /// What our own check finds.
    pub fn misfits(&self) -> Vec<Misfit> {
        let stages = self.stages.iter().map(|(stage, module)| StageModule {
            stage: *stage,
            module,
            entry_point: self.entry_point.filter(|_| *stage != Stage::Vertex),
        });
        PipelineInterface {
            stages: &Vec::from_iter(stages),
            groups: &Vec::from_iter(self.groups.iter().map(Vec::as_slice)),
            immediate_size: self.immediate_size,
            vertex_attributes: &self.attributes,
            color_targets: &self.targets,
            has_depth: self.has_depth,
        }
        .check()
    }
}

impl Gpu {
    /// Builds a pipeline, and gives wgpu's first complaint.
    pub fn build(&self, pipeline: &Pipeline) -> Result<(), String> {
        let internal = self.device.push_error_scope(ErrorFilter::Internal);
        let validation = self.device.push_error_scope(ErrorFilter::Validation);
        self.create(pipeline);
        match pollster::block_on(validation.pop()).or(pollster::block_on(internal.pop())) {
            None => Ok(()),
            Some(error) => Err(Vec::from_iter(error.to_string().split_whitespace()).join(" ")),
        }
    }

    fn create(&self, pipeline: &Pipeline) {
        let device = &self.device;
        let modules = Vec::from_iter(pipeline.stages.iter().map(|(_, module)| {
            let source = match module.wgsl() {
                Some(text) => wgpu::ShaderSource::Wgsl(text.into()),
                None => wgpu::util::make_spirv(module.spirv()),
            };
            device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
        }));
        let groups = Vec::from_iter(pipeline.groups.iter().map(|entries| {
            device
                .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
        }));
        let layout = (!groups.is_empty() || pipeline.immediate_size > 0).then(|| {
            device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label: None,
                bind_group_layouts: &Vec::from_iter(groups.iter().map(Some)),
                immediate_size: pipeline.immediate_size,
            })
        });

        if pipeline.stages[0].0 == Stage::Compute {
            let built = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: layout.as_ref(),
                module: &modules[0],
                entry_point: pipeline.entry_point,
                compilation_options: Default::default(),
                cache: None,
            });
            if let Some((usage, size)) = pipeline.buffer {
                let descriptor =
                    wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
                let buffer = device.create_buffer(&descriptor);
                let _ = device.create_bind_group(&wgpu::BindGroupDescriptor {
                    label: None,
                    layout: &built.get_bind_group_layout(0),
                    entries: &[wgpu::BindGroupEntry {
                        binding: 0,
                        resource: buffer.as_entire_binding(),
                    }],
                });
            }
            return;
        }
        let buffer = wgpu::VertexBufferLayout {
            array_stride: 32,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &pipeline.attributes,
        };
        #[cfg(bevy_0_20)]
        let buffer = Some(buffer);
        let _ = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: layout.as_ref(),
            vertex: wgpu::VertexState {
                module: &modules[0],
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[buffer],
            },
            fragment: modules.get(1).map(|module| wgpu::FragmentState {
                module,
                entry_point: pipeline.entry_point,
                compilation_options: Default::default(),
                targets: &pipeline.targets,
            }),
            primitive: Default::default(),
            depth_stencil: pipeline.has_depth.then(|| wgpu::DepthStencilState {
                format: TextureFormat::Depth32Float,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::Always),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
    }
}
