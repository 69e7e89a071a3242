use rspirv::spirv::StorageClass::{Input, Output};
use shader_kiln::{Code, Compiler, Context, MemoryFiles, Request, Stage};

use crate::support::*;

const MANY: &str = r#"
    cbuffer Look { float4 tint; }
    Texture2D paint; SamplerState tap; RWStructuredBuffer<uint> counts : register(u5, space0);
    struct Corner { float4 at : SV_Position; float fade : FADE; float2 uv : TEXCOORD0; };
    Corner helper(float3 p) { Corner c = (Corner)0; c.at = float4(p, 1) * tint; return c; }
    Corner unused_helper(float3 p) { return helper(p); }
    Corner place(float2 uv : TEXCOORD, float3 p : POSITION) { Corner c = helper(p); c.uv = uv; return c; }
    void shade(float2 uv : TEXCOORD0, float fade : FADE, out float4 pixel : SV_Target0) { pixel = paint.Sample(tap, uv) * tint * fade; }
    void PSMain(Corner c) { clip(c.at.x); }
    [shader("compute")] [numthreads(2, 1, 1)] void count(uint3 id : SV_DispatchThreadID) { counts[id.x] = 1; }
"#;

#[test]
fn one_module_holds_every_entry_point_and_each_resource_once() {
    let module = compile(&[("a.hlsl", MANY)]);
    assert_eq!(
        entry_points(&module),
        "vertex place, fragment shade, fragment PSMain, compute count"
    );
    assert_eq!(bindings(&module), "counts 0.5, Look 3.0, paint 3.1, tap 3.2");
    assert_eq!(module.warnings(), []);
}

#[test]
fn a_stage_or_a_name_chooses_and_locations_stay_the_same() {
    let (files, request) = (files(&[("a.hlsl", MANY)]), Request::new("a.hlsl"));
    let vertex = build(&request.clone().with_stage(Stage::Vertex), &files);
    assert_eq!(entry_points(&vertex), "vertex place");
    assert_eq!(locations(&vertex, Input), "p 0, uv 2");
    assert_eq!(locations(&vertex, Output), "fade 0, uv 2");

    let fragment = build(&request.clone().with_entry_point("shade"), &files);
    assert_eq!(entry_points(&fragment), "fragment shade");
    assert_eq!(locations(&fragment, Input), "fade 0, uv 2");

    let missing = &attempt(&request.with_entry_point("shad"), &files).unwrap_err()[0];
    assert_eq!(
        (missing.code, missing.help.as_deref()),
        (Code::EntryPoint, Some("did you mean `shade`?"))
    );
}

#[test]
fn general_texcoords_keep_their_order_and_given_locations_stay() {
    let shade =
        |inputs: &str| format!("float4 main({inputs}) : SV_Target {{ return a.x + b.x + c.x; }}");
    for (inputs, expected) in [
        ("float4 a : TEXCOORD0, float3 b : TEXCOORD1, float2 c : TEXCOORD2", "a 0, b 1, c 2"),
        ("float4 a : COLOR, float3 b : NORMAL, float2 c : TEXCOORD0", "b 1, c 2, a 5"),
        (
            "[[vk::location(4)]] float4 a : COLOR, [[vk::location(0)]] float3 b : NORMAL, [[vk::location(1)]] float c : C",
            "b 0, c 1, a 4",
        ),
    ] {
        assert_eq!(locations(&compile(&[("a.hlsl", &shade(inputs))]), Input), expected);
    }
}

#[test]
fn only_inputs_that_are_read_are_asked_for() {
    let text = "#include <bevy/mesh3d_io.hlsl>
        struct Outer { VertexOutput inner; };
        float deep(Outer outer) { return outer.inner.color.a; }
        float4 shade(VertexOutput v) : SV_Target { Outer outer; outer.inner = v; return deep(outer) + v.uv.x; }";
    assert_eq!(locations(&compile(&[("a.hlsl", text)]), Input), "uv 2, color 5");

    let passed_on = "struct V { float4 a : A; float4 b : B; }; V main(V v) { return v; }";
    assert_eq!(locations(&compile(&[("a.vert.hlsl", passed_on)]), Input), "a 0, b 1");
}

#[test]
fn a_file_with_no_entry_point_is_a_library() {
    for (text, expected) in [
        ("struct V { float4 p : SV_Position; }; V make(float3 p) { return (V)0; }", true),
        (MANY, false),
    ] {
        let outline = Compiler::default()
            .outline(&Request::new("a.hlsl"), Context::new(&files(&[("a.hlsl", text)])));
        assert_eq!(outline.unwrap().is_library, expected);
    }
}

#[test]
fn attributes_of_what_wgpu_lacks_are_refused_by_name() {
    let point = "struct V { float4 p : SV_Position; };\n";
    let factors = "struct F { float e[3] : SV_TessFactor; float i : SV_InsideTessFactor; }; F factors() { return (F)0; }\n";
    for (name, text) in [
        ("geometry", format!("{point}[maxvertexcount(1)] [instance(2)] void grow(point V v[1], inout PointStream<V> o) {{ o.Append(v[0]); }}")),
        ("tessellation", format!(r#"{point}{factors}[domain("tri")] V dome(F f, const OutputPatch<V, 3> v) {{ return v[0]; }}"#)),
        (
            "tessellation",
            format!(
                r#"{point}{factors}[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)]
                [patchconstantfunc("factors")] [maxtessfactor(8.0)] V hull(InputPatch<V, 3> v, uint i : SV_OutputControlPointID) {{ return v[i]; }}"#
            ),
        ),
        ("input attachment", "[[vk::input_attachment_index(0)]] SubpassInput below;\nfloat4 shade() : SV_Target { return below.SubpassLoad(); }".to_owned()),
        ("BaseInstance", r#"float4 place([[vk::builtin("BaseInstance")]] int base : BASE) : SV_Position { return base; }"#.to_owned()),
        ("HelperInvocation", r#"float4 shade([[vk::builtin("HelperInvocation")]] bool is : IS) : SV_Target { return is; }"#.to_owned()),
        ("`Nothing` is not a built-in", r#"float4 shade([[vk::builtin("Nothing")]] float x : X) : SV_Target { return x; }"#.to_owned()),
    ] {
        let refusals = attempt(&Request::new("a.hlsl"), &files(&[("a.hlsl", &text)])).expect_err(name);
        assert!(refusals.iter().any(|found| found.message.contains(name) && found.span.is_some()), "{name}: {refusals:#?}");
    }
}

#[test]
fn a_point_size_is_no_varying() {
    let text = r#"struct V { float4 p : SV_Position; [[vk::builtin("PointSize")]] float size : PSIZE; float2 uv : TEXCOORD0; };
        V place() { return (V)1; }"#;
    assert_eq!(locations(&compile(&[("a.hlsl", text)]), Output), "uv 2");
}

#[test]
fn what_only_direct3d_has_is_refused_by_name() {
    let shade = |input: &str, value: &str| {
        format!(
            "Texture2D paint; SamplerState tap;
            float4 main(float2 uv : TEXCOORD0{input}) : SV_Target {{
                uint status; return {value};
            }}"
        )
    };
    for (text, words, line) in [
        (shade(", uint rate : SV_ShadingRate", "rate"), "SV_ShadingRate", 2),
        (shade("", "paint.Sample(tap, uv, int2(0, 0), 2.0)"), "`clamp`", 3),
        (shade("", "paint.SampleLevel(tap, uv, 0, int2(0, 0), status)"), "`status`", 3),
    ] {
        let found = error(&[("a.hlsl", &text)]);
        assert!(found.code == Code::WgpuLacks && found.message.contains(words), "{found}");
        assert_eq!(found.span.unwrap().line, line);
    }
    let mistyped = shade("", "paint.Sample(uv, tap, int2(0, 0))");
    assert_eq!(error(&[("a.hlsl", &mistyped)]).code, Code::Source);
}

#[test]
fn what_glslang_would_get_wrong_is_refused_by_name_with_advice() {
    for (line, words) in [
        ("template<typename T> T twice(T x) { return x + x; }", "templates"),
        ("enum Mode { ON, OFF };", "enums"),
        ("struct Bits { uint low : 4; };", "bit fields"),
        ("cbuffer Look { int2x2 steps; }", "`int2x2`"),
        (
            "struct Look { float1x3 row; }; float f(Look look) { return look.row[0][0]; }",
            "`float1x3`",
        ),
        ("ByteAddressBuffer bytes; float f() { return bytes.Load<float>(0); }", "`Load<>`"),
        ("uint4 f(uint a) { return msad4(a, 0, 0); }", "`msad4`"),
        ("void f(out vertices float4 corners[3]) {}", "mesh shaders"),
        ("void g(out float2 v) { v = 1; } void f(float2x2 m) { g(m._11_22); }", "swizzle"),
    ] {
        let text = format!("\n{line}\nfloat4 main() : SV_Target {{ return 1; }}");
        let found = error(&[("a.hlsl", &text)]);
        let has_advice = found.help.as_ref().is_some_and(|help| help.contains("slangc or DXC"));
        assert!(found.message.contains(words) && has_advice, "{found}");
        assert_eq!(found.span.unwrap().line, 2, "{line}");
    }
}

#[test]
fn a_pixel_shader_with_no_result_needs_no_stage() {
    let text = "void main(float4 at : SV_Position) { clip(at.x - 4); }";
    assert_eq!(entry_points(&compile(&[("a.hlsl", text)])), "fragment main");
}

#[test]
fn a_scalar_is_widened_for_a_store_of_two_words() {
    let name = "meaning/hlsl_store2_scalar.hlsl";
    let module = build(&Request::new(name), &MemoryFiles::default().with(name, case(name)));
    assert_eq!(bindings(&module), "counters 0.0");
}
