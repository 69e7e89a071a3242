//! The structs in buffers, and how they compare with a Rust type.

use naga::{
    ArraySize, Handle, StructMember, Type, TypeInner, common::wgsl::TypeContext, proc::Alignment,
};
use serde::{Deserialize, Serialize};
use wgpu_types::BindingType;

use super::Resource;
use crate::{
    Code, Diagnostic, Module,
    front::wgsl::unmangle,
    spirv::{PADDED_ELEMENT, PADDING},
};

/// A struct as it lies in a buffer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StructLayout {
    /// Empty if the module has no names.
    pub name: String,
    /// In the order of their offsets.
    pub fields: Vec<Field>,
}

/// One field of a [`StructLayout`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Field {
    /// Empty if the module has no names.
    pub name: String,
    /// In bytes, from the start of the struct.
    pub offset: u64,
    /// In bytes. An open-ended array counts as one element.
    pub size: u64,
    /// The type, as WGSL spells it.
    pub ty: String,
}

/// One field of a Rust type, as it is written to a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RustField<'a> {
    /// Compared without regard to case or underscores, so `base_color` matches `baseColor`.
    pub name: &'a str,
    /// In bytes, from the start of the struct.
    pub offset: u64,
    /// In bytes. An open-ended array counts as one element.
    pub size: u64,
}

/// A uniform or storage buffer that a module declares.
#[derive(Clone, Copy, Debug)]
pub struct BufferLayout<'a> {
    /// Its bind group.
    pub group: u32,
    /// Its number in the group.
    pub binding: u32,
    /// The variable's name, or its block's.
    pub name: &'a str,
    /// The fewest bytes that wgpu will bind to it, with one element of an open-ended array.
    pub min_size: u64,
    /// Its struct. If that only wraps another struct or an array of them, that one follows.
    pub structs: &'a [StructLayout],
    resource: &'a Resource,
}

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

impl Module {
    /// The buffers that the module declares.
    pub fn buffers(&self) -> impl Iterator<Item = BufferLayout<'_>> {
        self.interface.resources.iter().filter_map(|resource| {
            let BindingType::Buffer { min_binding_size, .. } = resource.ty else { return None };
            Some(BufferLayout {
                group: resource.group,
                binding: resource.binding,
                name: &resource.site.name,
                min_size: min_binding_size.map_or(0, u64::from),
                structs: &resource.structs,
                resource,
            })
        })
    }
}

impl BufferLayout<'_> {
    /// Compares the buffer's struct with a Rust type, and names every field that differs.
    ///
    /// Rust may have more fields after the shader's last, and fields named as padding need no
    /// partner. A buffer that holds no struct has no fields to differ.
    pub fn compare(&self, rust_type: &str, rust: &[RustField<'_>]) -> Option<Diagnostic> {
        let namesake =
            |field: &Field| rust.iter().find(|own| plain(own.name) == plain(&field.name));
        let shared = |layout: &&StructLayout| layout.fields.iter().filter_map(namesake).count();
        let layout = self.structs.iter().max_by_key(shared)?;

        let fields = layout.fields.iter().filter(|field| !is_padding(&field.name));
        let differences = Vec::from_iter(fields.filter_map(|field| {
            let Field { name, offset, size, ty } = field;
            let in_its_place = rust.iter().find(|own| own.offset == *offset);
            let in_rust = match namesake(field).or(in_its_place.filter(|_| name.is_empty())) {
                Some(own) if (own.offset, own.size) == (*offset, *size) => return None,
                Some(own) => format!("{} bytes at offset {} in Rust", own.size, own.offset),
                None => match in_its_place {
                    Some(own) => format!("Rust has `{}` there", own.name),
                    None => "Rust has no such field".to_owned(),
                },
            };
            let name = if name.is_empty() { ty.clone() } else { format!("`{name}` ({ty})") };
            Some(format!("{name} is {size} bytes at offset {offset} in the shader, but {in_rust}"))
        }));
        (!differences.is_empty()).then(|| {
            let (name, differences) = (self.resource.label(), differences.join("; "));
            let message =
                format!("{name} does not match the Rust type `{rust_type}`: {differences}");
            let help = "give both structs the same fields, in the same order";
            self.resource.site.place.error(Code::Pipeline, message).with_help(help)
        })
    }
}

fn plain(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

fn is_padding(name: &str) -> bool {
    let stem = plain(name.trim_end_matches(|c: char| c.is_ascii_digit()));
    stem == "pad" || stem.contains("padding")
}
