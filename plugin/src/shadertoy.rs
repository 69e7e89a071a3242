//! A material for Shadertoy shaders.
