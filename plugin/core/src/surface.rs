//! Makes a surface shader of GLSL, HLSL or Slang into one of WGSL, which can import Bevy's lighting.
//!
//! The author's functions are compiled once, as a fragment shader that calls both of them. `functions`
//! takes that apart, and naga writes it as WGSL. For each pass, `join` composes that text with the glue.

pub(crate) mod functions;
pub(crate) mod join;
