//! The structs in buffers, and how they compare with a Rust type.

use serde::{Deserialize, Serialize};
use wgpu_types::BindingType;

use super::Resource;
use crate::{Code, Diagnostic};

/// A struct as it lies in a buffer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StructLayout {
    /// The name, which is empty if the module has no names.
    pub name: String,
    /// The fields, in the order of their offsets.
    pub fields: Vec<Field>,
}

/// One field of a [`StructLayout`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Field {
    /// The name, which is empty if the module has no names.
    pub name: String,
    /// The offset in bytes, from the start of the struct.
    pub offset: u64,
    /// The size in bytes. An open-ended array counts as one element.
    pub size: u64,
    /// The type, as WGSL spells it.
    pub ty: String,
}

/// One field of a Rust type, as it is written to a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RustField<'a> {
    /// The name. Case and underscores do not count, so `base_color` matches `baseColor`.
    pub name: &'a str,
    /// The offset in bytes, from the start of the struct.
    pub offset: u64,
    /// The size in bytes. An open-ended array counts as one element.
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

impl Resource {
    /// The resource's layout, if it is a buffer.
    pub fn as_buffer(&self) -> Option<BufferLayout<'_>> {
        let BindingType::Buffer { min_binding_size, .. } = self.ty else { return None };
        Some(BufferLayout {
            group: self.group,
            binding: self.binding,
            name: &self.site.name,
            min_size: min_binding_size.map_or(0, u64::from),
            structs: &self.structs,
            resource: self,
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
        let differences: Vec<_> = fields
            .filter_map(|field| {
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
                Some(format!(
                    "{name} is {size} bytes at offset {offset} in the shader, but {in_rust}"
                ))
            })
            .collect();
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
