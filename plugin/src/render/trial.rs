//! Builds a pipeline as Bevy will, but with its errors caught. Bevy's own attempt would quit the game.

use std::sync::Arc;

use bevy::tasks::block_on;
use shader_kiln::Module;
use wgpu::{ErrorFilter, PipelineCompilationOptions};

use super::{Gpu, Pipeline, PipelineStage, pipeline::Descriptor};

impl Gpu {
    /// wgpu's complaint about a pipeline with these modules, one for each of its stages.
    pub fn trial(&self, pipeline: &Pipeline, modules: &[Arc<Module>]) -> Result<(), String> {
        self.catching_errors(|device| {
            let modules: Vec<_> =
                modules.iter().map(|module| create_module(device, module)).collect();
            let names: Vec<_> =
                pipeline.stages.iter().map(|stage| stage.entry_point.as_deref()).collect();
            create_pipeline(device, pipeline, &modules, &names);
        })
    }

    /// The same for modules that go to the driver unread, given the bytes that it gets for each.
    #[expect(unsafe_code, reason = "wgpu cannot check such a module")]
    pub fn trial_on_driver(
        &self,
        pipeline: &Pipeline,
        modules: &[Arc<Module>],
        forms: &[Vec<u8>],
    ) -> Result<(), String> {
        // A module that needs more than the device has must not reach the driver.
        self.catching_errors(|device| {
            modules.iter().for_each(|module| drop(create_module(device, module)))
        })?;
        self.catching_errors(|device| {
            let modules = forms.iter().map(|form| {
                let spirv = Some(wgpu::util::make_spirv_raw(form));
                let source =
                    wgpu::ShaderModuleDescriptorPassthrough { spirv, ..Default::default() };
                // SAFETY: naga wrote it for this layout, from a module that fits the pipeline and
                // that wgpu has just accepted.
                unsafe { device.create_shader_module_passthrough(source) }
            });
            let names: Vec<_> =
                pipeline.stages.iter().map(PipelineStage::name_in_descriptor).collect();
            create_pipeline(device, pipeline, &modules.collect::<Vec<_>>(), &names);
        })
    }

    fn catching_errors(&self, work: impl FnOnce(&wgpu::Device)) -> Result<(), String> {
        // A browser answers later, and its one thread cannot wait.
        if cfg!(target_arch = "wasm32") {
            return Ok(());
        }
        let device = self.device.wgpu_device();
        // Error scopes belong to this thread, because wgpu's `std` feature is on.
        let internal = device.push_error_scope(ErrorFilter::Internal);
        let validation = device.push_error_scope(ErrorFilter::Validation);
        work(device);
        match block_on(validation.pop()).or(block_on(internal.pop())) {
            None => Ok(()),
            Some(error) => Err(causes(&error.to_string())),
        }
    }
}

/// The causes in one of wgpu's reports, on one line.
fn causes(report: &str) -> String {
    let lines = report.lines().map(str::trim);
    let is_cause = |line: &&str| {
        !["", "Validation Error", "Caused by:"].contains(line) && !line.starts_with("In ")
    };
    Vec::from_iter(lines.filter(is_cause)).join(": ")
}

#[expect(
    unsafe_code,
    reason = "Bevy builds modules unchecked; doing the same fills the driver's cache for it"
)]
fn create_module(device: &wgpu::Device, module: &Module) -> wgpu::ShaderModule {
    let source = match module.wgsl() {
        Some(text) => wgpu::ShaderSource::Wgsl(text.into()),
        None => wgpu::util::make_spirv(module.spirv()),
    };
    let descriptor = wgpu::ShaderModuleDescriptor { label: None, source };
    // SAFETY: the missing checks matter only to a shader that runs, and this one never does.
    unsafe {
        device.create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked())
    }
}

fn create_pipeline(
    device: &wgpu::Device,
    pipeline: &Pipeline,
    modules: &[wgpu::ShaderModule],
    entry_points: &[Option<&str>],
) {
    let descriptor = &pipeline.descriptor;
    let (groups, immediate_size) = descriptor.layout();
    let groups = Vec::from_iter(groups.iter().map(|group| {
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some(&group.label),
            entries: &group.entries,
        })
    }));
    let layout = (!groups.is_empty() || immediate_size > 0).then(|| {
        let bind_group_layouts = &Vec::from_iter(groups.iter().map(Some));
        device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts,
            immediate_size,
        })
    });
    let options = |zero_initialize_workgroup_memory| PipelineCompilationOptions {
        constants: &[],
        zero_initialize_workgroup_memory,
    };

    match descriptor {
        Descriptor::Compute(compute) => {
            drop(device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: layout.as_ref(),
                module: &modules[0],
                entry_point: entry_points[0],
                compilation_options: options(compute.zero_initialize_workgroup_memory),
                cache: None,
            }))
        }
        Descriptor::Render(render) => {
            drop(device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: None,
                layout: layout.as_ref(),
                vertex: wgpu::VertexState {
                    module: &modules[0],
                    entry_point: entry_points[0],
                    compilation_options: options(render.zero_initialize_workgroup_memory),
                    buffers: &Vec::from_iter(render.vertex.buffers.iter().map(|buffer| {
                        wgpu::VertexBufferLayout {
                            array_stride: buffer.array_stride,
                            step_mode: buffer.step_mode,
                            attributes: &buffer.attributes,
                        }
                    })),
                },
                fragment: render.fragment.as_ref().map(|fragment| wgpu::FragmentState {
                    module: &modules[1],
                    entry_point: entry_points[1],
                    compilation_options: options(render.zero_initialize_workgroup_memory),
                    targets: &fragment.targets,
                }),
                primitive: render.primitive,
                depth_stencil: render.depth_stencil.clone(),
                multisample: render.multisample,
                multiview_mask: None,
                cache: None,
            }))
        }
    }
}
