//! Shaders that were written for Bevy's headers, and for other engines, drawn unedited.

use std::time::Duration;

use bevy::prelude::*;
use bevy_shader_kiln::shadertoy::{ShadertoyMaterial, ShadertoyPlugin};

use crate::harness::{BLUE, GREEN, Game, Paint, Picture, Project, RED, SIZE};

const WGSL_3D: &str = "
#import bevy_pbr::{forward_io::VertexOutput, mesh_view_bindings::{view, globals}}
@fragment fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    let to_eye = normalize(view.world_position - in.world_position.xyz);
    return vec4(in.uv.x * globals.time, abs(in.world_normal.x), dot(to_eye, in.world_normal), 1.0);
}";
const WGSL_2D: &str = "
#import bevy_sprite::{mesh2d_vertex_output::VertexOutput, mesh2d_view_bindings::{view, globals}}
@fragment fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    let to_eye = normalize(view.world_position - in.world_position.xyz);
    return vec4(in.uv.x * globals.time, abs(in.world_normal.x), dot(to_eye, in.world_normal), 1.0);
}";
const GLSL_VERTEX: &str = "#version 450
#include <bevy/MESH_io.glsl>
void main() {
    v_world_position = mesh_position_local_to_world(a_position, a_instance_index);
    v_world_normal = mesh_normal_local_to_world(a_normal, a_instance_index);
    v_uv = a_uv;
    gl_Position = mesh_position_local_to_clip(a_position, a_instance_index);
}";
const GLSL_FRAGMENT: &str = "#version 450
#include <bevy/MESH_io.glsl>
layout(location = 0) out vec4 pixel;
void main() {
    vec3 to_eye = normalize(view.world_position - v_world_position.xyz);
    pixel = vec4(v_uv.x * globals.time, abs(v_world_normal.x), dot(to_eye, v_world_normal), 1.0);
}";
const HLSL: &str = "#include <bevy/MESH_io.hlsl>
VertexOutput place(Vertex input) {
    VertexOutput output = (VertexOutput)0;
    output.world_position = mesh_position_local_to_world(input.position, input.instance_index);
    output.world_normal = mesh_normal_local_to_world(input.normal, input.instance_index);
    output.uv = input.uv;
    output.position = mesh_position_local_to_clip(input.position, input.instance_index);
    return output;
}
float4 shade(VertexOutput input) : SV_Target {
    float3 to_eye = normalize(view.world_position - input.world_position.xyz);
    return float4(input.uv.x * globals.time, abs(input.world_normal.x), dot(to_eye, input.world_normal), 1.0);
}";

/// Fails unless each pixel, but for rounding, is what a function of its centre's UV gives.
#[track_caller]
fn assert_everywhere(picture: &Picture, colour: impl Fn(Vec2) -> [f32; 3]) {
    for (x, y) in (0..SIZE).flat_map(|x| (0..SIZE).map(move |y| (x, y))) {
        picture.assert_at(x, y, colour((UVec2::new(x, y).as_vec2() + 0.5) / SIZE as f32));
    }
}

fn set_time(game: &mut Game, seconds: f32) {
    game.world().resource_mut::<Time<Virtual>>().advance_to(Duration::from_secs_f32(seconds));
}

#[test]
fn the_built_in_headers_give_what_bevys_wgsl_does() {
    for (mesh, wgsl) in [("mesh3d", WGSL_3D), ("mesh2d", WGSL_2D)] {
        let sources = [
            ("a.wgsl", wgsl),
            ("a.vert", GLSL_VERTEX),
            ("a.frag", GLSL_FRAGMENT),
            ("a.hlsl", HLSL),
        ];
        let project = sources
            .into_iter()
            .fold(Project::warm(), |it, (path, text)| it.with(path, text.replace("MESH", mesh)));
        let mut game = project.start();
        set_time(&mut game, 0.75);
        let place = Transform::from_xyz(0.25, -0.125, 0.0)
            .with_rotation(Quat::from_euler(EulerRot::YXZ, 0.6, 0.2, 0.3))
            .with_scale(Vec3::new(0.7, 0.5, 1.0));
        let [wgsl, glsl, hlsl] = [
            game.fragment("a.wgsl"),
            game.stages("a.vert", "a.frag"),
            game.stages("a.hlsl", "a.hlsl"),
        ]
        .map(|shaders| {
            let shown = if mesh == "mesh3d" { game.show(shaders) } else { game.show_2d(shaders) };
            game.world().entity_mut(shown).insert(place);
            game.snap(shown)
        });
        assert!(wgsl.variety() > 30 && wgsl.at(0, 0) == [0; 3], "{mesh}: {wgsl:?}");
        for picture in [glsl, hlsl] {
            assert_everywhere(&picture, |uv| {
                let [x, y] = (uv * SIZE as f32).as_uvec2().to_array();
                wgsl.at(x, y).map(|channel| f32::from(channel) / 255.0)
            });
        }
    }
}

#[test]
fn opengl_sources_with_no_locations_or_bindings_run() {
    let vertex = "#version 330 core
        in vec2 a_texcoord;
        in vec3 a_position;
        out float shade;
        out vec2 where;
        void main() { shade = 0.5; where = a_texcoord; gl_Position = vec4(a_position.xy, 0.5, 1.0); }";
    let fragment = "#version 330 core
        in vec2 where;
        in float shade;
        uniform sampler2D paint;
        uniform vec4 tint;
        out vec4 pixel;
        void main() { pixel = texture(paint, where) * tint * vec4(1.0, shade, 1.0, 1.0); }";
    let project = Project::warm()
        .with("gl.vert", vertex)
        .with("gl.frag", fragment)
        .with_cases(&["glsl_es_300.frag"]);
    let mut game = project.start();
    let texture = Some(game.quadrants());
    let picture = game.paint(Paint {
        tint: Vec4::new(0.25, 1.0, 1.0, 1.0),
        texture,
        shaders: game.stages("gl.vert", "gl.frag"),
    });
    picture.assert_at(8, 8, [0.25, 0.0, 0.0]);
    picture.assert_at(56, 8, [0.0, 0.5, 0.0]);
    picture.assert_at(8, 56, BLUE);

    let seconds = Paint { tint: Vec4::X * 2.25, ..game.fragment("glsl_es_300.frag").into() };
    game.paint(seconds).assert_centre([0.25; 3]);
}

#[test]
fn a_shadertoy_shader_runs_the_right_way_up() {
    let inputs = "void mainImage(out vec4 c, vec2 at) { c = vec4(step(vec2(8.0, 4.0), at), iMouse.x + step(2020.0, iDate.x), 0.0); }";
    let project =
        Project::warm().with_cases(&["glsl_shadertoy_style.glsl"]).with("inputs.glsl", inputs);
    let mut game =
        project.launch().start_with(|app| _ = app.add_plugins(ShadertoyPlugin::default()));
    game.camera_3d();
    set_time(&mut game, 1.5);
    let draw = |game: &mut Game, material: ShadertoyMaterial| {
        let parts = (
            Mesh3d(game.add(Rectangle::new(2.0, 2.0))),
            MeshMaterial3d::<ShadertoyMaterial>(game.add(material)),
        );
        let square = game.world().spawn(parts).id();
        game.snap(square)
    };
    let material = ShadertoyMaterial::new(game.load("glsl_shadertoy_style.glsl"))
        .with_channel(0, game.quadrants());
    assert_everywhere(&draw(&mut game, material), |uv| {
        let wave = 0.5 + 0.5 * (9.0 * (uv - 0.5).length() - 1.5).cos();
        let texel =
            [[RED, GREEN], [BLUE, [1.0; 3]]][usize::from(uv.y > 0.5)][usize::from(uv.x > 0.5)];
        // Shadertoy's colours are sRGB, and the picture is linear.
        texel.map(|channel| Srgba::gamma_function(channel * wave))
    });
    let material =
        ShadertoyMaterial::new(game.load("inputs.glsl")).with_resolution(Vec2::splat(16.0));
    assert_everywhere(&draw(&mut game, material), |uv| {
        [f32::from(uv.x > 0.5), f32::from(uv.y < 0.75), 1.0]
    });
}

#[test]
fn external_compilers_draw() {
    let slang = r#"
        [[vk::binding(0, 3)]] ConstantBuffer<float4> tint;
        [shader("fragment")] float4 shade() : SV_Target { return tint.bgra; }"#;
    let project = Project::warm().with_cases(&["bitfields.dxbc"]).with("a.slang", slang);
    let mut game = project.start();
    let tint = Vec4::from_array([0xF30, 0xA, 0, 0].map(f32::from_bits));
    let picture = game.paint(Paint { tint, ..game.fragment("bitfields.dxbc").into() });
    assert_eq!(picture.at(32, 32), [115, 243, 163], "{}", game.diagnostics("bitfields.dxbc"));
    let tint = Vec4::new(0.25, 0.5, 1.0, 1.0);
    game.paint(Paint { tint, ..game.fragment("a.slang").into() }).assert_centre([1.0, 0.5, 0.25]);
}

#[test]
fn attributes_keep_the_meaning() {
    let hlsl = r#"
        [[vk::binding(0, 0)]] RWStructuredBuffer<uint> cells;
        [[vk::constant_id(4)]] const uint STEP = 3;
        [numthreads(2, 2, 1)] void main(uint n : SV_GroupIndex) {
            uint sum = 0;
            [unroll] for (uint i = 0; i < 4; i++) sum += i;
            [loop] for (uint j = 0; j < cells[n]; j++) sum += STEP;
            [branch] if (n == 1) sum += 100;
            [flatten] if (n == 2) sum += 200;
            cells[n] = sum;
        }"#;
    let glsl = "#version 450
        layout(local_size_x = 2, local_size_y = 2) in;
        layout(binding = 0) buffer B { uint cells[]; };
        void main() {
            uint n = gl_LocalInvocationIndex, sum = 0;
            [[unroll]] for (uint i = 0; i < 4; i++) sum += i;
            [[dont_unroll]] for (uint j = 0; j < cells[n]; j++) sum += 3;
            [[dont_flatten]] if (n == 1) sum += 100;
            [[flatten]] if (n == 2) sum += 200;
            cells[n] = sum;
        }";
    let early = "[earlydepthstencil] float4 main([[vk::location(2)]] float2 uv : TEXCOORD0) : SV_Target { return float4(uv, 0, 1); }";
    let project =
        Project::warm().with("a.hlsl", hlsl).with("a.comp", glsl).with("early.hlsl", early);
    let mut game = project.start();
    for path in ["a.hlsl", "a.comp"] {
        assert_eq!(game.compute(path, &[0u32, 1, 2, 3, 9]), [6, 109, 212, 15, 9], "{path}");
    }
    assert_everywhere(&game.draw("early.hlsl"), |uv| [uv.x, uv.y, 0.0]);
}

#[test]
fn hlsl_multiplies_a_bevy_matrix_as_wgsl_does() {
    let hlsl = "struct Data { float4x4 turn; float4 point_in; float4 point_out; };
        RWStructuredBuffer<Data> data : register(u0);
        [numthreads(1, 1, 1)] void main() { data[0].point_out = mul(data[0].turn, data[0].point_in); }";
    let (turn, point) =
        (Mat4::from_cols_array(&std::array::from_fn(|n| n as f32)), Vec4::new(1.0, 2.0, 3.0, 4.0));
    let before = [&turn.to_cols_array()[..], &point.to_array(), &[0.0; 4]].concat();
    let project = Project::warm().with("a.hlsl", hlsl);
    assert_eq!(project.start().compute("a.hlsl", &before)[20..], (turn * point).to_array());
}

#[test]
fn an_hlsl_number_can_be_swizzled() {
    let hlsl = "RWStructuredBuffer<float4> cells : register(u0);
        [numthreads(1, 1, 1)] void main() { cells[0] = float4(7.xx / 2.rr, 1.5.xx + 25e-2.xx); }";
    let project = Project::warm().with("a.hlsl", hlsl);
    assert_eq!(project.start().compute("a.hlsl", &[0f32; 4]), [3.0, 3.0, 1.75, 1.75]);
}

#[test]
fn hlsl_remainders_take_the_sign_of_the_dividend_and_raw_buffers_count() {
    let hlsl = "RWByteAddressBuffer cells : register(u0);
        static const float FOLDED = fmod(-1.25, 1.0);
        [numthreads(1, 1, 1)] void main() {
            float x = asfloat(cells.Load(0));
            cells.Store4(0, asuint(float4(fmod(fmod(x, 8), 2.0), x % 1.0, FOLDED, (int)x % 4)));
            cells.InterlockedAdd(16, 1);
        }";
    let project = Project::warm().with("a.hlsl", hlsl);
    assert_eq!(
        project.start().compute("a.hlsl", &[-5.5f32, 0.0, 0.0, 0.0, 0.0]),
        [-1.5, -0.5, -0.25, -1.0, f32::from_bits(1)]
    );
}
