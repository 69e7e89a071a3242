//! WGSL imports, through variants (3D) and through Bevy's own composition (2D).

#[cfg(not(bevy_0_20))]
mod naga_oil;

use bevy::prelude::*;

use super::assert_goes_straight;
use crate::harness::{GREEN, Project, RED, Shaders, case, rgb};

fn module(name: &str, colour: [f32; 3]) -> String {
    format!(
        "#define_import_path {name}\nfn dusk() -> vec3<f32> {{ return vec3({}); }}",
        rgb(colour)
    )
}

#[test]
fn a_shader_made_in_code_imports_a_module_that_the_game_loads() {
    let project = Project::warm().with("tones.wgsl", module("studio::tones", RED));
    let mut game = project.start();
    let _module = game.load::<Shader>("tones.wgsl");
    let text = String::from_utf8(case("import_named_module_never_loaded.wgsl")).unwrap();
    let fragment = Some(game.add(project.shader(&text, "in code")));
    game.show_2d(Shaders { fragment, ..default() });
    game.picture().assert_centre(RED);
    project.write("tones.wgsl", module("studio::tones", GREEN));
    assert_goes_straight(&mut game, RED, GREEN);
    game.edit("tones.wgsl", || {
        project.write("tones.wgsl", "#define_import_path studio::tones\nfn broken(")
    });
    game.picture().assert_centre(GREEN);
}

#[test]
fn a_module_that_breaks_one_importer_changes_for_none_that_bevy_composes() {
    let importer = |name: &str| {
        format!(
            "#import studio::tones\n@fragment fn fragment() -> @location(0) vec4<f32> {{ return vec4(tones::{name}(), 1.0); }}"
        )
    };
    let both = |colour| {
        format!("{}\nfn dawn() -> vec3<f32> {{ return dusk(); }}", module("studio::tones", colour))
    };
    let project = Project::warm()
        .with("tones.wgsl", both(RED))
        .with("a.wgsl", importer("dusk"))
        .with("b.wgsl", importer("dawn"));
    let mut game = project.start();
    for (path, x) in [("a.wgsl", -32.0), ("b.wgsl", 32.0)] {
        let shown = game.show_2d(game.fragment(path));
        game.world().entity_mut(shown).insert(Transform::from_xyz(x, 0.0, 0.0));
    }
    game.settle();
    game.edit("b.wgsl", || project.write("tones.wgsl", module("studio::tones", GREEN)));
    let picture = game.picture();
    [8, 56].into_iter().for_each(|x| picture.assert_at(x, 32, RED));
    game.edit("b.wgsl", || project.write("b.wgsl", importer("dusk")));
    let picture = game.picture();
    [8, 56].into_iter().for_each(|x| picture.assert_at(x, 32, GREEN));
}
