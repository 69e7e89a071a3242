//! A game's start: its loading screen, and the pipelines that are built before it asks for them.

use std::{fs, path::Path, sync::Arc, time::Duration};

use bevy::{
    asset::io::{AssetReader, AssetReaderError, AssetSourceBuilder, PathStream, Reader, VecReader},
    core_pipeline::tonemapping::Tonemapping,
    prelude::*,
};
use bevy_shader_kiln::{
    Code,
    bench::{GameName, age_prebuilds, driver_cache_start, linked_pipelines},
    shaders_settled,
};
use shader_kiln::Bake;

use crate::harness::{
    BLUE, GREEN, Game, Launch, Paint, Picture, Project, RED, Shaders, flat_glsl, flat_wgsl, logged,
};

#[derive(Resource, Default)]
struct Lifted(bool);

/// Starts a game that spawns its scene before its first frame, and has the manual's loading screen.
fn start_behind_loading_screen(launch: Launch, scene: impl FnOnce(&mut Game)) -> Game {
    let mut game = launch.prepare(|app| {
        let lift = |mut lifted: ResMut<Lifted>| lifted.0 = true;
        app.init_resource::<Lifted>().add_systems(Update, lift.run_if(shaders_settled));
    });
    scene(&mut game);
    game
}

fn frame_in_which_the_screen_lifts(game: &mut Game) -> Picture {
    game.until("the screen lifts", |game| game.world().resource::<Lifted>().0);
    game.last_frame()
}

#[test]
fn the_loading_screen_never_lifts_before_the_scene_is_drawn() {
    let project = Project::new().with("a.frag", flat_glsl(GREEN));
    for start in 0..15 {
        let mut game = start_behind_loading_screen(project.launch(), |game| match start % 4 {
            0 => _ = game.show(game.fragment("a.frag")),
            1 => _ = game.show_2d(game.fragment("a.frag")),
            2 => {
                game.camera_3d();
                game.app.add_systems(Startup, spawn_square);
            }
            _ => show_unlit(game, LinearRgba::GREEN, None),
        });
        frame_in_which_the_screen_lifts(&mut game).assert_centre(GREEN);
    }
}

fn spawn_square(mut commands: Commands, server: Res<AssetServer>) {
    let shaders = Shaders { fragment: Some(server.load("a.frag")), ..default() };
    commands.spawn((
        Mesh3d(server.add(Rectangle::new(2.0, 2.0).into())),
        MeshMaterial3d(server.add(Paint::from(shaders))),
    ));
}

fn show_unlit(game: &mut Game, colour: LinearRgba, base_color_texture: Option<Handle<Image>>) {
    game.camera_3d();
    let material = StandardMaterial {
        base_color: colour.into(),
        base_color_texture,
        unlit: true,
        ..default()
    };
    let parts = (
        Mesh3d(game.add(Rectangle::new(2.0, 2.0))),
        MeshMaterial3d::<StandardMaterial>(game.add(material)),
    );
    game.world().spawn(parts);
}

/// An asset source with one file, which it gives only once the test lets it. It panics if it is asked
/// for a GLSL header.
#[derive(Clone)]
struct HeldBack(Arc<[u8]>, async_channel::Receiver<()>);

impl AssetReader for HeldBack {
    async fn read<'a>(&'a self, path: &'a Path) -> Result<impl Reader + 'a, AssetReaderError> {
        assert!(path.extension() != Some("glsl".as_ref()), "this reader panics on headers");
        let _ = self.1.recv().await;
        Ok(VecReader::new(self.0.to_vec()))
    }

    async fn read_meta<'a>(&'a self, path: &'a Path) -> Result<impl Reader + 'a, AssetReaderError> {
        Err::<VecReader, _>(AssetReaderError::NotFound(path.to_owned()))
    }

    async fn read_directory<'a>(
        &'a self,
        path: &'a Path,
    ) -> Result<Box<PathStream>, AssetReaderError> {
        Err(AssetReaderError::NotFound(path.to_owned()))
    }

    async fn is_directory<'a>(&'a self, _: &'a Path) -> Result<bool, AssetReaderError> {
        Ok(false)
    }
}

#[test]
fn the_loading_screen_waits_for_a_material_or_a_texture_that_is_still_loading() {
    let project = Project::new().with("a.frag", flat_glsl(BLUE));
    let png = project.root().join("blue.png");
    image::RgbImage::from_pixel(1, 1, image::Rgb([0, 0, 255])).save(&png).unwrap();
    for is_texture in [true, false] {
        let (release, released) = async_channel::bounded::<()>(1);
        let reader = HeldBack(fs::read(&png).unwrap().into(), released.clone());
        let mut launch = project.launch();
        launch.app.register_asset_source(
            "slow",
            AssetSourceBuilder::new(move || Box::new(reader.clone())),
        );
        let mut game = start_behind_loading_screen(launch, |game| {
            if is_texture {
                let texture = game.load("slow://blue.png");
                return show_unlit(game, LinearRgba::WHITE, Some(texture));
            }
            let (shown, paint) =
                (game.show(game.fragment("a.frag")), Paint::from(game.fragment("a.frag")));
            let loading = game.world().resource::<AssetServer>().add_async(async move {
                let _ = released.recv().await;
                Ok::<_, std::io::Error>(paint)
            });
            game.world().entity_mut(shown).insert(MeshMaterial3d(loading));
        });
        game.until("the plugin is idle", |game| {
            bevy_shader_kiln::bench::is_quiet(game.app.world())
        });
        (0..20).for_each(|_| game.update());
        assert!(!game.world().resource::<Lifted>().0);
        release.close();
        frame_in_which_the_screen_lifts(&mut game).assert_centre(BLUE);
    }
}

#[test]
fn the_loading_screen_lifts_although_a_job_has_panicked() {
    let shader = flat_glsl(BLUE).replace("layout", "#include \"a.glsl\"\nlayout");
    let (_, released) = async_channel::bounded::<()>(1);
    let reader = HeldBack(shader.as_bytes().into(), released);
    let project = Project::new();
    let mut launch = project.launch();
    launch
        .app
        .register_asset_source("faulty", AssetSourceBuilder::new(move || Box::new(reader.clone())));
    let mut game =
        start_behind_loading_screen(launch, |game| _ = game.show(game.fragment("faulty://a.frag")));
    assert!(frame_in_which_the_screen_lifts(&mut game).is_error_look());
    assert_eq!(game.status("faulty://a.frag").diagnostics[0].code, Code::Internal);
}

/// Bevy's own 2D meshes, sprites, UI and tone mapping, and one shader of the game's.
fn show_flat_scene(game: &mut Game) {
    let square = game.show_2d(game.fragment("a.wgsl"));
    game.world().entity_mut(square).insert(Transform::from_xyz(-40.0, 0.0, 0.0));
    let camera = game.camera_2d();
    game.world().entity_mut(camera).insert((
        bevy::camera::Hdr,
        Tonemapping::Reinhard,
        Msaa::Sample4,
    ));
    let circle = (
        Mesh2d(game.add(Circle::new(14.0))),
        MeshMaterial2d::<ColorMaterial>(game.add(Color::srgb(0.9, 0.5, 0.1))),
    );
    game.world().spawn((circle, Transform::from_xyz(8.0, 12.0, 1.0)));
    let sprite =
        Sprite { custom_size: Some(Vec2::splat(20.0)), ..Sprite::from_image(game.quadrants()) };
    game.world().spawn((
        sprite,
        Transform::from_xyz(12.0, -16.0, 2.0).with_rotation(Quat::from_rotation_z(0.3)),
    ));
    let panel = Node {
        width: px(26),
        height: px(30),
        border_radius: BorderRadius::all(px(9)),
        ..default()
    };
    let fade =
        LinearGradient::to_right(vec![Color::WHITE.into(), Color::srgb(0.1, 0.2, 0.9).into()]);
    game.world().spawn((panel, BackgroundColor(Color::WHITE), BackgroundGradient::from(fade)));
}

#[test]
fn two_d_ui_and_post_processing_have_stock_bevys_pixels_and_a_warm_start_compiles_nothing() {
    let project = Project::new().with("a.wgsl", flat_wgsl(RED));
    let draw = |launch: Launch| {
        let mut game = launch.start();
        show_flat_scene(&mut game);
        (game.picture(), game)
    };
    let (stock, _) = draw(project.launch().stock());
    assert!(stock.variety() > 50, "{:?}", stock.save("stock 2D"));

    let (cold, game) = draw(project.launch());
    cold.assert_same(&stock, "2D, cold");
    let made = game.counters();
    assert!(made.engine_compiled >= 10 && made.left_to_bevy == 0, "{made:?}");
    // One of Bevy's compute shaders is of a kind that naga complains of when it reads it back.
    assert_eq!(logged("naga::proc::typifier: Scalar type"), 0);
    drop(game);
    for launch in [project.launch(), project.launch().with_passthrough()] {
        let (warm, game) = draw(launch);
        warm.assert_same(&stock, "2D, warm");
        let found = game.counters();
        assert_eq!((found.compiled, found.engine_compiled), (0, 0));
        assert_eq!(
            (found.cache_hits, found.engine_cache_hits),
            (made.compiled, made.engine_compiled)
        );
    }
}

/// Lets a game finish prebuilding, shows the scene, and gives how many pipelines that had to link.
fn linked_on_demand(launch: Launch, colour: [f32; 3]) -> usize {
    let mut game = launch.start();
    game.go_quiet();
    let prebuilt = linked_pipelines(game.render_world());
    game.draw("a.frag").assert_centre(colour);
    linked_pipelines(game.render_world()) - prebuilt
}

#[test]
fn the_last_runs_pipelines_are_ready_before_they_are_asked_for_and_used_only_if_they_match() {
    let project = Project::new().with("a.frag", flat_glsl(RED));
    assert!(linked_on_demand(project.launch(), RED) >= 2);
    assert_eq!(linked_on_demand(project.launch(), RED), 0);
    assert_eq!(linked_on_demand(Launch { is_synchronous: true, ..project.launch() }, RED), 0);

    project.write("a.frag", flat_glsl(GREEN));
    assert_eq!(linked_on_demand(project.launch(), GREEN), 1);

    damage_cache(&project);
    assert!(linked_on_demand(project.launch(), GREEN) >= 2);
}

/// Damages the modules, the list of pipelines and the driver's cache alike.
fn damage_cache(project: &Project) {
    for entry in project.cache().read_dir().unwrap() {
        let path = entry.unwrap().path();
        let mut bytes = fs::read(&path).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(path, bytes).unwrap();
    }
}

#[test]
fn the_drivers_cache_is_given_back_only_if_it_is_whole_and_this_games() {
    let project = Project::new().with("a.frag", flat_glsl(RED));
    let bytes_given_back = |name: &str| {
        let mut launch = project.launch();
        launch.app.insert_resource(GameName(name.to_owned()));
        let mut game = launch.start();
        game.draw("a.frag").assert_centre(RED);
        driver_cache_start(game.render_world())
    };
    assert_eq!(bytes_given_back("one"), 0);
    // lavapipe's cache is only a header.
    assert!(bytes_given_back("one") > 0);
    assert_eq!(bytes_given_back("another"), 0);
    damage_cache(&project);
    assert_eq!(bytes_given_back("one"), 0);
}

#[test]
fn a_prebuilt_pipeline_that_goes_unused_for_five_minutes_is_dropped() {
    let project = Project::new().with("a.frag", flat_glsl(RED));
    linked_on_demand(project.launch(), RED);
    for (minutes, is_dropped) in [(1, false), (5, true)] {
        let mut game = project.start();
        game.go_quiet();
        age_prebuilds(game.app.world(), Duration::from_secs(minutes * 60));
        let prebuilt = linked_pipelines(game.render_world());
        game.draw("a.frag").assert_centre(RED);
        assert_eq!(linked_pipelines(game.render_world()) > prebuilt, is_dropped, "{minutes} min");
    }
}

#[test]
fn a_packs_recording_is_prebuilt_on_a_players_first_run_and_holds_the_engines_shaders() {
    let project = Project::new().with("a.frag", flat_glsl(RED));
    let (recording, pack) = (project.root().join("variants.ron"), project.root().join("a.pack"));
    linked_on_demand(project.launch().plugin(|plugin| plugin.with_recording(&recording)), RED);
    Bake::new(project.assets()).with_recording(recording).write(&pack).unwrap();

    assert_eq!(linked_on_demand(Project::new().launch().with_pack(&pack), RED), 0);
    let player = Project::new();
    let mut game = player.launch().with_pack(&pack).start();
    game.draw("a.frag").assert_centre(RED);
    assert!(game.counters().engine_pack_hits >= 10, "{:?}", game.counters());
}

#[test]
fn the_last_runs_pipelines_are_prebuilt_from_a_pack_that_has_no_recording() {
    let project = Project::new().with("a.frag", flat_glsl(RED));
    let pack = project.root().join("a.pack");
    Bake::new(project.assets()).write(&pack).unwrap();

    let player = Project::new();
    assert!(linked_on_demand(player.launch().with_pack(&pack), RED) >= 2);
    assert_eq!(linked_on_demand(player.launch().with_pack(&pack), RED), 0);
}
