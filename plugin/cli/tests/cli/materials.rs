//! Surface shaders, material files and Shadertoy projects.

use crate::support::{baked_shaders, expect, json, project, write};

const GLSL: &str = "#include <bevy/surface.glsl>
uniform float amount;
void surface(in SurfaceInput i, inout Surface s) {
    s.metallic = amount * i.uv.x;
}";

const HLSL: &str = "#include <bevy/surface.hlsl>
cbuffer Parameters { float amount; };
void surface(in SurfaceInput i, inout Surface s) {
    s.metallic = amount * i.uv.x;
}";

const WGSL: &str = if cfg!(bevy_0_20) {
    "import bevy_shader_kiln::surface::{Surface, SurfaceInput};
@group(constants::MATERIAL_BIND_GROUP) @binding(0) var<uniform> amount: f32;
fn surface(i: SurfaceInput, s: ptr<function, Surface>) {
    (*s).metallic = amount * i.uv.x;
}"
} else {
    "#import bevy_shader_kiln::surface::{Surface, SurfaceInput}
@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> amount: f32;
fn surface(i: SurfaceInput, s: ptr<function, Surface>) {
    (*s).metallic = amount * i.uv.x;
}"
};

const SURFACES: [(&str, &str); 4] = [
    ("assets/a.frag", GLSL),
    ("assets/b.hlsl", HLSL),
    ("assets/c.slang", HLSL),
    ("assets/d.wgsl", WGSL),
];

#[test]
fn a_surface_shader_in_any_language_is_checked_and_baked() {
    let game = project(&SURFACES);
    for (number, (path, _)) in SURFACES.iter().enumerate() {
        let shader = path.strip_prefix("assets/").unwrap();
        let material = format!(r#"(shader: "{shader}", params: {{"amount": 0.5}})"#);
        write(&game, &format!("assets/{number}.material.ron"), material);
    }
    let said = expect(&game, "check assets --cache-dir cache --deny-warnings", 0, &[]);
    assert_eq!(said, "8 checked: 8 ok, 0 with errors, 0 unsupported\n");
    expect(&game, "bake assets -o a.pack --cache-dir cache", 0, &["of 4 files"]);
    assert_eq!(baked_shaders(&game)[..3], ["a.frag", "b.hlsl", "c.slang"]);
    let verify = "pack verify a.pack --against assets --cache-dir cache";
    expect(&game, verify, 0, &[]);
    write(&game, "assets/d.wgsl", WGSL.replace("uv.x", "uv.y"));
    expect(&game, verify, 1, &["d.wgsl"]);
}

#[test]
fn an_error_in_a_surface_shader_is_at_its_authors_line() {
    let game = project(&[]);
    for (path, text) in SURFACES {
        write(&game, path, text.replace("i.uv.x", "i.vu.x"));
    }
    let report = json(&game, "check assets --cache-dir cache");
    for (number, (path, _)) in SURFACES.into_iter().enumerate() {
        let error = &report["shaders"][number]["diagnostics"][0];
        assert!(error["file"] == path && error["line"] == 4, "{path}: {error:#}");
    }
    expect(&game, "bake assets -o a.pack --cache-dir cache", 1, &["a.frag:4", "was not written"]);
}

#[test]
fn a_surface_shader_that_bevy_cannot_call_is_refused_at_the_declaration() {
    let derivative = "void vertex(inout SurfaceVertex v) { v.custom.x = dFdx(v.uv.x); }";
    for (shader, place, words) in [
        (GLSL.replace("Surface s)", "Surface s, float more)"), "a.frag:3:", "declare it as"),
        (format!("{GLSL}\n{derivative}"), "a.frag:6:", "takes a derivative"),
    ] {
        let game = project(&[("a.frag", &shader)]);
        expect(&game, "check a.frag --no-cache", 1, &[place, words]);
    }
}

#[test]
fn a_mistake_in_a_material_file_is_told_at_its_line_with_a_suggestion() {
    let shader = "#version 450
        uniform float amount;
        uniform sampler2D mask;
        out vec4 pixel;
        void main() { pixel = amount * texture(mask, vec2(0)); }";
    let game = project(&[("assets/glow.frag", shader)]);
    for (shader, rest, line, words) in [
        ("glow", r#"params: {"amuont": 1}"#, 3, "did you mean `amount`?"),
        ("glow", r##"params: {"amount": "#ff0000"}"##, 3, "give it a value such as 1.0"),
        ("glow", r#"params: {"mask": 1}"#, 3, "the integer 1"),
        ("glow", r#"params: {"mask": "gone.png"}"#, 3, "there is no image gone.png"),
        ("glow", "double_side: true", 3, "double_sided"),
        ("glwo", "", 2, "did you mean `glow.frag`?"),
    ] {
        write(&game, "assets/a.material.ron", format!("(\nshader: \"{shader}.frag\",\n{rest}\n)"));
        for command in ["check assets", "bake assets -o a.pack"] {
            let place = format!("a.material.ron:{line}:");
            expect(&game, &format!("{command} --cache-dir cache"), 1, &[&place, words]);
        }
    }
}

#[test]
fn a_shader_that_only_a_material_file_names_is_checked_and_baked() {
    let game = project(&[
        ("assets/.hidden/a.frag", GLSL),
        ("assets/a.material.ron", r#"(shader: ".hidden/a.frag")"#),
    ]);
    expect(&game, "bake assets -o a.pack --no-cache", 0, &[]);
    assert_eq!(baked_shaders(&game), [".hidden/a.frag"]);
    write(&game, "assets/.hidden/a.frag", "float only_a_library() { return 1.0; }");
    for command in ["check assets", "bake assets -o a.pack"] {
        expect(&game, &format!("{command} --no-cache"), 1, &["a.frag"]);
    }
}

#[test]
fn the_tabs_of_a_shadertoy_project_are_checked_with_its_common_code_and_baked() {
    let tab = "void mainImage(out vec4 c, vec2 p) {\nc = fade(texture(iChannel0, p));\n}";
    let toy = r#"(
        common: "common.glsl",
        buffer_a: (shader: "trails.glsl", channels: {0: (source: Buffer(A))}),
        image: (shader: "image.glsl", channels: {0: (source: Buffer(A))}),
    )"#;
    let game = project(&[
        ("assets/toy/common.glsl", "vec4 fade(vec4 c) { return 0.9 * c; }"),
        ("assets/toy/trails.glsl", tab),
        ("assets/toy/image.glsl", tab),
        ("assets/toy/shadertoy.ron", toy),
    ]);
    let (check, bake) = ("check assets --no-cache", "bake assets -o a.pack --no-cache");
    expect(&game, check, 0, &["3 ok", "common.glsl: a library"]);
    expect(&game, bake, 0, &[]);
    assert_eq!(baked_shaders(&game), ["toy/image.glsl", "toy/trails.glsl"]);

    write(&game, "assets/toy/common.glsl", "\nvec4 fade(vec4 c) { return gain * c; }");
    expect(&game, check, 1, &["common.glsl:2"]);
    expect(&game, "pack verify a.pack --against assets", 1, &["trails.glsl", "image.glsl"]);
    write(&game, "assets/toy/shadertoy.ron", toy.replace("trails", "gone"));
    expect(&game, bake, 1, &["shadertoy.ron:3", "there is no file toy/gone.glsl"]);
}

#[test]
fn a_refusal_after_an_include_is_at_its_authors_line() {
    let glsl = "#version 450\n#include <bevy/mesh3d_io.glsl>\nlayout(location = 0) out vec4 pixel;
        void main() { pixel = position_world_to_clip(vec3(1));
        pixel.x = float(double(pixel.x) * 3.0lf); }";
    let hlsl = "#include <bevy/mesh3d_io.hlsl>\nfloat4 main() : SV_Target {
        float4 pixel = position_world_to_clip(float3(1, 1, 1));
        pixel.x = (float)((double)pixel.x * (double)pixel.y);\nreturn pixel; }";
    let folder = project(&[("assets/a.frag", glsl), ("assets/b.frag.hlsl", hlsl)]);
    expect(&folder, "check assets --target webgpu --no-cache", 1, &["a.frag:5:", "b.frag.hlsl:4:"]);
}
