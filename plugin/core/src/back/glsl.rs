//! GLSL ES, as `create_shader` in wgpu-hal's `gles/device.rs` writes it.

use naga::{AddressSpace, ImageClass, Module, TypeInner, back::glsl, valid::ModuleInfo};

use super::{Written, as_byte, resources, take_slots};
use crate::{back_end::BackEnd, diagnostic::with_causes};

/// A GLSL shader has one entry point, so the module must have no other.
pub(super) fn write(back_end: BackEnd, module: &Module, info: &ModuleInfo) -> Written {
    let [entry] = &module.entry_points[..] else {
        return Err("a GLSL shader has one entry point, and this has several".to_owned());
    };
    let is_webgl = back_end == BackEnd::WebGl2;
    let options = glsl::Options {
        version: glsl::Version::Embedded { version: if is_webgl { 300 } else { 310 }, is_webgl },
        writer_flags: glsl::WriterFlags::ADJUST_COORDINATE_SPACE
            | glsl::WriterFlags::FORCE_POINT_SIZE,
        binding_map: binding_map(module, info),
        zero_initialize_workgroup_memory: false,
    };
    let pipeline = glsl::PipelineOptions {
        shader_stage: entry.stage,
        entry_point: entry.name.clone(),
        multiview: None,
    };
    let mut text = String::new();
    glsl::Writer::new(&mut text, module, info, &options, &pipeline, Default::default())
        .and_then(|mut writer| writer.write())
        .map_err(|error| with_causes(&error))?;
    Ok(text)
}

/// Each kind of resource is numbered from zero, across all the groups.
fn binding_map(module: &Module, info: &ModuleInfo) -> glsl::BindingMap {
    let [mut samplers, mut images, mut textures, mut uniforms, mut buffers] = [0; 5];
    let slots = resources(module, info).into_iter().map(|resource| {
        let next = match (resource.ty, resource.variable.space) {
            (TypeInner::Sampler { .. }, _) => &mut samplers,
            (TypeInner::Image { class: ImageClass::Storage { .. }, .. }, _) => &mut images,
            (_, AddressSpace::Handle) => &mut textures,
            (_, AddressSpace::Uniform) => &mut uniforms,
            _ => &mut buffers,
        };
        (resource.binding, as_byte(take_slots(next, resource.count)))
    });
    slots.collect()
}
