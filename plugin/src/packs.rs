//! Baked shaders, for a game that ships without their sources.

mod reader;

use std::path::PathBuf;

use bevy::{
    asset::{
        AssetMode, AssetPath,
        io::{AssetSourceBuilder, AssetSourceBuilders, AssetSourceId},
    },
    prelude::*,
    tasks::IoTaskPool,
};
use shader_kiln::{Code, Diagnostic, pack::Pack};

use crate::assets::{self, OpenPacks, SharedPacks};

/// Loads shaders from packs that `shader-kiln bake` has made. Add it before `DefaultPlugins`, and
/// `ShaderKilnPlugin` after them.
///
/// The game loads the same asset paths as ever. A later pack wins over an earlier one, and a source
/// file that differs from what was baked wins over both. In a browser, a shader that a pack has is
/// never requested from the host.
///
/// ```no_run
/// use bevy::prelude::*;
/// use bevy_shader_kiln::{ShaderKilnPlugin, ShaderPacksPlugin};
///
/// let packs = ShaderPacksPlugin::default().with_asset("shaders.pack").with_warm_up(true);
/// App::new().add_plugins((packs, DefaultPlugins, ShaderKilnPlugin::default())).run();
/// ```
#[derive(Clone, Debug)]
pub struct ShaderPacksPlugin {
    sources: Vec<PackSource>,
    is_strict: bool,
    warms_up: bool,
    /// The default asset source's folder, and that of its processed files.
    folders: (String, Option<String>),
}

#[derive(Clone, Debug)]
enum PackSource {
    File(PathBuf),
    Asset(AssetPath<'static>),
    Bytes(&'static [u8]),
}

fn folders(assets: &AssetPlugin) -> (String, Option<String>) {
    let is_processed = matches!(assets.mode, AssetMode::Processed);
    (assets.file_path.clone(), is_processed.then(|| assets.processed_file_path.clone()))
}

impl Default for ShaderPacksPlugin {
    fn default() -> Self {
        Self {
            sources: Vec::new(),
            is_strict: false,
            warms_up: false,
            folders: folders(&default()),
        }
    }
}

impl ShaderPacksPlugin {
    /// Adds a pack on disk. Only the parts that are used are read.
    #[must_use]
    pub fn with_file(self, path: impl Into<PathBuf>) -> Self {
        self.with(PackSource::File(path.into()))
    }

    /// Adds a pack that is an asset, of any source. It is read whole.
    #[must_use]
    pub fn with_asset(self, path: impl Into<AssetPath<'static>>) -> Self {
        self.with(PackSource::Asset(path.into()))
    }

    /// Adds a pack that is in the program, from `include_bytes!`.
    #[must_use]
    pub fn with_bytes(self, pack: &'static [u8]) -> Self {
        self.with(PackSource::Bytes(pack))
    }

    /// Makes a variant that no pack has an error. Otherwise it is a warning, and the variant is
    /// compiled if it can be: WGSL always can.
    #[must_use]
    pub fn with_strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    /// Builds all the packs' recorded pipelines at start-up, keeps them, and has
    /// [`ShaderKiln::is_settled`](crate::ShaderKiln::is_settled) wait for them. Without this, some
    /// are built on spare cores, which a browser has none of, and nothing waits for them.
    #[must_use]
    pub fn with_warm_up(self, warms_up: bool) -> Self {
        Self { warms_up, ..self }
    }

    /// Tells it of the game's `AssetPlugin`, if that has other folders or another mode than Bevy's default.
    #[must_use]
    pub fn for_assets(self, assets: &AssetPlugin) -> Self {
        Self { folders: folders(assets), ..self }
    }

    fn with(mut self, source: PackSource) -> Self {
        self.sources.push(source);
        self
    }
}

/// How the plugin came by the default asset source.
#[derive(Resource, Clone, Copy)]
enum DefaultSource {
    Made,
    TheGames,
    TooLate,
}

impl Plugin for ShaderPacksPlugin {
    fn build(&self, app: &mut App) {
        let packs = app.world_mut().get_resource_or_init::<SharedPacks>().clone();
        packs.expect();
        if app.is_plugin_added::<AssetPlugin>() {
            app.insert_resource(DefaultSource::TooLate);
            return;
        }
        // Bevy opens a file before it calls a loader, so a packed shader must seem to have one.
        let mut builders = app.world_mut().get_resource_or_init::<AssetSourceBuilders>();
        let source = builders
            .get_mut(AssetSourceId::Default)
            .map_or(DefaultSource::Made, |_| DefaultSource::TheGames);
        builders.init_default_source(&self.folders.0, self.folders.1.as_deref());
        if let Some(AssetSourceBuilder { reader, processed_reader, .. }) =
            builders.get_mut(AssetSourceId::Default)
        {
            for factory in [reader].into_iter().chain(processed_reader) {
                reader::wrap(factory, &packs);
            }
        }
        app.insert_resource(source);
    }

    fn finish(&self, app: &mut App) {
        let Some(server) = app.world().get_resource::<AssetServer>().cloned() else { return };
        let has_other_folders = app
            .get_added_plugins::<AssetPlugin>()
            .iter()
            .any(|assets| folders(assets) != self.folders);
        match app.world().resource::<DefaultSource>() {
            DefaultSource::TooLate => error!(
                "Add ShaderPacksPlugin before DefaultPlugins. After them, Bevy counts every shader that has no file as a failed load."
            ),
            DefaultSource::Made if has_other_folders => error!(
                "Pass the game's AssetPlugin to ShaderPacksPlugin::for_assets. Until then, assets are read from `{}`.",
                self.folders.0
            ),
            _ => {}
        }
        let (plugin, packs) = (self.clone(), app.world().resource::<SharedPacks>().clone());
        let open = async move {
            let mut opened =
                OpenPacks { is_strict: plugin.is_strict, warms_up: plugin.warms_up, ..default() };
            for source in &plugin.sources {
                match source.open(&server).await {
                    Ok(pack) => opened.packs.push(pack),
                    Err(error) => {
                        error!("\n{error}");
                        opened.errors.push(error);
                    }
                }
            }
            packs.set(opened);
        };
        IoTaskPool::get().spawn(open).detach();
    }
}

impl PackSource {
    async fn open(&self, server: &AssetServer) -> Result<Pack, Diagnostic> {
        match self {
            Self::File(path) => Pack::open(path),
            Self::Bytes(bytes) => Pack::from_bytes("the pack in the program", *bytes),
            Self::Asset(path) => {
                let name = assets::path_text(path);
                let bytes = assets::read(server, &name).await.map_err(|error| {
                    Diagnostic::error(
                        Code::Unreadable,
                        &name,
                        format!("cannot open the pack: {error}"),
                    )
                })?;
                Pack::from_bytes(&name, bytes)
            }
        }
    }
}
