//! A toon look. `examples/assets/toon.hlsl` shades itself from Bevy's lights and their shadows, and
//! draws outlines from the scene's depth.
//!
//! ```sh
//! cargo run --features examples --example toon
//! ```

mod shared;

use bevy::{core_pipeline::prepass::DepthPrepass, prelude::*};
use bevy_shader_kiln::{
    material::{ShaderMaterial, ShaderMaterialPlugin},
    prelude::*,
};

fn main() {
    App::new()
        .add_plugins(shared::default_plugins())
        .add_plugins((ShaderKilnPlugin::default(), ShaderMaterialPlugin::default()))
        .add_systems(Startup, (shared::spawn_sun_and_floor, spawn))
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    // Without a depth prepass, `scene_distance` finds nothing.
    commands.spawn((shared::camera(), DepthPrepass));
    let lamp = PointLight { color: Color::srgb(0.3, 0.5, 1.0), intensity: 150_000.0, ..default() };
    commands.spawn((lamp, Transform::from_xyz(3.5, 1.0, 1.5)));

    let toon = ShaderMaterial::new(assets.load("toon.hlsl"));
    let ring = Mesh::from(Torus::new(0.45, 1.0)).rotated_by(Quat::from_rotation_x(1.1));
    for (mesh, paint, place) in [
        (Sphere::new(1.0).mesh().uv(64, 32), Color::srgb(0.95, 0.6, 0.2), Vec3::new(0.9, 0.0, 0.0)),
        (ring, Color::srgb(0.3, 0.75, 0.55), Vec3::new(-0.9, 0.6, 0.9)),
    ] {
        commands.spawn((
            Mesh3d(assets.add(mesh)),
            MeshMaterial3d(assets.add(toon.clone().with("paint", paint))),
            Transform::from_translation(place),
        ));
    }
}
