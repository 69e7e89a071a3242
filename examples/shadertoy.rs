//! A Shadertoy project with a Common tab and a buffer that reads its own last frame. The tabs are files
//! in `examples/assets/trails`. A game needs this crate's `shadertoy` feature for it.
//!
//! ```sh
//! cargo run --features examples --example shadertoy
//! ```

mod shared;

use bevy::prelude::*;
use bevy_shader_kiln::{
    prelude::*,
    shadertoy::{ShadertoyPlayer, ShadertoyPlugin},
};

fn main() {
    App::new()
        .add_plugins(shared::default_plugins())
        .add_plugins((ShaderKilnPlugin::default(), ShadertoyPlugin::default()))
        .add_systems(Startup, spawn)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>, mut images: ResMut<Assets<Image>>) {
    commands.spawn(Camera2d);

    let project = assets.load("trails/shadertoy.ron");
    let player = ShadertoyPlayer::new(project, UVec2::new(1280, 720), &mut images);
    commands.spawn((Sprite::from_image(player.image().clone()), player));
}
