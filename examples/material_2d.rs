//! A 2D material from a shader alone, `examples/assets/material_2d.frag`. A game needs this crate's
//! `sprite` feature for it.
//!
//! ```sh
//! cargo run --features examples --example material_2d
//! ```

mod shared;

use bevy::{prelude::*, sprite_render::AlphaMode2d};
use bevy_shader_kiln::{
    material::{ShaderMaterial2d, ShaderMaterial2dPlugin},
    prelude::*,
};

fn main() {
    App::new()
        .add_plugins(shared::default_plugins())
        .add_plugins((ShaderKilnPlugin::default(), ShaderMaterial2dPlugin::default()))
        .add_systems(Startup, spawn)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn(Camera2d);

    let square = Mesh2d(assets.add(Rectangle::new(360.0, 360.0).into()));
    for (x, petals, hue) in [(-380.0, 5, 340.0), (0.0, 8, 45.0), (380.0, 13, 200.0)] {
        let material = ShaderMaterial2d::new(assets.load("material_2d.frag"))
            .with("petals", petals)
            .with("tint", Color::hsl(hue, 0.8, 0.55))
            .with_alpha_mode(AlphaMode2d::Blend);
        let place = Transform::from_xyz(x, 0.0, 0.0);
        commands.spawn((square.clone(), MeshMaterial2d(assets.add(material)), place));
    }
}
