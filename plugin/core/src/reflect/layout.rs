//! Reads the structs in buffers as the author wrote them, without what the legalizer added.

use naga::{
    ArraySize, Handle, StructMember, Type, TypeInner, common::wgsl::TypeContext, proc::Alignment,
};

use crate::{
    engine::wgsl::unmangle,
    reflection::{Field, StructLayout},
    spirv::{PADDED_ELEMENT, PADDING},
};

impl StructLayout {
    /// The struct that a type is or holds an array of, and then any that it merely wraps.
    pub(super) fn nested(module: &naga::Module, mut ty: Handle<Type>) -> Vec<Self> {
        let mut layouts = Vec::new();
        loop {
            match &module.types[ty].inner {
                TypeInner::Array { base, .. } => ty = written_element(module, *base),
                TypeInner::Struct { members, .. } => {
                    let members: Vec<_> = written_members(members).collect();
                    let fields = members.iter().map(|member| Field {
                        name: member.name.clone().unwrap_or_default(),
                        offset: member.offset.into(),
                        size: written_size(module, member.ty).into(),
                        ty: unmangle(&written_type(module, member.ty)),
                    });
                    let name = unmangle(module.types[ty].name.as_deref().unwrap_or_default());
                    layouts.push(Self { name, fields: fields.collect() });
                    let [only] = &members[..] else { return layouts };
                    ty = only.ty;
                }
                _ => return layouts,
            }
        }
    }
}

/// A struct's members, without those that the legalizer added to fill its gaps.
fn written_members(members: &[StructMember]) -> impl Iterator<Item = &StructMember> + Clone {
    members.iter().filter(|member| !is_added(member))
}

/// An array's element, without the struct that the legalizer put around it to fill the stride.
fn written_element(module: &naga::Module, element: Handle<Type>) -> Handle<Type> {
    match &module.types[element] {
        Type { name: Some(name), inner: TypeInner::Struct { members, .. } }
            if name == PADDED_ELEMENT =>
        {
            written_members(members).next().map_or(element, |only| only.ty)
        }
        _ => element,
    }
}

/// The size of a type, without what the legalizer added at the end of a struct.
fn written_size(module: &naga::Module, ty: Handle<Type>) -> u32 {
    match &module.types[ty].inner {
        TypeInner::Struct { members, .. } if members.iter().any(is_added) => {
            let last = written_members(members).last();
            let end = last.map_or(0, |last| last.offset + written_size(module, last.ty));
            end.next_multiple_of(alignment(module, ty))
        }
        inner => inner.size(module.to_ctx()),
    }
}

fn is_added(member: &StructMember) -> bool {
    member.name.as_deref() == Some(PADDING)
}

fn alignment(module: &naga::Module, ty: Handle<Type>) -> u32 {
    match module.types[ty].inner {
        TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => scalar.width.into(),
        TypeInner::Vector { size: rows, scalar } | TypeInner::Matrix { rows, scalar, .. } => {
            Alignment::from(rows) * u32::from(scalar.width)
        }
        TypeInner::Array { base, .. } => alignment(module, base),
        TypeInner::Struct { ref members, .. } => {
            written_members(members).map(|member| alignment(module, member.ty)).max().unwrap_or(1)
        }
        _ => 1,
    }
}

/// A type as WGSL spells it.
fn written_type(module: &naga::Module, ty: Handle<Type>) -> String {
    let element = |base| written_type(module, written_element(module, base));
    match module.types[ty].inner {
        TypeInner::Array { base, size: ArraySize::Constant(count), .. } => {
            format!("array<{}, {count}>", element(base))
        }
        TypeInner::Array { base, size: ArraySize::Dynamic, .. } => {
            format!("array<{}>", element(base))
        }
        _ => module.to_ctx().type_to_string(ty),
    }
}
