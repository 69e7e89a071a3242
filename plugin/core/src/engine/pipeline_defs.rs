//! The defs that Bevy gives its pipelines, and how they follow the GPU.

use std::{ops::RangeInclusive, sync::LazyLock};

use super::{MATERIAL_BIND_GROUP, MESH_BATCH_SIZE, WEBGL2_MARK, webgl2_mesh_defs};
use crate::{DefValue, Target, defs::Defs};

/// Numbers that Bevy's modules cannot do without.
const NUMBERS: &str = "MAX_DIRECTIONAL_LIGHTS=10 MAX_CASCADES_PER_LIGHT=4 MAX_RECT_LIGHTS=8 \
    SORTED_FRAGMENT_MAX_COUNT=8 SCREEN_SPACE_SPECULAR_TRANSMISSION_BLUR_TAPS=8 \
    TONEMAPPING_LUT_TEXTURE_BINDING_INDEX=18 TONEMAPPING_LUT_SAMPLER_BINDING_INDEX=19";
const MESH: &str =
    "VERTEX_OUTPUT_INSTANCE_INDEX VERTEX_POSITIONS VERTEX_NORMALS VERTEX_UVS VERTEX_UVS_A";
const FULL_MESH: &str = "VERTEX_TANGENTS VERTEX_COLORS VERTEX_UVS_B";
const FORWARD: &str = "MESH_PIPELINE SHADOW_FILTER_METHOD_GAUSSIAN VIEW_PROJECTION_PERSPECTIVE";
const FULL_VIEW: &str = "DEPTH_PREPASS NORMAL_PREPASS MOTION_VECTOR_PREPASS LOAD_PREPASS_NORMALS \
    ENVIRONMENT_MAP IRRADIANCE_VOLUME IRRADIANCE_VOLUMES_ARE_USABLE DISTANCE_FOG CLUSTERED_DECALS_ARE_USABLE";
const TONEMAPPED: &str = "TONEMAP_IN_SHADER TONEMAP_METHOD_TONY_MC_MAPFACE";
const PREPASS: &str = "PREPASS_PIPELINE PREPASS_FRAGMENT DEPTH_PREPASS NORMAL_PREPASS NORMAL_PREPASS_OR_DEFERRED_PREPASS";
const DEFERRED: &str =
    "DEFERRED_PREPASS MOTION_VECTOR_PREPASS MOTION_VECTOR_PREPASS_OR_DEFERRED_PREPASS";
const MESH_2D: &str = "MATERIAL_BIND_GROUP=2 TONEMAPPING_LUT_TEXTURE_BINDING_INDEX=2 TONEMAPPING_LUT_SAMPLER_BINDING_INDEX=3";
/// A UI material, a post effect or a tab of a Shadertoy project.
const FLAT: &str = "MATERIAL_BIND_GROUP=1";
const SHADOW: &str =
    "PREPASS_PIPELINE DEPTH_PREPASS NORMAL_PREPASS_OR_DEFERRED_PREPASS MAY_DISCARD";

/// The defs of Bevy's usual pipelines. The first set is a plain 3D material's, and the last is for
/// a shader with no pipeline.
const SETS: &[&[&str]] = &[
    &[MESH, FORWARD],
    &[MESH, FORWARD, FULL_MESH, FULL_VIEW, TONEMAPPED],
    &[MESH, PREPASS],
    &[MESH, PREPASS, FULL_MESH, DEFERRED],
    &[MESH, MESH_2D, TONEMAPPED],
    &[FLAT],
    &[FLAT, "SCENE_DEPTH"],
    &[FLAT, "SCENE_DEPTH SCENE_DEPTH_MULTISAMPLED"],
    &[],
];

/// Other defs that Bevy may give a material's shader.
const OTHERS: &str = "MULTISAMPLED SKINNED MORPH_TARGETS MAY_DISCARD LIGHTMAP OIT_ENABLED DEBAND_DITHER \
    VISIBILITY_RANGE_DITHER TEMPORAL_JITTER SCREEN_SPACE_AMBIENT_OCCLUSION PREMULTIPLY_ALPHA ALPHA_TO_COVERAGE";

/// More of those, which only Bevy 0.20 has.
const OTHERS_OF_0_20: &str = if cfg!(bevy_0_20) {
    "MATERIAL_OIT_ENABLED VERTEX_POSITIONS_COMPRESSED VERTEX_NORMALS_COMPRESSED VERTEX_TANGENTS_COMPRESSED \
    VERTEX_UVS_COMPRESSED VERTEX_UVS_A_COMPRESSED VERTEX_UVS_B_COMPRESSED"
} else {
    ""
};

/// The defs that Bevy sets only on a GPU with binding arrays.
const BINDLESS: &str = "BINDLESS MULTIPLE_LIGHT_PROBES_IN_ARRAY MULTIPLE_LIGHTMAPS_IN_ARRAY CLUSTERED_DECALS_ARE_USABLE LIGHT_TEXTURES";
/// The defs that Bevy sets on WebGL 2, besides those of [`webgl2_mesh_defs`].
const NO_STORAGE: &str = "SKINS_USE_UNIFORM_BUFFERS SIXTEEN_BYTE_ALIGNMENT \
    NO_ARRAY_TEXTURES_SUPPORT NO_CUBE_ARRAY_TEXTURES_SUPPORT WEBGL2 MAX_DIRECTIONAL_LIGHTS=1 MAX_CASCADES_PER_LIGHT=1";
const STORAGE_BUFFERS: &str = "AVAILABLE_STORAGE_BUFFER_BINDINGS";
const STORAGE_BUFFER_LIMIT: &str = "GPU_MAX_STORAGE_BUFFERS_PER_SHADER_STAGE";
/// WESL cannot compare numbers, so Bevy 0.20 has a def for each range of storage buffers that matters.
const STORAGE_BUFFER_FLAGS: &[(&str, RangeInclusive<u32>)] = if cfg!(bevy_0_20) {
    &[
        ("AVAILABLE_STORAGE_BUFFER_BINDINGS__GE_3", 3..=u32::MAX),
        ("AVAILABLE_STORAGE_BUFFER_BINDINGS__GE_6", 6..=u32::MAX),
    ]
} else {
    &[]
};

fn parse(words: &str) -> impl Iterator<Item = (String, DefValue)> {
    words.split_whitespace().map(|word| {
        let (name, value) = word.split_once('=').unwrap_or((word, "true"));
        (name.to_owned(), value.into())
    })
}

/// The usual pipelines' defs on a target, or those of them that matter.
pub(crate) fn usual(target: &Target, matters: impl Fn(&str) -> bool) -> Vec<Defs> {
    static PARSED: LazyLock<Vec<Defs>> = LazyLock::new(|| {
        SETS.iter()
            .map(|parts| [NUMBERS].iter().chain(*parts).flat_map(|part| parse(part)).collect())
            .collect()
    });
    let chosen = |set: &Defs| {
        let chosen = set.iter().filter(|(name, _)| matters(name));
        adapted(&chosen.map(|(name, value)| (name.clone(), value.clone())).collect(), target.defs())
    };
    PARSED.iter().map(chosen).collect()
}

fn set_of(parts: &[&str], target: &Target) -> Defs {
    adapted(&[NUMBERS].iter().chain(parts).flat_map(|part| parse(part)).collect(), target.defs())
}

/// The defs of the plainest pipeline of the kind of material that has this bind group.
pub(crate) fn of_plain_material(group: u32, target: &Target) -> Defs {
    let parts: &[&str] = match group {
        1 => &[FLAT],
        2 => &[MESH, MESH_2D],
        _ => &[MESH, FORWARD],
    };
    let mut defs = set_of(parts, target);
    defs.insert(MATERIAL_BIND_GROUP.to_owned(), group.into());
    defs
}

/// The defs of the forward, the deferred and the shadow pass of a 3D material.
pub(crate) fn of_mesh_passes(target: &Target) -> [Defs; 3] {
    [&[MESH, FORWARD][..], &[MESH, PREPASS, DEFERRED], &[MESH, SHADOW]]
        .map(|parts| set_of(parts, target))
}

/// Whether a def reaches only the shaders that import the module with Bevy's lights.
pub(crate) fn is_brought_by_a_module(name: &str) -> bool {
    matches!(name, "MAX_DIRECTIONAL_LIGHTS" | "MAX_CASCADES_PER_LIGHT" | "MAX_RECT_LIGHTS")
}

/// Whether Bevy sets this def by itself, for some pipelines and not for others.
pub(crate) fn is_bevys(name: &str) -> bool {
    let mut words = SETS.iter().copied().flatten().chain(&[BINDLESS, OTHERS, OTHERS_OF_0_20]);
    ["STANDARD_MATERIAL_", "TONEMAP_METHOD_", "SHADOW_FILTER_METHOD_"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
        || words.any(|words| words.split_whitespace().any(|word| word == name))
}

/// Whether this def follows from the GPU alone.
pub(crate) fn follows_gpu(name: &str) -> bool {
    name == STORAGE_BUFFERS
        || Target::is_def(name)
        || STORAGE_BUFFER_FLAGS.iter().any(|(flag, _)| *flag == name)
        || parse(NO_STORAGE).chain(webgl2_mesh_defs(None)).any(|(known, _)| known == name)
}

/// Whether this def needs a cargo feature of Bevy's that swaps one module for another, as meshlets do.
pub(crate) fn needs_cargo_feature(name: &str) -> bool {
    name.starts_with("MESHLET_")
}

/// A pipeline's defs without the one that makes its material bindless, if Bevy may deny it that on
/// this target. It denies it to a material with arrays of buffers, on a GPU that lacks those.
pub(crate) fn without_bindless(defs: &Defs, target: &Target) -> Option<Defs> {
    if target.defs().contains_key("GPU_HAS_BUFFER_BINDING_ARRAY") || !defs.contains_key("BINDLESS")
    {
        return None;
    }
    let mut plain = defs.clone();
    plain.remove("BINDLESS");
    Some(plain)
}

/// Whether a GPU, which is given by [`Target::defs`], is like WebGL 2 in having no storage buffers.
pub(crate) fn lacks_storage_buffers(of_target: &Defs) -> bool {
    of_target.get(STORAGE_BUFFER_LIMIT) == Some(&DefValue::UInt(0))
}

/// A pipeline's defs as Bevy would make them on a GPU, which is given by [`Target::defs`].
pub(crate) fn adapted(defs: &Defs, of_target: &Defs) -> Defs {
    let mut defs = defs.clone();
    if !of_target.contains_key("GPU_HAS_TEXTURE_BINDING_ARRAY") {
        for (name, _) in parse(BINDLESS) {
            defs.remove(&name);
        }
    }
    // Bevy 0.20 sets the first only where it sets the second.
    if cfg!(bevy_0_20) && defs.contains_key("MATERIAL_OIT_ENABLED") {
        defs.insert("OIT_ENABLED".to_owned(), true.into());
    }
    if let Some(count) = of_target.get(STORAGE_BUFFER_LIMIT) {
        defs.insert(STORAGE_BUFFERS.to_owned(), count.clone());
        for (flag, range) in STORAGE_BUFFER_FLAGS {
            let is_set = matches!(count, DefValue::UInt(count) if range.contains(count));
            defs.insert((*flag).to_owned(), is_set.into());
        }
        // A recording from WebGL 2 knows the numbers better.
        if lacks_storage_buffers(of_target)
            && !defs.contains_key(MESH_BATCH_SIZE)
            && !defs.contains_key(WEBGL2_MARK)
        {
            let of_meshes = webgl2_mesh_defs(defs.get(MATERIAL_BIND_GROUP));
            defs.extend(parse(NO_STORAGE).chain(of_meshes));
        }
    }
    defs
}
