//! Starts and steps the app.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use bevy::{
    app::{PluginsState, TerminalCtrlCHandlerPlugin},
    camera::{RenderTarget, ScalingMode},
    core_pipeline::tonemapping::{DebandDither, Tonemapping},
    log::LogPlugin,
    prelude::*,
    render::{
        RenderPlugin,
        render_resource::{PipelineCache, TextureFormat, TextureUsages},
        renderer::RenderDevice,
        settings::WgpuSettings,
    },
    time::TimeUpdateStrategy,
    window::ExitCondition,
    winit::WinitPlugin,
};
use bevy_shader_kiln::{
    CacheLocation, Counters, ShaderChanged, ShaderKiln, ShaderKilnPlugin, ShaderPacksPlugin,
    ShaderStatus, bench,
};

use super::{Picture, Project, in_dialect, log, materials, render_thread::RenderThread};

/// The width and height of every picture.
pub const SIZE: u32 = 64;
/// Only a test that has hung waits this long.
const TIMEOUT: Duration = Duration::from_secs(120);
/// A material that is spawned asks for its pipelines within this many frames.
const CALM_FRAMES: usize = 5;

/// An unoptimised frame costs as much as a small shader. So while a test only waits for the compilers,
/// it leaves them the cores for this long between frames.
const COMPILERS_TURN: Duration = Duration::from_millis(400);

/// A game that has not started.
pub struct Launch {
    /// Plugins that must come before Bevy's can be added to this.
    pub app: App,
    pub assets: AssetPlugin,
    pub wgpu: WgpuSettings,
    /// `RenderPlugin::synchronous_pipeline_compilation`.
    pub is_synchronous: bool,
    /// `None` for stock Bevy.
    pub plugin: Option<ShaderKilnPlugin>,
}

/// A running game, with pipelined rendering. Time stands still in it unless a test sets another
/// `TimeUpdateStrategy`.
pub struct Game {
    /// It comes first, so that the last frame has ended before the main world is dropped.
    render_thread: RenderThread,
    pub app: App,
    /// What cameras draw to. Its pixels are linear.
    pub target: Handle<Image>,
    camera: Option<Entity>,
}

#[derive(Resource, Default)]
struct Changes(Vec<ShaderStatus>);

impl Launch {
    pub(super) fn new(project: &Project) -> Self {
        Self {
            app: App::new(),
            assets: AssetPlugin {
                file_path: project.assets().to_str().unwrap().to_owned(),
                watch_for_changes_override: Some(false),
                ..default()
            },
            // The build has Bevy's passthrough feature. Most games do not, so a test must ask for it.
            wgpu: WgpuSettings {
                disabled_features: Some(wgpu::Features::PASSTHROUGH_SHADERS),
                ..default()
            },
            is_synchronous: false,
            plugin: Some(
                ShaderKilnPlugin::default()
                    .with_overlay(false)
                    .with_cache(CacheLocation::Folder(project.cache())),
            ),
        }
    }

    pub fn plugin(self, change: impl FnOnce(ShaderKilnPlugin) -> ShaderKilnPlugin) -> Self {
        Self { plugin: self.plugin.map(change), ..self }
    }

    /// Leaves our plugin out.
    pub fn stock(self) -> Self {
        Self { plugin: None, ..self }
    }

    /// Adds packs that stand in for files of the project's asset folder.
    pub fn with_packs(mut self, packs: ShaderPacksPlugin) -> Self {
        self.app.add_plugins(packs.for_assets(&self.assets));
        self
    }

    /// Adds one pack file, with the default settings.
    pub fn with_pack(self, file: &Path) -> Self {
        self.with_packs(ShaderPacksPlugin::default().with_file(file))
    }

    /// Switches features off on the device.
    pub fn without(mut self, features: wgpu::Features) -> Self {
        *self.wgpu.disabled_features.get_or_insert_default() |= features;
        self
    }

    /// Lets Bevy hand SPIR-V to the driver as it is.
    pub fn with_passthrough(mut self) -> Self {
        self.wgpu
            .disabled_features
            .get_or_insert_default()
            .remove(wgpu::Features::PASSTHROUGH_SHADERS);
        self
    }

    pub fn start(self) -> Game {
        self.start_with(|_| {})
    }

    /// `build` can add plugins and systems after ours.
    pub fn start_with(self, build: impl FnOnce(&mut App)) -> Game {
        let mut game = self.prepare(build);
        game.update();
        game
    }

    /// The same, but the game has not run its first frame.
    pub fn prepare(self, build: impl FnOnce(&mut App)) -> Game {
        log::start();
        let Self { mut app, assets, wgpu, is_synchronous, plugin } = self;
        let plugins = DefaultPlugins
            .set(assets)
            .set(RenderPlugin {
                render_creation: wgpu.into(),
                synchronous_pipeline_compilation: is_synchronous,
                ..default()
            })
            .set(WindowPlugin {
                primary_window: None,
                exit_condition: ExitCondition::DontExit,
                ..default()
            })
            .disable::<LogPlugin>()
            .disable::<TerminalCtrlCHandlerPlugin>()
            .disable::<WinitPlugin>();
        app.add_plugins(plugins);
        if let Some(plugin) = plugin {
            let collect = |mut messages: MessageReader<ShaderChanged>,
                           mut changes: ResMut<Changes>| {
                changes.0.extend(messages.read().map(|message| message.status.clone()));
            };
            app.add_plugins(plugin).init_resource::<Changes>().add_systems(Update, collect);
        }
        app.add_plugins(materials::plugin)
            .insert_resource(ClearColor(Color::BLACK))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
        build(&mut app);
        while app.plugins_state() == PluginsState::Adding {
            bevy::tasks::tick_global_task_pools_on_main_thread();
        }
        app.finish();
        app.cleanup();

        let mut image = Image::new_target_texture(SIZE, SIZE, TextureFormat::Rgba8Unorm, None);
        image.texture_descriptor.usage |= TextureUsages::COPY_SRC;
        let target = app.world_mut().resource_mut::<Assets<Image>>().add(image);
        Game { render_thread: RenderThread::take_from(&mut app), app, target, camera: None }
    }
}

impl Game {
    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    /// The render world, once it has finished the last frame.
    pub fn render_world(&self) -> &World {
        self.render_thread.wait().world()
    }

    pub fn device(&self) -> RenderDevice {
        self.render_world().resource::<RenderDevice>().clone()
    }

    pub fn load<A: Asset>(&self, path: &str) -> Handle<A> {
        self.app.world().resource::<AssetServer>().load(in_dialect(path))
    }

    pub fn add<A: Asset>(&mut self, asset: impl Into<A>) -> Handle<A> {
        self.world().resource_mut::<Assets<A>>().add(asset)
    }

    /// One frame. It fails the test if the game quits, as Bevy does on any error of wgpu's.
    pub fn update(&mut self) {
        self.render_thread.run_frame(&mut self.app);
        assert_eq!(self.app.should_exit(), None, "the game has quit");
    }

    /// Runs frames until something is so.
    #[track_caller]
    pub fn until(&mut self, what: &str, mut is_so: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !is_so(self) {
            let kiln = self.app.world().get_resource::<ShaderKiln>();
            assert!(start.elapsed() < TIMEOUT, "gave up waiting until {what}: {kiln:#?}");
            self.update();
            // The compilers need the cores more than another frame does.
            std::thread::sleep(Duration::from_millis(4));
        }
    }

    /// Runs frames until every shader and pipeline is ready or has failed.
    #[track_caller]
    pub fn settle(&mut self) {
        let mut calm = 0;
        self.until("all has settled", |game| {
            let is_settled = match game.app.world().get_resource::<ShaderKiln>() {
                Some(kiln) => kiln.is_settled(),
                None => game
                    .render_world()
                    .resource::<PipelineCache>()
                    .waiting_pipelines()
                    .next()
                    .is_none(),
            };
            if !is_settled {
                game.let_compilers_work();
            }
            calm = if is_settled { calm + 1 } else { 0 };
            calm > CALM_FRAMES
        });
    }

    fn let_compilers_work(&self) {
        if self.app.world().contains_resource::<ShaderKiln>() {
            bench::wait_for_compilers(self.app.world(), COMPILERS_TURN);
        } else {
            // Stock Bevy does not say when its compilers are done.
            std::thread::sleep(COMPILERS_TURN / 4);
        }
    }

    /// Runs frames until the plugin has also finished prebuilding, and has written all to the disk.
    #[track_caller]
    pub fn go_quiet(&mut self) {
        self.settle();
        self.until("all is quiet", |game| {
            game.let_compilers_work();
            bench::is_quiet(game.app.world())
        });
    }

    pub fn kiln(&self) -> &ShaderKiln {
        self.app.world().resource()
    }

    pub fn counters(&self) -> Counters {
        self.kiln().counters()
    }

    #[track_caller]
    pub fn status(&self, path: &str) -> ShaderStatus {
        self.kiln()
            .status(&in_dialect(path))
            .unwrap_or_else(|| panic!("{path} is not loaded"))
            .clone()
    }

    /// A shader's errors and warnings, as they are logged.
    #[track_caller]
    pub fn diagnostics(&self, path: &str) -> String {
        let texts: Vec<_> = self.status(path).diagnostics.iter().map(ToString::to_string).collect();
        texts.join("\n")
    }

    /// The `ShaderChanged` messages since this was last called.
    pub fn take_changes(&mut self) -> Vec<ShaderStatus> {
        std::mem::take(&mut self.world().resource_mut::<Changes>().0)
    }

    /// Changes files, and waits until that has had its effect on a shader.
    #[track_caller]
    pub fn edit(&mut self, shader: &str, edit: impl FnOnce()) -> ShaderStatus {
        self.update();
        self.take_changes();
        edit();
        let is_changed = |game: &mut Self| {
            game.let_compilers_work();
            game.world()
                .resource::<Changes>()
                .0
                .iter()
                .any(|status| status.path == in_dialect(shader))
        };
        self.until(&format!("{shader} has changed"), is_changed);
        self.settle();
        self.status(shader)
    }

    /// The camera, made on first use. It sees the square from (-1, -1) to (1, 1) from along +Z.
    pub fn camera_3d(&mut self) -> Entity {
        let projection = OrthographicProjection {
            scaling_mode: ScalingMode::Fixed { width: 2.0, height: 2.0 },
            ..OrthographicProjection::default_3d()
        };
        self.camera((
            Camera3d::default(),
            Projection::from(projection),
            Transform::from_xyz(0.0, 0.0, 5.0),
        ))
    }

    /// The same for 2D, where a unit is a pixel. A game has one camera or the other.
    pub fn camera_2d(&mut self) -> Entity {
        self.camera(Camera2d)
    }

    fn camera(&mut self, kind: impl Bundle) -> Entity {
        let plain = (Msaa::Off, Tonemapping::None, DebandDither::Disabled, IsDefaultUiCamera);
        let target = RenderTarget::Image(self.target.clone().into());
        *self.camera.get_or_insert_with(|| self.app.world_mut().spawn((kind, plain, target)).id())
    }

    /// What is drawn once all has settled.
    #[track_caller]
    pub fn picture(&mut self) -> Picture {
        self.settle();
        self.last_frame()
    }

    /// What the last frame drew.
    pub fn last_frame(&self) -> Picture {
        Picture::read(self.render_world(), &self.target)
    }
}
