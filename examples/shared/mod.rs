//! What the examples have in common. None of it is about shaders.

#![allow(dead_code, reason = "no example uses all of it")]

use bevy::{core_pipeline::tonemapping::Tonemapping, prelude::*};

/// The repository. Bevy would look for assets beside the manifest that declares the examples.
pub const ROOT: &str = if cfg!(bevy_0_20) {
    concat!(env!("CARGO_MANIFEST_DIR"), "/../..")
} else {
    concat!(env!("CARGO_MANIFEST_DIR"), "/..")
};

/// Bevy's default plugins, reading from `examples/assets`.
pub fn default_plugins() -> impl PluginGroup {
    DefaultPlugins.set(AssetPlugin { file_path: format!("{ROOT}/examples/assets"), ..default() })
}

/// A camera that looks at the origin.
pub fn camera() -> impl Bundle {
    let place = Transform::from_xyz(0.0, 2.0, 6.0).looking_at(Vec3::ZERO, Vec3::Y);
    // Bevy's default tone mapping needs a cargo feature that this repository leaves off.
    (Camera3d::default(), Tonemapping::AcesFitted, place)
}

/// Spawns a sun, and a floor on which a sphere of radius 1 rests if it is at the origin.
pub fn spawn_sun_and_floor(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((
        DirectionalLight { illuminance: 4000.0, shadow_maps_enabled: true, ..default() },
        Transform::from_xyz(-4.0, 5.0, 3.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    commands.spawn((
        Mesh3d(assets.add(Plane3d::new(Vec3::Y, Vec2::splat(50.0)).into())),
        MeshMaterial3d(assets.add(StandardMaterial::from(Color::srgb(0.55, 0.58, 0.62)))),
        Transform::from_xyz(0.0, -1.0, 0.0),
    ));
}
