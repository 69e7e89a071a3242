//! A game that loads its shaders from packs.

use std::{fs, path::PathBuf};

use bevy::{asset::AssetMode, prelude::*};
use bevy_shader_kiln::{Code, ShaderPacksPlugin, ShaderState, Target};

use crate::harness::{BLUE, GREEN, Game, Project, RED, Shaders, flat_glsl, flat_wgsl, logged};

const SWITCHED_GLSL: &str = "#version 450
#include \"lib/colours.h\"
layout(location = 0) out vec4 pixel;
void main() {
#if LEVEL == 1
    pixel = ONE;
#else
    pixel = vec4(1.0, 0.0, 0.0, 1.0);
#endif
}";

const SWITCHED_WGSL: &str = "#import bevy_pbr::forward_io::VertexOutput
#import game::colours::blue
@fragment fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
#ifdef LATE
    return blue();
#else
    return vec4(step(vec2(0.5), in.uv), 0.0, 1.0);
#endif
}";

fn sources() -> Project {
    Project::new()
        .with("a.frag", SWITCHED_GLSL)
        .with("lib/colours.h", "#define ONE vec4(0.0, 1.0, 0.0, 1.0)")
        .with("lib/colours.wgsl", "#define_import_path game::colours\nfn blue() -> vec4<f32> { return vec4(0.0, 0.0, 1.0, 1.0); }")
        .with("a.wgsl", SWITCHED_WGSL)
}

fn with_defs(game: &Game, path: &str, defs: &[bevy::shader::ShaderDefVal]) -> Shaders {
    Shaders { defs: defs.to_vec(), ..game.fragment(path) }
}

fn level(number: u32) -> bevy::shader::ShaderDefVal {
    bevy::shader::ShaderDefVal::UInt("LEVEL".into(), number)
}

fn play(game: &mut Game) {
    game.paint(with_defs(game, "a.frag", &[level(1)])).assert_centre(GREEN);
    game.draw("a.wgsl").assert_at(56, 8, RED);
}

/// A pack of `sources`, baked from a recording of `play`.
fn recorded() -> (Project, PathBuf) {
    let project = sources();
    let recording = project.root().join("variants.ron");
    play(&mut project.launch().plugin(|it| it.with_recording(&recording)).start());
    let pack = project.bake(|bake| bake.with_recording(recording));
    (project, pack)
}

#[test]
fn a_recorded_game_runs_with_no_sources_and_a_miss_is_never_silent() {
    let (_sources, pack) = recorded();
    let empty = Project::new();
    let mut game = empty.launch().with_pack(&pack).start();
    play(&mut game);
    let counters = game.counters();
    assert_eq!((counters.compiled, counters.cache_hits, counters.pack_misses), (0, 0, 0));
    assert!(counters.pack_hits >= 3);
    let handle = game.load::<Shader>("a.frag");
    assert!(game.world().resource::<AssetServer>().is_loaded_with_dependencies(&handle));

    // WGSL is composed from the text in the pack. GLSL has nothing to be compiled from.
    game.paint(with_defs(&game, "a.wgsl", &["LATE".into()])).assert_centre(BLUE);
    assert_eq!((game.counters().compiled, game.counters().pack_misses), (1, 1));
    if cfg!(bevy_0_20) {
        // Defs that follow the GPU come before LATE there.
        assert!(logged("no pack has this variant; it is needed with") > 0 && logged(" LATE ") > 0);
    } else {
        assert!(logged("no pack has this variant; it is needed with LATE") > 0);
    }
    assert!(game.paint(with_defs(&game, "a.frag", &[level(77)])).is_error_look());
    assert!(game.diagnostics("a.frag").contains("LEVEL=77"), "{}", game.diagnostics("a.frag"));
    drop(game);

    let strict = ShaderPacksPlugin::default().with_file(&pack).with_strict(true).with_warm_up(true);
    let mut game = empty.launch().with_packs(strict).start();
    game.settle();
    let warmed = game.counters();
    play(&mut game);
    // All that is new is the look at `a.frag` as it loads, with no pipeline's defs.
    assert_eq!(
        (warmed.pack_hits + 1, game.counters().pack_hits),
        (counters.pack_hits, counters.pack_hits)
    );
    assert!(game.paint(with_defs(&game, "a.wgsl", &["LATE".into()])).is_error_look());
    let error = &game.status("a.wgsl").diagnostics[0];
    assert!(
        error.code == Code::PackMiss
            && error.file == if cfg!(bevy_0_20) { "a.wesl" } else { "a.wgsl" }
            && error.message.contains("LATE"),
        "{error}"
    );
}

#[test]
fn with_passthrough_warm_up_builds_the_bytes_that_the_driver_will_get() {
    let ((_sources, pack), empty) = (recorded(), Project::new());
    let packs = ShaderPacksPlugin::default().with_file(&pack).with_warm_up(true);
    let mut game = empty.launch().with_passthrough().with_packs(packs).start();
    game.go_quiet();
    // The modules come from the pack, so only the driver's forms can add to the cache.
    let driver_forms = || empty.cache().read_dir().unwrap().count();
    let warmed = driver_forms();
    play(&mut game);
    assert!(warmed >= 3 && driver_forms() == warmed, "{warmed}, then {}", driver_forms());
}

#[test]
fn a_later_pack_wins_and_an_edited_source_wins_over_all() {
    let base = Project::new().with("a.frag", flat_glsl(RED)).with("b.wgsl", flat_wgsl(RED));
    let patch = Project::new().with("a.frag", flat_glsl(GREEN));
    let shipped = Project::new().with("dlc/patch.pack", fs::read(patch.bake(|it| it)).unwrap());
    let packs = ShaderPacksPlugin::default()
        .with_bytes(fs::read(base.bake(|it| it)).unwrap().leak())
        .with_asset("dlc/patch.pack");
    let mut game = shipped.launch().with_packs(packs).start();
    game.draw("b.wgsl").assert_centre(RED);
    game.show(game.fragment("a.frag"));
    game.picture().assert_centre(GREEN);

    let hits = game.counters().pack_hits;
    game.edit("a.frag", || shipped.write("a.frag", flat_glsl(BLUE)));
    game.picture().assert_centre(BLUE);
    assert_eq!(game.counters().pack_hits, hits);
    assert!(logged("has changed since it was baked") > 0);
}

#[test]
fn the_players_gpu_chooses_among_a_packs_fallbacks_and_defs() {
    let doubles = "#version 450
        layout(set = MATERIAL_BIND_GROUP, binding = 0) uniform Look { vec4 tint; };
        layout(location = 0) out vec4 pixel;
        void main() { pixel = vec4(double(tint.r) * 0.5lf + 0.5lf, 0.0, 0.0, 1.0); }";
    let asks = "#version 450
        layout(location = 0) out vec4 pixel;
        void main() { pixel = GPU_MAX_COMPUTE_WORKGROUP_SIZE_X > 256 ? vec4(1, 0, 0, 1) : vec4(0, 1, 0, 1); }";
    let project = Project::new()
        .with("kiln.ron", r#"(shaders: {"doubles.frag": (fallbacks: [(path: "plain.wgsl")])})"#)
        .with("doubles.frag", doubles)
        .with("plain.wgsl", flat_wgsl(GREEN))
        .with("asks.frag", asks);
    let [desktop, webgpu] = ["desktop", "webgpu"].map(|name| Target::built_in(name).unwrap());
    let pack = project.bake(|bake| bake.with_target(desktop).with_target(webgpu.clone()));
    let empty = Project::new();
    for (narrow_to, colour) in [(None, RED), (Some(webgpu), GREEN)] {
        let launch =
            empty.launch().plugin(|it| narrow_to.into_iter().fold(it, |it, to| it.narrowed_to(to)));
        let mut game = launch.with_pack(&pack).start();
        game.draw("doubles.frag").assert_centre(colour);
        game.draw("asks.frag").assert_centre(colour);
    }
}

#[test]
fn processed_assets_work_with_sources_and_with_a_pack() {
    let project = sources();
    let pack = project.bake(|it| it);
    // Bevy's processor copies only the files that have a loader.
    let processed = Project::new().with("a.frag", SWITCHED_GLSL);
    let launch = |sources: &Project, processed: &Project| {
        let mut launch = sources.launch();
        launch.assets.mode = AssetMode::Processed;
        launch.assets.processed_file_path = processed.assets().to_str().unwrap().to_owned();
        launch
    };
    let mut game = launch(&project, &processed).start();
    game.show(with_defs(&game, "a.frag", &[level(1)]));
    game.picture().assert_centre(GREEN);
    game.edit("a.frag", || project.write("lib/colours.h", "#define ONE vec4(0.0, 0.0, 1.0, 1.0)"));
    game.picture().assert_centre(BLUE);
    drop(game);

    let empty = Project::new();
    let mut game = launch(&empty, &empty).with_pack(&pack).start();
    game.paint(with_defs(&game, "a.frag", &[level(1)])).assert_centre(GREEN);
}

#[test]
fn a_damaged_pack_and_the_wrong_order_of_plugins_are_told_and_the_game_runs_on() {
    let project = Project::new().with("a.frag", flat_glsl(GREEN));
    let pack = project.bake(|it| it);
    let shipped = Project::new().with("cut.pack", &fs::read(&pack).unwrap()[..100]);
    let packs =
        ShaderPacksPlugin::default().with_file(pack).with_asset("cut.pack").with_asset("none.pack");
    let mut game = shipped.launch().start_with(|app| _ = app.add_plugins(packs));
    game.draw("a.frag").assert_centre(GREEN);
    assert_eq!(game.status("a.frag").state, ShaderState::Ready);
    let errors =
        Vec::from_iter(game.kiln().pack_errors().iter().map(|it| (it.code, it.file.as_str())));
    assert_eq!(errors, [(Code::Pack, "cut.pack"), (Code::Unreadable, "none.pack")]);
    assert_eq!(logged("Add ShaderPacksPlugin before DefaultPlugins"), 1);
}
