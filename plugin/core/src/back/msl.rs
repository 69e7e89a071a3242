//! The Metal Shading Language, as `load_shader` in wgpu-hal's `metal/device.rs` writes it.

use naga::{
    AddressSpace, ImageClass, Module, StorageAccess, TypeInner,
    back::msl::{self, BindSamplerTarget, BindTarget, EntryPointResources},
    valid::ModuleInfo,
};

use super::{Written, as_byte, resources, take_slots};
use crate::{diagnostic::with_causes, ir};

/// The newest version of the language that wgpu asks for. A device with an older one lacks the
/// matching features.
const VERSION: (u8, u8) = (3, 2);

pub(super) fn write(module: &Module, info: &ModuleInfo) -> Written {
    let slots = slots(module, info);
    let entries = module.entry_points.iter();
    let options = msl::Options {
        lang_version: VERSION,
        per_entry_point_map: entries.map(|entry| (entry.name.clone(), slots.clone())).collect(),
        fake_missing_bindings: false,
        zero_initialize_workgroup_memory: false,
        force_loop_bounding: false,
        ..Default::default()
    };
    // Only a pipeline that draws points keeps the size, and only such a one needs to write it.
    let writes_point_size = module.entry_points.iter().any(|entry| {
        ir::outputs(module, entry)
            .any(|(binding, _)| *binding == naga::Binding::BuiltIn(naga::BuiltIn::PointSize))
    });
    let pipeline = msl::PipelineOptions {
        allow_and_force_point_size: writes_point_size,
        ..Default::default()
    };
    let (text, translation) = msl::write_string(module, info, &options, &pipeline)
        .map_err(|error| with_causes(&error))?;
    match translation.entry_point_names.into_iter().find_map(Result::err) {
        Some(error) => Err(with_causes(&error)),
        None => Ok(text),
    }
}

/// Buffers, textures and samplers are each numbered from zero, across all the groups.
fn slots(module: &Module, info: &ModuleInfo) -> EntryPointResources {
    let [mut buffers, mut textures, mut samplers] = [0; 3];
    let take = |next: &mut u32| Some(as_byte(take_slots(next, None)));
    let mut spaces = module.global_variables.iter().map(|(_, variable)| variable.space);
    let has_immediates = spaces.any(|space| space == AddressSpace::Immediate);
    let immediates_buffer = has_immediates.then(|| take(&mut buffers)).flatten();

    let targets = resources(module, info).into_iter().map(|resource| {
        let mut target = BindTarget::default();
        match resource.ty {
            // A binding array is an argument buffer.
            _ if resource.count.is_some() => target.buffer = take(&mut buffers),
            TypeInner::Sampler { .. } => {
                target.sampler = take(&mut samplers).map(BindSamplerTarget::Resource);
            }
            TypeInner::Image { .. } => target.texture = take(&mut textures),
            _ => target.buffer = take(&mut buffers),
        }
        target.mutable = match (resource.ty, resource.variable.space) {
            (&TypeInner::Image { class: ImageClass::Storage { access, .. }, .. }, _)
            | (_, AddressSpace::Storage { access }) => access.contains(StorageAccess::STORE),
            _ => false,
        };
        (resource.binding, target)
    });
    let resources = targets.collect();
    EntryPointResources { resources, immediates_buffer, sizes_buffer: take(&mut buffers) }
}
