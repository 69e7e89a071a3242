//! Materials, effects and defs in a game that has only a pack.

use bevy_shader_kiln::{Origin, ShaderPacksPlugin, material::PostEffect};

use super::{defs, faultless_picture, shadertoy, show, start, unlit_glsl};
use crate::harness::{Launch, Project, logged};

#[test]
fn surfaces_effects_and_the_games_defs_are_recorded_and_baked() {
    let effect = "#version 450\n#include <bevy/post_effect_io.glsl>
        uniform float gain; // @default(0.5)
        layout(location = 0) out vec4 pixel;
        void main() { pixel = screen_color(v_uv) * gain; }";
    let play = |launch: Launch| {
        let mut game = start(launch);
        defs::play(&mut game);
        let (camera, effect) = (game.camera_3d(), PostEffect::new(game.load("effect.frag")));
        game.world().entity_mut(camera).insert(effect);
        faultless_picture(&mut game).assert_at(8, 32, [0.0, 0.5, 0.0]);
        game
    };
    let project = defs::project().with("effect.frag", effect);
    let recording = project.root().join("variants.ron");
    play(project.launch().plugin(|plugin| plugin.with_recording(&recording)));
    let pack = project.bake(|bake| bake.with_recording(recording));

    let empty = Project::new();
    let strict = ShaderPacksPlugin::default().with_file(pack).with_strict(true).with_warm_up(true);
    let counters = play(empty.launch().with_packs(strict)).counters();
    assert_eq!((counters.compiled, counters.pack_misses), (0, 0));
}

#[test]
fn a_material_file_draws_from_a_pack_that_was_baked_with_no_recording() {
    let file = r#"(shader: "a.frag", params: {"red": 0.6})"#;
    let declarations = "uniform float red;\nuniform float green; // @default(0.2)";
    let project = Project::new()
        .with("a.frag", unlit_glsl(declarations, "red, green, 0.0"))
        .with("a.material.ron", file);
    let pack = project.bake(|bake| bake);

    let shipped = Project::new().with("a.material.ron", file);
    let mut game = start(shipped.launch().with_pack(&pack));
    let material = game.load("a.material.ron");
    show(&mut game, &material);
    game.picture().assert_centre([0.6, 0.2, 0.0]);
}

#[test]
fn a_shadertoy_project_plays_from_a_pack() {
    let project = shadertoy::project();
    let pack = project.bake(|bake| bake);
    let manifest = std::fs::read(project.file("toy/shadertoy.ron")).unwrap();
    let shipped = Project::new().with("toy/shadertoy.ron", manifest);
    shadertoy::add_images(&shipped);
    let game = shadertoy::play(shipped.launch().with_pack(&pack));
    let tabs = game.kiln().variants().iter().filter(|variant| variant.path.starts_with("toy/"));
    assert_eq!(Vec::from_iter(tabs.map(|tab| tab.origin)), [Origin::Pack; 5]);
    // With no recording the pack lacks Bevy's vertex shader, which is told in a summary.
    assert!(logged("of the variants of Bevy's own shaders (fullscreen") > 0);
}
