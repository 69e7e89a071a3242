//! Writes a shader in the language of each back end, with the options that wgpu-hal gives naga.
//!
//! The options are those of a module that Bevy has made, which has no run-time checks. Resources
//! are numbered as if the pipeline's layout held just those that the shader uses.

mod browser;
pub(crate) mod fall_through;
mod glsl;
#[cfg(not(target_arch = "wasm32"))]
mod hlsl;
#[cfg(not(target_arch = "wasm32"))]
mod msl;
pub(crate) mod private_variables;
pub(crate) mod uniformity;
pub(crate) mod varyings;
pub(crate) mod wgsl;

use std::panic::{AssertUnwindSafe, catch_unwind};

use naga::{
    ArraySize, GlobalVariable, Module, ResourceBinding, TypeInner,
    back::pipeline_constants::process_overrides,
    valid::{Capabilities, ModuleInfo, ValidationFlags, Validator},
};

use crate::{back_end::BackEnd, diagnostic::with_causes};

/// What a writer gives, or its complaint.
pub(crate) type Written<T = String> = Result<T, String>;

/// The length that a binding array is given if only a pipeline's layout knows the real one.
const ASSUMED_ARRAY_LENGTH: u32 = 16;

/// Writes the text that a back end compiles. `entry` is the position of one entry point, which
/// is how wgpu writes a module for each stage of a pipeline. With `None`, all are written.
pub(crate) fn write(
    back_end: BackEnd,
    module: &Module,
    info: &ModuleInfo,
    entry: Option<usize>,
) -> Written {
    let write = || {
        let entry = entry.and_then(|entry| module.entry_points.get(entry));
        let entry = entry.map(|entry| (entry.stage, entry.name.as_str()));
        let (module, info) = process_overrides(module, info, entry, &Default::default())
            .map_err(|error| with_causes(&error))?;
        match back_end {
            BackEnd::WebGpu => browser::write(&module, &info),
            BackEnd::WebGl2 | BackEnd::Gl => glsl::write(back_end, &module, &info),
            #[cfg(not(target_arch = "wasm32"))]
            BackEnd::Dx12Fxc | BackEnd::Dx12Dxc => hlsl::write(back_end, &module, &info),
            #[cfg(not(target_arch = "wasm32"))]
            BackEnd::Metal => msl::write(&module, &info),
            _ => Err(format!("this build writes no text for {back_end}")),
        }
    };
    catch_unwind(AssertUnwindSafe(write)).unwrap_or_else(|_| Err("it panicked".to_owned()))
}

/// Whether this build has a back end's writer, and the writer knows all of these capabilities.
/// A writer may panic on the others, and a device of its back end lacks their features.
pub(crate) fn can_write(back_end: BackEnd, needed: Capabilities) -> bool {
    let known = match back_end {
        BackEnd::WebGpu => Capabilities::all() - Capabilities::RAY_QUERY,
        BackEnd::WebGl2 | BackEnd::Gl => naga::back::glsl::supported_capabilities(),
        #[cfg(not(target_arch = "wasm32"))]
        BackEnd::Dx12Fxc | BackEnd::Dx12Dxc => naga::back::hlsl::supported_capabilities(),
        #[cfg(not(target_arch = "wasm32"))]
        BackEnd::Metal => naga::back::msl::supported_capabilities(),
        _ => return false,
    };
    known.contains(needed)
}

/// Validates a module for a GPU that has everything.
pub(crate) fn validate(module: &Module) -> Written<ModuleInfo> {
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    validator.validate(module).map_err(|error| with_causes(&error))
}

/// A bound resource, as a pipeline's layout would list it.
struct BoundResource<'a> {
    binding: ResourceBinding,
    variable: &'a GlobalVariable,
    /// Its type, or that of each element if it is a binding array.
    ty: &'a TypeInner,
    /// The length of a binding array.
    count: Option<u32>,
}

/// The resources that a module's entry points use, in the order of their groups and bindings.
fn resources<'a>(module: &'a Module, info: &ModuleInfo) -> Vec<BoundResource<'a>> {
    let entries = || (0..module.entry_points.len()).map(|entry| info.get_entry_point(entry));
    let used = (module.global_variables.iter())
        .filter(|(handle, _)| entries().any(|uses| !uses[*handle].is_empty()));
    let bound = used.filter_map(|(_, variable)| {
        let (ty, count) = match module.types[variable.ty].inner {
            TypeInner::BindingArray { base, size: ArraySize::Constant(count) } => {
                (base, Some(count.get()))
            }
            TypeInner::BindingArray { base, .. } => (base, Some(ASSUMED_ARRAY_LENGTH)),
            _ => (variable.ty, None),
        };
        Some(BoundResource {
            binding: variable.binding?,
            variable,
            ty: &module.types[ty].inner,
            count,
        })
    });
    let mut resources: Vec<_> = bound.collect();
    resources.sort_by_key(|resource| resource.binding);
    resources
}

/// Takes the next `count` slots of a kind, and gives the first.
fn take_slots(next: &mut u32, count: Option<u32>) -> u32 {
    std::mem::replace(next, next.saturating_add(count.unwrap_or(1)))
}

/// Metal and OpenGL number their slots with a byte. The gate refuses a shader that needs more.
fn as_byte(slot: u32) -> u8 {
    slot.try_into().unwrap_or(u8::MAX)
}
