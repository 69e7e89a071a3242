//! A surface shader beside a `StandardMaterial` that has the same values, with Bevy as the judge.

use bevy::{
    core_pipeline::{
        prepass::{DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass},
        tonemapping::Tonemapping,
    },
    light::PointLightShadowMap,
    material::OpaqueRendererMethod,
    mesh::morph::MeshMorphWeights,
    pbr::DefaultOpaqueRendererMethod,
    prelude::*,
};
use bevy_shader_kiln::material::ShaderMaterial;

use super::{faultless_picture, start};
use crate::harness::{Game, Picture, Project, View};

const LANGUAGES: [&str; 4] = ["frag", "hlsl", "wgsl", "slang"];

/// A shader whose `BODY` is to be replaced. Its function `texel` lets one body serve every language.
fn template(language: &str) -> &'static str {
    match language {
        "frag" => {
            "#include <bevy/surface.glsl>
            uniform vec4 tint;
            uniform sampler2D map;
            vec4 texel(vec2 uv) { return texture(map, uv); }
            void surface(in SurfaceInput i, inout Surface s) { s.base_color = tint * i.color; BODY }"
        }
        "wgsl" => {
            "#import bevy_shader_kiln::surface::{Surface, SurfaceInput, normal_from_map}
            @group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> tint: vec4<f32>;
            @group(#{MATERIAL_BIND_GROUP}) @binding(1) var map: texture_2d<f32>;
            @group(#{MATERIAL_BIND_GROUP}) @binding(2) var map_sampler: sampler;
            fn texel(uv: vec2<f32>) -> vec4<f32> { return textureSample(map, map_sampler, uv); }
            fn surface(i: SurfaceInput, s: ptr<function, Surface>) { s.base_color = tint * i.color; BODY }"
        }
        _ => {
            "#include <bevy/surface.hlsl>
            cbuffer Parameters { float4 tint; };
            Texture2D map;
            SamplerState map_sampler;
            float4 texel(float2 uv) { return map.Sample(map_sampler, uv); }
            void surface(in SurfaceInput i, inout Surface s) { s.base_color = tint * i.color; BODY }"
        }
    }
}

/// The statements that set what a material has besides its colour.
fn statements(material: &StandardMaterial) -> String {
    let mut body = format!(
        "s.metallic = {:?}; s.perceptual_roughness = {:?};",
        material.metallic, material.perceptual_roughness
    );
    let optional = [
        ("clearcoat", material.clearcoat),
        ("specular_transmission", material.specular_transmission),
        ("diffuse_transmission", material.diffuse_transmission),
        ("thickness", material.thickness),
        ("emissive.r", material.emissive.red),
    ];
    for (field, value) in optional.into_iter().filter(|(_, value)| *value != 0.0) {
        body += &format!("s.{field} = {value:?};");
    }
    if material.base_color_texture.is_some() {
        // The other order of the factors meets the fault of lavapipe 22.3 that docs/limits.md names.
        body += "s.base_color = texel(i.uv) * s.base_color;";
    }
    if material.normal_map_texture.is_some() {
        body += "s.normal = normal_from_map(texel(i.uv).rgb);";
    }
    body
}

/// Gives every object a surface shader in place of its material, in one language after another.
fn replace_materials(game: &mut Game, project: &Project, first_language: usize) {
    let world = game.world();
    let mut query = world.query::<(Entity, &MeshMaterial3d<StandardMaterial>, &Transform)>();
    let mut objects = Vec::from_iter(query.iter(world).map(|(object, material, at)| {
        let material = world.resource::<Assets<StandardMaterial>>().get(material).unwrap();
        (object, material.clone(), at.translation)
    }));
    objects.sort_by(|(.., a), (.., b)| (a.y, a.x).partial_cmp(&(b.y, b.x)).unwrap());
    assert_eq!(objects.len(), 13);
    for (number, (object, standard, _)) in objects.into_iter().enumerate() {
        let language = LANGUAGES[(first_language + number) % LANGUAGES.len()];
        let path = format!("surface_{number}.{language}");
        project.write(&path, template(language).replace("BODY", &statements(&standard)));
        let mut material = ShaderMaterial::new(game.load(&path))
            .with("tint", standard.base_color)
            .with_alpha_mode(standard.alpha_mode);
        if let Some(image) = standard.base_color_texture.or(standard.normal_map_texture) {
            material.parameters.set("map", image);
        }
        let material = MeshMaterial3d::<ShaderMaterial>(game.add(material));
        let mut object = game.world().entity_mut(object);
        object.remove::<MeshMaterial3d<StandardMaterial>>().insert(material);
    }
}

/// Adds every other kind of light, and tone mapping, and varies the materials further.
fn enrich(game: &mut Game) {
    let (camera, world) = (game.camera_3d(), game.world());
    let sky = EnvironmentMapLight {
        intensity: 150.0,
        ..EnvironmentMapLight::solid_color(&mut world.resource_mut(), Color::srgb(0.4, 0.6, 1.0))
    };
    world.entity_mut(camera).insert((Tonemapping::Reinhard, sky));
    world.insert_resource(PointLightShadowMap { size: 64 });
    let (intensity, shadow_maps_enabled) = (20_000.0, true);
    world.spawn((
        PointLight { intensity, shadow_maps_enabled, ..default() },
        Transform::from_xyz(0.8, -0.5, 1.0),
    ));
    world.spawn((
        SpotLight { intensity, shadow_maps_enabled, ..default() },
        Transform::from_xyz(0.0, 0.9, 1.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    let mut materials = world.resource_mut::<Assets<StandardMaterial>>();
    for (number, (_, material)) in (0u8..).zip(materials.iter_mut()) {
        material.metallic = f32::from(number % 3) * 0.25;
        material.perceptual_roughness = 0.375 + f32::from(number % 4) * 0.125;
        material.emissive.red = f32::from(number % 2) * 0.125;
    }
}

#[track_caller]
fn assert_within_one(found: &Picture, expected: &Picture, what: &str) {
    let pixels = found.0.iter().zip(&expected.0);
    let differences = pixels.map(|(a, b)| (0..3).map(|at| a[at].abs_diff(b[at])).max().unwrap());
    let worst = differences.max().unwrap();
    if worst > 1 || expected.variety() < 100 {
        let files =
            [found.save(&format!("{what}, found")), expected.save(&format!("{what}, expected"))];
        panic!("{what}: a pixel differs by {worst}, or the scene is empty. See {files:?}");
    }
}

fn assert_like_standard(view: View, first_language: usize) {
    let project = Project::warm();
    let mut game = start(project.launch());
    if view == View::Deferred {
        game.world().insert_resource(DefaultOpaqueRendererMethod::deferred());
    }
    game.show_pbr(view);
    enrich(&mut game);
    let expected = game.picture();
    replace_materials(&mut game, &project, first_language);
    assert_within_one(&faultless_picture(&mut game), &expected, &format!("surfaces, {view:?}"));
}

#[test]
fn forward_surfaces_have_standard_materials_pixels() {
    assert_like_standard(View::Forward, 0);
}

#[test]
fn deferred_surfaces_have_standard_materials_pixels() {
    assert_like_standard(View::Deferred, 1);
}

const SHOW_PREPASS: &str = "#import bevy_pbr::{forward_io::VertexOutput, prepass_utils}
@fragment fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    let motion = prepass_utils::prepass_motion_vector(in.position, 0u);
    let normal = prepass_utils::prepass_normal(in.position, 0u);
    let depth = prepass_utils::prepass_depth(in.position, 0u);
    return vec4(motion * 8.0 + 0.5, normal.x * 0.25 + 0.25 + (1.0 - depth) * 50.0, 1.0);
}";

/// The prepass of a frame in which every object, joint and morph weight has just moved.
fn prepass_in_motion(game: &mut Game) -> Picture {
    let step = |game: &mut Game, by: f32| {
        let world = game.world();
        for mut at in world.query_filtered::<&mut Transform, Without<Camera>>().iter_mut(world) {
            at.translation.x += by * 0.0625;
        }
        for mut weights in world.query::<&mut MeshMorphWeights>().iter_mut(world) {
            *weights = MeshMorphWeights::Value { weights: vec![0.75 + by * 0.25] };
        }
        game.update();
    };
    faultless_picture(game);
    step(game, -1.0);
    game.settle();
    step(game, 1.0);
    game.last_frame()
}

#[test]
fn surfaces_write_standard_materials_depth_normals_and_motion() {
    let project = Project::warm().with("prepass.wgsl", SHOW_PREPASS);
    let mut game = start(project.launch());
    game.show_pbr(View::Deferred);
    let (camera, world) = (game.camera_3d(), game.world());
    let prepasses = (DepthPrepass, NormalPrepass, MotionVectorPrepass);
    world.entity_mut(camera).remove::<DeferredPrepass>().insert(prepasses);
    world.query::<&mut DirectionalLight>().single_mut(world).unwrap().shadow_maps_enabled = false;
    for (_, material) in world.resource_mut::<Assets<StandardMaterial>>().iter_mut() {
        material.opaque_render_method = OpaqueRendererMethod::Forward;
    }
    let screen = game.show(game.fragment("prepass.wgsl"));
    game.world().entity_mut(screen).insert(Transform::from_xyz(0.0, 0.0, 1.0));

    let expected = prepass_in_motion(&mut game);
    let [skinned, morphed] = [expected.at(8, 11), expected.at(24, 9)];
    assert!(skinned[0].abs_diff(128) > 30 && morphed[1].abs_diff(128) > 30, "{expected:?}");
    replace_materials(&mut game, &project, 2);
    assert_within_one(&prepass_in_motion(&mut game), &expected, "surfaces, prepass");
}
