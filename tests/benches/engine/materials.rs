//! A frame of 1,000 materials that have no Rust struct, beside as many of an equal `AsBindGroup` one.

use std::time::{Duration, Instant};

use bevy::{prelude::*, render::render_resource::AsBindGroup, shader::ShaderRef};
use bevy_shader_kiln::material::{ShaderMaterial, ShaderMaterialPlugin};
use kiln_tests::{Game, Project};

use crate::median;

/// A debug build would take seconds over each frame of the whole scene, so it has a smaller one.
const MATERIALS: u16 = if cfg!(debug_assertions) { 200 } else { 1000 };
const FRAMES: u16 = if cfg!(debug_assertions) { 15 } else { 150 };

const SHADER: &str = "#version 450
layout(set = MATERIAL_BIND_GROUP, binding = 0) uniform Parameters { vec4 tint; };
layout(set = MATERIAL_BIND_GROUP, binding = 1) uniform texture2D map;
layout(set = MATERIAL_BIND_GROUP, binding = 2) uniform sampler map_sampler;
layout(location = 0) out vec4 pixel;
void main() { pixel = tint * texture(sampler2D(map, map_sampler), vec2(0.5)); }";

#[derive(Asset, TypePath, AsBindGroup, Clone)]
struct WithStruct {
    #[uniform(0)]
    tint: Vec4,
    #[texture(1)]
    #[sampler(2)]
    map: Option<Handle<Image>>,
}

impl Material for WithStruct {
    fn fragment_shader() -> ShaderRef {
        "tinted.frag".into()
    }
}

/// A game that shows one small square for each material.
struct Scene<M: Material> {
    game: Game,
    materials: Vec<Handle<M>>,
    set_tint: fn(&mut M, Vec4),
}

impl<M: Material> Scene<M> {
    fn new(mut game: Game, material: M, set_tint: fn(&mut M, Vec4)) -> Self {
        game.camera_3d();
        let square = Mesh3d(game.add(Rectangle::from_length(1.0 / 16.0)));
        let materials = (0..MATERIALS).map(|number| {
            let mut material = material.clone();
            set_tint(&mut material, Vec4::splat(f32::from(number) / 1000.0));
            let handle = game.add(material);
            let [x, y] = [number % 32, number / 32].map(|place| (f32::from(place) - 15.5) / 16.0);
            let at = Transform::from_xyz(x, y, 0.0);
            game.world().spawn((square.clone(), MeshMaterial3d(handle.clone()), at));
            handle
        });
        let materials = materials.collect();
        game.go_quiet();
        Self { game, materials, set_tint }
    }

    /// The time from changing some materials to the picture that shows them.
    fn frame(&mut self, changed: usize, tint: Vec4) -> Duration {
        let start = Instant::now();
        let mut assets = self.game.world().resource_mut::<Assets<M>>();
        for handle in &self.materials[..changed] {
            (self.set_tint)(&mut assets.get_mut(handle).unwrap(), tint);
        }
        self.game.update();
        self.game.last_frame();
        start.elapsed()
    }
}

/// The two games take turns, so that both meet the same load on the machine.
pub fn run() {
    let project = Project::new().with("tinted.frag", SHADER);
    let game = project
        .launch()
        .start_with(|app| _ = app.add_plugins(MaterialPlugin::<WithStruct>::default()));
    let plain = WithStruct { tint: Vec4::ONE, map: None };
    let mut with_struct = Scene::new(game, plain, |material, tint| material.tint = tint);
    let game =
        project.launch().start_with(|app| _ = app.add_plugins(ShaderMaterialPlugin::default()));
    let plain = ShaderMaterial::new(game.load("tinted.frag"));
    let mut reflected =
        Scene::new(game, plain, |material, tint| material.parameters.set("tint", tint));

    for (name, changed) in [("still", 0), ("all_changing", MATERIALS.into())] {
        let frames = (0..FRAMES).map(|frame| {
            let tint = Vec4::splat(f32::from(frame) / f32::from(FRAMES));
            (with_struct.frame(changed, tint), reflected.frame(changed, tint))
        });
        let (theirs, ours) = frames.unzip();
        let (theirs, ours) = (median(theirs), median(ours));
        assert_eq!(reflected.game.last_frame(), with_struct.game.last_frame());
        println!("material_frame_cost_{name}: {:.2}x", ours.as_secs_f64() / theirs.as_secs_f64());
        eprintln!("    AsBindGroup {theirs:.2?}, ShaderMaterial {ours:.2?}");
    }
}
