//! What the plugin must know of the platform that it was built for.

/// Whether the game runs in a browser. There it has one thread, which cannot wait, and no disk.
pub(crate) const IS_WEB: bool = cfg!(target_arch = "wasm32");
