//! What a game can learn about its shaders.

use std::{collections::BTreeMap, time::Duration};

use bevy::{
    asset::{AssetId, UntypedAssetId},
    platform::collections::HashMap,
    prelude::*,
};
use shader_kiln::{Defs, Diagnostic, Origin};

/// How the game's shaders are doing. Bevy's own are not listed.
///
/// It changes in [`First`], in [`ShaderKilnSystems::UpdateStatus`](crate::ShaderKilnSystems).
#[derive(Resource, Debug, Reflect)]
#[reflect(Resource, Debug)]
#[cfg_attr(target_arch = "wasm32", reflect(no_auto_register))]
pub struct ShaderKiln {
    shaders: HashMap<AssetId<Shader>, ShaderStatus>,
    /// A copy of a shader has its original's path. This holds the one that changed last.
    ids_by_path: BTreeMap<String, AssetId<Shader>>,
    pub(crate) counters: Counters,
    pub(crate) progress: Progress,
    #[reflect(ignore, clone)]
    pub(crate) pack_errors: Vec<Diagnostic>,
    #[reflect(ignore, clone)]
    pub(crate) parameter_errors: HashMap<ParameterOwner, Vec<Diagnostic>>,
    #[reflect(ignore, clone)]
    pub(crate) variants: Vec<ShaderVariant>,
}

/// What has parameters: a material, or a camera's post effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ParameterOwner {
    #[cfg_attr(
        not(any(feature = "pbr", feature = "sprite")),
        expect(dead_code, reason = "this build has no materials")
    )]
    Material(UntypedAssetId),
    Camera(Entity),
}

impl ShaderKiln {
    /// Nothing is known before the first frame, so that counts as pending.
    pub(crate) fn new() -> Self {
        Self {
            shaders: HashMap::new(),
            ids_by_path: BTreeMap::new(),
            counters: Counters::default(),
            progress: Progress { pending: 1, ..default() },
            pack_errors: Vec::new(),
            parameter_errors: HashMap::new(),
            variants: Vec::new(),
        }
    }

    pub(crate) fn insert(&mut self, status: ShaderStatus) {
        self.ids_by_path.insert(status.path.clone(), status.id);
        self.shaders.insert(status.id, status);
    }

    pub(crate) fn remove(&mut self, id: AssetId<Shader>) {
        let Some(ShaderStatus { path, .. }) = self.shaders.remove(&id) else { return };
        match self.shaders.values().find(|other| other.path == path) {
            Some(other) => self.ids_by_path.insert(path, other.id),
            None => self.ids_by_path.remove(&path),
        };
    }

    /// How much has been compiled or found in a cache, and how many shaders are in trouble.
    pub fn counters(&self) -> Counters {
        self.counters
    }

    /// The status of the shader at an asset path, once it has started to load.
    pub fn status(&self, path: &str) -> Option<&ShaderStatus> {
        self.shaders.get(self.ids_by_path.get(path)?)
    }

    /// The status of the shader behind a handle or an id, once it has started to load.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_shader_kiln::prelude::*;
    /// fn is_ready(kiln: &ShaderKiln, shader: &Handle<Shader>) -> bool {
    ///     kiln.status_of(shader).is_some_and(|status| status.state == ShaderState::Ready)
    /// }
    /// ```
    pub fn status_of(&self, shader: impl Into<AssetId<Shader>>) -> Option<&ShaderStatus> {
        self.shaders.get(&shader.into())
    }

    /// Every shader's status, by path.
    pub fn shaders(&self) -> impl Iterator<Item = &ShaderStatus> {
        self.ids_by_path.values().filter_map(|id| self.shaders.get(id))
    }

    /// Why some of [`ShaderPacksPlugin`](crate::ShaderPacksPlugin)'s packs could not be opened.
    pub fn pack_errors(&self) -> &[Diagnostic] {
        &self.pack_errors
    }

    /// The parameters of [materials](crate::material) and post effects that have a wrong name or type.
    /// Each is left out, and the others apply.
    pub fn parameter_errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.parameter_errors.values().flatten()
    }

    /// Every variant that the app has needed so far, Bevy's own included, in the order of their first use.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_shader_kiln::{Origin, ShaderKiln};
    /// fn list_compiles(kiln: Res<ShaderKiln>) {
    ///     for variant in kiln.variants().iter().filter(|variant| variant.origin == Origin::Compiled) {
    ///         println!("{} took {:?} with {:?}", variant.path, variant.duration, variant.defs);
    ///     }
    /// }
    /// ```
    pub fn variants(&self) -> &[ShaderVariant] {
        &self.variants
    }

    /// Whether every shader is ready or has failed, and every pipeline that can be built is built.
    ///
    /// It also waits for a scene that is spawned in [`Startup`], and for any whose meshes,
    /// materials or textures are still loading. Something that is spawned later from assets that
    /// have loaded asks for its pipelines a few frames after that.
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Clone, Debug, Default, PartialEq)]
#[cfg_attr(target_arch = "wasm32", reflect(no_auto_register))]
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
///
/// The work is counted in two parts. The game's is for its own shaders, for the other stages of their
/// pipelines, for 3D materials, and for whatever went through [`use_variants`](crate::use_variants).
/// The fields named `engine_` count the work for every other pipeline, Bevy's or another crate's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Clone, Debug, Default, PartialEq)]
#[cfg_attr(target_arch = "wasm32", reflect(no_auto_register))]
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
    /// Modules of the game's shaders and materials that wgpu gets as WGSL, because it would not
    /// read their SPIR-V back as the same shader. They are cached all the same.
    pub composed_by_bevy: usize,
    /// Modules compiled for the engine's pipelines since the app started.
    pub engine_compiled: usize,
    /// Modules read from the disk cache for the engine's pipelines since the app started.
    pub engine_cache_hits: usize,
    /// Modules read from packs for the engine's pipelines since the app started.
    pub engine_pack_hits: usize,
    /// Pipelines that Bevy now builds by itself, with no cache, because one of their shaders is
    /// WESL, or is made in code and is not WGSL that the plugin can compile. The log names each.
    pub left_to_bevy: usize,
    /// Shaders that are now [`ShaderState::Rejected`].
    pub rejected: usize,
    /// Shaders that are now [`ShaderState::Failed`].
    pub failed: usize,
}

/// One shader with one set of defs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ShaderVariant {
    /// The shader's asset path.
    pub path: String,
    /// The defs that make a difference to it.
    pub defs: Defs,
    /// Whether it was compiled, or read from the cache or from a pack.
    pub origin: Origin,
    /// How long that took. The driver's time to build a pipeline of it is not included.
    pub duration: Duration,
}

/// How one shader is doing.
#[derive(Clone, Debug, PartialEq, Reflect)]
#[reflect(Clone, Debug, PartialEq)]
#[cfg_attr(target_arch = "wasm32", reflect(no_auto_register))]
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
    #[reflect(ignore, clone)]
    pub diagnostics: Vec<Diagnostic>,
}

/// The verdict on a shader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Clone, Debug, Default, PartialEq, Hash)]
#[cfg_attr(target_arch = "wasm32", reflect(no_auto_register))]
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
#[derive(Message, Clone, Debug, Reflect)]
#[reflect(Clone, Debug)]
#[cfg_attr(target_arch = "wasm32", reflect(no_auto_register))]
#[non_exhaustive]
pub struct ShaderChanged {
    /// The status after the change.
    pub status: ShaderStatus,
}
