//! The SPIR-V that goes straight to a Vulkan driver, without wgpu reading it.

use std::num::NonZero;

use naga::back::{pipeline_constants::process_overrides, spv};
use wgpu_types::BindGroupLayoutEntry;

use crate::{
    Code, Compiler, Diagnostic, Module, Stage, back::validate, containment::contained,
    diagnostic::with_causes, key::KeyHasher,
};

/// All that wgpu-hal lets naga use, less the two that depend on what wgpu does not tell: integer
/// dot products and 8-bit integers. naga does without those, and the gate has seen to the rest.
const CAPABILITIES: &[spv::Capability] = {
    use spv::Capability::*;
    &[
        Shader,
        Matrix,
        Sampled1D,
        Image1D,
        ImageQuery,
        DerivativeControl,
        StorageImageExtendedFormats,
        SampledCubeArray,
        SampleRateShading,
        MultiView,
        Geometry,
        GroupNonUniform,
        GroupNonUniformVote,
        GroupNonUniformArithmetic,
        GroupNonUniformBallot,
        GroupNonUniformShuffle,
        GroupNonUniformShuffleRelative,
        GroupNonUniformQuad,
        ShaderNonUniform,
        StorageImageWriteWithoutFormat,
        RayQueryKHR,
        RayQueryPositionFetchKHR,
        Int64,
        Float16,
        Int64Atomics,
        Int64ImageEXT,
        AtomicFloat32AddEXT,
        ClipDistance,
        FragmentBarycentricKHR,
        DrawParameters,
        CooperativeMatrixKHR,
        VulkanMemoryModel,
    ]
};

/// One stage of a pipeline, as far as it decides what the driver gets.
#[derive(Clone, Copy, Debug)]
pub struct DriverStage<'a> {
    /// The stage.
    pub stage: Stage,
    /// The entry point. Without a name, the module has just one for this stage.
    pub entry_point: Option<&'a str>,
    /// The name that the pipeline asks for.
    pub served_as: &'a str,
    /// The entries of each bind group.
    pub groups: &'a [&'a [BindGroupLayoutEntry]],
    /// Whether workgroup memory starts as zeroes.
    pub zeroes_workgroup_memory: bool,
}

impl Compiler {
    /// The SPIR-V that wgpu's Vulkan back end would write for one stage of a pipeline. It is cached.
    pub fn for_driver(
        &self,
        module: &Module,
        stage: &DriverStage<'_>,
    ) -> Result<Vec<u8>, Vec<Diagnostic>> {
        let binding_map = binding_map(stage.groups);
        let mut hasher = KeyHasher::of_this_build();
        hasher.add("module", module.wgsl().map_or(module.spirv(), str::as_bytes));
        hasher.add("stage", format!("{:?}", DriverStage { groups: &[], ..*stage }));
        for (from, to) in &binding_map {
            let numbers = [from.group, from.binding, to.binding_array_size.unwrap_or(0)];
            hasher.add("binding", bytemuck::bytes_of(&numbers));
        }
        let key = hasher.finish();
        if let Some(bytes) = self.stored(key) {
            return Ok(bytes);
        }
        let bytes = contained(&module.path, || {
            write_for_driver(module, stage, binding_map.clone()).map_err(|complaint| {
                let message =
                    format!("naga cannot write this shader for a Vulkan driver: {complaint}");
                Diagnostic::error(Code::NagaLacks, &module.path, message).into()
            })
        })?;
        // Trouble with the cache has been reported for the module itself.
        let _ = self.store(key, &module.path, || bytes.clone());
        Ok(bytes)
    }
}

/// wgpu numbers a group's entries 0, 1, 2 and so on, in the order of their bindings.
fn binding_map(groups: &[&[BindGroupLayoutEntry]]) -> spv::BindingMap {
    let mut map = spv::BindingMap::new();
    for (group, entries) in (0..).zip(groups) {
        let mut entries: Vec<_> =
            entries.iter().map(|entry| (entry.binding, entry.count)).collect();
        entries.sort_unstable();
        for (rank, (binding, count)) in (0..).zip(entries) {
            let binding_array_size = count.map(NonZero::get);
            let place =
                spv::BindingInfo { descriptor_set: group, binding: rank, binding_array_size };
            map.insert(naga::ResourceBinding { group, binding }, place);
        }
    }
    map
}

fn write_for_driver(
    module: &Module,
    stage: &DriverStage<'_>,
    binding_map: spv::BindingMap,
) -> Result<Vec<u8>, String> {
    let mut read = module.read()?;
    let shader_stage =
        keep_entry_point(&mut read, stage.stage, stage.entry_point, stage.served_as)?;
    let info = validate(&read)?;
    let (read, info) =
        process_overrides(&read, &info, Some((shader_stage, stage.served_as)), &Default::default())
            .map_err(|error| with_causes(&error))?;
    let has_subgroups = module.reflection.capabilities.iter().any(|name| name.starts_with("Group"));
    // Bevy makes its modules unchecked, and wgpu flips Y in the viewport.
    let options = spv::Options {
        lang_version: if has_subgroups { (1, 3) } else { (1, 0) },
        flags: spv::WriterFlags::FORCE_POINT_SIZE,
        capabilities: Some(CAPABILITIES.iter().copied().collect()),
        fake_missing_bindings: false,
        binding_map,
        zero_initialize_workgroup_memory: if stage.zeroes_workgroup_memory {
            spv::ZeroInitializeWorkgroupMemoryMode::Polyfill
        } else {
            spv::ZeroInitializeWorkgroupMemoryMode::None
        },
        force_loop_bounding: false,
        use_storage_input_output_16: false,
        ..Default::default()
    };
    let entry = spv::PipelineOptions { shader_stage, entry_point: stage.served_as.to_owned() };
    let words = spv::write_vec(&read, &info, &options, Some(&entry));
    Ok(bytemuck::cast_slice(&words.map_err(|error| with_causes(&error))?).to_vec())
}

/// Drops every other entry point, and renames this one.
fn keep_entry_point(
    module: &mut naga::Module,
    stage: Stage,
    name: Option<&str>,
    new_name: &str,
) -> Result<naga::ShaderStage, String> {
    module.entry_points.retain(|entry| {
        Stage::of_naga(entry.stage) == stage && name.is_none_or(|name| name == entry.name)
    });
    let [entry] = &mut module.entry_points[..] else {
        return Err(format!("it does not have exactly one such {stage} entry point"));
    };
    new_name.clone_into(&mut entry.name);
    Ok(entry.stage)
}
