//! A post effect: one component on the camera, and one fragment shader. This one,
//! `examples/assets/post_effect.frag`, reads the depth and blurs what is out of focus.
//!
//! ```sh
//! cargo run --features examples --example post_effect
//! ```

mod shared;

use bevy::prelude::*;
use bevy_shader_kiln::{
    material::{PostEffect, PostEffectPlugin},
    prelude::*,
};

fn main() {
    App::new()
        .add_plugins(shared::default_plugins())
        .add_plugins((ShaderKilnPlugin::default(), PostEffectPlugin::default()))
        .add_systems(Startup, (shared::spawn_sun_and_floor, spawn))
        .add_systems(Update, pull_focus)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let effect = PostEffect::new(assets.load("post_effect.frag")).with("vignette", 0.8);
    commands.spawn((shared::camera(), effect));

    let cube = Mesh3d(assets.add(Cuboid::from_length(1.0).into()));
    for step in (0..7u8).map(f32::from) {
        commands.spawn((
            cube.clone(),
            MeshMaterial3d(assets.add(StandardMaterial::from(Color::hsl(45.0 * step, 0.7, 0.55)))),
            Transform::from_xyz(1.3 * step - 2.0, -0.5, 1.5 - 2.0 * step),
        ));
    }
}

fn pull_focus(time: Res<Time>, mut effect: Single<&mut PostEffect>) {
    effect.parameters.set("focus", 8.0 - 3.5 * (0.6 * time.elapsed_secs()).cos());
}
