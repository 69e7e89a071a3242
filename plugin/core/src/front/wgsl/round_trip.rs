//! Whether a WGSL shader still asks the same of a pipeline after a trip through SPIR-V.
//!
//! It does not always. A uniform `vec3` comes back inside a struct of 16 bytes, for one, which
//! no longer fits the 12-byte buffer that the game binds.

use std::collections::BTreeSet;

use naga::{Binding, Handle, Module, Type, TypeInner};

pub(super) fn same_interface(original: &Module, read_back: &Module) -> bool {
    resources(read_back).is_subset(&resources(original))
        && entry_points(original) == entry_points(read_back)
}

/// A line for each bound resource, holding what wgpu checks against a layout.
fn resources(module: &Module) -> BTreeSet<String> {
    let describe = |ty: Handle<Type>| match &module.types[ty].inner {
        inner @ (TypeInner::Image { .. } | TypeInner::Sampler { .. }) => format!("{inner:?}"),
        TypeInner::BindingArray { base, size } => {
            format!("{:?} {size:?}", module.types[*base].inner)
        }
        inner => inner.size(module.to_ctx()).to_string(),
    };
    let bound = module.global_variables.iter().filter_map(|(_, variable)| {
        let binding = variable.binding?;
        Some(format!("{binding:?} {:?} {}", variable.space, describe(variable.ty)))
    });
    bound.collect()
}

/// A line for each entry point, and for each of its inputs and outputs.
fn entry_points(module: &Module) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    for entry in &module.entry_points {
        let name = &entry.name;
        lines.insert(format!(
            "{name} {:?}",
            (entry.stage, entry.workgroup_size, entry.early_depth_test)
        ));
        let inputs = entry.function.arguments.iter().map(|input| ("in", input.ty, &input.binding));
        let outputs =
            entry.function.result.iter().map(|output| ("out", output.ty, &output.binding));
        for (direction, ty, binding) in inputs.chain(outputs) {
            let is_varying = (direction == "in") == (entry.stage == naga::ShaderStage::Fragment);
            for (ty, binding) in flatten(module, ty, binding.as_ref()) {
                let binding = match binding {
                    // Interpolation means nothing on attributes and colour outputs.
                    Binding::Location { location, blend_src, .. } if !is_varying => {
                        format!("{location} {blend_src:?}")
                    }
                    _ => format!("{binding:?}").replace("sampling: None", "sampling: Some(Center)"),
                };
                lines.insert(format!("{name} {direction} {binding} {:?}", module.types[ty].inner));
            }
        }
    }
    lines
}

fn flatten<'a>(
    module: &'a Module,
    ty: Handle<Type>,
    binding: Option<&'a Binding>,
) -> Vec<(Handle<Type>, &'a Binding)> {
    match (binding, &module.types[ty].inner) {
        (Some(binding), _) => vec![(ty, binding)],
        (None, TypeInner::Struct { members, .. }) => members
            .iter()
            .filter_map(|member| Some((member.ty, member.binding.as_ref()?)))
            .collect(),
        (None, _) => Vec::new(),
    }
}
