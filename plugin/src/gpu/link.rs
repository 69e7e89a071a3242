//! Turns compiled modules into a pipeline, with each in the form that suits the back end.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shader_kiln::{
    Compiler, Diagnostic, Module, Stage,
    cache::CacheKey,
    output::DriverStage,
    pipeline::{PipelineInterface, StageModule},
};

use super::{Gpu, GpuPipeline, PipelineParts, ShaderForm, late_errors::LateVerdict};
use crate::{
    pipeline::PipelineState,
    platform::{CAN_USE_WEBGPU, IS_WEB},
};

/// All that decides a linked pipeline. Equal keys share one, in a run and from one run to the next.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct LinkKey {
    pub stages: Vec<LinkStage>,
    pub state: Arc<PipelineState>,
}

/// One stage of a [`LinkKey`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct LinkStage {
    pub stage: Stage,
    pub module: CacheKey,
    pub entry_point: Option<String>,
    pub has_runtime_checks: bool,
}

/// A pipeline that wgpu and the driver have accepted.
pub(crate) struct LinkedPipeline {
    pub key: LinkKey,
    /// The label of the first pipeline that asked for it.
    pub label: Option<String>,
    pub pipeline: GpuPipeline,
    /// On a browser's WebGPU, it must not be used until this has accepted it.
    pub late_verdict: Option<LateVerdict>,
    /// Holding the modules, ours and wgpu's, lets other pipelines share them.
    _modules: (Vec<Arc<Module>>, Vec<Arc<wgpu::ShaderModule>>),
}

/// Why modules make no pipeline.
pub(crate) enum LinkError {
    /// A module cannot be written in the form that the back end needs.
    Form(Vec<Diagnostic>),
    /// wgpu or the driver refuses it, for these reasons.
    Refused(String),
}

/// The name of the entry point in SPIR-V that goes to the driver unread.
const DRIVER_ENTRY_POINT: &str = "main";

impl LinkKey {
    /// The stages as the core takes them, given the module of each.
    pub fn stage_modules<'a>(&'a self, modules: &'a [Arc<Module>]) -> Vec<StageModule<'a>> {
        let stages = self.stages.iter().zip(modules).map(|(stage, module)| StageModule {
            stage: stage.stage,
            module,
            entry_point: stage.entry_point.as_deref(),
        });
        stages.collect()
    }
}

impl Gpu {
    /// The pipeline of a key, given the module of each stage. It is made unless someone holds it.
    pub fn link(
        &self,
        key: LinkKey,
        label: Option<&str>,
        modules: Vec<Arc<Module>>,
        compiler: &Compiler,
    ) -> Result<Arc<LinkedPipeline>, LinkError> {
        if let Some(late_errors) = &self.late_errors {
            late_errors.start(&key).map_err(LinkError::Refused)?;
        }
        self.pipelines.get_or_make(key.clone(), || {
            #[cfg(feature = "bench")]
            self.link_count.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            let stages = key.stage_modules(&modules);
            // With `IS_WEB` here, the linker drops naga's SPIR-V writer from a build for the web.
            let for_driver = if IS_WEB { None } else { self.driver_forms(&key, &stages, compiler) };
            let shaders = match &for_driver {
                Some(forms) => forms.iter().map(|form| self.pass_through(form)).collect(),
                None => self.readable_modules(&key, &stages),
            }?;
            let mut entries = shaders.iter().zip(&stages).map(|(shader, stage)| {
                let name =
                    for_driver.as_ref().map_or(stage.entry_point, |_| Some(DRIVER_ENTRY_POINT));
                (&**shader, name)
            });
            let first = entries.next().ok_or(LinkError::Refused("it has no stage".to_owned()))?;
            let parts = PipelineParts {
                label,
                state: &key.state,
                first,
                fragment: entries.next(),
                constants: [&[], &[]],
            };
            let pipeline = self.create_pipeline(&parts, self.driver_cache(compiler));
            Ok(LinkedPipeline {
                pipeline: pipeline.map_err(LinkError::Refused)?,
                label: label.map(str::to_owned),
                late_verdict: self.late_errors.as_ref().map(|errors| errors.finish(key.clone())),
                key,
                _modules: (modules, shaders),
            })
        })
    }

    /// wgpu's module for one stage, in a form that wgpu reads and checks.
    pub fn shader_module(
        &self,
        stage: &LinkStage,
        module: &Module,
    ) -> Result<Arc<wgpu::ShaderModule>, LinkError> {
        let key = (stage.module, stage.has_runtime_checks);
        self.shader_modules
            .get_or_make(key, || self.create_module(module, stage.has_runtime_checks))
    }

    /// wgpu's module for each stage. Only Vulkan links a fragment input to a wider vertex output,
    /// so for the other back ends such an input is widened.
    fn readable_modules(
        &self,
        key: &LinkKey,
        stages: &[StageModule<'_>],
    ) -> Result<Vec<Arc<wgpu::ShaderModule>>, LinkError> {
        let widened = match stages {
            [vertex, fragment] if self.target.wants_equal_varyings() => {
                fragment.widened_for(vertex).map_err(LinkError::Form)?
            }
            _ => None,
        };
        let create = |(link, stage): (&LinkStage, &StageModule<'_>)| match &widened {
            Some(widened) if stage.stage == Stage::Fragment => {
                self.create_module(widened, link.has_runtime_checks).map(Arc::new)
            }
            _ => self.shader_module(link, stage.module),
        };
        key.stages.iter().zip(stages).map(create).collect()
    }

    #[expect(
        unsafe_code,
        reason = "Bevy makes its modules without run-time checks, and so must we"
    )]
    fn create_module(
        &self,
        module: &Module,
        has_runtime_checks: bool,
    ) -> Result<wgpu::ShaderModule, LinkError> {
        let source = match (&self.form, module.wgsl()) {
            (ShaderForm::BrowserWgsl(..), _) if CAN_USE_WEBGPU => {
                let text = module.browser_wgsl().map_err(LinkError::Form)?;
                #[cfg(feature = "bench")]
                if let ShaderForm::BrowserWgsl(Some(texts)) = &self.form {
                    crate::sync::lock(&texts.0).push(text.clone());
                }
                wgpu::ShaderSource::Wgsl(text.into())
            }
            (_, Some(text)) => wgpu::ShaderSource::Wgsl(text.into()),
            (_, None) => wgpu::util::make_spirv(module.spirv()),
        };
        let checks = match has_runtime_checks {
            true => wgpu::ShaderRuntimeChecks::checked(),
            false => wgpu::ShaderRuntimeChecks::unchecked(),
        };
        let descriptor = wgpu::ShaderModuleDescriptor { label: None, source };
        // SAFETY: as in stock Bevy, the game vouches for every shader that does not ask for checks.
        self.catching_errors(|| unsafe {
            self.device.create_shader_module_trusted(descriptor, checks)
        })
        .map_err(LinkError::Refused)
    }

    /// The SPIR-V that the driver gets for each stage, or `None` if wgpu must read the modules.
    ///
    /// It is all stages or none, because wgpu wrongly refuses a vertex stage that it has not read
    /// before a fragment stage that it has.
    fn driver_forms(
        &self,
        key: &LinkKey,
        stages: &[StageModule<'_>],
        compiler: &Compiler,
    ) -> Option<Vec<Vec<u8>>> {
        // Nothing checks the modules after this, and a misfit would take the driver down.
        let device = self.real_target.as_ref().unwrap_or(&self.target);
        let can_run = |stage: &StageModule<'_>| {
            device.check_entry_point(stage.module, stage.stage, stage.entry_point).is_empty()
        };
        let fits = |interface: &PipelineInterface<'_>| {
            interface.check().is_empty() && !interface.leaves_a_buffer_size_open()
        };
        let is_safe = matches!(self.form, ShaderForm::Passthrough)
            && !key.state.groups.is_empty()
            && !key.stages.iter().any(|stage| stage.has_runtime_checks)
            && stages.iter().all(can_run)
            && key.state.with_interface(stages, fits);
        if !is_safe {
            return None;
        }
        let groups = key.state.group_entries();
        let form = |stage: &StageModule<'_>| {
            let wanted = DriverStage {
                stage: stage.stage,
                entry_point: stage.entry_point,
                served_as: DRIVER_ENTRY_POINT,
                groups: &groups,
                zeroes_workgroup_memory: key.state.zeroes_workgroup_memory,
            };
            compiler.for_driver(stage.module, &wanted).ok()
        };
        stages.iter().map(form).collect()
    }

    #[expect(unsafe_code, reason = "wgpu cannot check such a module")]
    fn pass_through(&self, spirv: &[u8]) -> Result<Arc<wgpu::ShaderModule>, LinkError> {
        let spirv = Some(wgpu::util::make_spirv_raw(spirv));
        let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
            spirv,
            // Only Metal looks at the size.
            #[cfg(bevy_0_20)]
            entry_points: vec![wgpu::PassthroughShaderEntryPoint {
                name: DRIVER_ENTRY_POINT.into(),
                workgroup_size: (0, 0, 0),
            }]
            .into(),
            ..Default::default()
        };
        // SAFETY: naga wrote it for this layout, from a module that fits the device and the pipeline.
        self.catching_errors(|| unsafe { self.device.create_shader_module_passthrough(descriptor) })
            .map(Arc::new)
            .map_err(LinkError::Refused)
    }
}
