//! A def that the game sets for all its shaders while it runs. Only `examples/assets/quality.frag`
//! mentions it, so nothing else is rebuilt, and the sphere draws as before until its new pipeline is ready.
//!
//! ```sh
//! cargo run --features examples --example quality
//! ```

mod shared;

use std::time::Duration;

use bevy::{prelude::*, time::common_conditions::on_timer};
use bevy_shader_kiln::{
    ShaderDefs,
    material::{ShaderMaterial, ShaderMaterialPlugin},
    prelude::*,
};

fn main() {
    App::new()
        .add_plugins(shared::default_plugins())
        .add_plugins((ShaderKilnPlugin::default(), ShaderMaterialPlugin::default()))
        .insert_resource(ShaderDefs::default().with("QUALITY", 0u32))
        .add_systems(Startup, (shared::spawn_sun_and_floor, spawn))
        .add_systems(Update, next_level.run_if(on_timer(Duration::from_secs(2))))
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn(shared::camera());
    commands.spawn(Text::new("QUALITY = 0"));
    commands.spawn((
        Mesh3d(assets.add(Sphere::new(1.0).mesh().uv(64, 32))),
        MeshMaterial3d(assets.add(ShaderMaterial::new(assets.load("quality.frag")))),
    ));
}

/// A game would do this from its settings menu.
fn next_level(mut level: Local<u32>, mut defs: ResMut<ShaderDefs>, mut label: Single<&mut Text>) {
    *level = (*level + 1) % 3;
    defs.set("QUALITY", *level);
    label.0 = format!("QUALITY = {}", *level);
}
