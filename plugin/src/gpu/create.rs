//! The calls to wgpu that make a pipeline, and the catching of their errors.

use bevy::tasks::futures::now_or_never;
use shader_kiln::recording::DrawState;
use wgpu::{ErrorFilter, PipelineCompilationOptions};

use super::Gpu;
use crate::pipeline::PipelineState;

/// A pipeline of either kind.
#[derive(Clone)]
pub(crate) enum GpuPipeline {
    Render(wgpu::RenderPipeline),
    Compute(wgpu::ComputePipeline),
}

/// The value of each of a stage's `override`s, by its name or id.
pub(crate) type Constants<'a> = &'a [(&'a str, f64)];

/// All that wgpu makes a pipeline from.
pub(crate) struct PipelineParts<'a> {
    pub label: Option<&'a str>,
    pub state: &'a PipelineState,
    /// The module and entry point of the compute or vertex stage.
    pub first: (&'a wgpu::ShaderModule, Option<&'a str>),
    pub fragment: Option<(&'a wgpu::ShaderModule, Option<&'a str>)>,
    /// The constants of those two stages. Only a module that Bevy has compiled can need any.
    pub constants: [Constants<'a>; 2],
}

impl Gpu {
    /// Runs some calls to wgpu, and gives the causes of the first error that they raise.
    ///
    /// A browser's WebGPU reports errors later, so there this never fails, and they go to the link's
    /// verdict.
    pub(super) fn catching_errors<T>(&self, calls: impl FnOnce() -> T) -> Result<T, String> {
        // Error scopes belong to this thread, because wgpu's `std` feature is on.
        let internal = self.device.push_error_scope(ErrorFilter::Internal);
        let validation = self.device.push_error_scope(ErrorFilter::Validation);
        let value = calls();
        if let Some(late_errors) = &self.late_errors {
            late_errors.add(Box::pin(validation.pop()));
            // wgpu panics if it reads an internal error of the browser's, in a scope or out of one.
            drop(internal.pop());
            return Ok(value);
        }
        let errors = [now_or_never(validation.pop()), now_or_never(internal.pop())];
        match errors.into_iter().flatten().flatten().next() {
            None => Ok(value),
            Some(error) => Err(causes(&error)),
        }
    }

    /// Makes a pipeline, or gives wgpu's reasons for refusing it.
    pub fn create_pipeline(
        &self,
        parts: &PipelineParts<'_>,
        cache: Option<&wgpu::PipelineCache>,
    ) -> Result<GpuPipeline, String> {
        // On WebGPU, wgpu panics for the lack of these. A pack can hold a desktop's pipelines.
        if self.late_errors.is_some()
            && let lacking = parts.state.needed_features() - self.device.features()
            && !lacking.is_empty()
        {
            return Err(format!("it needs the wgpu feature {lacking}, which this browser lacks"));
        }
        self.catching_errors(|| {
            let layout = parts.state.has_layout().then(|| self.create_layout(parts.state));
            let [compilation_options, fragment_options] =
                parts.constants.map(|constants| PipelineCompilationOptions {
                    constants,
                    zero_initialize_workgroup_memory: parts.state.zeroes_workgroup_memory,
                });
            let (label, layout, (module, entry_point)) =
                (parts.label, layout.as_ref(), parts.first);
            let Some(draw) = &parts.state.draw else {
                let descriptor = wgpu::ComputePipelineDescriptor {
                    label,
                    layout,
                    module,
                    entry_point,
                    compilation_options,
                    cache,
                };
                return GpuPipeline::Compute(self.device.create_compute_pipeline(&descriptor));
            };
            let descriptor = wgpu::RenderPipelineDescriptor {
                label,
                layout,
                vertex: wgpu::VertexState {
                    module,
                    entry_point,
                    compilation_options,
                    buffers: &vertex_buffers(draw),
                },
                fragment: parts.fragment.map(|(module, entry_point)| wgpu::FragmentState {
                    module,
                    entry_point,
                    compilation_options: fragment_options,
                    targets: &draw.targets,
                }),
                primitive: draw.primitive,
                depth_stencil: draw.depth_stencil.clone(),
                multisample: draw.multisample,
                multiview_mask: None,
                cache,
            };
            GpuPipeline::Render(self.device.create_render_pipeline(&descriptor))
        })
    }

    /// wgpu merges equal bind group layouts, so the bind groups that Bevy makes fit this layout.
    fn create_layout(&self, state: &PipelineState) -> wgpu::PipelineLayout {
        let create_group = |entries: &Vec<_>| {
            let descriptor = wgpu::BindGroupLayoutDescriptor { label: None, entries };
            self.device.create_bind_group_layout(&descriptor)
        };
        let groups: Vec<_> = state.groups.iter().map(create_group).collect();
        self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &groups.iter().map(Some).collect::<Vec<_>>(),
            immediate_size: state.immediate_size,
        })
    }
}

/// wgpu 29 takes each layout as it is, and wgpu 30 takes it in an `Option`.
fn vertex_buffers<'a, Slot: From<wgpu::VertexBufferLayout<'a>>>(draw: &'a DrawState) -> Vec<Slot> {
    let buffers = draw.buffers.iter().map(|buffer| wgpu::VertexBufferLayout {
        array_stride: buffer.array_stride,
        step_mode: buffer.step_mode,
        attributes: &buffer.attributes,
    });
    buffers.map(Slot::from).collect()
}

/// The chain of causes behind an error, on one line. Its first link only names the call.
pub(super) fn causes(error: &wgpu::Error) -> String {
    use std::error::Error;

    let call = error.source();
    let chain = std::iter::successors(call.and_then(Error::source), |cause| (*cause).source());
    let words: Vec<_> = chain.map(ToString::to_string).collect();
    let text = if words.is_empty() { error.to_string() } else { words.join(": ") };
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
