//! Errors are shown over the game.

use bevy::{
    camera::RenderTarget,
    input::{
        ButtonState,
        keyboard::{Key, KeyboardInput},
    },
    prelude::*,
};

use crate::harness::{GREEN, Game, Project, case, flat_wgsl, in_dialect};

#[test]
fn the_overlay_shows_an_error_until_it_is_fixed() {
    let project = Project::warm().with("a.wgsl", flat_wgsl(GREEN));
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

#[test]
fn the_overlay_fits_a_window_of_480_by_270_and_folds_away() {
    let long = format!("#version 450\nvoid main() {{ {} + oops; }}", ["1.0"; 30].join(" + "));
    let project = Project::warm().with("effects/a_long_folder_name/first.frag", long);
    let project = project.with("second.wgsl", case("reload_syntax_error.wgsl"));
    let mut game = project.launch().plugin(|plugin| plugin.with_overlay(true)).start();
    let (camera, format) = (game.camera_2d(), wgpu::TextureFormat::Rgba8Unorm);
    let window = game.add::<Image>(Image::new_target_texture(480, 270, format, None));
    game.world().entity_mut(camera).insert(RenderTarget::Image(window.into()));
    let _shaders = ["effects/a_long_folder_name/first.frag", "second.wgsl"]
        .map(|path| game.load::<Shader>(path));

    // The far corner of all the text, and the text itself.
    let shown = |game: &mut Game| {
        game.settle();
        let world = game.world();
        let mut texts = world.query::<(&Text, &ComputedNode, &UiGlobalTransform)>();
        texts.iter(world).fold((Vec2::ZERO, String::new()), |(corner, all), (text, node, at)| {
            (corner.max(at.translation + node.size() / 2.0), all + text.as_str())
        })
    };
    let (corner, text) = shown(&mut game);
    assert!(corner.cmple(Vec2::new(480.0, 270.0)).all() && corner.y > 40.0, "{corner}");
    assert!(text.contains(":2:") || text.contains(":5:29"), "{text}");
    assert!(text.contains("1 more in the log") && text.contains("F9"), "{text}");

    game.world().write_message(KeyboardInput {
        key_code: KeyCode::F9,
        logical_key: Key::F9,
        state: ButtonState::Pressed,
        text: None,
        repeat: false,
        window: Entity::PLACEHOLDER,
    });
    let (corner, text) = shown(&mut game);
    assert!(corner.y < 30.0 && text.starts_with("2 shader errors"), "{corner}: {text}");
}
