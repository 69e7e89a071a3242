//! Materials and effects that have no Rust struct.

mod defs;
mod effects;
mod like_standard;
mod parameters;
mod shadertoy;
mod shipping;
mod surfaces;

use bevy::prelude::*;
use bevy_shader_kiln::material::{
    PostEffectPlugin, ShaderMaterial, ShaderMaterial2dPlugin, ShaderMaterialPlugin,
};

use crate::harness::{Game, Launch, Picture};

fn start(launch: Launch) -> Game {
    launch.start_with(add_plugins)
}

fn add_plugins(app: &mut App) {
    app.add_plugins((
        ShaderMaterialPlugin::default(),
        ShaderMaterial2dPlugin::default(),
        PostEffectPlugin::default(),
    ));
}

fn add_material(game: &mut Game, shader: &str) -> Handle<ShaderMaterial> {
    game.add(ShaderMaterial::new(game.load(shader)))
}

/// Spawns a square that fills the frame.
fn show(game: &mut Game, material: &Handle<ShaderMaterial>) -> Entity {
    game.camera_3d();
    let square = Mesh3d(game.add(Rectangle::new(2.0, 2.0)));
    game.world().spawn((square, MeshMaterial3d(material.clone()))).id()
}

fn material<'a>(game: &'a mut Game, handle: &Handle<ShaderMaterial>) -> &'a mut ShaderMaterial {
    let materials = game.world().resource_mut::<Assets<ShaderMaterial>>().into_inner();
    materials.get_mut(handle).unwrap().into_inner()
}

/// The picture of a game in which no shader and no parameter may have an error.
#[track_caller]
fn faultless_picture(game: &mut Game) -> Picture {
    let picture = game.picture();
    let of_shaders = game.kiln().shaders().flat_map(|status| &status.diagnostics);
    let faults = Vec::from_iter(of_shaders.chain(game.kiln().parameter_errors()));
    assert!(faults.is_empty(), "{}", String::from_iter(faults.iter().map(ToString::to_string)));
    picture
}

/// A GLSL surface shader that shows one colour, with no lighting.
fn unlit_glsl(declarations: &str, colour: &str) -> String {
    format!(
        "#include <bevy/surface.glsl>
{declarations}
void surface(in SurfaceInput i, inout Surface s) {{
    s.unlit = true;
    s.base_color = vec4({colour}, 1.0);
}}"
    )
}
