//! The graphics APIs that wgpu runs on.

use std::fmt;

use serde::{Deserialize, Serialize};
use wgpu_types::{AdapterInfo, Backend, Features};

/// One of wgpu's back ends, with the compiler that takes its shaders where that matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum BackEnd {
    Vulkan,
    /// DX12 with FXC, at shader model 5.1. Bevy uses it unless DXC is linked or beside the game.
    Dx12Fxc,
    Dx12Dxc,
    Metal,
    /// OpenGL or OpenGL ES, outside a browser.
    Gl,
    WebGpu,
    WebGl2,
}

impl BackEnd {
    pub const ALL: [Self; 7] = [
        Self::Vulkan,
        Self::Dx12Fxc,
        Self::Dx12Dxc,
        Self::Metal,
        Self::Gl,
        Self::WebGpu,
        Self::WebGl2,
    ];

    /// The back end of a real adapter, given all the features that the adapter offers.
    pub fn of_adapter(info: &AdapterInfo, features: Features) -> Option<Self> {
        // wgpu does not say which compiler DX12 uses, but only DXC gives it any of these.
        let of_dxc = Features::SUBGROUP | Features::SHADER_INT64 | Features::SHADER_F16;
        Some(match info.backend {
            Backend::Vulkan => Self::Vulkan,
            Backend::Dx12 if features.intersects(of_dxc) => Self::Dx12Dxc,
            Backend::Dx12 => Self::Dx12Fxc,
            Backend::Metal => Self::Metal,
            // The WebGL specification has every browser start its version with this word.
            Backend::Gl if info.driver_info.starts_with("WebGL") => Self::WebGl2,
            Backend::Gl => Self::Gl,
            Backend::BrowserWebGpu => Self::WebGpu,
            Backend::Noop => return None,
        })
    }

    /// The back end's name in profiles.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vulkan => "vulkan",
            Self::Dx12Fxc => "dx12-fxc",
            Self::Dx12Dxc => "dx12-dxc",
            Self::Metal => "metal",
            Self::Gl => "gl",
            Self::WebGpu => "webgpu",
            Self::WebGl2 => "webgl2",
        }
    }
}

/// Prints the back end's name for messages.
impl fmt::Display for BackEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Vulkan => "Vulkan",
            Self::Dx12Fxc => "DX12 with FXC",
            Self::Dx12Dxc => "DX12 with DXC",
            Self::Metal => "Metal",
            Self::Gl => "OpenGL",
            Self::WebGpu => "WebGPU",
            Self::WebGl2 => "WebGL 2",
        })
    }
}

#[cfg(test)]
mod tests {
    use wgpu_types::{DeviceType, DownlevelFlags, Limits};

    use super::*;
    use crate::{Target, testing::compile};

    fn adapter(backend: Backend, driver_info: &str) -> AdapterInfo {
        AdapterInfo {
            name: "a GPU".to_owned(),
            vendor: 0,
            device: 0,
            device_type: DeviceType::Other,
            device_pci_bus_id: String::new(),
            driver: String::new(),
            driver_info: driver_info.to_owned(),
            backend,
            subgroup_min_size: 4,
            subgroup_max_size: 128,
            transient_saves_memory: Default::default(),
            #[cfg(bevy_0_20)]
            limit_bucket: None,
        }
    }

    #[test]
    fn dx12s_compiler_shows_in_the_adapters_features() {
        let with = |features| BackEnd::of_adapter(&adapter(Backend::Dx12, ""), features);
        assert_eq!(with(Features::TEXTURE_BINDING_ARRAY), Some(BackEnd::Dx12Fxc));
        assert_eq!(with(Features::SUBGROUP), Some(BackEnd::Dx12Dxc));
    }

    #[test]
    fn a_real_webgl_device_gets_the_rules_of_webgl2() {
        let gathers = "@group(0) @binding(0) var paint: texture_2d<f32>;
            @group(0) @binding(1) var tap: sampler;
            @fragment fn main() -> @location(0) vec4f { return textureGather(0, paint, tap, vec2f()); }";
        let module = compile("a.wgsl", gathers).unwrap();
        let refusals = |version| {
            Target::of_device("a GPU", Features::empty(), DownlevelFlags::all(), Limits::defaults())
                .with_adapter_back_end(&adapter(Backend::Gl, version), Features::empty())
                .check(&module)
        };
        assert!(refusals("WebGL 2.0 (OpenGL ES 3.0 Chromium)")[0].message.contains("GLSL ES 3.00"));
        assert_eq!(refusals("4.6 (Core Profile) Mesa 25.0"), []);
    }
}
