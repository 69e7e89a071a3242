//! The device that the game runs on.

use bevy::render::renderer::{RenderAdapter, RenderDevice};
use shader_kiln::{Defs, Diagnostic, Module, Target};

use super::{PipelineStage, SpirvPath};

/// The device as wgpu enabled it.
pub(crate) struct Gpu {
    pub(super) device: RenderDevice,
    /// As the game has narrowed it.
    pub target: Target,
    /// As it is, if it has been narrowed.
    real: Option<Target>,
    /// The defs that every shader gets.
    pub global_defs: Defs,
    pub spirv_path: SpirvPath,
    /// Whether it is Mesa's emulation in software, whose compiler has limits of its own.
    is_software: bool,
}

impl Gpu {
    pub fn new(
        device: &RenderDevice,
        adapter: &RenderAdapter,
        spirv_path: SpirvPath,
        narrow_to: Option<&Target>,
    ) -> Self {
        let downlevel = adapter.get_downlevel_capabilities().flags;
        let target = Target::of_device(
            &adapter.get_info().name,
            device.features(),
            downlevel,
            device.limits(),
        );
        let target = target
            .with_adapter_formats(|format| adapter.get_texture_format_features(format).flags)
            .with_adapter_back_end(&adapter.get_info(), adapter.features());
        let real = narrow_to.map(|_| target.clone());
        let target = narrow_to.into_iter().fold(target, Target::narrowed_to);
        Self {
            device: device.clone(),
            target,
            real,
            global_defs: bevy_defs(device, adapter),
            spirv_path,
            is_software: adapter.get_info().name.starts_with("llvmpipe"),
        }
    }

    /// Why it cannot run a module, or one stage of it.
    pub fn refusals(&self, module: &Module, stage: Option<&PipelineStage>) -> Vec<Diagnostic> {
        let check = |target: &Target| match stage {
            Some(stage) => {
                target.check_entry_point(module, stage.stage, stage.entry_point.as_deref())
            }
            None => target.check(module),
        };
        let mut refusals = check(&self.target);
        if let Some(real) = &self.real {
            // Bevy has set up its own part for the real GPU, and would not have for a weaker one.
            refusals.retain(|refusal| !refusal.is_in_the_engine());
            if refusals.is_empty() {
                refusals = check(real);
            }
        }
        if refusals.is_empty() && self.is_software {
            refusals.extend(module.software_obstacle().cloned());
        }
        refusals
    }
}

/// What Bevy's pipeline cache adds to every shader. It keeps them private.
pub(super) fn bevy_defs(device: &RenderDevice, adapter: &RenderAdapter) -> Defs {
    let is_webgl = cfg!(target_arch = "wasm32") && adapter.get_info().backend == wgpu::Backend::Gl;
    let flags = [
        ("NO_ARRAY_TEXTURES_SUPPORT", is_webgl),
        ("NO_CUBE_ARRAY_TEXTURES_SUPPORT", is_webgl || cfg!(target_abi = "sim")),
        ("SIXTEEN_BYTE_ALIGNMENT", is_webgl),
    ];
    let buffers = (
        "AVAILABLE_STORAGE_BUFFER_BINDINGS",
        device.limits().max_storage_buffers_per_shader_stage.into(),
    );
    let set = flags.into_iter().filter(|(_, is_set)| *is_set).map(|(name, _)| (name, true.into()));
    set.chain([buffers]).map(|(name, value)| (name.to_owned(), value)).collect()
}
