//! Parameters that are set by name, in code and in material files.

use bevy::{
    prelude::*,
    reflect::GetPath,
    render::{render_resource::PipelineCache, renderer::RenderInstance},
};
use bevy_shader_kiln::{
    Code,
    material::{ParameterValue, ShaderMaterial, ShaderMaterial2d},
};

use super::{add_material, faultless_picture, material, show, start, unlit_glsl};
use crate::harness::{BLUE, GREEN, Game, Project, RED, SIZE};

const GLSL_TYPES: &str = "uniform float a; uniform vec3 v; uniform mat2 m2; uniform int n;
uniform float list[3]; uniform mat3 m3; uniform vec2 w; uniform uint u; uniform mat4 m4;";
const HLSL_TYPES: &str = "#include <bevy/surface.hlsl>
cbuffer Parameters { float a; float3 v; float2x2 m2; int n; float list[3]; float3x3 m3; float2 w;
    uint u; float4x4 m4; };
void surface(in SurfaceInput i, inout Surface s) {
    s.unlit = true;
    s.base_color = float4(a + v.z + w.y, list[2] + 0.01 * (n + (int)u),
        mul(m2, float2(0, 1)).x + mul(m3, float3(0, 0, 1)).y + mul(m4, float4(0, 0, 0, 1)).z, 1);
}";
const WGSL_TYPES: &str = "#import bevy_shader_kiln::surface::{Surface, SurfaceInput}
struct Parameters { a: f32, v: vec3<f32>, m2: mat2x2<f32>, n: i32, list: array<vec4<f32>, 3>,
    m3: mat3x3<f32>, w: vec2<f32>, u: u32, m4: mat4x4<f32> }
@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> p: Parameters;
fn surface(i: SurfaceInput, s: ptr<function, Surface>) {
    s.unlit = true;
    s.base_color = vec4(p.a + p.v.z + p.w.y, p.list[2].x + 0.01 * f32(p.n + i32(p.u)),
        p.m2[1].x + p.m3[2].y + p.m4[3].z, 1.0);
}";

#[test]
fn every_type_reaches_the_shader_in_every_language() {
    let colour = "a + v.z + w.y, list[2] + 0.01 * float(n + int(u)), m2[1].x + m3[2].y + m4[3].z";
    let project = Project::warm()
        .with("a.frag", unlit_glsl(GLSL_TYPES, colour))
        .with("a.hlsl", HLSL_TYPES)
        .with("a.slang", HLSL_TYPES)
        .with("a.wgsl", WGSL_TYPES);
    let mut game = start(project.launch());
    for path in ["a.frag", "a.hlsl", "a.slang", "a.wgsl"] {
        let list = [9.0, 9.0, 0.3].map(|number| match path {
            "a.wgsl" => ParameterValue::from(Vec4::splat(number)),
            _ => number.into(),
        });
        let material = ShaderMaterial::new(game.load(path))
            .with("a", 0.1)
            .with("v", Vec3::new(9.0, 9.0, 0.2))
            .with("w", Vec2::new(9.0, 0.4))
            .with("list", list.to_vec())
            .with("n", -10)
            .with("u", 30u32)
            .with("m2", Mat2::from_cols(Vec2::splat(9.0), Vec2::new(0.05, 9.0)))
            .with("m3", Mat3::from_translation(Vec2::new(9.0, 0.1)))
            .with("m4", Mat4::from_translation(Vec3::new(9.0, 9.0, 0.2)));
        let material = game.add(material);
        let square = show(&mut game, &material);
        let picture = faultless_picture(&mut game);
        assert!(picture.is(32, 32, [0.7, 0.5, 0.35]), "{path}: {picture:?}");
        game.world().despawn(square);
    }
}

#[test]
fn a_uniform_and_a_texture_are_added_while_the_game_runs() {
    let project = Project::warm().with("a.frag", unlit_glsl("uniform float red;", "red, 0.0, 0.0"));
    let mut game = start(project.launch());
    let handle = game.add(ShaderMaterial::new(game.load("a.frag")).with("red", 0.6));
    show(&mut game, &handle);
    faultless_picture(&mut game).assert_centre([0.6, 0.0, 0.0]);

    let declarations = "uniform vec2 rest; // @default(0.2, 0.4) @range(0, 2)
        uniform float red;\nuniform sampler2D map;";
    let edited = unlit_glsl(declarations, "vec3(red, rest) * texture(map, i.uv).rgb");
    project.write("a.frag", edited);
    game.until("the new version draws", |game| {
        let frame = game.last_frame();
        assert!(frame.at(32, 32)[0].abs_diff(153) < 3, "a frame lacks the value: {frame:?}");
        frame.is(32, 32, [0.6, 0.2, 0.4])
    });
    faultless_picture(&mut game);

    // An inspector sees every parameter, and edits it, through reflection alone.
    let listed = material(&mut game, &handle);
    assert_eq!(listed.path::<String>("parameters.list[0].name").unwrap(), "rest");
    let range = listed.path::<Option<(f32, f32)>>("parameters.list[0].range");
    assert_eq!(range.unwrap(), &Some((0.0, 2.0)));
    *listed.path_mut::<Vec2>("parameters.list[0].value.0").unwrap() = Vec2::ONE;
    let (compiled, image) = (game.counters().compiled, game.quadrants());
    material(&mut game, &handle).parameters.set("map", image);
    let picture = faultless_picture(&mut game);
    picture.assert_at(8, 8, [0.6, 0.0, 0.0]);
    picture.assert_at(56, 56, [0.6, 1.0, 1.0]);
    assert_eq!(game.counters().compiled, compiled);

    // A value whose uniform has gone is an error, and the rest draws.
    game.edit("a.frag", || project.write("a.frag", unlit_glsl("uniform float red;", "vec3(red)")));
    game.picture().assert_centre([0.6; 3]);
    assert_eq!(game.kiln().parameter_errors().count(), 2);
}

#[test]
fn a_material_file_is_reloaded_and_its_faults_have_a_line_and_a_suggestion() {
    let declarations = "uniform vec3 tint; // @color\nuniform sampler2D map;";
    let file = |params: &str| format!("(\n    shader: \"a.frag\",\n    params: {{\n{params}\n}})");
    let project = Project::warm()
        .with("a.frag", unlit_glsl(declarations, "tint * texture(map, i.uv).rgb"))
        .with("a.material.ron", file(r##""tint": "#ffff00", "map": "cyan é.png""##));
    let cyan = project.assets().join("cyan é.png");
    image::save_buffer(cyan, &[0, 255, 255], 1, 1, image::ColorType::Rgb8).unwrap();
    let mut game = start(project.launch());
    let handle = game.load("a.material.ron");
    show(&mut game, &handle);
    faultless_picture(&mut game).assert_centre(GREEN);

    project.write("a.material.ron", file("\"tint\": (0, 0, 1),\n\"mapp\": \"cyan é.png\""));
    game.until("the file is read again", |game| game.last_frame().is(32, 32, BLUE));
    let errors = Vec::from_iter(game.kiln().parameter_errors());
    let [error] = errors[..] else { panic!("{errors:?}") };
    assert_eq!((error.code, error.span.as_ref().unwrap().line), (Code::Parameter, 5));
    assert!(error.file == "a.material.ron" && error.to_string().contains("`map`"), "{error}");

    project.write("a.material.ron", file("\"tint\": (1, 0, 0)"));
    game.until("the file is mended", |game| game.last_frame().is(32, 32, RED));
    faultless_picture(&mut game);

    let line = line!() + 1;
    material(&mut game, &handle).parameters.set("tint", Mat4::IDENTITY);
    game.settle();
    let error = game.kiln().parameter_errors().next().unwrap().to_string();
    assert!(error.contains(&format!("parameters.rs:{line}")), "{error}");
}

#[test]
fn a_thousand_materials_share_one_pipeline_and_a_changed_value_leaks_nothing() {
    let project = Project::warm().with("a.frag", unlit_glsl("uniform float red;", "red, 1.0, 0.0"));
    let mut game = start(project.launch());
    let first = add_material(&mut game, "a.frag");
    show(&mut game, &first);
    faultless_picture(&mut game).assert_centre(GREEN);
    let work = |game: &Game| {
        let pipelines = game.render_world().resource::<PipelineCache>().pipelines().count();
        (game.counters().compiled, pipelines)
    };
    let before = work(&game);

    let bind_groups = |game: &Game| {
        let report = game.render_world().resource::<RenderInstance>().generate_report();
        report.unwrap().hub.bind_groups.num_kept_from_user
    };
    let held = bind_groups(&game);
    for step in 0..30u8 {
        material(&mut game, &first).parameters.set("red", f32::from(step) / 29.0);
        game.update();
    }
    game.last_frame().assert_centre([1.0, 1.0, 0.0]);
    assert!(bind_groups(&game) < held + 10, "{held} have become {}", bind_groups(&game));

    let tile = Mesh3d(game.add(Rectangle::from_length(1.0 / 16.0)));
    for number in 0..1000u16 {
        let material = ShaderMaterial::new(game.load("a.frag"));
        let material = game.add::<ShaderMaterial>(material.with("red", f32::from(number) / 1000.0));
        let [x, y] = [number % 32, number / 32].map(|place| (f32::from(place) - 15.5) / 16.0);
        let at = Transform::from_xyz(x, -y, 1.0);
        game.world().spawn((tile.clone(), MeshMaterial3d(material), at));
    }
    // Such a frame takes seconds in a debug build, so this does not wait for all to settle.
    game.until("the tiles are drawn", |game| game.last_frame().is(0, 0, GREEN));
    let picture = game.last_frame();
    picture.assert_at(0, 16, [0.256, 1.0, 0.0]);
    picture.assert_at(0, 60, [0.96, 1.0, 0.0]);
    assert_eq!(work(&game), before);
}

const PLAIN: &str = "#version 450
uniform vec4 tint; // @default(1, 0, 0, 1)
layout(location = 0) out vec4 pixel;
void main() { pixel = tint; }";

const NESTED_GLSL: &str = "#version 450
struct Sun {
    float level; // @default(0.2)
};
struct Fog {
    float level; // @default(0.4)
};
uniform Parameters {
    Fog near, far[2];
    Sun sun;
    float level; // @default(0.6)
};
layout(location = 0) out vec4 pixel;
void main() { pixel = vec4(sun.level, far[1].level, level, 1.0); }";

const NESTED_WGSL: &str = "
struct Sun {
    @size(16) level: f32, // @default(0.2)
}
struct Fog {
    @size(16) level: f32, // @default(0.4)
}
struct Parameters {
    far: array<Fog, 2>,
    sun: Sun,
    level: f32, // @default(0.6)
}
@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> p: Parameters;
@fragment fn fragment() -> @location(0) vec4<f32> { return vec4(p.sun.level, p.far[1].level, p.level, 1.0); }";

#[test]
fn plain_fragment_shaders_are_materials_and_members_of_one_name_keep_their_own_defaults() {
    let project = Project::warm().with("a.frag", NESTED_GLSL).with("a.wgsl", NESTED_WGSL);
    let mut game = start(project.launch());
    for path in ["a.frag", "a.wgsl"] {
        let handle = add_material(&mut game, path);
        let square = show(&mut game, &handle);
        faultless_picture(&mut game).assert_centre([0.2, 0.4, 0.6]);
        game.world().despawn(square);
    }

    // A camera for a mirror culls the other side.
    let (handle, camera) = (add_material(&mut game, "a.frag"), game.camera_3d());
    show(&mut game, &handle);
    game.world().get_mut::<Camera>(camera).unwrap().invert_culling = true;
    game.picture().assert_centre([0.0; 3]);
}

#[test]
fn a_2d_material_comes_from_a_file_and_gains_a_uniform() {
    let file = r#"(shader: "a.frag", params: {"tint": (0, 0, 1, 0.5)}, alpha_mode: Blend)"#;
    let project = Project::warm().with("a.frag", PLAIN).with("a.material.ron", file);
    let mut game = start(project.launch());
    game.camera_2d();
    let square = Mesh2d(game.add(Rectangle::from_length(SIZE as f32)));
    let handle = game.load::<ShaderMaterial2d>("a.material.ron");
    game.world().spawn((square, MeshMaterial2d(handle)));
    faultless_picture(&mut game).assert_centre([0.0, 0.0, 0.5]);

    let edited = PLAIN
        .replace("uniform vec4", "uniform float glow; // @default(1)\nuniform vec4")
        .replace("= tint", "= tint + vec4(glow, 0, 0, 0)");
    game.edit("a.frag", || project.write("a.frag", edited));
    faultless_picture(&mut game).assert_centre([0.5, 0.0, 0.5]);
}
