//! The front ends, through the public API. What they draw is tested in the end-to-end tests.
#![cfg(feature = "glslang")]

mod diagnostics;
mod external;
mod glsl;
mod headers;
mod hlsl;
mod limits;
mod support;
#[cfg(bevy_0_20)]
mod wesl;
mod wgsl;
