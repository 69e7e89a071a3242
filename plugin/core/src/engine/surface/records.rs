//! The structs and functions that a surface shader is given, as data for every language.

/// The type of a field, an argument or a result.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Type {
    Bool,
    Uint,
    Float,
    Vec2,
    Vec3,
    Vec4,
    Mat4,
    /// The struct [`LIGHT`].
    Light,
}

/// A struct.
pub(crate) struct Record {
    pub name: &'static str,
    pub fields: &'static [(&'static str, Type)],
}

/// A function that the WGSL module defines, and that the other languages call there.
pub(crate) struct EngineFunction {
    pub name: &'static str,
    pub argument: Option<(&'static str, Type)>,
    pub result: Type,
}

use Type::{Bool, Float, Mat4, Uint, Vec2, Vec3, Vec4};

pub(crate) const GLOBALS: Record = Record {
    name: "Globals",
    fields: &[("time", Float), ("delta_time", Float), ("frame_count", Uint)],
};

pub(crate) const VIEW: Record = Record {
    name: "View",
    fields: &[
        ("clip_from_world", Mat4),
        ("world_from_clip", Mat4),
        ("world_from_view", Mat4),
        ("view_from_world", Mat4),
        ("clip_from_view", Mat4),
        ("view_from_clip", Mat4),
        ("world_position", Vec3),
        ("exposure", Float),
        ("viewport", Vec4),
        ("mip_bias", Float),
    ],
};

pub(crate) const VERTEX: Record = Record {
    name: "SurfaceVertex",
    fields: &[
        ("world_position", Vec3),
        ("world_normal", Vec3),
        ("world_tangent", Vec4),
        ("uv", Vec2),
        ("uv_b", Vec2),
        ("color", Vec4),
        ("custom", Vec4),
        ("local_position", Vec3),
        ("world_origin", Vec3),
        ("tag", Uint),
    ],
};

pub(crate) const INPUT: Record = Record {
    name: "SurfaceInput",
    fields: &[
        ("world_position", Vec3),
        ("world_normal", Vec3),
        ("world_tangent", Vec4),
        ("uv", Vec2),
        ("uv_b", Vec2),
        ("color", Vec4),
        ("custom", Vec4),
        ("frag_coord", Vec4),
        ("view_direction", Vec3),
        ("world_origin", Vec3),
        ("tag", Uint),
        ("is_front", Bool),
    ],
};

pub(crate) const SURFACE: Record = Record {
    name: "Surface",
    fields: &[
        ("base_color", Vec4),
        ("emissive", Vec4),
        ("emissive_exposure_weight", Float),
        ("normal", Vec3),
        ("metallic", Float),
        ("perceptual_roughness", Float),
        ("reflectance", Float),
        ("specular_tint", Vec4),
        ("occlusion", Float),
        ("diffuse_transmission", Float),
        ("specular_transmission", Float),
        ("thickness", Float),
        ("ior", Float),
        ("attenuation_distance", Float),
        ("attenuation_color", Vec4),
        ("clearcoat", Float),
        ("clearcoat_perceptual_roughness", Float),
        ("anisotropy_strength", Float),
        ("anisotropy_rotation", Float),
        ("lightmap_exposure", Float),
        ("alpha_cutoff", Float),
        ("unlit", Bool),
        ("fog_enabled", Bool),
    ],
};

pub(crate) const LIGHT: Record =
    Record { name: "Light", fields: &[("direction", Vec3), ("color", Vec3), ("shadow", Float)] };

/// Every struct. In WGSL the first two are Bevy's own, which have more fields.
pub(crate) const RECORDS: [&Record; 6] = [&GLOBALS, &VIEW, &VERTEX, &INPUT, &SURFACE, &LIGHT];

pub(crate) const FUNCTIONS: &[EngineFunction] = &[
    EngineFunction { name: "normal_from_map", argument: Some(("texel", Vec3)), result: Vec3 },
    EngineFunction { name: "light_count", argument: None, result: Uint },
    EngineFunction { name: "get_light", argument: Some(("index", Uint)), result: Type::Light },
    EngineFunction { name: "ambient_light", argument: None, result: Vec3 },
    EngineFunction { name: "scene_depth", argument: Some(("pixel", Vec2)), result: Float },
    EngineFunction { name: "scene_distance", argument: Some(("pixel", Vec2)), result: Float },
];
