//! All that depends on Bevy's version, which is 0.19, or 0.20 where the `bevy_0_20` cfg is set.
//!
//! | Module | Knows |
//! |---|---|
//! | `wgsl` | How Bevy resolves imports and shader defs |
//! | `headers` | The layouts of Bevy's bindings and vertices, as GLSL and HLSL |
//! | `surface` | What a surface shader is given, and what calls it |
//! | `attributes` | The locations of Bevy's vertex attributes and varyings |
//! | `passes` | Which pass a pipeline is for, and the defs that its inputs depend on |
//! | `pipeline_defs` | The defs that Bevy gives its pipelines |
//! | `naga_version` | The names and limits of Bevy's version of naga |
//! | `crates` | Where Bevy's crates keep their shaders |

#[cfg(has_glslang)]
pub(crate) mod attributes;
#[cfg(feature = "bake")]
pub(crate) mod crates;
pub(crate) mod headers;
pub(crate) mod naga_version;
pub(crate) mod passes;
#[cfg_attr(not(feature = "bake"), allow(dead_code, reason = "a game needs only a material's defs"))]
pub(crate) mod pipeline_defs;
pub(crate) mod surface;
pub(crate) mod wgsl;

use crate::{DefValue, Defs, Diagnostic};

/// The version of Bevy that this build is for, without its patch number.
pub const BEVY_VERSION: &str = if cfg!(bevy_0_20) { "0.20" } else { "0.19" };

/// Whether a pipeline can give a WGSL `override` a value.
pub(crate) const SETS_OVERRIDES: bool = cfg!(bevy_0_20);

const MARK_OF_0_20: &str = "[Bevy 0.20]";

/// What the name of each variant in a pack starts with, so that no other version of Bevy uses it.
pub(crate) const VARIANT_MARK: Option<&str> =
    if cfg!(bevy_0_20) { Some(MARK_OF_0_20) } else { None };

/// The version of Bevy that a pack's variant was baked for.
pub(crate) fn bevy_of_variant(name: &str) -> &'static str {
    if name.starts_with(MARK_OF_0_20) { "0.20" } else { "0.19" }
}

/// A variant's name as messages show it.
pub(crate) fn without_variant_mark(name: &str) -> &str {
    name.strip_prefix(MARK_OF_0_20).map_or(name, str::trim_start)
}

/// The version of Bevy that gave a stage these defs, which shows in those that it gives every shader.
pub(crate) fn bevy_of_defs(defs: &Defs) -> Option<&'static str> {
    let is_0_20 = defs.contains_key("AVAILABLE_STORAGE_BUFFER_BINDINGS__GE_3");
    defs.contains_key("AVAILABLE_STORAGE_BUFFER_BINDINGS").then_some(if is_0_20 {
        "0.20"
    } else {
        "0.19"
    })
}

/// The def that holds a material's bind group.
pub const MATERIAL_BIND_GROUP: &str = "MATERIAL_BIND_GROUP";

/// The bind group of a 3D material, which is that def's value unless something says otherwise.
pub(crate) const MESH_3D_GROUP: u32 = 3;

/// The bind group of a UI material, a post effect or a tab of a Shadertoy project.
pub(crate) const FLAT_GROUP: u32 = 1;

/// The def that Bevy gives every shader on WebGL 2, and no shader elsewhere.
pub(crate) const WEBGL2_MARK: &str = "SIXTEEN_BYTE_ALIGNMENT";

/// The def that holds how many meshes Bevy binds at a time, where it has no storage buffers.
pub(crate) const MESH_BATCH_SIZE: &str = "PER_OBJECT_BUFFER_BATCH_SIZE";

/// The defs that say how meshes are bound on WebGL 2, for a material in this bind group.
///
/// Bevy gives them to its WGSL modules, and to some of its pipelines. It binds 4 KiB of meshes at a
/// time, and a 2D mesh is smaller than a 3D one.
pub(crate) fn webgl2_mesh_defs(material_group: Option<&DefValue>) -> Defs {
    let mesh_size: u32 = match material_group {
        Some(DefValue::UInt(2)) if cfg!(bevy_0_20) => 112,
        Some(DefValue::UInt(2)) => 96,
        _ => 176,
    };
    let metadata =
        cfg!(bevy_0_20).then(|| ("METADATA_USE_UNIFORM_BUFFERS".to_owned(), true.into()));
    metadata.into_iter().chain([(MESH_BATCH_SIZE.to_owned(), (4096 / mesh_size).into())]).collect()
}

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

/// Whether the shader at an asset path is WGSL or WESL that Bevy or another crate has embedded.
pub(crate) fn is_embedded_wgsl(path: &str) -> bool {
    path.starts_with(EMBEDDED)
        && (path.ends_with(".wgsl") || cfg!(bevy_0_20) && path.ends_with(".wesl"))
}

impl Diagnostic {
    /// Whether it is in one of Bevy's modules or our headers, which get other defs on another GPU.
    pub fn is_in_the_engine(&self) -> bool {
        is_engine_file(&self.file)
    }
}
