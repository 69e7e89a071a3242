//! `lsp`, with a headless Neovim as its client. What the user does there is in `editor.lua`.

use std::process::Command;

use crate::{
    dialect::in_dialect,
    program,
    support::{ROOT, glsl, project},
};

const HLSL: &str = "#include <bevy/mesh3d_io.hlsl>
cbuffer Paint { float3 tint; float gain; float4 rim; };
float4 fragment(VertexOutput input) : SV_Target {
    return float4(tint * gain, 1) + rim;
}";

const SLANG: &str = r#"import lib.tone;
[shader("fragment")] float4 fragment() : SV_Target {
    return tone();
}"#;

const WGSL: &str = "#import bevy_render::maths::PI
#import lib::tone::tone
struct Paint { tint: vec3<f32>, gain: f32 }
@group(3) @binding(7) var<uniform> paint: Paint;
@fragment fn fragment() -> @location(0) vec4<f32> {
    return vec4(PI * tone() * paint.gain);
}";

const SURFACE: &str = "#include <bevy/surface.glsl>
uniform float amount;
void surface(in SurfaceInput i, inout Surface s) { s.metallic = amount; }";

fn edit(scenario: &str) {
    let declarations = "#include \"lib/tone.glsl\"\nlayout(binding = 4) uniform sampler2D mask;";
    let game = project(&[
        ("assets/a.frag", &glsl(declarations, "tone() * texture(mask, vec2(0))")),
        ("assets/b.hlsl", HLSL),
        ("assets/c.slang", SLANG),
        ("assets/d.wgsl", WGSL),
        ("assets/é f.frag", SURFACE),
        ("assets/f.material.ron", "(\nshader: \"é f.frag\",\nparams: {\"amount\": 1},\n)"),
        ("assets/g.frag", &glsl("#if LEVEL == 2\nfloat high = 2.0;\n#endif", "LEVEL")),
        ("assets/kiln.ron", r#"(shaders: {"g.frag": (variants: {"LEVEL": [1, 2]})})"#),
        ("assets/lib/tone.glsl", "float tone() {\n    return 0.5;\n}"),
        ("assets/lib/tone.slang", "float tone() { return 0.5; }"),
        (
            "assets/lib/tone.wgsl",
            "#define_import_path lib::tone\n\nfn tone() -> f32 { return 0.5; }",
        ),
    ]);
    let script = format!("{ROOT}/plugin/cli/tests/studio/editor.lua");
    let mut neovim = Command::new("nvim");
    neovim.current_dir(&game).args(["--headless", "--clean", "-n", "-l", &script, scenario]);
    neovim.args([program(), in_dialect(".wgsl")]);
    neovim.env("XDG_STATE_HOME", game.path()).env("XDG_CACHE_HOME", game.path());
    let output = neovim.output().expect("nvim, which scripts/test-studio installs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn a_mistake_is_shown_while_it_is_typed_in_every_language() {
    edit("typing");
}

#[test]
fn an_unsaved_edit_reaches_the_files_that_depend_on_it() {
    edit("dependents");
}

#[test]
fn the_projects_variants_and_targets_are_checked() {
    edit("variants");
}

#[test]
fn a_surface_shader_is_checked_in_bevys_passes_once_the_typing_stops() {
    edit("passes");
}

#[test]
fn the_editor_goes_to_an_include_or_an_import() {
    edit("definitions");
}

#[test]
fn hovering_shows_a_binding_and_its_offsets() {
    edit("hover");
}
