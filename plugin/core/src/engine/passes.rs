//! The passes in which Bevy draws a mesh, as their defs tell them apart.

use std::fmt;

use super::MATERIAL_BIND_GROUP;
use crate::{DefValue, Defs, Stage};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pass {
    Main3d,
    Main2d,
    /// A shadow pass and a prepass that writes only depth have the same defs.
    DepthOnly,
    Prepass,
    Deferred,
}

/// The def that each location needs, from location 0 on. An empty name is for one that is always there.
const MAIN_3D: &[&str] =
    &["", "VERTEX_NORMALS", "VERTEX_UVS_A", "VERTEX_UVS_B", "VERTEX_TANGENTS", "VERTEX_COLORS"];
const MAIN_2D: &[&str] = &["", "VERTEX_NORMALS", "VERTEX_UVS", "VERTEX_TANGENTS", "VERTEX_COLORS"];
#[rustfmt::skip]
const PREPASS_ATTRIBUTES: &[&str] = &[
    "", "VERTEX_UVS_A", "VERTEX_UVS_B", "VERTEX_NORMALS", "VERTEX_TANGENTS", "SKINNED", "SKINNED",
    "VERTEX_COLORS",
];
#[rustfmt::skip]
const PREPASS_VARYINGS: &[&str] = &[
    "VERTEX_UVS_A", "VERTEX_UVS_B", "NORMAL_PREPASS_OR_DEFERRED_PREPASS", "VERTEX_TANGENTS", "",
    "MOTION_VECTOR_PREPASS", "UNCLIPPED_DEPTH_ORTHO_EMULATION", "", "VERTEX_COLORS",
];

impl Pass {
    pub fn of(defs: &Defs) -> Option<Self> {
        let has = |name| defs.contains_key(name);
        match defs.get(MATERIAL_BIND_GROUP)? {
            DefValue::UInt(2) => Some(Self::Main2d),
            _ if has("MESH_PIPELINE") => Some(Self::Main3d),
            _ if !has("PREPASS_PIPELINE") => None,
            _ if has("DEFERRED_PREPASS") => Some(Self::Deferred),
            _ if has("NORMAL_PREPASS") || has("MOTION_VECTOR_PREPASS") => Some(Self::Prepass),
            _ => Some(Self::DepthOnly),
        }
    }

    /// The def that tells it from the main pass.
    pub fn def(self) -> Option<&'static str> {
        (!matches!(self, Self::Main3d | Self::Main2d)).then_some("PREPASS_PIPELINE")
    }

    /// The def that is set only if a stage has an input at a location.
    pub fn def_of_input(self, stage: Stage, location: u32) -> Option<&'static str> {
        let defs = match (self, stage) {
            (Self::Main3d, _) => MAIN_3D,
            (Self::Main2d, _) => MAIN_2D,
            (_, Stage::Vertex) => PREPASS_ATTRIBUTES,
            _ => PREPASS_VARYINGS,
        };
        defs.get(location as usize).copied().filter(|def| !def.is_empty())
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Main3d | Self::Main2d => "the main pass",
            Self::DepthOnly => "the shadow pass or the depth prepass",
            Self::Prepass => "the prepass",
            Self::Deferred => "the deferred pass",
        })
    }
}
