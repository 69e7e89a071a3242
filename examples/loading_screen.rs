//! A loading screen that lifts once every shader and pipeline of the scene is ready. It is brief after
//! the first run, since the shaders then come from the cache.
//!
//! ```sh
//! cargo run --features examples --example loading_screen
//! ```

mod shared;

use bevy::prelude::*;
use bevy_shader_kiln::{
    material::{ShaderMaterial, ShaderMaterialPlugin},
    prelude::*,
};

#[derive(Component)]
struct LoadingScreen;

#[derive(Component)]
struct Bar;

fn main() {
    App::new()
        .add_plugins(shared::default_plugins())
        .add_plugins((ShaderKilnPlugin::default(), ShaderMaterialPlugin::default()))
        .add_systems(Startup, (shared::spawn_sun_and_floor, spawn_scene, spawn_screen))
        .add_systems(Update, (fill_bar, lift.run_if(shaders_settled)))
        .run();
}

/// The scene is drawn behind the screen, since Bevy asks only for the pipelines of what a camera sees.
fn spawn_scene(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn(shared::camera());

    let sphere = Mesh3d(assets.add(Sphere::new(1.0).mesh().uv(64, 32)));
    for (x, shader) in
        [(-2.3, "lit_material.frag"), (0.0, "quality.frag"), (2.3, "parameters.frag")]
    {
        let material = MeshMaterial3d(assets.add(ShaderMaterial::new(assets.load(shader))));
        commands.spawn((sphere.clone(), material, Transform::from_xyz(x, 0.0, 0.0)));
    }
}

fn spawn_screen(mut commands: Commands) {
    let screen = Node {
        width: percent(100),
        height: percent(100),
        align_items: AlignItems::Center,
        ..default()
    };
    let bar = (Bar, Node { height: px(12), ..default() }, BackgroundColor(Color::WHITE));
    commands.spawn((LoadingScreen, screen, BackgroundColor(Color::BLACK), children![bar]));
}

fn fill_bar(kiln: Res<ShaderKiln>, mut bar: Single<&mut Node, With<Bar>>) {
    let progress = kiln.progress();
    let done = progress.ready + progress.failed;
    bar.width = percent(100.0 * done as f32 / (done + progress.pending).max(1) as f32);
}

fn lift(mut commands: Commands, screen: Single<Entity, With<LoadingScreen>>) {
    commands.entity(*screen).despawn();
}
