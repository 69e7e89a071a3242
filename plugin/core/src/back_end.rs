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

    /// Its name in profiles.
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

/// Its name in messages.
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
