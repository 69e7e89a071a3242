//! The plugin's system sets.

use bevy::prelude::*;

/// The plugin's systems, for a game to order its own against.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ShaderKilnSystems {
    /// Runs in [`First`]. It updates [`ShaderKiln`](crate::ShaderKiln) and the assets of reloaded
    /// shaders, logs their errors, and writes [`ShaderChanged`](crate::ShaderChanged).
    UpdateStatus,
    /// Runs in [`Last`]. It takes in the shader assets that were added, changed or dropped.
    ReadAssets,
    /// Runs in the render world's `Render` schedule, between the sets `Prepare` and `Render`. It
    /// takes in the pipelines that were queued, and hands Bevy those that have been built.
    ServePipelines,
}
