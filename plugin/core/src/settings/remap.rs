//! The `remap` rules of the settings, which the legalizer applies.

use serde::{Deserialize, Serialize};

/// One `remap` rule of the settings. It matches a resource that has all the stated properties.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Remap {
    pub name: Option<String>,
    pub class: Option<Class>,
    pub group: Option<u32>,
    pub binding: Option<u32>,

    pub to_group: Option<u32>,
    pub to_binding: Option<u32>,
    /// Added to the binding.
    pub shift: i32,
}

impl Remap {
    /// Where the rule moves a group and binding, unless that is out of range.
    pub fn destination(&self, (group, binding): (u32, u32)) -> Option<(u32, u32)> {
        let binding = self.to_binding.unwrap_or(binding).checked_add_signed(self.shift)?;
        Some((self.to_group.unwrap_or(group), binding))
    }
}

/// HLSL's register classes, in the order in which they keep their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Class {
    /// Uniform buffers.
    B,
    /// Sampled textures, and HLSL's read-only buffers.
    T,
    /// Storage buffers and storage textures.
    U,
    /// Samplers.
    S,
}
