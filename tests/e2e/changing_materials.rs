//! Objects whose material changes while the game runs, and that must not vanish meanwhile.

use bevy::{prelude::*, shader::ShaderDefVal};

use crate::{
    editing::assert_goes_straight,
    harness::{BLUE, GREEN, Game, Paint, Paint2d, PaintUi, Project, RED, Shaders, View, flat_wgsl},
};

/// It is red, or green with `CHANGED`. The first four newcomers draw nothing, and the rest are blue.
const SHADER: &str = "@fragment fn fragment() -> @location(0) vec4<f32> {
    #ifdef NEWCOMER
        if #{NEWCOMER}u < 4u { discard; }
        return vec4(0.0, 0.0, 1.0, 1.0);
    #else ifdef CHANGED
        return vec4(0.0, 1.0, 0.0, 1.0);
    #else
        return vec4(1.0, 0.0, 0.0, 1.0);
    #endif
    }";

fn newcomer(number: u32) -> Vec<ShaderDefVal> {
    vec![ShaderDefVal::UInt("NEWCOMER".into(), number)]
}

fn change_all<A: Asset>(game: &mut Game, change: impl Fn(&mut A)) {
    let mut assets = game.world().resource_mut::<Assets<A>>();
    assets.iter_mut().for_each(|(_, asset)| change(asset));
}

/// Shows a small 2D square that is clear of the frame's centre.
fn show_in_corner(game: &mut Game, shaders: Shaders) -> Entity {
    let square = game.show_2d(shaders);
    let corner = Transform::from_xyz(-24.0, 24.0, 1.0).with_scale(Vec3::splat(0.1));
    game.world().entity_mut(square).insert(corner).id()
}

fn set_defs_2d(game: &mut Game, square: Entity, defs: Vec<ShaderDefVal>) {
    let material = game.world().get::<MeshMaterial2d<Paint2d>>(square).unwrap().id();
    game.world().resource_mut::<Assets<Paint2d>>().get_mut(material).unwrap().shaders.defs = defs;
}

#[test]
fn an_object_whose_material_changes_its_defs_keeps_its_old_look_until_the_new_one_is_built() {
    for kind in ["3D", "2D", "UI"] {
        let project = Project::warm().with("a.wgsl", SHADER);
        let mut game = project.start();
        let shaders = game.fragment("a.wgsl");
        match kind {
            "3D" => game.show(shaders),
            "2D" => game.show_2d(shaders),
            _ => game.show_ui(shaders),
        };
        game.picture().assert_centre(RED);

        change_all(&mut game, |paint: &mut Paint| paint.shaders.defs.push("CHANGED".into()));
        change_all(&mut game, |paint: &mut Paint2d| paint.shaders.defs.push("CHANGED".into()));
        change_all(&mut game, |paint: &mut PaintUi| paint.shaders.defs.push("CHANGED".into()));
        assert_goes_straight(&mut game, RED, GREEN);
    }
}

#[test]
fn a_changed_object_stays_while_new_pipelines_of_the_same_shader_are_built_for_others() {
    for is_ui in [false, true] {
        let project = Project::warm().with("a.wgsl", SHADER);
        let mut game = project.start();
        let show = |game: &mut Game, defs: Vec<ShaderDefVal>| {
            let shaders = Shaders { defs, ..game.fragment("a.wgsl") };
            if is_ui { game.show_ui(shaders) } else { game.show_2d(shaders) }
        };
        let first = show(&mut game, Vec::new());
        game.picture().assert_centre(RED);

        change_all(&mut game, |paint: &mut Paint2d| paint.shaders.defs.push("CHANGED".into()));
        change_all(&mut game, |paint: &mut PaintUi| paint.shaders.defs.push("CHANGED".into()));
        // One of these is still being built in the frame in which the change reaches the renderer.
        for number in 0..4 {
            show(&mut game, newcomer(number));
            game.update();
            let frame = game.last_frame();
            assert!(frame.is(32, 32, RED) || frame.is(32, 32, GREEN), "{frame:?}");
        }
        assert_goes_straight(&mut game, RED, GREEN);

        // A pipeline that had to be let through unfinished is replaced by its own.
        change_all(&mut game, |paint: &mut Paint2d| paint.shaders.defs.push("AGAIN".into()));
        change_all(&mut game, |paint: &mut PaintUi| paint.shaders.defs.push("AGAIN".into()));
        show(&mut game, newcomer(4));
        (0..3).for_each(|_| game.update());
        game.world().despawn(first);
        game.picture().assert_centre(BLUE);
        assert_eq!(game.kiln().progress().failed, 0);
    }
}

#[test]
fn an_object_stays_when_it_moves_to_a_pipeline_that_was_let_through_unfinished() {
    let project = Project::warm().with("a.wgsl", SHADER);
    let mut game = project.start();
    let plain = game.fragment("a.wgsl");
    let (centre, corner) = (game.show_2d(plain.clone()), show_in_corner(&mut game, plain.clone()));
    game.picture().assert_centre(RED);

    // The change in the corner lets all of these through. The last is the one that the centre needs.
    for defs in (0..12).map(newcomer).chain([vec!["CHANGED".into()]]) {
        show_in_corner(&mut game, Shaders { defs, ..plain.clone() });
    }
    set_defs_2d(&mut game, corner, newcomer(12));
    game.update();
    set_defs_2d(&mut game, centre, vec!["CHANGED".into()]);
    assert_goes_straight(&mut game, RED, GREEN);
}

#[test]
fn an_object_stays_when_objects_of_other_shaders_move_to_its_new_pipeline_with_it() {
    let project = Project::warm().with("a.wgsl", SHADER).with("b.wgsl", flat_wgsl(BLUE));
    let mut game = project.start();
    let (own, other) = (game.fragment("a.wgsl"), game.fragment("b.wgsl"));
    show_in_corner(&mut game, other.clone());
    game.show_2d(own.clone());
    for number in 0..6 {
        show_in_corner(&mut game, Shaders { defs: newcomer(number), ..other.clone() });
    }
    game.picture().assert_centre(RED);

    let changed = Shaders { defs: vec!["CHANGED".into()], ..own };
    change_all(&mut game, |paint: &mut Paint2d| paint.shaders = changed.clone());
    assert_goes_straight(&mut game, RED, GREEN);
}

#[test]
fn an_object_is_never_drawn_by_the_shader_of_the_material_that_it_had_before() {
    let project = Project::warm().with("a.wgsl", flat_wgsl(RED)).with("b.wgsl", flat_wgsl(GREEN));
    let mut game = project.start();
    game.show(game.fragment("a.wgsl"));
    game.picture().assert_centre(RED);

    let shaders = game.fragment("b.wgsl");
    change_all(&mut game, |paint: &mut Paint| paint.shaders = shaders.clone());
    // The change takes two frames to reach the renderer.
    (0..2).for_each(|_| game.update());
    assert_goes_straight(&mut game, [0.0; 3], GREEN);
}

#[test]
fn a_lit_object_and_its_shadow_stay_while_its_material_becomes_two_sided() {
    let project = Project::warm();
    for view in [View::Forward, View::Deferred] {
        let mut game = project.start();
        game.show_pbr(view);
        let before = game.picture();
        let built = game.kiln().progress().ready;
        // Only the fronts of closed, opaque shapes can be seen, so their new pipelines draw the same.
        change_all(&mut game, |material: &mut StandardMaterial| {
            if material.alpha_mode == AlphaMode::Opaque && material.specular_transmission == 0.0 {
                material.cull_mode = None;
            }
        });
        game.until("the new pipelines are in use", |game| {
            game.last_frame().assert_same(&before, "while the new pipelines build");
            game.kiln().is_settled() && game.kiln().progress().ready > built
        });
    }
}
