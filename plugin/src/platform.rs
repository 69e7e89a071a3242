//! What the plugin must know of the platform that it was built for.

/// Whether the game runs in a browser. There it has one thread, which cannot wait, and no disk.
pub(crate) const IS_WEB: bool = cfg!(target_arch = "wasm32");

/// Whether shaders may have to be written for a browser's WebGPU. A game that is built for WebGL 2
/// alone leaves that code out. The tests take that route on a desktop too.
pub(crate) const CAN_USE_WEBGPU: bool = cfg!(feature = "bench")
    || wgpu::Instance::enabled_backend_features().contains(wgpu::Backends::BROWSER_WEBGPU);
