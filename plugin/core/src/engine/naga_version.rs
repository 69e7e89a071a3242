//! Where naga 29 and naga 30 differ.

use naga::{BuiltIn, valid::Capabilities};

#[cfg(not(bevy_0_20))]
pub(crate) const CLIP_DISTANCES: BuiltIn = BuiltIn::ClipDistance;
#[cfg(bevy_0_20)]
pub(crate) const CLIP_DISTANCES: BuiltIn = BuiltIn::ClipDistances;

#[cfg(not(bevy_0_20))]
pub(crate) const CLIP_DISTANCES_CAPABILITY: Capabilities = Capabilities::CLIP_DISTANCE;
#[cfg(bevy_0_20)]
pub(crate) const CLIP_DISTANCES_CAPABILITY: Capabilities = Capabilities::CLIP_DISTANCES;

/// Why naga cannot validate a module, if its immediates are too large. naga 30 keeps one bit for each
/// of their words in a `u64`, and panics on more. wgpu gives no GPU more than that anyway.
pub(crate) fn oversized_immediates(module: &naga::Module) -> Option<String> {
    const MOST: u32 = 256;
    let variables = module.global_variables.iter().map(|(_, variable)| variable);
    let immediates = variables.filter(|variable| variable.space == naga::AddressSpace::Immediate);
    let sizes = immediates.map(|variable| module.types[variable.ty].inner.size(module.to_ctx()));
    let size = sizes.max().filter(|size| cfg!(bevy_0_20) && *size > MOST)?;
    Some(format!("its immediates (push constants) take {size} bytes, and the most is {MOST}"))
}
