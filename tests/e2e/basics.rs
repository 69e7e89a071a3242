//! Every language, on every kind of pipeline.

use bevy::{
    core_pipeline::fullscreen_material::FullscreenMaterialPlugin, prelude::*, shader::Source,
};
use bevy_shader_kiln::{Code, ShaderState};
use shader_kiln::{Compiler, MemoryFiles, Request};

use crate::harness::{
    Effect, Game, Paint, Paint2d, PaintUi, Picture, Project, case, in_dialect, logged,
};

const TEXTURED_WGSL: &str = "
@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> tint: vec4<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(1) var paint: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(2) var tap: sampler;
@fragment fn fragment(@location(UV) uv: vec2<f32>) -> @location(0) vec4<f32> {
    return tint * textureSample(paint, tap, uv);
}";

const TEXTURED_GLSL: &str = "#version 450
layout(set = MATERIAL_BIND_GROUP, binding = 0) uniform Look { vec4 tint; };
layout(set = MATERIAL_BIND_GROUP, binding = 1) uniform sampler2D paint;
layout(location = UV) in vec2 uv;
layout(location = 0) out vec4 pixel;
void main() { pixel = tint * texture(paint, uv); }";

const TEXTURED_HLSL: &str = "
[[vk::binding(0, MATERIAL_BIND_GROUP)]] cbuffer Look { float4 tint; };
[[vk::binding(1, MATERIAL_BIND_GROUP)]] Texture2D paint;
[[vk::binding(2, MATERIAL_BIND_GROUP)]] SamplerState tap;
float4 main([[vk::location(UV)]] float2 uv : TEXCOORD0) : SV_Target { return tint * paint.Sample(tap, uv); }";

const TEXTURED: [&str; 3] = ["a.wgsl", "a.frag", "a.frag.hlsl"];
const TINT: Vec4 = Vec4::new(1.0, 0.5, 0.25, 1.0);

/// The same shader in each language, for a vertex stage that has its UVs at `location`.
fn textured(location: u32) -> Project {
    let sources = TEXTURED.into_iter().zip([TEXTURED_WGSL, TEXTURED_GLSL, TEXTURED_HLSL]);
    sources.fold(Project::warm(), |project, (path, text)| {
        project.with(path, text.replace("UV", &location.to_string()))
    })
}

#[track_caller]
fn assert_tinted_quadrants(picture: &Picture) {
    picture.assert_at(8, 8, [1.0, 0.0, 0.0]);
    picture.assert_at(56, 8, [0.0, 0.5, 0.0]);
    picture.assert_at(8, 56, [0.0, 0.0, 0.25]);
    picture.assert_at(56, 56, [1.0, 0.5, 0.25]);
}

fn spirv_of(path: &str, source: impl Into<Vec<u8>>) -> Vec<u8> {
    let files = MemoryFiles::default().with(path, source);
    Compiler::default().compile(&Request::new(path), &files).result.unwrap().spirv().to_vec()
}

fn paint_textured(game: &mut Game, path: &str) -> Picture {
    let texture = Some(game.quadrants());
    game.paint(Paint { tint: TINT, texture, shaders: game.fragment(path) })
}

#[test]
fn every_language_draws_a_3d_material_and_a_second_start_compiles_nothing() {
    let project =
        textured(2).with("a.spv", spirv_of("a.frag", TEXTURED_GLSL.replace("UV", "2"))).with(
            "déjà vu/A b.FRAG",
            format!("\u{feff}{}", TEXTURED_GLSL.replace("UV", "2").replace('\n', "\r\n")),
        );
    let run = || {
        let mut game = project.start();
        let paths = TEXTURED.into_iter().chain(["a.spv", "déjà vu/A b.FRAG"]);
        (Vec::from_iter(paths.map(|path| paint_textured(&mut game, path))), game.counters())
    };
    let (cold_pictures, cold) = run();
    cold_pictures.iter().for_each(assert_tinted_quadrants);
    assert!(cold.compiled >= 5, "{cold:?}");
    assert_eq!((cold.cache_hits, cold.failed, cold.rejected), (0, 0, 0));

    let (warm_pictures, warm) = run();
    assert_eq!((warm.compiled, warm.cache_hits), (0, cold.compiled));
    assert_eq!(warm_pictures, cold_pictures);
}

#[test]
fn every_language_draws_a_2d_material() {
    let project = textured(2);
    let mut game = project.start();
    for path in TEXTURED {
        let texture = Some(game.quadrants());
        let square = game.show_2d(Paint2d { tint: TINT, texture, shaders: game.fragment(path) });
        assert_tinted_quadrants(&game.snap(square));
    }
}

#[test]
fn every_language_draws_a_ui_material() {
    let project = textured(0);
    let mut game = project.start();
    for path in TEXTURED {
        let texture = Some(game.quadrants());
        let node = game.show_ui(PaintUi { tint: TINT, texture, shaders: game.fragment(path) });
        assert_tinted_quadrants(&game.snap(node));
    }
}

#[test]
fn glsl_draws_a_fullscreen_effect() {
    let effect = "#version 450
        layout(set = 0, binding = 0) uniform sampler2D screen;
        layout(set = 0, binding = 2) uniform Effect { vec4 tint; };
        layout(location = 0) in vec2 uv;
        layout(location = 0) out vec4 pixel;
        void main() { pixel = tint * texture(screen, uv); }";
    let project = textured(2).with("effect.frag", effect);
    let mut game = project
        .launch()
        .start_with(|app| _ = app.add_plugins(FullscreenMaterialPlugin::<Effect>::default()));
    let camera = game.camera_3d();
    game.world().entity_mut(camera).insert(Effect { tint: TINT });
    let texture = Some(game.quadrants());
    assert_tinted_quadrants(&game.paint(Paint { texture, ..game.fragment("a.wgsl").into() }));
}

#[test]
fn a_vertex_shader_is_the_right_way_up_in_every_language() {
    let glsl = "#version 450
        const vec2 corners[] = {{-0.5, 0.0}, {0.5, 0.0}, {0.0, 0.9}};
        void main() { gl_Position = vec4(corners[gl_VertexIndex % 3], 0.0, 1.0); }";
    let hlsl = "static const float2 corners[] = {{-0.5, 0.0}, {0.5, 0.0}, {0.0, 0.9}};
        float4 main(uint n : SV_VertexID) : SV_Position { return float4(corners[n % 3], 0.0, 1.0); }";
    let project = Project::warm()
        .with_cases(&["spirv_y_flip.wgsl"])
        .with("tip.vert", glsl)
        .with("tip.vert.hlsl", hlsl)
        .with("tip.spv", spirv_of("tip.wgsl", case("spirv_y_flip.wgsl")))
        .with(
            "white.wgsl",
            "@fragment fn fragment() -> @location(0) vec4<f32> { return vec4(1.0); }",
        );
    // The second start draws from the cache.
    for _ in 0..2 {
        let mut game = project.start();
        // Being the only mesh with just these attributes, it has the vertex indices 0 to 2.
        let triangle =
            Mesh::from(Triangle2d::default()).with_removed_attribute(Mesh::ATTRIBUTE_UV_0);
        let triangle = Mesh3d(game.add(triangle));
        game.camera_3d();
        for path in ["spirv_y_flip.wgsl", "tip.vert", "tip.vert.hlsl", "tip.spv"] {
            let paint = MeshMaterial3d::<Paint>(game.add(game.stages(path, "white.wgsl")));
            let shown = game.world().spawn((triangle.clone(), paint)).id();
            let picture = game.snap(shown);
            picture.assert_at(32, 8, [1.0; 3]);
            picture.assert_at(20, 8, [0.0; 3]);
            picture.assert_at(20, 30, [1.0; 3]);
            picture.assert_at(32, 40, [0.0; 3]);
        }
    }
}

#[test]
fn a_compute_shader_fills_its_buffer_in_every_language() {
    let wgsl = "@group(0) @binding(0) var<storage, read_write> cells: array<f32>;
        @compute @workgroup_size(32) fn main(@builtin(local_invocation_index) n: u32) { cells[n] += 1.0; }";
    let hlsl = "RWStructuredBuffer<float> cells : register(u0);
        [numthreads(32, 1, 1)] void main(uint n : SV_GroupIndex) { cells[n] += 1.0; }";
    let project = Project::warm()
        .with_cases(&["glsl_compute_minimal.comp"])
        .with("add.wgsl", wgsl)
        .with("add.comp.hlsl", hlsl)
        .with("add.spv", spirv_of("add.wgsl", wgsl));
    let mut game = project.start();
    let before = Vec::from_iter((0..32u8).map(f32::from));
    for path in ["glsl_compute_minimal.comp", "add.wgsl", "add.comp.hlsl", "add.spv"] {
        assert_eq!(
            game.compute(path, &before),
            Vec::from_iter(before.iter().map(|cell| cell + 1.0)),
            "{path}"
        );
    }
}

#[test]
fn a_shader_that_is_not_wgsl_is_spirv_once_it_has_loaded() {
    let paths = ["spirv_sparse_bindings.spv", "glsl_compute_minimal.comp"];
    let project = Project::warm().with_cases(&paths);
    let mut game = project.start();
    for handle in paths.map(|path| game.load::<Shader>(path)) {
        game.until("it has loaded", |game| {
            game.world().resource::<AssetServer>().is_loaded_with_dependencies(&handle)
        });
        let shader = game.world().resource::<Assets<Shader>>().get(&handle).unwrap();
        assert!(matches!(shader.source, Source::SpirV(_)));
    }
}

#[test]
fn doubles_run_and_are_refused_by_name_once_the_device_lacks_them() {
    let project = Project::warm().with_cases(&["cap_f64.wgsl", "glsl_compute_minimal.comp"]);
    let (this, that) = (1.0 + 1e-12, 3.0);
    assert_eq!(project.start().compute("cap_f64.wgsl", &[this, that]), [this * that, that]);

    let mut game = project.launch().without(wgpu::Features::SHADER_F64).start();
    let pipeline = game.queue_compute(game.compute_descriptor("cap_f64.wgsl", &[]));
    assert!(!game.is_built(pipeline));
    assert_eq!(game.status("cap_f64.wgsl").state, ShaderState::Rejected);
    let refusal = game.diagnostics("cap_f64.wgsl");
    assert!(
        ["cap_f64.wgsl:", "Float64", "SHADER_F64"]
            .iter()
            .all(|word| refusal.contains(&in_dialect(word))),
        "{refusal}"
    );
    let counters = game.counters();
    assert_eq!((counters.compiled, counters.cache_hits, counters.rejected), (0, 1, 1));
    assert_eq!(game.compute("glsl_compute_minimal.comp", &[1f32; 32]), [2.0; 32]);
}

#[test]
fn a_bad_file_gets_a_clear_error_and_the_error_look() {
    let project = Project::warm()
        .with_cases(&[
            "reload_syntax_error.wgsl",
            "reload_empty_file.wgsl",
            "spirv_truncated.spv",
            "spirv_empty.spv",
        ])
        .with(
            "typo.frag",
            "#version 450\nlayout(location = 0) out vec4 pixel;\nvoid main() { pixel = glow; }",
        )
        .with("typo.frag.hlsl", "float4 main() : SV_Target {\n    return glow;\n}")
        .with("noise.spv", [7; 64]);
    let mut game = project.start();
    let faults = [
        ("reload_syntax_error.wgsl", Code::Source, "reload_syntax_error.wgsl:5:29"),
        ("typo.frag", Code::Source, "typo.frag:3:23"),
        ("typo.frag.hlsl", Code::Source, "typo.frag.hlsl:2:12"),
        ("reload_empty_file.wgsl", Code::Empty, "empty"),
        ("spirv_empty.spv", Code::Empty, "empty"),
        ("spirv_truncated.spv", Code::Spirv, "spirv_truncated.spv"),
        ("noise.spv", Code::Spirv, "noise.spv"),
        ("missing.frag", Code::Unreadable, "no such file"),
    ];
    for (path, code, words) in faults {
        assert!(game.paint(game.fragment(path)).is_error_look(), "{path}");
        let status = game.status(path);
        assert_eq!(
            (status.state, status.diagnostics[0].code),
            (ShaderState::Failed, code),
            "{path}"
        );
        let words = &in_dialect(words);
        assert!(game.diagnostics(path).contains(words), "{}", game.diagnostics(path));
        assert!(logged(words) > 0);
    }
    assert_eq!(game.counters().failed, faults.len());
}

#[test]
fn the_wrong_order_of_plugins_says_what_to_change_and_still_draws() {
    let project = textured(2);
    let mut launch = project.launch();
    launch.app.add_plugins(launch.plugin.take().unwrap());
    assert_tinted_quadrants(&paint_textured(&mut launch.start(), "a.frag"));
    assert_eq!(logged("Add ShaderKilnPlugin after DefaultPlugins"), 1);
}
