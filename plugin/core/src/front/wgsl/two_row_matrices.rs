//! Keeps uniform matrices of two rows away from naga's SPIR-V writer.
//!
//! WGSL packs their columns more tightly than Vulkan allows in a uniform buffer. naga's writer
//! splits them up itself, but panics when it meets one in a nested struct. The legalizer splits
//! them as well, so such a buffer is written as a storage buffer and made a uniform again there.

use naga::{
    AddressSpace, Handle, Module, ResourceBinding, StorageAccess, Type, TypeInner, VectorSize,
    valid::ModuleInfo,
};

use crate::back::validate;

/// The module to write in place of this one, and the buffers that it has as storage buffers.
/// `None` if the module can be written as it is, or has to be.
pub(super) fn as_storage(module: &Module) -> Option<(Module, ModuleInfo, Vec<ResourceBinding>)> {
    let variables = module.global_variables.iter().filter(|(_, variable)| {
        variable.space == AddressSpace::Uniform && has_two_rows(module, variable.ty)
    });
    let bindings: Vec<_> = variables.filter_map(|(_, variable)| variable.binding).collect();
    let is_listed = |binding: Option<_>| binding.is_some_and(|own| bindings.contains(&own));
    // Two entry points may use one binding for different things.
    let is_ambiguous = (module.global_variables.iter()).any(|(_, variable)| {
        is_listed(variable.binding) && variable.space != AddressSpace::Uniform
    });
    if bindings.is_empty() || is_ambiguous {
        return None;
    }
    let mut changed = module.clone();
    for (_, variable) in changed.global_variables.iter_mut() {
        if is_listed(variable.binding) {
            variable.space = AddressSpace::Storage { access: StorageAccess::LOAD };
        }
    }
    let info = validate(&changed).ok()?;
    Some((changed, info, bindings))
}

fn has_two_rows(module: &Module, ty: Handle<Type>) -> bool {
    match &module.types[ty].inner {
        TypeInner::Matrix { rows, .. } => *rows == VectorSize::Bi,
        TypeInner::Array { base, .. } => has_two_rows(module, *base),
        TypeInner::Struct { members, .. } => {
            members.iter().any(|member| has_two_rows(module, member.ty))
        }
        _ => false,
    }
}
