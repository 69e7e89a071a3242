//! One shader with three sets of parameters: its own defaults, a material file's, and some that are set
//! in code. Edit `examples/assets/parameters.material.ron`, or add a uniform to `parameters.frag`, while it runs.
//!
//! ```sh
//! cargo run --features examples --example parameters
//! ```

mod shared;

use bevy::prelude::*;
use bevy_shader_kiln::{
    material::{ShaderMaterial, ShaderMaterialPlugin},
    prelude::*,
};

#[derive(Resource)]
struct Animated(Handle<ShaderMaterial>);

fn main() {
    App::new()
        .add_plugins(shared::default_plugins())
        .add_plugins((ShaderKilnPlugin::default(), ShaderMaterialPlugin::default()))
        .add_systems(Startup, (shared::spawn_sun_and_floor, spawn))
        .add_systems(Update, animate)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn(shared::camera());

    let defaults = ShaderMaterial::new(assets.load("parameters.frag"));
    let from_a_file = assets.load("parameters.material.ron");
    let in_code = defaults
        .clone()
        .with("paint", Color::srgb(0.8, 0.15, 0.2))
        .with("pattern", assets.load::<Image>("dots.png"));
    let in_code = assets.add(in_code);
    commands.insert_resource(Animated(in_code.clone()));

    let sphere = Mesh3d(assets.add(Sphere::new(1.0).mesh().uv(64, 32)));
    let upright = Quat::from_rotation_x(90f32.to_radians());
    for (x, material) in [(-2.3, assets.add(defaults)), (0.0, from_a_file), (2.3, in_code)] {
        let place = Transform::from_xyz(x, 0.0, 0.0).with_rotation(upright);
        commands.spawn((sphere.clone(), MeshMaterial3d(material), place));
    }
}

/// Changing a value compiles nothing.
fn animate(
    time: Res<Time>,
    animated: Res<Animated>,
    mut materials: ResMut<Assets<ShaderMaterial>>,
) {
    if let Some(mut material) = materials.get_mut(&animated.0) {
        material.parameters.set("offset", Vec2::new(0.3 * time.elapsed_secs(), 0.0));
    }
}
