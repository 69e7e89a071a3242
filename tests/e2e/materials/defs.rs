//! Defs that the game sets for all its shaders, and the list of variants.

use bevy::prelude::*;
use bevy_shader_kiln::{Origin, ShaderDefs};

use super::{add_material, faultless_picture, show, start, unlit_glsl};
use crate::harness::{BLUE, GREEN, Game, Project, RED, flat_glsl, in_dialect};

const BY_QUALITY_WGSL: &str = "@fragment fn fragment() -> @location(0) vec4<f32> {
#ifdef FANCY
    return vec4(0.0, 1.0, 0.0, 1.0);
#else
    return vec4(1.0, 0.0, 0.0, 1.0);
#endif
}";

pub(super) fn project() -> Project {
    let colour = "#ifdef FANCY\n#define COLOUR 0, 1, 0\n#else\n#define COLOUR 1, 0, 0\n#endif";
    Project::warm()
        .with("surface.frag", unlit_glsl(colour, "COLOUR"))
        .with("by_quality.wgsl", BY_QUALITY_WGSL)
        .with("plain.frag", flat_glsl(BLUE))
}

/// Shows the three shaders side by side, and then sets the def. Returns how many variants there were before.
pub(super) fn play(game: &mut Game) -> usize {
    let surface = add_material(game, "surface.frag");
    let squares = [
        show(game, &surface),
        game.show(game.fragment("by_quality.wgsl")),
        game.show(game.fragment("plain.frag")),
    ];
    for (square, place) in squares.into_iter().zip([0.0, 0.7, 1.4]) {
        game.world().entity_mut(square).insert(Transform::from_xyz(place, 0.0, place));
    }
    faultless_picture(game).assert_at(8, 32, RED);
    let known = game.kiln().variants().len();

    game.world().resource_mut::<ShaderDefs>().set("FANCY", true);
    game.until("both shaders have the def", |game| {
        let frame = game.last_frame();
        let is_drawn = |x| frame.is(x, 32, RED) || frame.is(x, 32, GREEN);
        assert!(is_drawn(8) && is_drawn(32) && frame.is(56, 32, BLUE), "{frame:?}");
        frame.is(8, 32, GREEN) && frame.is(32, 32, GREEN)
    });
    faultless_picture(game);
    known
}

#[test]
fn a_def_rebuilds_only_the_shaders_that_mention_it_and_nothing_vanishes() {
    let project = project();
    let mut game = start(project.launch());
    let known = play(&mut game);
    let new = &game.kiln().variants()[known..];
    let mut paths = Vec::from_iter(new.iter().map(|variant| variant.path.clone()));
    paths.sort();
    paths.dedup();
    assert_eq!(paths, [in_dialect("by_quality.wgsl"), "surface.frag".to_owned()]);
    for variant in new {
        assert!(variant.defs.contains_key("FANCY") && !variant.duration.is_zero(), "{variant:?}");
        assert_eq!(variant.origin, Origin::Compiled);
    }

    game.world().resource_mut::<ShaderDefs>().remove("FANCY");
    faultless_picture(&mut game).assert_at(32, 32, RED);
    game.go_quiet();
    drop(game);

    let mut game = start(project.launch());
    play(&mut game);
    assert_eq!(game.counters().compiled, 0, "{:#?}", game.kiln().variants());
    assert!(game.kiln().variants().iter().any(|variant| variant.origin == Origin::Cache));
}
