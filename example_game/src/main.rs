//! A small scene that uses every shader language, and a live viewer for one shader.

mod cracks;
mod fern;
mod host;
mod materials;
mod preview;
mod scene;
mod screenshot;

use std::{
    path::{Path, PathBuf},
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

const IS_WEB: bool = cfg!(target_arch = "wasm32");

/// A small scene that uses every shader language. Edit its shaders while it runs.
#[derive(Parser)]
struct Args {
    /// The asset folder
    #[arg(long, value_name = "DIR", default_value = host::ASSETS, hide_default_value = true)]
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
    /// Build all of the packs' recorded pipelines at the start
    #[arg(long, requires = "pack")]
    warm_up: bool,
    /// Show one file under the asset folder. A fragment shader, a Shadertoy shader or a shadertoy.ron fills the frame, and a surface shader or a *.material.ron is put on a lit sphere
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
    bevy_shader_kiln::isolate_glslang();
    let args = match Args::try_parse_from(host::arguments()) {
        Ok(args) => Ok(args),
        // A page has no standard output for clap to print to.
        Err(error) if IS_WEB => Err(error.to_string()),
        Err(error) => error.exit(),
    };
    match args.and_then(app).map(|mut app| app.run()) {
        Ok(AppExit::Success) => ExitCode::SUCCESS,
        Ok(AppExit::Error(code)) => code.get().into(),
        Err(reason) => {
            host::print_error(&reason);
            2.into()
        }
    }
}

fn app(args: Args) -> Result<App, String> {
    let assets = host::asset_folder(&args.assets)
        .ok_or_else(|| format!("error: {} is not a folder", args.assets.display()))?;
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
        let packs =
            ShaderPacksPlugin::default().for_assets(&asset_plugin).with_warm_up(args.warm_up);
        app.add_plugins(args.pack.into_iter().fold(packs, host::add_pack));
    }
    // A build of the whole workspace turns passthrough on for the tests' sake.
    let disabled_features =
        (!cfg!(feature = "passthrough")).then_some(WgpuFeatures::PASSTHROUGH_SHADERS);
    let render_creation = WgpuSettings { disabled_features, ..default() }.into();
    let plugins =
        DefaultPlugins.set(asset_plugin).set(RenderPlugin { render_creation, ..default() });
    // WebGL 2 can draw nothing without a canvas, so a page always has its window.
    if screenshot.is_some() && !IS_WEB {
        let no_window = WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        };
        app.add_plugins(plugins.set(no_window).disable::<WinitPlugin>())
            .add_plugins(ScheduleRunnerPlugin::run_loop(Duration::from_millis(16)));
    } else {
        let title = args.preview.clone().unwrap_or("Shader kiln".to_owned());
        app.add_plugins(plugins.set(WindowPlugin {
            primary_window: Some(Window { title, fit_canvas_to_parent: true, ..default() }),
            ..default()
        }));
    }
    if let Some(path) = screenshot {
        app.add_plugins(screenshot::ScreenshotPlugin { path, follow: args.follow });
    }
    app.add_plugins(kiln);
    // A page has no exit status to give, so it goes on with what it can draw.
    if !IS_WEB {
        app.add_systems(First, quit_without_packs);
    }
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
