//! Bevy's post-processing effects, which reach the cache from crates that the plugin does not know.

use bevy::{camera::Hdr, prelude::*};
use bevy_anti_alias::{
    contrast_adaptive_sharpening::{CasPlugin, ContrastAdaptiveSharpening},
    fxaa::{Fxaa, FxaaPlugin},
};
use bevy_post_process::{
    PostProcessPlugin,
    bloom::Bloom,
    dof::DepthOfField,
    effect_stack::{ChromaticAberration, Vignette},
};

use crate::harness::{Game, Launch, Picture, Project};

/// Gives a camera one more effect.
type AddEffect = fn(&mut EntityWorldMut);

const EFFECTS: [(&str, AddEffect); 6] = [
    ("bloom", |camera| _ = camera.insert(Bloom::NATURAL)),
    ("depth of field", |camera| {
        camera.insert(DepthOfField { focal_distance: 0.1, aperture_f_stops: 0.1, ..default() });
    }),
    ("chromatic aberration", |camera| {
        camera.insert(ChromaticAberration { intensity: 0.2, ..default() });
    }),
    ("vignette", |camera| _ = camera.insert(Vignette::default())),
    ("FXAA", |camera| _ = camera.insert(Fxaa::default())),
    ("sharpening", |camera| _ = camera.insert(ContrastAdaptiveSharpening::default())),
];

/// The picture of a bright, tilted square with no effect, and then after each effect is added.
fn pictures(launch: Launch) -> (Vec<Picture>, Game) {
    let mut game = launch.start_with(|app| {
        app.add_plugins((PostProcessPlugin, FxaaPlugin, CasPlugin));
    });
    let camera = game.camera_3d();
    game.world().entity_mut(camera).insert((Hdr, Projection::default()));
    let material =
        StandardMaterial { base_color_texture: Some(game.quadrants()), unlit: true, ..default() };
    let square = (
        Mesh3d(game.add(Rectangle::from_length(3.0))),
        MeshMaterial3d::<StandardMaterial>(game.add(material)),
        Transform::from_rotation(Quat::from_rotation_z(0.3)),
    );
    game.world().spawn(square);

    let mut pictures = vec![game.picture()];
    for (_, add) in EFFECTS {
        add(&mut game.world().entity_mut(camera));
        pictures.push(game.picture());
    }
    (pictures, game)
}

#[test]
fn every_effect_has_stock_bevys_pixels_and_a_warm_start_compiles_nothing() {
    let project = Project::new();
    let (stock, _) = pictures(project.launch().stock());
    for ((name, _), pair) in EFFECTS.iter().zip(stock.windows(2)) {
        assert!(pair[0] != pair[1], "{name} changes nothing: {:?}", pair[1].save(name));
    }
    for (start, is_cold) in [("cold", true), ("warm", false)] {
        let (ours, game) = pictures(project.launch());
        for ((name, _), (ours, stock)) in EFFECTS.iter().zip(ours.iter().zip(&stock).skip(1)) {
            ours.assert_same(stock, &format!("{name}, {start}"));
        }
        let counters = game.counters();
        assert_eq!(counters.engine_compiled > 0, is_cold, "{counters:?}");
        assert_eq!((counters.left_to_bevy, game.kiln().progress().failed), (0, 0));
    }
}
