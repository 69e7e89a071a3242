//! Things that one back end's compiler would refuse or get wrong, if naga wrote them as they came.

use rayon::prelude::*;
use shader_kiln::{Code, Severity, Stage, output::TextFormat};

use crate::{
    compile, counting, emit,
    judges::{
        browser::{self, Job},
        slang::{self, Driver},
    },
    refusals,
};

/// A fragment shader whose input `v` is (0.25, 0.5, 0.75, 1). Its code is line 6.
fn fragment(declarations: &str, code: &str) -> String {
    format!(
        "#version 460\nlayout(location = 0) in vec4 v; layout(location = 0) out vec4 c;\n{declarations}
        void main() {{\nivec4 i = ivec4(v * 4.0); uvec4 u = uvec4(i); bvec4 b = lessThan(i, ivec4(3)); c = vec4(0);\n{code}\n}}"
    )
}

#[test]
fn what_can_be_made_to_run_draws_the_right_pixel_in_both_apis_of_the_browser() {
    let long_sum = format!("c.x = {};", ["v.x * v.w"; 200].join(" + "));
    let constants = "layout(constant_id = 0) const int ZERO = 0; layout(constant_id = 1) const float HUGE = 1e30;";
    let falls = "float falls(int n) { float sum = 0.0; switch (n) {
        case 1: sum += 1.0; case 5: case 2: sum += 10.0; if (n == 5) break; default: sum += 100.0;
        case 3: sum += 1000.0; break; case 4: sum -= 1.0; case 6: return sum - 1.0; } return sum; }";
    let shaders = [
        (
            falls,
            "c = vec4(falls(i.x), falls(i.y), falls(i.z), falls(i.w));",
            [1111.0, 1110.0, 1000.0, -2.0],
        ),
        (
            falls,
            "c = vec4(falls(i.x + 4), falls(i.y + 4), falls(i.z + 4), 0);",
            [10.0, -1.0, 1100.0, 0.0],
        ),
        ("", "c = vec4(mix(i, -i, b));", [-1.0, -2.0, 3.0, 4.0]),
        ("", "c = vec4(ivec4(b)) + vec4(mix(b, not(b), b.xzxz));", [1.0, 2.0, 1.0, 0.0]),
        ("", "c = vec4(i % ivec4(3));", [1.0, 2.0, 0.0, 1.0]),
        ("", "c = min(v, 3.402823466e38);", [0.25, 0.5, 0.75, 1.0]),
        ("", "c = vec4(lessThan(v, vec4(1.0 / 0.0)));", [1.0; 4]),
        (constants, "c.x = b.z ? float(i.x / ZERO) + HUGE * HUGE : 2.0;", [2.0, 0.0, 0.0, 0.0]),
        (
            "",
            "if (b.z) c = clamp(v, 1.0, 0.0) + smoothstep(1.0, 1.0, v) + vec4(u << 32); else c.y = 1.0;",
            [0.0, 1.0, 0.0, 0.0],
        ),
        (
            "float kept(float x) { if (x > 0.0) return x; discard; }",
            "c.x = kept(v.y);",
            [0.5, 0.0, 0.0, 0.0],
        ),
        ("", "if (b.x) c.x = dFdx(gl_FragCoord.x);", [1.0, 0.0, 0.0, 0.0]),
        ("", &long_sum, [50.0, 0.0, 0.0, 0.0]),
        (
            "layout(set = 0, binding = 0) uniform U { mat2 turns[2]; float grid[2][2]; };",
            "c = vec4(turns[i.x][i.x], grid[i.x][0], grid[0][i.x]);",
            [12.0, 13.0, 24.0, 20.0],
        ),
    ];
    let mut expected = Vec::new();
    for (declarations, code, pixel) in shaders {
        let module = compile("a.frag", fragment(declarations, code));
        expected.extend(
            [TextFormat::Wgsl, TextFormat::Glsl].map(|format| (emit(&module, format), pixel)),
        );
    }
    let jobs = expected.iter().map(|(text, _)| Job::draw(text, &counting(32), 1));
    for (verdict, (text, pixel)) in browser::judge(jobs).into_iter().zip(&expected) {
        assert_eq!(verdict, Ok(pixel.to_vec()), "{text}");
    }
}

#[test]
fn what_cannot_run_is_refused_by_name_and_the_rest_passes_its_judge() {
    let branches: Vec<_> = (0..70).map(|n| format!("if (i.x == {n}) c.x = {n}.0;")).collect();
    let (branches, long_sum) =
        (branches.join(" else "), format!("c.x = {};", ["v.x * v.w"; 300].join(" + ")));
    let texture = |kind| format!("layout(binding = 0) uniform sampler{kind} t;");
    let nested = "struct A { float x; }; struct B { A a; }; struct C { B a; }; layout(binding = 0) uniform Deep { C a; vec4 rest; };";
    let shaders: [(&str, &str, &[&str], &str); 21] = [
        ("", "c.xy = gl_PointCoord;", &["desktop", "webgpu"], "gl_PointCoord"),
        ("", "c = vec4(bitCount(i));", &["webgl2"], "bitCount"),
        ("", "c = vec4(findMSB(u));", &["webgl2"], "findMSB"),
        ("", "c = vec4(findLSB(u));", &["webgl2"], "findLSB"),
        ("", "c = vec4(bitfieldExtract(u, 30, 5));", &["webgl2"], "bitfieldExtract"),
        ("", "c = vec4(bitfieldInsert(u, u, 30, 5));", &["webgl2"], "bitfieldInsert"),
        ("", "c = vec4(bitfieldReverse(u));", &["webgl2"], "bitfieldReverse"),
        ("", "c = ldexp(v, ivec4(200));", &["webgl2"], "ldexp"),
        ("", "c.x = packUnorm4x8(v);", &["webgl2"], "packUnorm4x8"),
        ("", "float a[2][3]; a[i.x][i.y] = 1.0; c.x = a[1][1];", &["webgl2"], "an array of arrays"),
        ("", "float webgl_x = v.x; c.x = webgl_x;", &["webgl2"], "webgl_"),
        (
            "",
            "vec4 many[5000]; many[i.x] = v; c = many[i.y];",
            &["webgl2"],
            "`many` is 80000 bytes",
        ),
        (nested, "c.x = a.a.a.x;", &["webgl2"], "nests structs"),
        ("layout(binding = 0) uniform gl { vec4 w; };", "c = w;", &["webgl2"], "reserved name"),
        (
            &texture("2D"),
            "c = textureGatherOffset(t, v.xy, ivec2(8, 0));",
            &["webgpu", "webgl2"],
            "the shader",
        ),
        ("", &long_sum, &["webgl2"], "nests too deeply"),
        ("", &branches, &["webgpu"], "nest 70 deep"),
        ("", "for (;;) { c += v; }", &["webgpu", "webgl2"], "no `break`"),
        (
            &texture("3D"),
            "c = textureOffset(t, v.xyz, ivec3(1));",
            &["desktop"],
            "3D texture with an offset",
        ),
        (
            &texture("1D"),
            "c = textureGrad(t, v.x, v.y, v.z);",
            &["webgpu"],
            "1D texture with gradients",
        ),
        (
            &texture("2DArrayShadow"),
            "c.x = textureOffset(t, v, ivec2(1));",
            &["webgl2"],
            "texture_shadow_lod",
        ),
    ];
    let (mut jobs, mut hlsl) = (Vec::new(), Vec::new());
    for (declarations, code, refused_for, words) in shaders {
        let module = compile("a.frag", fragment(declarations, code));
        assert_eq!(refusals(&module, "max"), []);
        for target in ["desktop", "webgpu", "webgl2"] {
            match (refusals(&module, target).first(), target) {
                (Some(refusal), _) => {
                    assert!(
                        refused_for.contains(&target) && refusal.message.contains(words),
                        "{refusal}"
                    );
                    assert!(
                        refusal.code == Code::TargetLacks && refusal.span.is_some(),
                        "{refusal}"
                    );
                }
                (None, _) if refused_for.contains(&target) => panic!("{target} accepts {code}"),
                (None, "desktop") => hlsl.push(emit(&module, TextFormat::Hlsl)),
                (None, "webgpu") => {
                    jobs.push((code, Job::build_wgsl(&emit(&module, TextFormat::Wgsl))))
                }
                (None, _) => {
                    jobs.push((code, Job::build_glsl(&emit(&module, TextFormat::Glsl), false)))
                }
            }
        }
    }
    let (codes, jobs): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
    for (code, verdict) in codes.into_iter().zip(browser::judge(jobs)) {
        assert_eq!(verdict, Ok(Vec::new()), "{code}");
    }
    let complaints = hlsl.par_iter().filter_map(|text| slang::compile(text, Stage::Fragment).err());
    assert_eq!(complaints.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_store_to_a_structs_two_row_matrix_is_not_lost_in_hlsl() {
    let with = |variable: &str| {
        let source = format!(
            "#version 450
            struct Turn {{ mat2 matrix; }};
            layout(binding = 0) uniform Given {{ vec4 given; }};
            layout(binding = 1) buffer Found {{ vec4 found; }};
            {variable} turn;
            void main() {{
                int one = int(given.y);
                turn.matrix = mat2(given);
                turn.matrix[one] *= 10.0;
                turn.matrix[one - 1][one] = 7.0;
                found = vec4(turn.matrix);
            }}"
        );
        compile("a.comp", &source)
    };
    let hlsl = emit(&with("Turn"), TextFormat::Hlsl);
    assert_eq!(
        Driver::open().compute(&hlsl, &counting(4), 4),
        Ok(vec![0.0, 7.0, 20.0, 30.0]),
        "{hlsl}"
    );
    assert!(refusals(&with("shared Turn"), "desktop")[0].message.contains("matrix of two rows"));
}

#[test]
fn wgsl_keeps_running_on_webgl2_after_its_trip_through_spirv() {
    // naga's SPIR-V writer adds a level of structs, and selects vectors by vectors of conditions.
    let source = "struct Cascade { far: vec4f } struct Light { cascades: array<Cascade, 2> }
        struct Lights { lights: array<Light, 2> }
        @group(0) @binding(0) var<uniform> lights: Lights;
        @fragment fn main(@location(0) v: vec4f) -> @location(0) vec4f {
            let chosen = select(vec2(0u), vec2(1u), v.x > 0.0) / vec2u(v.ww);
            return lights.lights[chosen.x].cascades[chosen.y].far;
        }";
    let module = compile("a.wgsl", source);
    assert_eq!(module.wgsl(), None);
    let drawn = browser::judge([Job::draw(&emit(&module, TextFormat::Glsl), &counting(16), 1)]);
    assert_eq!(drawn, [Ok(vec![12.0, 13.0, 14.0, 15.0])]);
}

#[test]
fn wgsl_that_naga_accepts_and_a_browser_would_not_is_refused_by_name() {
    for (kind, entry, colour, target, words) in [
        ("depth_2d", "main", "vec4(textureSample(t, s, uv))", "webgl2", "no comparison"),
        ("2d<f32>", "main", "textureSample(t, s, uv, vec2(9, 0))", "webgpu", "from -8 to 7"),
        ("2d<f32>", "main", "textureSample(t, s, uv, vec2(0, -9))", "webgl2", "from -8 to 7"),
        ("2d<f32>", "clamp", "saturate(uv.xyxy)", "webgpu", ""),
    ] {
        let source = format!(
            "@group(0) @binding(0) var t: texture_{kind}; @group(0) @binding(1) var s: sampler;
            @fragment fn {entry}(@location(0) uv: vec2f) -> @location(0) vec4f {{ return {colour}; }}"
        );
        let module = compile("a.wgsl", &source);
        match refusals(&module, target).first() {
            Some(refusal) => {
                assert!(!words.is_empty() && refusal.message.contains(words), "{refusal}")
            }
            // Its SPIR-V would call `clamp`, so it stays the text that it was.
            None => assert!(words.is_empty() && module.wgsl().is_some(), "{source}"),
        }
    }
}

#[test]
fn precise_gets_a_warning_at_its_line() {
    let module = compile("a.frag", fragment("", "precise float sum = v.x * v.y + v.z; c.x = sum;"));
    let [warning] = module.warnings() else { panic!("{:?}", module.warnings()) };
    assert_eq!((warning.severity, warning.span.as_ref().unwrap().line), (Severity::Warning, 6));
    assert!(warning.message.contains("`precise` has no effect"));
    assert_eq!(refusals(&module, "desktop"), []);
}
