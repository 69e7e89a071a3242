//! All that depends on Bevy's version, which is 0.19.
//!
//! | Module | Knows |
//! |---|---|
//! | `wgsl` | How Bevy resolves imports and shader defs |
//! | `headers` | The layouts of Bevy's bindings and vertices, as GLSL and HLSL |
//! | `attributes` | The locations of Bevy's vertex attributes and varyings |
//! | `pipeline_defs` | The defs that Bevy gives its pipelines |
//! | `crates` | Where Bevy's crates keep their shaders |

#[cfg(feature = "glslang")]
pub(crate) mod attributes;
#[cfg(feature = "bake")]
pub(crate) mod crates;
pub(crate) mod headers;
#[cfg(feature = "bake")]
pub(crate) mod pipeline_defs;
pub(crate) mod wgsl;

use crate::Diagnostic;

/// The def that holds a material's bind group.
pub const MATERIAL_BIND_GROUP: &str = "MATERIAL_BIND_GROUP";

/// The bind group of a 3D material, which is that def's value unless something says otherwise.
pub(crate) const MESH_3D_GROUP: u32 = 3;

/// The asset source of the files that crates add with `embedded_asset!`.
pub(crate) const EMBEDDED: &str = "embedded://";

/// Whether a crate, or a WGSL module that is named after its crate, is taken to be Bevy's.
pub(crate) fn is_bevy_name(name: &str) -> bool {
    name.starts_with("bevy_")
}

/// Whether the file at an asset path is one of Bevy's own WGSL modules, or a built-in header.
pub(crate) fn is_engine_file(path: &str) -> bool {
    path.strip_prefix(EMBEDDED).is_some_and(is_bevy_name) || path.starts_with(headers::SOURCE)
}

/// Whether the shader at an asset path is WGSL that Bevy or another crate has embedded.
pub(crate) fn is_embedded_wgsl(path: &str) -> bool {
    path.starts_with(EMBEDDED) && path.ends_with(".wgsl")
}

impl Diagnostic {
    /// Whether it is in one of Bevy's modules or our headers, which get other defs on another GPU.
    pub fn is_in_the_engine(&self) -> bool {
        is_engine_file(&self.file)
    }
}
