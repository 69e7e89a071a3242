//! What a surface shader can do beyond a `StandardMaterial`, and how its faults are reported.

use std::time::Duration;

use bevy::{
    core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass},
    light::{CascadeShadowConfigBuilder, DirectionalLightShadowMap},
    mesh::{
        VertexAttributeValues,
        skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    },
    prelude::*,
    time::TimeUpdateStrategy,
};
use bevy_shader_kiln::{Code, ShaderState, Target, material::ShaderMaterial};

use super::{add_material, faultless_picture, material, show, start, unlit_glsl};
use crate::harness::{BLUE, GREEN, Game, Project, RED, in_dialect};

/// A sun from the left, so that what is one unit before the wall casts its shadow one unit to the right.
fn add_sun(game: &mut Game) {
    game.world().insert_resource(DirectionalLightShadowMap { size: 256 });
    let cascades = CascadeShadowConfigBuilder {
        num_cascades: 1,
        minimum_distance: 3.5,
        maximum_distance: 5.5,
        ..default()
    };
    game.world().spawn((
        DirectionalLight { illuminance: 2500.0, shadow_maps_enabled: true, ..default() },
        cascades.build(),
        Transform::from_xyz(-1.0, 0.0, 1.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
}

/// It is green where it is lit, and red where it is in shadow.
const TOON_WALL: &str = "#include <bevy/surface.hlsl>
void surface(in SurfaceInput i, inout Surface s) {
    s.unlit = true;
    s.base_color = float4(0, 0, 0, 1);
    for (uint n = 0; n < light_count(); n++) {
        Light light = get_light(n);
        if (dot(light.direction, i.world_normal) > 0.7 && light.color.g > 0.5) {
            s.base_color.rg = light.shadow > 0.5 ? float2(0, 1) : float2(1, 0);
        }
    }
}";

const CARD: &str = "#include <bevy/surface.glsl>
uniform float lift;
uniform float cut;
void vertex(inout SurfaceVertex v) { v.world_position.y += lift; v.custom.x = v.uv.x; }
void surface(in SurfaceInput i, inout Surface s) {
    if (i.custom.x < cut) discard;
    s.unlit = true;
    s.base_color = vec4(0.0, 0.0, 1.0, 1.0);
}";

#[test]
fn a_discard_and_a_moved_vertex_of_a_skinned_mesh_show_in_the_shadow_on_a_toon_wall() {
    let project = Project::warm().with("wall.hlsl", TOON_WALL).with("card.frag", CARD);
    let mut game = start(project.launch());
    add_sun(&mut game);
    let wall = add_material(&mut game, "wall.hlsl");
    show(&mut game, &wall);

    // Only its joint puts the card at the left of the frame.
    let mesh = Mesh::from(Rectangle::new(0.5, 0.5))
        .with_inserted_attribute(
            Mesh::ATTRIBUTE_JOINT_INDEX,
            VertexAttributeValues::Uint16x4(vec![[0; 4]; 4]),
        )
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, vec![[1.0, 0.0, 0.0, 0.0]; 4]);
    let skin = SkinnedMesh {
        inverse_bindposes: game.add::<SkinnedMeshInverseBindposes>(vec![Mat4::IDENTITY]),
        joints: vec![game.world().spawn(Transform::from_xyz(-0.5, 0.0, 1.0)).id()],
    };
    let card = add_material(&mut game, "card.frag");
    let parts = (Mesh3d(game.add(mesh)), MeshMaterial3d(card.clone()), skin);
    game.world().spawn(parts);
    let picture = faultless_picture(&mut game);
    for (x, y, colour) in [(12, 32, BLUE), (44, 32, RED), (52, 32, RED), (52, 16, GREEN)] {
        picture.assert_at(x, y, colour);
    }

    material(&mut game, &card).parameters.set("lift", 0.5);
    material(&mut game, &card).parameters.set("cut", 0.5);
    let picture = faultless_picture(&mut game);
    let of_card = [(12, 16, GREEN), (20, 16, BLUE), (20, 32, GREEN)];
    let of_shadow = [(44, 16, GREEN), (52, 16, RED), (52, 32, GREEN)];
    for (x, y, colour) in of_card.into_iter().chain(of_shadow) {
        picture.assert_at(x, y, colour);
    }
}

const SLIDE: &str = "#import bevy_shader_kiln::surface::{SurfaceVertex, globals}
fn vertex(v: ptr<function, SurfaceVertex>) { v.world_position.x += globals.time - 0.125; }";

const SLIDING: &str = "#import bevy_shader_kiln::surface::{Surface, SurfaceInput}
#import \"slide.wgsl\"::vertex
fn surface(i: SurfaceInput, s: ptr<function, Surface>) {}";

const SHOW_MOTION: &str = "#import bevy_pbr::{forward_io::VertexOutput, prepass_utils}
@fragment fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    return vec4(prepass_utils::prepass_motion_vector(in.position, 0u) * 8.0, 0.0, 1.0);
}";

#[test]
fn a_surface_reads_the_scenes_depth_and_a_vertex_that_moves_in_time_has_motion() {
    let water = unlit_glsl("", "vec3(scene_distance(i.frag_coord.xy) / 10.0)");
    let project = Project::warm()
        .with("water.frag", water)
        .with("slide.wgsl", SLIDE)
        .with("sliding.wgsl", SLIDING)
        .with("motion.wgsl", SHOW_MOTION);
    let mut game = start(project.launch());
    let (camera, sliding) = (game.camera_3d(), add_material(&mut game, "sliding.wgsl"));
    game.world().entity_mut(camera).insert((DepthPrepass, MotionVectorPrepass));
    show(&mut game, &sliding);

    let water = ShaderMaterial::new(game.load("water.frag")).with_alpha_mode(AlphaMode::Blend);
    let water = game.add(water);
    let in_front = show(&mut game, &water);
    game.world().entity_mut(in_front).insert(Transform::from_xyz(0.0, 0.0, 1.0));
    faultless_picture(&mut game).assert_centre([0.5; 3]);
    game.world().despawn(in_front);

    let screen = game.show(game.fragment("motion.wgsl"));
    game.world().entity_mut(screen).insert(Transform::from_xyz(0.0, 0.0, 1.0));
    faultless_picture(&mut game).assert_centre([0.0; 3]);
    // An eighth of a unit is a sixteenth of the frame.
    game.world().insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(125)));
    game.update();
    game.last_frame().assert_centre([0.5, 0.0, 0.0]);
}

#[test]
fn a_fault_is_at_the_authors_line_and_the_last_good_version_draws_on() {
    let hlsl = "#include <bevy/surface.hlsl>\n\nvoid surface(in SurfaceInput i, inout Surface s) {
        s.unlit = true; s.base_color = float4(0, 1, 0, 1);\n}";
    let wgsl = "#import bevy_shader_kiln::surface::{Surface, SurfaceInput}\n
        fn surface(i: SurfaceInput, s: ptr<function, Surface>) {
        s.unlit = true; s.base_color = vec4(0.0, 1.0, 0.0, 1.0);\n}";
    let glsl = unlit_glsl("", "0.0, 1.0, 0.0");
    let shaders = [("a.frag", &*glsl), ("a.hlsl", hlsl), ("a.slang", hlsl), ("a.wgsl", wgsl)];
    let project = shaders.iter().fold(Project::warm(), |all, (path, text)| all.with(path, text));
    let mut game = start(project.launch());
    for (path, text) in shaders {
        let material = add_material(&mut game, path);
        let square = show(&mut game, &material);
        game.picture().assert_centre(GREEN);

        let status = game.edit(path, || project.write(path, text.replace("s.unlit", "s.unlot")));
        let error = &status.diagnostics[0];
        let line = error.span.as_ref().map(|span| &*span.excerpt);
        assert_eq!((status.state, &error.file), (ShaderState::Failed, &in_dialect(path)));
        assert!(line.is_some_and(|line| line.contains("s.unlot")), "{error}");
        game.snap(square).assert_centre(GREEN);
    }
}

#[test]
fn a_surface_that_is_broken_or_refused_from_the_start_has_the_error_look() {
    let doubles = unlit_glsl("uniform float a;", "vec3(float(double(a) * 3.0lf + 1.0lf))");
    let shifting = "#ifdef VERTEX_COLORS\nuniform float b;\n#endif\nuniform float a;";
    let many = String::from_iter((0..17).map(|number| format!("uniform sampler2D map{number};")));
    let twice = "@group(3) @binding(0) var a: texture_2d<f32>;
        @group(3) @binding(0) var b: texture_2d<f32>;
        @vertex fn vertex() -> @builtin(position) vec4<f32> { return textureLoad(b, vec2(0), 0); }
        @fragment fn fragment() -> @location(0) vec4<f32> { return textureLoad(a, vec2(0), 0); }";
    let project = Project::warm()
        .with("broken.frag", unlit_glsl("", "oops"))
        .with("doubles.frag", doubles)
        .with("shifting.frag", unlit_glsl(shifting, "vec3(a)"))
        .with("many.frag", unlit_glsl(&many, "texture(map0, i.uv).rgb"))
        .with("twice.wgsl", twice);
    let mut game = start(
        project.launch().plugin(|plugin| plugin.narrowed_to(Target::built_in("webgpu").unwrap())),
    );
    add_sun(&mut game);
    let coloured = Mesh::from(Rectangle::new(2.0, 2.0))
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, vec![[1.0; 4]; 4]);
    let coloured = Mesh3d(game.add(coloured));
    for (path, code) in [
        ("broken.frag", Code::Source),
        ("doubles.frag", Code::TargetLacks),
        ("shifting.frag", Code::Parameter),
        ("many.frag", Code::TargetLacks),
        ("twice.wgsl", Code::Binding),
    ] {
        let material = add_material(&mut game, path);
        let square = show(&mut game, &material);
        game.world().entity_mut(square).insert(coloured.clone());
        let picture = game.snap(square);
        assert!(picture.is_error_look(), "{path}: {picture:?}");
        let error = &game.status(path).diagnostics[0];
        assert_eq!((error.code, &error.file), (code, &in_dialect(path)), "{error}");
    }
}
