//! Errors are shown over the game.

use bevy::prelude::*;

use crate::harness::{GREEN, Project, case, flat_wgsl, in_dialect};

#[test]
fn the_overlay_shows_an_error_until_it_is_fixed() {
    let project = Project::new().with("a.wgsl", flat_wgsl(GREEN));
    let mut game = project.launch().plugin(|plugin| plugin.with_overlay(true)).start();
    game.show_2d(game.fragment("a.wgsl"));
    let clear = game.picture();
    clear.assert_at(20, 20, GREEN);

    game.edit("a.wgsl", || project.write("a.wgsl", case("reload_syntax_error.wgsl")));
    let world = game.world();
    let text = String::from_iter(world.query::<&Text>().iter(world).map(|text| text.as_str()));
    assert!(
        text.contains(&in_dialect("a.wgsl:5:29"))
            && text.contains("return vec4(glow, glow, , 1.0);"),
        "{text}"
    );
    let picture = game.picture();
    let is_letter = |x, y| picture.at(x, y)[0] > 128;
    assert!(picture.at(10, 8)[1] < 20 && (16..60).any(|x| is_letter(x, 24)), "{picture:?}");

    game.edit("a.wgsl", || project.write("a.wgsl", flat_wgsl(GREEN)));
    assert_eq!(game.picture(), clear);
}
