//! What each SPIR-V capability asks of wgpu.

use wgpu_types::{DownlevelFlags, Features};

#[derive(Clone, Copy)]
pub(super) enum Need {
    Feature(Features),
    Downlevel(DownlevelFlags),
    Never,
}

const NEEDS: &[(&str, Need)] = &[
    ("Float64", Need::Feature(Features::SHADER_F64)),
    ("Float16", Need::Feature(Features::SHADER_F16)),
    ("Int64", Need::Feature(Features::SHADER_INT64)),
    ("Int64Atomics", Need::Feature(Features::SHADER_INT64_ATOMIC_MIN_MAX)),
    ("AtomicFloat32AddEXT", Need::Feature(Features::SHADER_FLOAT32_ATOMIC)),
    ("ClipDistance", Need::Feature(Features::CLIP_DISTANCES)),
    ("MultiView", Need::Feature(Features::MULTIVIEW)),
    ("Geometry", Need::Feature(Features::PRIMITIVE_INDEX)),
    ("GroupNonUniform", Need::Feature(Features::SUBGROUP)),
    ("SampledCubeArray", Need::Downlevel(DownlevelFlags::CUBE_ARRAY_TEXTURES)),
    ("SampleRateShading", Need::Downlevel(DownlevelFlags::MULTISAMPLED_SHADING)),
    ("Tessellation", Need::Never),
    ("InputAttachment", Need::Never),
];

/// What a capability needs, or `None` if every GPU has it.
pub(super) fn need(capability: &str) -> Option<Need> {
    NEEDS.iter().find(|(name, _)| *name == capability).map(|(_, need)| *need)
}
