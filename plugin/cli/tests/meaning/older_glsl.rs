//! OpenGL, WebGL and Shadertoy shaders keep what their own versions give them.

use crate::{assert_reds, compile_file};

/// A version, global declarations, the body of a function of `int one`, and the value that it returns.
type Case = (&'static str, &'static str, &'static str, f32);

fn shader(version: &str, declarations: &str, body: &str) -> String {
    let (head, output) = match version {
        "100" => ("precision highp float;", "gl_FragColor"),
        "120" => ("", "gl_FragColor"),
        _ => ("precision highp float; out vec4 pixel;", "pixel"),
    };
    format!(
        "#version {version}\n{head}\n{declarations}\nfloat value(int one) {{ {body} }}
        void main() {{ {output} = vec4(value(gl_FragCoord.w > 0.0 ? 1 : 0)); }}"
    )
}

#[track_caller]
fn assert_values(cases: &[Case]) {
    let write =
        |&(version, declarations, body, value): &Case| (shader(version, declarations, body), value);
    assert_reds("a.frag", cases.iter().map(write));
}

#[test]
fn any_built_in_function_can_give_a_constant_its_value() {
    assert_values(&[
        ("300 es", "const mat2 BACK = inverse(mat2(2.0)); const float FIRST = BACK[0][0];", "return FIRST;", 0.5),
        ("330", "const float AREA = determinant(mat2(2.0));", "const float FLAT = tanh(0.0); return AREA + FLAT;", 4.0),
        // Another constant or a member by the same name can still be the length of an array.
        (
            "450",
            "const int x = 2; const ivec2 SIZE = ivec2(3);
            float f(float y) { const float x = tanh(y); const int N = SIZE.x; float a[N]; return x + a.length(); }
            const int TWICE = x * 2;",
            "float a[TWICE]; return a.length() + f(0.0);",
            7.0,
        ),
    ]);
}

#[test]
fn a_newer_keyword_is_a_name_in_every_kind_of_declaration() {
    assert_values(&[
        ("330", "uniform buffer { float a, b; };", "return b;", 2.0),
        ("330", "uniform Block { float a, b; } buffer;", "return buffer.b;", 2.0),
        ("330", "struct { float a; } shared;", "shared.a = 2.0; return shared.a;", 2.0),
        (
            "330",
            "",
            "for (int i, sample; ; ) { sample = 2; return float(sample); } return 0.0;",
            2.0,
        ),
        ("330", "", "float sample = 1.0; { float sample_ = 2.0; return sample + sample_; }", 3.0),
    ]);
}

#[test]
fn old_extensions_and_qualifiers_work() {
    const GPU_SHADER4: &str = "#extension GL_EXT_gpu_shader4 : require\nuniform sampler2D paint;";
    assert_values(&[
        ("120", GPU_SHADER4, "return float(6 & (3 * one));", 2.0),
        (
            "120",
            GPU_SHADER4,
            "return texelFetch2D(paint, ivec2(0), 0).x + float(textureSize2D(paint, 0).x);",
            1.5,
        ),
        (
            "120",
            "#extension GL_ARB_shader_texture_lod : require\nuniform sampler2D paint;",
            "return texture2DGradARB(paint, vec2(0), vec2(0), vec2(0)).x;",
            0.5,
        ),
        ("100", "invariant varying vec2 uv;", "return uv.x;", 0.5),
    ]);
}

#[test]
fn a_variable_of_a_struct_that_a_loop_declares_starts_at_zero() {
    let body = "float sum; for (int i; i < 3 * one; i++) { struct S { float a; } s; s.a++; sum += s.a; } return sum;";
    assert_values(&[("300 es", "", body, 3.0)]);
}

#[test]
fn what_only_opengl_has_is_named_with_what_to_use() {
    for (declarations, body, advice) in [
        ("", "gl_FragData[0] = vec4(1.0); return 1.0;", "`gl_FragColor`"),
        ("uniform sampler2DShadow map;", "return shadow2D(map, vec3(0.5)).r;", "`texture`"),
        ("", "return gl_TexCoord[0].x;", "varying"),
        ("#extension GL_MADE_up : require", "return 1.0;", "remove the `#extension` line"),
    ] {
        let fault = compile_file("a.frag", &shader("120", declarations, body)).unwrap_err();
        assert!(fault.help.as_ref().is_some_and(|help| help.contains(advice)), "{fault}");
    }
}

#[test]
fn a_lookup_that_a_channel_lacks_is_not_taken_for_a_cube_maps() {
    let source =
        "void mainImage(out vec4 c, vec2 at) { c = textureOffset(iChannel0, at, ivec2(1)); }";
    let fault = compile_file("a.glsl", source).unwrap_err();
    assert_eq!(fault.message, "Shadertoy's channels here have no `textureOffset`");
}
