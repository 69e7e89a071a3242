//! A barrier under a uniform test runs in a browser, and one that may diverge is refused by name.

use proptest::{collection::vec, prelude::*};
use shader_kiln::{Target, output::TextFormat};

use crate::{
    compile, emit, generate,
    judges::browser::{self, Job},
    refusals,
};

/// Each reverses the lanes of the first two workgroups through shared memory, and adds `given`.
const UNIFORM: &[(&str, &str)] = &[
    (
        "a.wgsl",
        "@group(0) @binding(0) var<uniform> given: vec4f;
        @group(0) @binding(1) var<storage, read_write> found: array<f32>;
        var<workgroup> parts: array<f32, 2>;
        @compute @workgroup_size(2)
        fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
            parts[lane] = f32(lane) + given.x;
            if group.x < 2u { workgroupBarrier(); found[group.x * 2u + lane] = parts[1u - lane]; }
        }",
    ),
    (
        "a.wgsl",
        "@group(0) @binding(0) var<uniform> given: vec4f;
        @group(0) @binding(1) var<storage, read_write> found: array<f32>;
        var<workgroup> parts: array<f32, 2>;
        var<workgroup> is_chosen: bool;
        @compute @workgroup_size(2)
        fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
            if lane == 0u { is_chosen = id.x < 4u; }
            if workgroupUniformLoad(&is_chosen) {
                parts[lane] = f32(lane) + given.x;
                workgroupBarrier();
                found[id.x] = parts[1u - lane];
            }
        }",
    ),
    (
        "a.comp",
        "#version 450
        layout(local_size_x = 2) in;
        layout(binding = 0) uniform Given { vec4 given; };
        layout(binding = 1) buffer Found { float found[]; };
        shared float parts[2];
        uint last = 1u;
        void swap(uint group) {
            if (group > last) return;
            memoryBarrierShared(); barrier();
            found[gl_GlobalInvocationID.x] = parts[1u - gl_LocalInvocationIndex];
        }
        void main() {
            parts[gl_LocalInvocationIndex] = float(gl_LocalInvocationIndex) + given.x;
            for (uint turn = 0u; turn < gl_NumWorkGroups.y; turn++) swap(gl_WorkGroupID.x);
        }",
    ),
    (
        "a.comp.hlsl",
        "cbuffer Given : register(b0) { float4 given; };
        RWStructuredBuffer<float> found : register(u1);
        groupshared float parts[2];
        [numthreads(2, 1, 1)] void main(uint3 group : SV_GroupID, uint lane : SV_GroupIndex) {
            parts[lane] = lane + given.x;
            if (group.x >= 2) return;
            GroupMemoryBarrierWithGroupSync();
            found[group.x * 2 + lane] = parts[1 - lane];
        }",
    ),
];

#[test]
fn a_barrier_under_a_uniform_test_runs_in_webgpu() {
    let modules: Vec<_> = UNIFORM.iter().map(|(path, source)| compile(path, source)).collect();
    let texts: Vec<_> = modules.iter().map(|module| emit(module, TextFormat::Wgsl)).collect();
    let verdicts = browser::judge(texts.iter().map(|text| Job::compute(text, &[5.0; 4], 6, 3)));
    for ((verdict, text), module) in verdicts.into_iter().zip(&texts).zip(&modules) {
        assert_eq!(verdict, Ok(vec![6.0, 5.0, 6.0, 5.0, -1.0, -1.0]), "{text}");
        assert_eq!(refusals(module, "desktop"), []);
    }
}

#[test]
fn a_barrier_that_may_diverge_is_refused_where_it_would_not_run() {
    let targets = ["max", "desktop", "desktop-dxc", "mobile", "webgpu"];
    for (code, refused_for) in [
        ("if (gl_GlobalInvocationID.x > 9u) return; barrier();", &["desktop", "webgpu"][..]),
        ("if (flag) barrier();", &["webgpu"]),
        (
            "if (gl_LocalInvocationIndex == 0u) { flag = true; memoryBarrierShared(); }",
            &targets[1..],
        ),
        ("if (flag) { memoryBarrierShared(); barrier(); }", &["webgpu"]),
        ("flag = true; memoryBarrierShared();", &[]),
    ] {
        let source = format!("#version 450\nshared bool flag;\nvoid main() {{\n{code}\n}}");
        let module = compile("a.comp", &source);
        for target in targets {
            let found = refusals(&module, target);
            assert_eq!(found.len(), usize::from(refused_for.contains(&target)), "{target}: {code}");
            for refusal in found {
                assert!(refusal.message.contains("barrier"), "{refusal}");
                assert_eq!(refusal.span.unwrap().line, 4);
            }
        }
    }
}

/// Statements that WGSL and GLSL spell alike, over the variables `a` and `b`.
fn statements(in_main: bool) -> impl Strategy<Value = String> {
    let value = || {
        prop_oneof![
            3 => Just("a"), 3 => Just("b"), 2 => Just("given.x"), 1 => Just("1u"), 1 => Just("pair.y"),
            1 => Just("id"), 1 => Just("lane"), 1 => Just("common_value"),
        ]
    };
    let variable = || prop_oneof![Just("a"), Just("b"), Just("pair.x")];
    let simple = prop_oneof![
        4 => (variable(), value()).prop_map(|(to, from)| format!("{to} = {from};")),
        1 => (variable(), value()).prop_map(|(to, from)| format!("{to} += {from};")),
        2 => Just("BARRIER();".to_owned()),
        1 => value().prop_map(|test| format!("if ({test} == 7u) {{ RETURN; }}")),
        2 => (value(), value()).prop_map(move |(id, lane)| if in_main { format!("b = helper(POINTER(a), {id}, {lane});") } else { format!("OUTER += {id};") }),
    ];
    let nested = simple.prop_recursive(3, 12, 3, move |inner| {
        let block = || vec(inner.clone(), 0..3).prop_map(|statements| statements.join("\n"));
        let jump = prop_oneof![Just(""), Just("break;"), Just("continue;")];
        prop_oneof![
            (value(), block(), block())
                .prop_map(|(test, yes, no)| format!("if ({test} > 1u) {{\n{yes}\n}} else {{\n{no}\n}}")),
            (value(), block(), value(), jump, block()).prop_map(|(end, first, test, jump, second)| {
                format!("for (COUNTER = 0u; turn < {end}; turn++) {{\n{first}\nif ({test} == 2u) {{ {jump} }}\n{second}\n}}")
            }),
            (value(), block(), block()).prop_map(|(test, first, rest)| {
                format!("switch ({test}) {{ case 1u: {{\n{first}\nbreak; }} default: {{\n{rest}\nbreak; }} }}")
            }),
        ]
    });
    vec(nested, 1..4).prop_map(|statements| statements.join("\n"))
}

fn as_wgsl((helper, main): &(String, String)) -> String {
    let spell = |code: &str, result: &str| {
        (code.replace("BARRIER", "workgroupBarrier").replace("RETURN", result))
            .replace("COUNTER", "var turn")
            .replace("POINTER", "&")
            .replace("OUTER", "*outer")
    };
    let (helper, main) = (spell(helper, "return b"), spell(main, "return"));
    format!(
        "@group(0) @binding(0) var<uniform> given: vec4u;
        var<workgroup> common_value: u32;
        fn helper(outer: ptr<function, u32>, id: u32, lane: u32) -> u32 {{
            var a = *outer; var b = 0u; var pair = vec2u();\n{helper}\nreturn a;
        }}
@compute @workgroup_size(2)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {{
            let id = group.x; var a = id; var b = 0u; var pair = vec2u();\n{main}\n}}"
    )
}

fn as_glsl((helper, main): &(String, String)) -> String {
    let spell = |code: &str, result: &str| {
        (code.replace("BARRIER", "barrier").replace("RETURN", result))
            .replace("COUNTER", "uint turn")
            .replace("POINTER", "")
            .replace("OUTER", "outer")
    };
    let (helper, main) = (spell(helper, "return b"), spell(main, "return"));
    format!(
        "#version 450
        layout(binding = 0) uniform Given {{ uvec4 given; }};
        shared uint common_value;
        uint helper(inout uint outer, uint id, uint lane) {{
            uint a = outer, b = 0u; uvec2 pair = uvec2(0);\n{helper}\nreturn a;
        }}
        void main() {{
            uint id = gl_WorkGroupID.x, lane = gl_LocalInvocationIndex, a = id, b = 0u; uvec2 pair = uvec2(0);\n{main}\n}}"
    )
}

/// Chromium judges the WGSL as it was generated. We must accept the same programs, in WGSL and in
/// GLSL, and Chromium must then accept what we write for them.
#[test]
fn generated_programs_get_chromiums_verdict() {
    let programs = generate((statements(false), statements(true)), 150);
    let verdicts =
        browser::judge(programs.iter().map(|program| Job::build_wgsl(&as_wgsl(program))));
    let (webgpu, mut written) = (Target::built_in("webgpu").unwrap(), Vec::new());
    for (program, verdict) in programs.iter().zip(&verdicts) {
        assert!(
            verdict.as_ref().err().is_none_or(|error| error.contains("uniform")),
            "{verdict:?}"
        );
        for (path, source) in [("a.wgsl", as_wgsl(program)), ("a.comp", as_glsl(program))] {
            let ours = compile(path, &source).emit(TextFormat::Wgsl, &webgpu);
            // What no entry point reaches is left out of SPIR-V, so that may pass where its source fails.
            assert!(ours.is_ok() || verdict.is_err(), "{}\n{source}", ours.unwrap_err()[0]);
            written.extend(ours);
        }
    }
    let refused = verdicts.iter().filter(|verdict| verdict.is_err()).count();
    assert!((20..=130).contains(&refused), "{refused}");
    for (text, verdict) in
        written.iter().zip(browser::judge(written.iter().map(|text| Job::build_wgsl(text))))
    {
        assert_eq!(verdict, Ok(Vec::new()), "{text}");
    }
}
