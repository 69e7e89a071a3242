//! Pipelines that do nothing, for when a pipeline must be given and there is none to give.

use super::Gpu;

const SHADER: &str = "
    @vertex fn vertex() -> @builtin(position) vec4<f32> { return vec4(2.0, 2.0, 2.0, 1.0); }
    @fragment fn fragment() {}";
const COMPUTE_SHADER: &str = "@compute @workgroup_size(1) fn main() {}";

impl Gpu {
    /// A pipeline that fits the same passes and bind groups as the one described, and draws nothing.
    pub fn inert_render_pipeline(
        &self,
        like: &wgpu::RenderPipelineDescriptor<'_>,
    ) -> wgpu::RenderPipeline {
        let unwritten = |target: &wgpu::ColorTargetState| wgpu::ColorTargetState {
            format: target.format,
            blend: None,
            write_mask: wgpu::ColorWrites::empty(),
        };
        let targets = like.fragment.iter().flat_map(|fragment| fragment.targets);
        let targets: Vec<_> = targets.map(|target| target.as_ref().map(unwritten)).collect();
        self.ignoring_errors(|| {
            let module = &self.wgsl_module(SHADER);
            let compilation_options = wgpu::PipelineCompilationOptions::default;
            self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                vertex: wgpu::VertexState {
                    module,
                    entry_point: None,
                    compilation_options: compilation_options(),
                    buffers: &[],
                },
                fragment: like.fragment.as_ref().map(|_| wgpu::FragmentState {
                    module,
                    entry_point: None,
                    compilation_options: compilation_options(),
                    targets: &targets,
                }),
                multisample: wgpu::MultisampleState {
                    alpha_to_coverage_enabled: false,
                    ..like.multisample
                },
                ..like.clone()
            })
        })
    }

    /// A pipeline that takes the same bind groups as the one described, and changes nothing.
    pub fn inert_compute_pipeline(
        &self,
        like: &wgpu::ComputePipelineDescriptor<'_>,
    ) -> wgpu::ComputePipeline {
        self.ignoring_errors(|| {
            let module = &self.wgsl_module(COMPUTE_SHADER);
            let descriptor =
                wgpu::ComputePipelineDescriptor { module, entry_point: None, ..like.clone() };
            self.device.create_compute_pipeline(&descriptor)
        })
    }

    fn wgsl_module(&self, text: &str) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(text.into());
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
    }

    /// The pipeline's state may itself be what wgpu refuses. That has been reported already.
    fn ignoring_errors<T>(&self, calls: impl FnOnce() -> T) -> T {
        let _scope = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
        calls()
    }
}
