//! HLSL, as `load_shader` in wgpu-hal's `dx12/device.rs` writes it.

use std::collections::BTreeMap;

use naga::{
    AddressSpace, ImageClass, Module, ShaderStage, StorageAccess, TypeInner,
    back::hlsl::{self, BindTarget, SamplerHeapBindTargets, SamplerIndexBufferKey, ShaderModel},
    valid::ModuleInfo,
};

use super::{Written, resources, take_slots};
use crate::{back_end::BackEnd, diagnostic::with_causes};

/// Samplers live in two heaps of this length, and each group has a buffer of indices into them.
const SAMPLER_HEAP_LENGTH: u32 = 2048;

pub(super) fn write(back_end: BackEnd, module: &Module, info: &ModuleInfo) -> Written {
    let shader_model =
        if back_end == BackEnd::Dx12Fxc { ShaderModel::V5_1 } else { ShaderModel::V6_9 };
    let options = hlsl::Options { shader_model, ..options(module, info) };
    // wgpu leaves out the vertex outputs that the fragment stage does not read, so that they link.
    let mut fragments =
        module.entry_points.iter().filter(|entry| entry.stage == ShaderStage::Fragment);
    let fragment = match (fragments.next(), fragments.next()) {
        (Some(only), None) => hlsl::FragmentEntryPoint::new(module, &only.name),
        _ => None,
    };
    let mut text = String::new();
    let reflection = hlsl::Writer::new(&mut text, &options, &Default::default())
        .write(module, info, fragment.as_ref())
        .map_err(|error| with_causes(&error))?;
    match reflection.entry_point_names.into_iter().find_map(Result::err) {
        Some(error) => Err(with_causes(&error)),
        None => Ok(text),
    }
}

fn register(next: &mut u32, count: Option<u32>) -> BindTarget {
    BindTarget {
        register: take_slots(next, count),
        binding_array_size: count,
        ..Default::default()
    }
}

/// The `b`, `t` and `u` registers are each numbered from zero, across all the groups.
fn options(module: &Module, info: &ModuleInfo) -> hlsl::Options {
    let [mut constant_buffers, mut read_only, mut writable] = [0; 3];
    let mut spaces = module.global_variables.iter().map(|(_, variable)| variable.space);
    let has_immediates = spaces.any(|space| space == AddressSpace::Immediate);
    let immediates_target = has_immediates.then(|| register(&mut constant_buffers, None));

    let mut samplers_by_group = BTreeMap::new();
    let registers = resources(module, info).into_iter().map(|resource| {
        let next = match (resource.ty, resource.variable.space) {
            (TypeInner::Sampler { .. }, _) => {
                samplers_by_group.entry(resource.binding.group).or_insert(0)
            }
            (TypeInner::Image { class: ImageClass::Storage { .. }, .. }, _) => &mut writable,
            (_, AddressSpace::Storage { access }) if access.contains(StorageAccess::STORE) => {
                &mut writable
            }
            (_, AddressSpace::Uniform) => &mut constant_buffers,
            _ => &mut read_only,
        };
        (resource.binding, register(next, resource.count))
    });
    let binding_map = registers.collect();
    let index_buffers = (samplers_by_group.into_keys())
        .map(|group| (SamplerIndexBufferKey { group }, register(&mut read_only, None)));
    hlsl::Options {
        binding_map,
        fake_missing_bindings: false,
        special_constants_binding: Some(register(&mut constant_buffers, None)),
        immediates_target,
        sampler_heap_target: SamplerHeapBindTargets {
            standard_samplers: BindTarget::default(),
            comparison_samplers: BindTarget { register: SAMPLER_HEAP_LENGTH, ..Default::default() },
        },
        sampler_buffer_binding_map: index_buffers.collect(),
        zero_initialize_workgroup_memory: false,
        restrict_indexing: false,
        force_loop_bounding: false,
        ..Default::default()
    }
}
