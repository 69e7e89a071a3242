//! What a module asks of a pipeline, as wgpu sees it. It is stored, so checks need no compiler.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};
use wgpu_types::BindingType;

use super::{SampleType, StructLayout};
use crate::{Stage, diagnostic::Place};

/// How many components there are at each location.
pub(crate) type Widths = BTreeMap<u32, u8>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Interface {
    /// Every bound resource, used or not.
    pub resources: Vec<Resource>,
    pub entry_points: Vec<EntryPointInterface>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Resource {
    pub site: Site,
    pub group: u32,
    pub binding: u32,
    /// A buffer's `min_binding_size` is its size, with one element of an open-ended array.
    pub ty: BindingType,
    /// The length of a binding array. 0 if the layout decides.
    pub count: Option<u32>,
    /// A buffer's struct, and then any that it merely wraps.
    pub structs: Vec<StructLayout>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EntryPointInterface {
    pub name: String,
    pub stage: Stage,
    pub place: Place,
    /// The resources that it uses, by their places in the [`Interface`].
    pub resources: Vec<usize>,
    /// Each texture with a sampler that samples it.
    pub samplings: Vec<(usize, usize)>,
    /// The variable, and its size in bytes.
    pub immediates: Option<(Site, u32)>,
    pub inputs: Vec<Varying>,
    pub outputs: Vec<Varying>,
    /// How many of the varyings' slots a fragment shader's built-in inputs take.
    pub built_in_slots: u32,
    pub writes_depth: bool,
    pub has_second_source: bool,
}

/// An input or output at a location.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Varying {
    pub site: Site,
    pub location: u32,
    pub ty: Numeric,
    /// The interpolation as WGSL spells it: `flat` or `perspective, center`.
    pub interpolation: String,
}

/// A scalar or vector type.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Numeric {
    pub kind: SampleType,
    pub bytes: u8,
    pub components: u8,
}

impl Numeric {
    /// Whether a value of the other type can be cut down to this one.
    pub fn is_within(self, other: Self) -> bool {
        self.kind == other.kind && self.bytes <= other.bytes && self.components <= other.components
    }
}

impl fmt::Display for Numeric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = match self.kind {
            SampleType::Int => 'i',
            SampleType::Uint => 'u',
            _ => 'f',
        };
        match (self.components, u32::from(self.bytes) * 8) {
            (1, bits) => write!(f, "{letter}{bits}"),
            (components, bits) => write!(f, "vec{components}<{letter}{bits}>"),
        }
    }
}

impl Resource {
    /// How a message refers to it.
    pub fn label(&self) -> String {
        if self.site.name.is_empty() {
            format!("binding {} of group {}", self.binding, self.group)
        } else {
            self.site.label()
        }
    }
}

impl Interface {
    /// Whether every entry point's resources exist. One from a pack may have been tampered with.
    pub fn is_consistent(&self) -> bool {
        self.entry_points.iter().all(|entry| {
            let sampled = entry.samplings.iter().flat_map(|(texture, sampler)| [texture, sampler]);
            entry.resources.iter().chain(sampled).all(|place| *place < self.resources.len())
        })
    }
}

impl EntryPointInterface {
    /// How many components it writes at each location.
    pub fn output_widths(&self) -> Widths {
        self.outputs.iter().map(|output| (output.location, output.ty.components)).collect()
    }
}

/// A variable in the author's source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Site {
    /// The variable's name, which is empty if the module has no names.
    pub name: String,
    pub place: Place,
}

impl Site {
    /// How a message refers to it.
    pub fn label(&self) -> String {
        if self.name.is_empty() {
            "an unnamed variable".to_owned()
        } else {
            format!("`{}`", self.name)
        }
    }
}

impl From<Place> for Site {
    fn from(place: Place) -> Self {
        Self { name: String::new(), place }
    }
}
