//! Whether a WGSL shader is still the same shader after a trip through SPIR-V.
//!
//! It is not always. A uniform `vec3` comes back inside a struct of 16 bytes, for one, which no
//! longer fits the 12-byte buffer that the game binds.

mod bytes;

use std::collections::BTreeSet;

use naga::{
    AddressSpace, Binding, Expression, GlobalVariable, Handle, ImageClass, Module, Type, TypeInner,
};

use crate::{
    back::uniformity::{Strictness, divergent_barriers},
    engine::wgsl::Composed,
    spirv::ReadBack,
};
use bytes::Bytes;

impl Composed {
    /// Whether it gathers from a depth texture with no comparison. naga cannot read that back from
    /// SPIR-V, and would log an error in the attempt.
    pub fn gathers_depth(&self) -> bool {
        let functions =
            self.module.functions.iter().map(|(handle, body)| (body, &self.info[handle]));
        let entry_points = self.module.entry_points.iter().enumerate();
        let entry_points =
            entry_points.map(|(index, entry)| (&entry.function, self.info.get_entry_point(index)));
        functions.chain(entry_points).any(|(function, info)| {
            function.expressions.iter().any(|(_, expression)| match *expression {
                Expression::ImageSample { image, gather: Some(_), depth_ref: None, .. } => {
                    matches!(
                        info[image].ty.inner_with(&self.module.types),
                        TypeInner::Image { class: ImageClass::Depth { .. }, .. }
                    )
                }
                _ => false,
            })
        })
    }

    /// Whether what wgpu reads from this shader's SPIR-V can stand in for it on every back end.
    ///
    /// Directives need no comparing. The only one that a browser heeds allows derivatives in
    /// branches, and the text that we write for a browser always has that.
    pub fn survives_as(&self, read: &ReadBack) -> bool {
        let mut variables = read.module.global_variables.iter().map(|(_, variable)| variable);
        let is_uniform =
            |module, info| divergent_barriers(module, info, Strictness::Wgsl).is_empty();
        !read.is_mended
            && variables.all(|variable| self.has_resource(&read.module, variable))
            && entry_points(&self.module) == entry_points(&read.module)
            && (is_uniform(&read.module, &read.info) || !is_uniform(&self.module, &self.info))
    }

    /// Whether a variable that was read back is one of this shader's, if a pipeline provides it.
    fn has_resource(&self, read: &Module, variable: &GlobalVariable) -> bool {
        if variable.binding.is_none() && variable.space != AddressSpace::Immediate {
            return true;
        }
        self.module.global_variables.iter().any(|(_, own)| {
            (own.binding, own.space, own.memory_decorations)
                == (variable.binding, variable.space, variable.memory_decorations)
                && is_same_resource((&self.module, own.ty), (read, variable.ty))
        })
    }
}

fn is_same_resource(
    (source, source_ty): (&Module, Handle<Type>),
    (read, read_ty): (&Module, Handle<Type>),
) -> bool {
    match (&source.types[source_ty].inner, &read.types[read_ty].inner) {
        (
            TypeInner::BindingArray { base: source_base, size: source_size },
            TypeInner::BindingArray { base, size },
        ) => source_size == size && is_same_resource((source, *source_base), (read, *base)),
        (
            own @ (TypeInner::Image { .. }
            | TypeInner::Sampler { .. }
            | TypeInner::BindingArray { .. }
            | TypeInner::AccelerationStructure { .. }),
            other,
        ) => own == other,
        // SPIR-V cannot state room after a buffer's last member, and nothing reads that room.
        (own, other) => {
            other.size(read.to_ctx()) <= own.size(source.to_ctx())
                && Bytes::of(source, source_ty) == Bytes::of(read, read_ty)
        }
    }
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
