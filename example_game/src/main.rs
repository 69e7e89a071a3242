//! A small scene that uses every shader language, and a live viewer for one shader.

mod cracks;
mod materials;
mod preview;
mod scene;
mod screenshot;

use std::{
    path::{self, Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use bevy::{
    app::ScheduleRunnerPlugin,
    prelude::*,
    render::{
        RenderPlugin,
        settings::{WgpuFeatures, WgpuSettings},
    },
    window::ExitCondition,
    winit::WinitPlugin,
};
use bevy_shader_kiln::{CacheLocation, ShaderKiln, ShaderKilnPlugin, ShaderPacksPlugin, Target};
use clap::Parser;
use shader_kiln::Folder;

/// The repository's asset folder.
const ASSETS: &str = if cfg!(bevy_0_20) {
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets")
} else {
    concat!(env!("CARGO_MANIFEST_DIR"), "/../assets")
};

/// A small scene that uses every shader language. Edit its shaders while it runs.
#[derive(Parser)]
struct Args {
    /// The asset folder
    #[arg(long, value_name = "DIR", default_value = ASSETS, hide_default_value = true)]
    assets: PathBuf,
    /// Where compiled shaders are kept, in place of the platform's cache folder
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// Treat the GPU as if it had no more than this: max, desktop, mobile, webgpu, webgl2, adapter or a RON file
    #[arg(long, value_name = "T")]
    target: Option<String>,
    /// Add the pipelines that are used to this RON file, for `shader-kiln bake --variants`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Load shaders from this pack. Repeatable: a later one wins
    #[arg(long, value_name = "FILE")]
    pack: Vec<PathBuf>,
    /// Fill the frame with one fragment or Shadertoy shader, given by its path under the asset folder
    #[arg(long, value_name = "SHADER")]
    preview: Option<String>,
    /// Draw with no window at a fixed time, save the picture, print the counters and exit
    #[arg(long, value_name = "OUT.png")]
    screenshot: Option<PathBuf>,
    /// Keep running, and replace the screenshot after each reload
    #[arg(long, requires = "screenshot")]
    follow: bool,
}

fn main() -> ExitCode {
    match app(Args::parse()).map(|mut app| app.run()) {
        Ok(AppExit::Success) => ExitCode::SUCCESS,
        Ok(AppExit::Error(code)) => code.get().into(),
        Err(reason) => {
            eprintln!("{reason}");
            2.into()
        }
    }
}

fn app(args: Args) -> Result<App, String> {
    let assets = path::absolute(&args.assets).ok().filter(|folder| folder.is_dir());
    let assets =
        assets.ok_or_else(|| format!("error: {} is not a folder", args.assets.display()))?;
    let screenshot = args.screenshot.or_else(|| {
        (cfg!(target_os = "linux")
            && std::env::var_os("DISPLAY").is_none_or(|name| name.is_empty()))
        .then(|| {
            println!("There is no display, so the scene is saved to screenshot.png.");
            "screenshot.png".into()
        })
    });

    let mut kiln = ShaderKilnPlugin::default().with_overlay(screenshot.is_none());
    kiln.cache = args.cache_dir.map_or(CacheLocation::Platform, CacheLocation::Folder);
    kiln.recording = args.record;
    kiln.narrow_to =
        args.target.filter(|name| name != "adapter").as_deref().map(target).transpose()?;

    let mut app = App::new();
    let asset_plugin = AssetPlugin {
        file_path: assets.to_string_lossy().into_owned(),
        watch_for_changes_override: Some(false),
        ..default()
    };
    if !args.pack.is_empty() {
        let packs = ShaderPacksPlugin::default().for_assets(&asset_plugin);
        app.add_plugins(args.pack.iter().fold(packs, ShaderPacksPlugin::with_file));
    }
    // A build of the whole workspace turns passthrough on for the tests' sake.
    let disabled_features =
        (!cfg!(feature = "passthrough")).then_some(WgpuFeatures::PASSTHROUGH_SHADERS);
    let render_creation = WgpuSettings { disabled_features, ..default() }.into();
    let plugins =
        DefaultPlugins.set(asset_plugin).set(RenderPlugin { render_creation, ..default() });
    if let Some(path) = screenshot {
        let no_window = WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        };
        app.add_plugins(plugins.set(no_window).disable::<WinitPlugin>())
            .add_plugins(ScheduleRunnerPlugin::run_loop(Duration::from_millis(16)))
            .add_plugins(screenshot::ScreenshotPlugin { path, follow: args.follow });
    } else {
        let title = args.preview.clone().unwrap_or("Shader kiln".to_owned());
        app.add_plugins(plugins.set(WindowPlugin {
            primary_window: Some(Window { title, ..default() }),
            ..default()
        }));
    }
    app.add_plugins(kiln).add_systems(First, quit_without_packs);
    match args.preview {
        Some(shader) => app.add_plugins(preview::PreviewPlugin::new(&assets, &shader)?),
        None => app.add_plugins(scene::plugin),
    };
    Ok(app)
}

/// The error has been logged.
fn quit_without_packs(kiln: Res<ShaderKiln>, mut exit: MessageWriter<AppExit>) {
    if !kiln.pack_errors().is_empty() {
        exit.write(AppExit::error());
    }
}

fn target(name: &str) -> Result<Target, String> {
    if let Some(target) = Target::built_in(name) {
        return Ok(target);
    }
    let file = Path::new(name);
    let folder = Folder::new(file.parent().unwrap_or(file));
    Target::resolve(&file.file_name().unwrap_or_default().to_string_lossy(), &folder)
        .map_err(|error| error.to_string())
}
