//! The items that naga 29 and naga 30 have under different names.

use naga::{BuiltIn, valid::Capabilities};

#[cfg(not(bevy_0_20))]
pub(crate) const CLIP_DISTANCES: BuiltIn = BuiltIn::ClipDistance;
#[cfg(bevy_0_20)]
pub(crate) const CLIP_DISTANCES: BuiltIn = BuiltIn::ClipDistances;

#[cfg(not(bevy_0_20))]
pub(crate) const CLIP_DISTANCES_CAPABILITY: Capabilities = Capabilities::CLIP_DISTANCE;
#[cfg(bevy_0_20)]
pub(crate) const CLIP_DISTANCES_CAPABILITY: Capabilities = Capabilities::CLIP_DISTANCES;
