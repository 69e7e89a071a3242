//! Finds the features that a module needs by asking the validator that wgpu will ask.
//!
//! Capabilities are taken away until it objects. That cannot drift from wgpu's verdict, as a
//! second copy of its rules would.

use naga::{
    WithSpan,
    compact::{KeepUnused, compact},
    valid::{Capabilities as C, ModuleInfo, ValidationError, ValidationFlags, Validator},
};
use rspirv::spirv::Capability as Spv;
use wgpu_types::{DownlevelFlags as D, Features as F};

use super::Analysis;
use crate::{
    Code, Diagnostic,
    diagnostic::with_causes,
    engine::naga_version::CLIP_DISTANCES_CAPABILITY,
    reflect::Locator,
    reflection::Site,
    requirement::{Need, Requirement},
};

/// One of naga's capabilities.
struct CapabilityRow {
    capability: C,
    /// The feature or flag that turns it on, or `None` if wgpu never does.
    switch: Option<Need>,
    what: &'static str,
    spirv: Option<Spv>,
    /// How source spells it, for when the module has no line. A `*` at the end matches any rest.
    words: &'static str,
}

const fn feature(
    capability: C,
    switch: F,
    spirv: Option<Spv>,
    text: [&'static str; 2],
) -> CapabilityRow {
    CapabilityRow {
        capability,
        switch: Some(Need::Features(switch)),
        what: text[0],
        spirv,
        words: text[1],
    }
}

const fn flag(
    capability: C,
    switch: D,
    spirv: Option<Spv>,
    text: [&'static str; 2],
) -> CapabilityRow {
    CapabilityRow {
        switch: Some(Need::Downlevel(switch)),
        ..feature(capability, F::empty(), spirv, text)
    }
}

const fn never(capability: C, spirv: Option<Spv>, text: [&'static str; 2]) -> CapabilityRow {
    CapabilityRow { switch: None, ..feature(capability, F::empty(), spirv, text) }
}

const NON_UNIFORM: Option<Spv> = Some(Spv::ShaderNonUniform);
const INDEXING: &str = "nonuniformEXT NonUniformResourceIndex binding_array";

/// The capabilities that few shaders need. Where either of two will do, the one that asks more of a
/// GPU comes first, so that it is removed first.
#[rustfmt::skip]
const RARE: &[CapabilityRow] = &[
    never(C::CULL_DISTANCE, Some(Spv::CullDistance), ["cull distances", "gl_CullDistance SV_CullDistance*"]),
    #[cfg(not(bevy_0_20))]
    never(C::RAY_TRACING_PIPELINE, None, ["a ray tracing pipeline", "ray_generation ray_payload incoming_ray_payload"]),
    #[cfg(bevy_0_20)]
    feature(C::RAY_TRACING_PIPELINE, F::EXPERIMENTAL_RAY_TRACING_PIPELINES, None, ["a ray tracing pipeline", "ray_generation ray_payload incoming_ray_payload"]),
    #[cfg(bevy_0_20)]
    feature(C::SHADER_INT16, F::SHADER_I16, Some(Spv::Int16), ["16-bit integers", "i16* u16* int16_t* uint16_t*"]),
    feature(C::FLOAT64, F::SHADER_F64, Some(Spv::Float64), ["64-bit floats", "f64 double* dvec* dmat*"]),
    feature(C::SHADER_FLOAT16, F::SHADER_F16, Some(Spv::Float16), ["16-bit floats", "f16* vec2h vec3h vec4h float16_t*"]),
    feature(C::SHADER_INT64, F::SHADER_INT64, Some(Spv::Int64), ["64-bit integers", "u64* i64* int64_t* uint64_t* r64uint"]),
    feature(C::SHADER_INT64_ATOMIC_ALL_OPS, F::SHADER_INT64_ATOMIC_ALL_OPS, Some(Spv::Int64Atomics), ["64-bit atomics", "atomic*"]),
    feature(C::SHADER_INT64_ATOMIC_MIN_MAX, F::SHADER_INT64_ATOMIC_MIN_MAX, Some(Spv::Int64Atomics), ["64-bit atomic min and max", "atomic*"]),
    feature(C::SHADER_FLOAT32_ATOMIC, F::SHADER_FLOAT32_ATOMIC, Some(Spv::AtomicFloat32AddEXT), ["float atomics", "atomic*"]),
    feature(C::TEXTURE_ATOMIC, F::TEXTURE_ATOMIC, None, ["texture atomics", "textureAtomic* imageAtomic*"]),
    feature(C::TEXTURE_INT64_ATOMIC, F::TEXTURE_INT64_ATOMIC, Some(Spv::Int64ImageEXT), ["64-bit texture atomics", "textureAtomic*"]),
    feature(C::STORAGE_TEXTURE_16BIT_NORM_FORMATS, F::TEXTURE_FORMAT_16BIT_NORM, None, ["16-bit normalized storage formats", ""]),
    feature(C::TEXTURE_EXTERNAL, F::EXTERNAL_TEXTURE, None, ["external textures", "texture_external"]),
    feature(C::MEMORY_DECORATION_COHERENT, F::MEMORY_DECORATION_COHERENT, None, ["coherent memory", "coherent"]),
    feature(C::MEMORY_DECORATION_VOLATILE, F::MEMORY_DECORATION_VOLATILE, None, ["volatile memory", "volatile"]),
    feature(C::IMMEDIATES, F::IMMEDIATES, None, ["immediates (push constants)", "immediate push_constant"]),
    feature(C::PRIMITIVE_INDEX, F::PRIMITIVE_INDEX, Some(Spv::Geometry), ["the primitive index", "primitive_index gl_PrimitiveID SV_PrimitiveID"]),
    feature(CLIP_DISTANCES_CAPABILITY, F::CLIP_DISTANCES, Some(Spv::ClipDistance), ["clip distances", "clip_distances gl_ClipDistance SV_ClipDistance*"]),
    feature(C::MULTIVIEW, F::MULTIVIEW, Some(Spv::MultiView), ["the view index", "view_index gl_ViewIndex SV_ViewID"]),
    feature(C::DRAW_INDEX, F::SHADER_DRAW_INDEX, Some(Spv::DrawParameters), ["the draw index", "draw_index gl_DrawID*"]),
    feature(C::SHADER_BARYCENTRICS, F::SHADER_BARYCENTRICS, Some(Spv::FragmentBarycentricKHR), ["barycentrics", "barycentric* gl_BaryCoord*"]),
    feature(C::PER_VERTEX, F::SHADER_PER_VERTEX, Some(Spv::FragmentBarycentricKHR), ["per-vertex inputs", "per_vertex pervertex*"]),
    feature(C::EARLY_DEPTH_TEST, F::SHADER_EARLY_DEPTH_TEST, None, ["control of the depth test", "early_depth_test early_fragment_tests earlydepthstencil depth_*"]),
    feature(C::DUAL_SOURCE_BLENDING, F::DUAL_SOURCE_BLENDING, None, ["dual-source blending", "blend_src index"]),
    feature(C::SUBGROUP_VERTEX_STAGE, F::SUBGROUP_VERTEX, Some(Spv::GroupNonUniform), ["subgroup operations in the vertex stage", "subgroup* quad* Wave*"]),
    feature(C::SUBGROUP_BARRIER, F::SUBGROUP_BARRIER, Some(Spv::GroupNonUniform), ["subgroup barriers", "subgroupBarrier subgroupMemoryBarrier*"]),
    feature(C::SUBGROUP, F::SUBGROUP, Some(Spv::GroupNonUniform), ["subgroups", "subgroup* num_subgroups quadSwap* quadBroadcast gl_Subgroup* Wave*"]),
    feature(C::BUFFER_BINDING_ARRAY, F::BUFFER_BINDING_ARRAY, None, ["arrays of uniform buffers", "binding_array"]),
    feature(C::STORAGE_BUFFER_BINDING_ARRAY, F::BUFFER_BINDING_ARRAY.union(F::STORAGE_RESOURCE_BINDING_ARRAY), None, ["arrays of storage buffers", "binding_array"]),
    feature(C::STORAGE_TEXTURE_BINDING_ARRAY, F::TEXTURE_BINDING_ARRAY.union(F::STORAGE_RESOURCE_BINDING_ARRAY), None, ["arrays of storage textures", "binding_array"]),
    feature(C::ACCELERATION_STRUCTURE_BINDING_ARRAY, F::ACCELERATION_STRUCTURE_BINDING_ARRAY, None, ["arrays of acceleration structures", "binding_array"]),
    feature(C::BUFFER_BINDING_ARRAY_NON_UNIFORM_INDEXING, F::UNIFORM_BUFFER_BINDING_ARRAYS, NON_UNIFORM, ["non-uniform indexing of uniform buffers", INDEXING]),
    feature(C::STORAGE_BUFFER_BINDING_ARRAY_NON_UNIFORM_INDEXING, F::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING, NON_UNIFORM, ["non-uniform indexing of storage buffers", INDEXING]),
    feature(C::STORAGE_TEXTURE_BINDING_ARRAY_NON_UNIFORM_INDEXING, F::STORAGE_TEXTURE_ARRAY_NON_UNIFORM_INDEXING, NON_UNIFORM, ["non-uniform indexing of storage textures", INDEXING]),
    feature(C::RAY_HIT_VERTEX_POSITION, F::EXPERIMENTAL_RAY_HIT_VERTEX_RETURN, None, ["the vertices of a ray's hit", "vertex_return"]),
    feature(C::RAY_QUERY, F::EXPERIMENTAL_RAY_QUERY, Some(Spv::RayQueryKHR), ["ray queries", "ray_query acceleration_structure"]),
    feature(C::MESH_SHADER_POINT_TOPOLOGY, F::EXPERIMENTAL_MESH_SHADER_POINTS, None, ["mesh shaders that make points", "point_index"]),
    feature(C::MESH_SHADER, F::EXPERIMENTAL_MESH_SHADER, Some(Spv::MeshShadingEXT), ["mesh shaders", "mesh task* per_primitive"]),
    feature(C::COOPERATIVE_MATRIX, F::EXPERIMENTAL_COOPERATIVE_MATRIX, Some(Spv::CooperativeMatrixKHR), ["cooperative matrices", "coop_mat*"]),
];

/// What Bevy's own materials need. Trying these one by one saves searching for them among the rest.
#[rustfmt::skip]
const COMMON: &[CapabilityRow] = &[
    flag(C::CUBE_ARRAY_TEXTURES, D::CUBE_ARRAY_TEXTURES, Some(Spv::SampledCubeArray), ["cube array textures", "texture_cube_array texture_depth_cube_array"]),
    flag(C::MULTISAMPLED_SHADING, D::MULTISAMPLED_SHADING, Some(Spv::SampleRateShading), ["per-sample shading", "sample_index gl_SampleID SV_SampleIndex sample"]),
    flag(C::SHADER_FLOAT16_IN_FLOAT32, D::SHADER_F16_IN_F32, None, ["half floats packed in 32 bits", "pack2x16float unpack2x16float quantizeToF16"]),
    feature(C::TEXTURE_AND_SAMPLER_BINDING_ARRAY, F::TEXTURE_BINDING_ARRAY, None, ["arrays of textures or samplers", "binding_array"]),
    feature(C::TEXTURE_AND_SAMPLER_BINDING_ARRAY_NON_UNIFORM_INDEXING, F::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING, NON_UNIFORM, ["non-uniform indexing of textures or samplers", INDEXING]),
];

/// The feature or downlevel flag that gives one of naga's capabilities.
pub(super) fn switch(bits: u64) -> Option<Need> {
    RARE.iter().chain(COMMON).find(|row| row.capability.bits() == bits)?.switch
}

type ValidationFailure = Box<WithSpan<ValidationError>>;

fn validate(module: &naga::Module, capabilities: C) -> Result<ModuleInfo, ValidationFailure> {
    Validator::new(ValidationFlags::all(), capabilities).validate(module).map_err(Box::new)
}

struct CapabilitySearch<'a> {
    module: &'a naga::Module,
    /// The capabilities that are left, with which the module is valid.
    kept: C,
    info: Option<ModuleInfo>,
    needed: Vec<(&'static CapabilityRow, ValidationFailure)>,
}

impl CapabilitySearch<'_> {
    fn remove_unneeded(&mut self, rows: &'static [CapabilityRow]) {
        let fewer = rows.iter().fold(self.kept, |kept, row| kept - row.capability);
        match (validate(self.module, fewer), rows) {
            (Ok(info), _) => (self.kept, self.info) = (fewer, Some(info)),
            (Err(objection), [row]) => self.needed.push((row, objection)),
            (Err(_), _) => {
                rows.chunks(rows.len().div_ceil(2)).for_each(|half| self.remove_unneeded(half))
            }
        }
    }
}

/// Records what the module needs, and gives the validator's analysis of it.
pub(super) fn run(
    module: &naga::Module,
    locator: &Locator<'_>,
    analysis: &mut Analysis,
) -> Result<ModuleInfo, Diagnostic> {
    if let Ok(info) = validate(module, C::empty()) {
        return Ok(info);
    }
    let mut search = CapabilitySearch { module, kept: C::all(), info: None, needed: Vec::new() };
    std::iter::once(RARE).chain(COMMON.chunks(1)).for_each(|rows| search.remove_unneeded(rows));
    let Some(info) = search.info else {
        let reason = search.needed.first().map(|(_, objection)| with_causes(objection));
        return Err(Diagnostic::internal(locator.path(), reason.unwrap_or_default()));
    };

    let alone: Vec<_> = (0..module.entry_points.len())
        .map(|index| {
            let mut alone = module.clone();
            alone.entry_points = vec![alone.entry_points.swap_remove(index)];
            compact(&mut alone, KeepUnused::No);
            alone
        })
        .collect();
    for (row, objection) in search.needed {
        let Site { name, place } = locate(module, row, &objection, locator);
        let subject = if name.is_empty() { "the shader".to_owned() } else { format!("`{name}`") };
        let spirv = row.spirv.map(|name| format!(" (the capability {name:?})")).unwrap_or_default();
        let what = format!("{subject} needs {}{spirv}", row.what);
        if row.switch.is_none() {
            let error = place.error(Code::WgpuLacks, what + ", which wgpu enables on no GPU");
            analysis.obstacles.push(error.with_help("rewrite the shader without it"));
            continue;
        }
        let uses = |entry: &usize| validate(&alone[*entry], search.kept - row.capability).is_err();
        let users = (0..alone.len()).filter(uses).collect();
        analysis.require(Requirement {
            need: Need::Naga(row.capability.bits()),
            what,
            place,
            users,
        });
    }
    Ok(info)
}

fn locate(
    module: &naga::Module,
    row: &CapabilityRow,
    objection: &ValidationFailure,
    locator: &Locator<'_>,
) -> Site {
    let holds = |variable: &naga::GlobalVariable, ty| match module.types[variable.ty].inner {
        naga::TypeInner::BindingArray { base, .. } | naga::TypeInner::Array { base, .. } => {
            base == ty || variable.ty == ty
        }
        _ => variable.ty == ty,
    };
    let mut variables = module.global_variables.iter().map(|(_, variable)| variable);
    let (variable, function) = match objection.as_inner() {
        ValidationError::GlobalVariable { handle, .. } => {
            (Some(&module.global_variables[*handle]), None)
        }
        ValidationError::Type { handle, .. } => {
            (variables.find(|found| found.binding.is_some() && holds(found, *handle)), None)
        }
        ValidationError::Function { name, .. } | ValidationError::EntryPoint { name, .. } => {
            (None, Some(name.as_str()))
        }
        _ => (None, None),
    };
    let mut spans = objection.spans().map(|(span, _)| *span).collect::<Vec<_>>().into_iter().rev();
    let in_code = matches!(objection.as_inner(), ValidationError::Function { .. });
    (variable.map(|variable| locator.variable(module, variable)))
        .or_else(|| {
            spans
                .next()
                .filter(|_| in_code)
                .and_then(|span| locator.instruction(span))
                .map(Site::from)
        })
        .or_else(|| locator.capability(row.spirv?))
        .unwrap_or_else(|| locator.words(row.words, function).into())
}

#[cfg(test)]
mod tests {
    use wgpu_naga_bridge::features_to_naga_capabilities as bridge;

    use super::*;

    #[test]
    fn the_table_agrees_with_wgpu_on_every_capability() {
        let rows = || RARE.iter().chain(COMMON);
        assert_eq!(rows().fold(C::empty(), |all, row| all | row.capability), C::all());
        for row in rows() {
            let enabled = match row.switch {
                Some(Need::Features(features)) => bridge(features, D::empty()),
                Some(Need::Downlevel(flags)) => bridge(F::empty(), flags),
                _ => !bridge(F::all(), D::all()),
            };
            assert!(enabled.contains(row.capability), "{}", row.what);
        }
    }
}
