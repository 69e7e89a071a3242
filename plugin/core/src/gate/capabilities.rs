//! The SPIR-V capabilities that wgpu can enable, to tell "never" from "naga cannot read it".

use rspirv::{dr, spirv::Capability};

use crate::{
    Code, Diagnostic,
    reflect::{self, Locator},
    spirv,
};

/// From the device features and the writer's capabilities in wgpu-hal's Vulkan adapter.
#[rustfmt::skip]
const ENABLED: &[Capability] = {
    use Capability::*;
    &[
        Shader, Matrix, Sampled1D, Image1D, ImageQuery, DerivativeControl,
        StorageImageExtendedFormats, SampledCubeArray, SampleRateShading, MultiView, Geometry,
        ClipDistance, DrawParameters, FragmentBarycentricKHR,
        Float16, Float64, Int8, Int16, Int64, Int64Atomics, Int64ImageEXT, AtomicFloat32AddEXT,
        StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess, StorageInputOutput16,
        GroupNonUniform, GroupNonUniformVote, GroupNonUniformArithmetic, GroupNonUniformBallot,
        GroupNonUniformShuffle, GroupNonUniformShuffleRelative, GroupNonUniformQuad,
        ShaderNonUniform, RuntimeDescriptorArray,
        UniformBufferArrayDynamicIndexing, SampledImageArrayDynamicIndexing,
        StorageBufferArrayDynamicIndexing, StorageImageArrayDynamicIndexing,
        UniformBufferArrayNonUniformIndexing, SampledImageArrayNonUniformIndexing,
        StorageBufferArrayNonUniformIndexing, StorageImageArrayNonUniformIndexing,
        DotProduct, DotProductInputAll, DotProductInput4x8Bit, DotProductInput4x8BitPacked,
        RayQueryKHR, RayQueryPositionFetchKHR, MeshShadingEXT, CooperativeMatrixKHR,
        VulkanMemoryModel,
    ]
};

/// Errors for what a module uses that wgpu enables on no GPU.
pub(crate) fn never_enabled(module: &dr::Module, locator: &Locator<'_>) -> Vec<Diagnostic> {
    let is_never = |capability: &Capability| !ENABLED.contains(capability);
    let used = reflect::inferred(module).into_iter().map(|found| found.capability);
    let mut never: Vec<_> = used.filter(is_never).collect();
    if never.is_empty() {
        // Not every use can be told from the grammar, so here the declaration is believed.
        never.extend(reflect::declared(module).filter(is_never));
    }
    let known =
        never.into_iter().map(|one| (reflect::capability_name(one), locator.capability(one)));
    let newer = spirv::newer_capabilities(module).into_iter().flatten();
    let errors = known.chain(newer.map(|name| (name.to_owned(), None))).map(|(name, site)| {
        let site = site.unwrap_or_else(|| locator.whole().into());
        let subject = if site.name.is_empty() { "the shader".to_owned() } else { site.label() };
        let message =
            format!("{subject} needs the capability {name}, which wgpu enables on no GPU");
        let error = site.place.error(Code::WgpuLacks, message);
        error.with_help("a better GPU will not help: rewrite the shader without it")
    });
    errors.collect()
}
