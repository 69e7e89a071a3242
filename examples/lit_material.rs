//! A lit material from a shader alone. The shader says what the surface is like, and Bevy does the
//! lights and the shadows. Edit `examples/assets/lit_material.frag` while it runs.
//!
//! ```sh
//! cargo run --features examples --example lit_material
//! ```

mod shared;

use bevy::prelude::*;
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
    commands.spawn(shared::camera());

    let material = ShaderMaterial::new(assets.load("lit_material.frag")).with_double_sided(true);
    commands.spawn((
        Mesh3d(assets.add(Sphere::new(1.0).mesh().uv(64, 32))),
        MeshMaterial3d(assets.add(material)),
    ));
}
