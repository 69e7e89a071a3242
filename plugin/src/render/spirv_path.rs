//! Finds out what Bevy does with the SPIR-V that it is given.
//!
//! That depends on a cargo feature of Bevy's, which any crate in the game may have turned on.

use bevy::{
    prelude::*,
    render::renderer::{RenderAdapter, RenderDevice},
    tasks::block_on,
};

#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SpirvPath {
    /// wgpu reads it, checks it, and writes it anew for the driver.
    Naga,
    /// The driver gets it as it is, and we write it as wgpu would have.
    Driver,
    /// The driver would get it as it is, but is not Vulkan, or the game did not ask us for that.
    /// Bevy must be given WGSL.
    Closed,
}

/// An empty compute shader that any Vulkan driver takes and naga does not, since it declares the
/// capability InputAttachment.
#[rustfmt::skip]
const PROBE: &[u32] = &[
    0x0723_0203, 0x0001_0000, 0, 5, 0,
    0x0002_0011, 1,                                       // OpCapability Shader
    0x0002_0011, 40,                                      // OpCapability InputAttachment
    0x0003_000e, 0, 1,                                    // OpMemoryModel Logical GLSL450
    0x0005_000f, 5, 1, u32::from_le_bytes(*b"main"), 0,   // OpEntryPoint GLCompute %1 "main"
    0x0006_0010, 1, 17, 1, 1, 1,                          // OpExecutionMode %1 LocalSize 1 1 1
    0x0002_0013, 2,                                       // %2 = OpTypeVoid
    0x0003_0021, 3, 2,                                    // %3 = OpTypeFunction %2
    0x0005_0036, 2, 1, 0, 3,                              // %1 = OpFunction %2 None %3
    0x0002_00f8, 4,                                       // %4 = OpLabel
    0x0001_00fd,                                          // OpReturn
    0x0001_0038,                                          // OpFunctionEnd
];
/// Where that declaration is.
const UNREADABLE: std::ops::Range<usize> = 7..9;

impl SpirvPath {
    pub fn of(device: &RenderDevice, adapter: &RenderAdapter, allows_passthrough: bool) -> Self {
        if !device.features().contains(wgpu::Features::PASSTHROUGH_SHADERS) {
            return Self::Naga;
        }
        let is_vulkan = adapter.get_info().backend == wgpu::Backend::Vulkan;
        let is_on = match is_vulkan {
            true => is_accepted(device, PROBE),
            false => !is_accepted(
                device,
                &[&PROBE[..UNREADABLE.start], &PROBE[UNREADABLE.end..]].concat(),
            ),
        };
        match is_on {
            false => Self::Naga,
            true if is_vulkan && allows_passthrough => Self::Driver,
            true => Self::Closed,
        }
    }
}

#[expect(unsafe_code, reason = "it is the call that Bevy makes which is in question")]
fn is_accepted(device: &RenderDevice, spirv: &[u32]) -> bool {
    // A browser answers later, and never passes SPIR-V through.
    if cfg!(target_arch = "wasm32") {
        return true;
    }
    let scopes = [wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::Validation];
    let [internal, validation] = scopes.map(|filter| device.wgpu_device().push_error_scope(filter));
    let source = wgpu::ShaderSource::SpirV(spirv.into());
    // SAFETY: the module is valid, and is never run.
    drop(unsafe {
        device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
    });
    block_on(validation.pop()).or(block_on(internal.pop())).is_none()
}
