//! A game as it ships: its asset folder, `target/shipped`, holds a pack and no shader's source. Bake the
//! pack first.
//!
//! Nothing is recorded here, so the game joins the baked surface to Bevy's lighting as it starts, and
//! warns of that. `docs/shipping.md` shows how to record the pipelines, so that nothing is left to do.
//!
//! ```sh
//! cargo run --bin shader-kiln -- bake examples/assets -o target/shipped/shaders.pack --target desktop
//! cargo run --features examples --example pack
//! ```

mod shared;

use bevy::prelude::*;
use bevy_shader_kiln::{
    material::{ShaderMaterial, ShaderMaterialPlugin},
    prelude::*,
};

fn main() {
    let assets = AssetPlugin { file_path: format!("{}/target/shipped", shared::ROOT), ..default() };
    let packs = ShaderPacksPlugin::default().for_assets(&assets).with_asset("shaders.pack");
    App::new()
        // The packs come before Bevy's plugins, and the kiln after them.
        .add_plugins((packs, DefaultPlugins.set(assets)))
        .add_plugins((ShaderKilnPlugin::default(), ShaderMaterialPlugin::default()))
        .add_systems(Startup, (shared::spawn_sun_and_floor, spawn))
        .add_systems(Update, report)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn(shared::camera());
    commands.spawn(Text::default());

    // The path is the one that the shader had when it was baked.
    let material = ShaderMaterial::new(assets.load("lit_material.frag")).with_double_sided(true);
    commands.spawn((
        Mesh3d(assets.add(Sphere::new(1.0).mesh().uv(64, 32))),
        MeshMaterial3d(assets.add(material)),
    ));
}

fn report(kiln: Res<ShaderKiln>, mut label: Single<&mut Text>) {
    label.0 = match kiln.pack_errors() {
        [] => format!("Modules read from the pack: {}", kiln.counters().pack_hits),
        [error, ..] => error.to_string(),
    };
}
