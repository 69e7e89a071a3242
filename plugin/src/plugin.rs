//! The plugin and its settings.

use std::{path::PathBuf, sync::Arc};

use bevy::{
    prelude::*,
    render::{RenderApp, RenderPlugin},
};
use shader_kiln::{Compiler, Settings, Target};

use crate::{
    assets::{AssetFiles, SharedPacks},
    coordinator::{Coordinator, StopOnExit},
    engine,
    error_look::ErrorLook,
    gpu::GpuOptions,
    jobs::{JobContext, Recorder, Toolchain},
    layouts::Layouts,
    measurements,
    platform::IS_WEB,
    report, scene,
    shader_defs::{self, ShaderDefs},
    status::{ShaderChanged, ShaderKiln},
    struct_check::{ShaderStruct, StructCheck},
    systems::ShaderKilnSystems,
};

/// Loads, caches, checks and reloads a game's shaders. Add it after `DefaultPlugins`.
///
/// ```
/// # use bevy_shader_kiln::{CacheLocation, Settings, ShaderKilnPlugin};
/// let plugin = ShaderKilnPlugin::default()
///     .with_cache(CacheLocation::Folder("shader_cache".into()))
///     .with_settings(Settings::default().with_def("QUALITY", 2u32));
/// ```
///
/// Its fields can be set as those of Bevy's own plugins are:
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_shader_kiln::ShaderKilnPlugin;
/// let plugin = ShaderKilnPlugin { hot_reload: false, ..default() };
/// ```
#[derive(Clone, Debug)]
pub struct ShaderKilnPlugin {
    /// Where compiled shaders are kept between runs. It needs the `disk_cache` cargo feature.
    pub cache: CacheLocation,
    /// How many bytes the cache may hold. `None`, the default, is 512 MiB.
    pub cache_limit: Option<u64>,
    /// A RON file to add the pipelines that the game uses to, for `shader-kiln check` and `bake`.
    /// In a browser, it is the key of that text in the page's local storage.
    pub recording: Option<PathBuf>,
    /// Whether a Vulkan driver gets cached SPIR-V that wgpu has not read, wherever that is safe. The
    /// default is whether the `passthrough` cargo feature is on.
    pub passthrough: bool,
    /// Whether to watch the asset folder. It needs the `hot_reload` cargo feature. On by default.
    pub hot_reload: bool,
    /// Whether every 3D material, `StandardMaterial` included, goes through
    /// [`use_variants`](crate::use_variants). It needs the `pbr` cargo feature. On by default.
    pub material_variants: bool,
    /// Laid over the project's `kiln.ron`.
    pub settings: Settings,
    /// Treats the GPU as if it had no more than this target, to show what a weaker one would get.
    pub narrow_to: Option<Target>,
    /// What a material draws while its shader has no version that works.
    pub error_look: ErrorLook,
    /// Whether errors are shown over the game. It needs the `overlay` cargo feature. On by default.
    pub overlay: bool,
    /// The buffers to compare with Rust types. See [`Self::with_struct_check`].
    pub struct_checks: Vec<StructCheck>,
}

/// Where compiled shaders are kept between runs. The folder can be deleted at any time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Clone, Debug, Default, PartialEq)]
#[cfg_attr(target_arch = "wasm32", reflect(no_auto_register))]
#[non_exhaustive]
pub enum CacheLocation {
    /// `shader-kiln` in the platform's cache folder.
    #[default]
    Platform,
    /// This folder.
    Folder(PathBuf),
    /// Nowhere: every start compiles.
    Off,
}

impl Default for ShaderKilnPlugin {
    fn default() -> Self {
        Self {
            cache: CacheLocation::default(),
            cache_limit: None,
            recording: None,
            passthrough: cfg!(feature = "passthrough"),
            hot_reload: true,
            material_variants: true,
            settings: Settings::default(),
            narrow_to: None,
            error_look: ErrorLook::default(),
            overlay: true,
            struct_checks: Vec::new(),
        }
    }
}

impl ShaderKilnPlugin {
    /// Sets [`cache`](Self::cache).
    #[must_use]
    pub fn with_cache(self, cache: CacheLocation) -> Self {
        Self { cache, ..self }
    }

    /// Sets [`cache_limit`](Self::cache_limit).
    #[must_use]
    pub fn with_cache_limit(self, bytes: u64) -> Self {
        Self { cache_limit: Some(bytes), ..self }
    }

    /// Sets [`recording`](Self::recording).
    #[must_use]
    pub fn with_recording(self, file: impl Into<PathBuf>) -> Self {
        Self { recording: Some(file.into()), ..self }
    }

    /// Sets [`passthrough`](Self::passthrough).
    #[must_use]
    pub fn with_passthrough(self, passthrough: bool) -> Self {
        Self { passthrough, ..self }
    }

    /// Sets [`hot_reload`](Self::hot_reload).
    #[must_use]
    pub fn with_hot_reload(self, hot_reload: bool) -> Self {
        Self { hot_reload, ..self }
    }

    /// Sets [`material_variants`](Self::material_variants).
    #[must_use]
    pub fn with_material_variants(self, material_variants: bool) -> Self {
        Self { material_variants, ..self }
    }

    /// Sets [`settings`](Self::settings).
    #[must_use]
    pub fn with_settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// Sets [`narrow_to`](Self::narrow_to).
    #[must_use]
    pub fn narrowed_to(self, target: Target) -> Self {
        Self { narrow_to: Some(target), ..self }
    }

    /// Sets [`error_look`](Self::error_look).
    #[must_use]
    pub fn with_error_look(self, error_look: ErrorLook) -> Self {
        Self { error_look, ..self }
    }

    /// Sets [`overlay`](Self::overlay).
    #[must_use]
    pub fn with_overlay(self, overlay: bool) -> Self {
        Self { overlay, ..self }
    }

    /// Refuses the shader at `path` unless its buffer named `variable` has the fields of `T`, with
    /// the same names, offsets and sizes. wgpu compares only the whole size.
    ///
    /// ```
    /// # use bevy::{prelude::*, render::render_resource::ShaderType};
    /// # use bevy_shader_kiln::ShaderKilnPlugin;
    /// #[derive(ShaderType, Reflect)]
    /// struct Look {
    ///     tint: Vec4,
    ///     rim: Vec4,
    /// }
    ///
    /// let plugin = ShaderKilnPlugin::default().with_struct_check::<Look>("toon.frag", "look");
    /// ```
    #[must_use]
    pub fn with_struct_check<T: ShaderStruct>(mut self, path: &str, variable: &str) -> Self {
        self.struct_checks.push(StructCheck::new::<T>(path, variable));
        self
    }

    fn compiler(&self) -> Compiler {
        if IS_WEB {
            return Compiler::for_browser().with_settings(self.settings.clone());
        }
        let compiler = Compiler::default().with_settings(self.settings.clone());
        #[cfg(feature = "disk_cache")]
        if let Some(folder) = match &self.cache {
            CacheLocation::Platform => shader_kiln::default_cache_dir(),
            CacheLocation::Folder(folder) => Some(folder.clone()),
            CacheLocation::Off => None,
        } {
            let limit = self.cache_limit.unwrap_or(shader_kiln::cache::DEFAULT_CACHE_LIMIT);
            return compiler.with_cache_dir(folder).with_cache_limit(limit);
        }
        compiler
    }

    fn toolchain(&self) -> Toolchain {
        let recorder = |file| Recorder::new(file, self.settings.defs().clone());
        Toolchain {
            compiler: self.compiler(),
            pending_writes: default(),
            recorder: self.recording.clone().map(recorder),
            error_look: engine::error_look_writer(self.error_look.clone()),
            struct_checks: self.struct_checks.clone(),
            tally: default(),
        }
    }

    fn install(&self, app: &mut App) {
        let server = app.world().resource::<AssetServer>().clone();
        let packs = app.world().resource::<SharedPacks>().clone();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // The folder is left out, since some games run from another one each time, as an AppImage does.
        let program = std::env::current_exe().unwrap_or_default();
        let game = program.file_name().unwrap_or_default().display().to_string();
        #[cfg(feature = "bench")]
        let game =
            app.world_mut().remove_resource().map_or(game, |crate::bench::GameName(name)| name);
        let files = AssetFiles { server, libraries: default(), packs, downloads: default() };
        let context = JobContext {
            toolchain: Arc::new(self.toolchain()),
            files: files.clone(),
            game_defs: default(),
            gpu: None,
            cancellation: default(),
        };
        let coordinator = Coordinator::new(context, app.get_sub_app(RenderApp).is_some(), cores);
        engine::install_assets(app, &coordinator, &files);
        #[cfg(all(feature = "hot_reload", not(target_arch = "wasm32")))]
        if self.hot_reload {
            crate::watch::install(app, coordinator.clone());
        }
        scene::plugin(app);
        app.insert_resource(coordinator.clone())
            .insert_resource(StopOnExit(coordinator.clone()))
            .add_systems(First, report::update_status.in_set(ShaderKilnSystems::UpdateStatus))
            .add_systems(
                Last,
                shader_defs::send_changes
                    .run_if(resource_exists_and_changed::<ShaderDefs>)
                    .in_set(ShaderKilnSystems::ReadAssets),
            );

        let renderers = app.get_added_plugins::<RenderPlugin>();
        let is_synchronous = renderers.iter().any(|it| it.synchronous_pipeline_compilation);
        let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
        let options = GpuOptions {
            game,
            narrow_to: self.narrow_to.clone(),
            allows_passthrough: self.passthrough,
            #[cfg(feature = "bench")]
            browser_texts: None,
        };
        engine::install_pipelines(render_app, &coordinator, options, is_synchronous);
        #[cfg(feature = "pbr")]
        if self.material_variants {
            engine::give_materials_variants(render_app);
        }
        engine::take_over_errors(app);
        #[cfg(feature = "overlay")]
        if self.overlay {
            crate::overlay::plugin(app);
        }
    }
}

impl Plugin for ShaderKilnPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<SharedPacks>()
            .init_resource::<Layouts>()
            .init_resource::<ShaderDefs>()
            .insert_resource(ShaderKiln::new())
            .add_message::<ShaderChanged>();
        // These serve an inspector, and would make every player's download larger.
        if !IS_WEB {
            app.register_type::<ShaderKiln>()
                .register_type::<ShaderChanged>()
                .register_type::<ErrorLook>()
                .register_type::<CacheLocation>();
        }
        measurements::plugin(app);
        if app.is_plugin_added::<RenderPlugin>() {
            self.install(app);
        }
    }

    fn finish(&self, app: &mut App) {
        if !app.is_plugin_added::<RenderPlugin>() {
            warn!(
                "ShaderKilnPlugin does nothing without Bevy's RenderPlugin. Add DefaultPlugins before it."
            );
            return;
        }
        if !app.world().contains_resource::<Coordinator>() {
            warn!(
                "Add ShaderKilnPlugin after DefaultPlugins. Before them, it misses the shaders \
                 that other plugins load while the app is being built."
            );
            self.install(app);
        }
        // Shaders are first read once there is a device, and must not miss the defs.
        if let Some(defs) = app.world().get_resource::<ShaderDefs>() {
            defs.send(app.world().resource());
        }
        if let Some(render_app) = app.get_sub_app_mut(RenderApp) {
            engine::take_over_device(render_app.world_mut());
        }
        scene::watch_reflected_components(app.world_mut());
    }
}
