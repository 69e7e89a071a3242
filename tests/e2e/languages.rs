//! The dialects of GLSL and HLSL, the built-in headers and the external compilers.
