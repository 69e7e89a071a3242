//! What a game can learn about its shaders.

use std::collections::BTreeMap;

use bevy::{asset::AssetId, prelude::*};
use shader_kiln::Diagnostic;

use crate::packs::Packs;

/// How the game's shaders are doing. Bevy's own are not listed.
#[derive(Resource, Debug)]
pub struct ShaderKiln {
    pub(crate) shaders: BTreeMap<String, ShaderStatus>,
    pub(crate) counters: Counters,
    pub(crate) progress: Progress,
    packs: Packs,
}

impl ShaderKiln {
    /// Nothing is known before the first frame, so that counts as pending.
    pub(crate) fn new(packs: Packs) -> Self {
        Self {
            packs,
            shaders: BTreeMap::new(),
            counters: default(),
            progress: Progress { pending: 1, ..default() },
        }
    }

    /// The counters.
    pub fn counters(&self) -> Counters {
        self.counters
    }

    /// The status of the shader at an asset path, once it has started to load.
    pub fn status(&self, path: &str) -> Option<&ShaderStatus> {
        self.shaders.get(path)
    }

    /// Every shader's status, by path.
    pub fn shaders(&self) -> impl Iterator<Item = &ShaderStatus> {
        self.shaders.values()
    }

    /// Why some of [`ShaderPacksPlugin`](crate::ShaderPacksPlugin)'s packs could not be opened.
    pub fn pack_errors(&self) -> &[Diagnostic] {
        self.packs.opened().map_or(&[], |opened| &opened.errors)
    }

    /// Whether every shader is ready or has failed, and every pipeline that can be built is built.
    ///
    /// A material that is spawned now asks for its pipelines a frame or two later.
    pub fn is_settled(&self) -> bool {
        self.progress.pending == 0
    }

    /// How far loading has come, for a progress bar.
    pub fn progress(&self) -> Progress {
        self.progress
    }
}

/// A run condition that is true while [`ShaderKiln::is_settled`], to end a loading screen.
pub fn shaders_settled(kiln: Res<ShaderKiln>) -> bool {
    kiln.is_settled()
}

/// The game's shaders and all the app's pipelines, counted together.
///
/// `pending` always comes to zero: what waits for something that is not on its way has failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Ready to draw with.
    pub ready: usize,
    /// Being read, compiled or built.
    pub pending: usize,
    /// Failed or rejected.
    pub failed: usize,
}

/// How much work was done, and how many of the game's shaders are in trouble.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Modules compiled since the app started. A shader that tests defs has one per variant.
    pub compiled: usize,
    /// Modules read from the disk cache since the app started.
    pub cache_hits: usize,
    /// Modules read from packs since the app started.
    pub pack_hits: usize,
    /// Modules that the game has needed, and that none of its packs has.
    pub pack_misses: usize,
    /// Modules that wgpu cannot read as SPIR-V, so that Bevy composes their WGSL.
    pub composed_by_bevy: usize,
    /// Shaders that are now [`ShaderState::Rejected`].
    pub rejected: usize,
    /// Shaders that are now [`ShaderState::Failed`].
    pub failed: usize,
}

/// How one shader is doing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ShaderStatus {
    /// The asset.
    pub id: AssetId<Shader>,
    /// Its asset path.
    pub path: String,
    /// The verdict on the file as it was last saved.
    pub state: ShaderState,
    /// Whether pipelines run a version of it: the saved one, or else the last that was good.
    pub in_use: bool,
    /// The errors and warnings behind the verdict.
    pub diagnostics: Vec<Diagnostic>,
}

/// The verdict on a shader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ShaderState {
    /// There is none yet.
    #[default]
    Pending,
    /// It compiles, and fits the GPU and the pipelines that use it.
    Ready,
    /// It compiles, but the GPU cannot run it, or it does not fit a pipeline.
    Rejected,
    /// It does not compile.
    Failed,
}

/// Sent when a shader gets a new version, a new verdict or new diagnostics.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct ShaderChanged {
    /// The status after the change.
    pub status: ShaderStatus,
}
