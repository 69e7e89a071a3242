//! The shader pipeline for Bevy: WGSL, GLSL, HLSL and SPIR-V compile at load time, reload as they
//! are edited, come from a cache, and are refused with a reason when the GPU cannot run them.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_shader_kiln::ShaderKilnPlugin;
//!
//! App::new().add_plugins((DefaultPlugins, ShaderKilnPlugin::default())).run();
//! ```
//!
//! That is the whole set-up. Shaders stay `Handle<Shader>`, so a material names
//! `"shaders/water.frag"` where it would name a WGSL file. [`ShaderKiln`] tells how each shader is
//! doing, and [`ShaderChanged`] tells when that changes.

#[cfg(feature = "bench")]
#[doc(hidden)]
pub mod bench;
mod defs;
mod draft;
mod files;
mod frame;
mod job;
mod kiln;
mod libraries;
mod loader;
mod measurements;
#[cfg(feature = "overlay")]
mod overlay;
mod packs;
mod plugin;
mod render;
#[cfg(feature = "shadertoy")]
pub mod shadertoy;
mod stand_in;
mod status;
mod struct_check;
#[cfg(feature = "hot_reload")]
mod watch;
mod workers;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use packs::ShaderPacksPlugin;
pub use plugin::{CacheLocation, ShaderKilnPlugin};
pub use render::{AnyPipelineDescriptor, use_variants};
pub use shader_kiln::{Code, DefValue, Diagnostic, Settings, Severity, Span, Target};
pub use stand_in::ErrorLook;
pub use status::{
    Counters, Progress, ShaderChanged, ShaderKiln, ShaderState, ShaderStatus, shaders_settled,
};
pub use struct_check::ShaderStruct;

/// A panic on one thread must not spread to the game's.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
