use super::{fragment, shader};
use crate::{Code, legalize::*};

const REGISTERS: &str = "
    cbuffer Look : register(b0) { float4 tint; };
    Texture2D paint : register(t0); StructuredBuffer<float4> points : register(t1);
    RWStructuredBuffer<float4> sums : register(u0); SamplerState tap : register(s0);
    float4 main() : SV_Target { return tint * paint.Sample(tap, 0) + points[0] + sums[0]; }";

#[test]
fn a_combined_sampler_is_split_through_arrays_and_parameters() {
    let shader = fragment(
        "layout(set = 3, binding = 1) uniform sampler2D one;
         layout(set = 3, binding = 2) uniform sampler2D many[4];
         layout(set = 3, binding = 7) uniform sampler2DMS multi;
         vec4 tap(sampler2D s) { return texture(s, v.xy) * textureSize(s, 0).x; }
         vec4 pick(sampler2D s[4]) { return tap(s[int(v.z)]) + tap(s[1]); }
         void main() { c = tap(one) + pick(many) + texelFetch(multi, ivec2(0), 1); }",
    );
    shader.changes(
        direct_access::run,
        &["OpFunctionParameter %_ptr_UniformConstant"],
        &["OpFunctionParameter %uint"],
    );
    shader.changes(combined_samplers::run, &[], &["OpSampledImage", "%many_sampler = OpVariable"]);
    assert_eq!(
        shader.bindings(),
        ["3.1 one", "3.2 many", "3.3 many_sampler", "3.7 multi", "3.501 one_sampler"]
    );
}

#[test]
fn hlsl_passes_resources_through_locals_and_statics() {
    let source =
        "Texture2D a : register(t0); Texture2D b : register(t1); SamplerState s : register(s2);
        static SamplerState shared_tap = s;
        float4 tap(Texture2D t) { Texture2D copy = t; return copy.Sample(shared_tap, 0); }
        float4 main() : SV_Target { return tap(a) + tap(b); }";
    shader("a.frag.hlsl", source).changes(direct_access::run, &["%copy = OpVariable"], &[]);
}

#[test]
fn a_texture_chosen_by_a_branch_is_refused() {
    let source = "Texture2D a; Texture2D b; SamplerState s;
        float4 main(float x : X) : SV_Target { Texture2D t = a; if (x > 0) t = b; return t.Sample(s, 0); }";
    shader("a.frag.hlsl", source).refused(Code::WgpuLacks, "index a binding array");
}

#[test]
fn colliding_register_classes_follow_one_another() {
    let shader = shader("a.frag.hlsl", REGISTERS);
    shader.changes(register_shifts::run, &["%tap Binding 0"], &["%tap Binding 4"]);
    assert_eq!(shader.bindings(), ["0.0 Look", "0.1 paint", "0.2 points", "0.3 sums", "0.4 tap"]);
}

#[test]
fn the_texture_of_a_combined_sampler_never_moves() {
    let shader = fragment(
        "layout(binding = 0) uniform U { vec4 tint; }; layout(binding = 0) uniform sampler2D t;
         void main() { c = tint * texture(t, v.xy); }",
    );
    assert_eq!(shader.bindings(), ["0.0 t", "0.1 U", "0.500 t_sampler"]);
}

#[test]
fn the_first_matching_remap_moves_a_resource() {
    let shader = shader("a.frag.hlsl", REGISTERS).with_settings(
        r#"(
            remap: [(class: t, to_group: 3, shift: 10), (group: 0, binding: 0, class: s, to_binding: 20)],
            shaders: {"a.frag.hlsl": (remap: [(name: "points", to_group: 1), (name: "Look", to_binding: 5)])},
        )"#,
    );
    shader.changes(remap::run, &["%paint DescriptorSet 0"], &["%paint Binding 10"]);
    assert_eq!(shader.bindings(), ["0.0 sums", "0.5 Look", "0.20 tap", "1.1 points", "3.10 paint"]);
}

#[test]
fn a_split_sampler_follows_its_texture_unless_a_remap_names_it() {
    let source = "layout(binding = 1) uniform sampler2D a; layout(binding = 5) uniform sampler2D b;
        void main() { c = texture(a, v.xy) + texture(b, v.xy); }";
    let settings = r#"(remap: [(name: "b_sampler", to_binding: 9), (group: 0, to_group: 3)])"#;
    assert_eq!(
        fragment(source).with_settings(settings).bindings(),
        ["3.1 a", "3.2 a_sampler", "3.5 b", "3.9 b_sampler"]
    );
}

#[test]
fn remaps_leave_wgsl_alone() {
    let source = "@group(0) @binding(0) var<storage, read_write> n: u32;
        @compute @workgroup_size(1) fn main() { n = 1; }";
    assert_eq!(
        shader("a.wgsl", source).with_settings("(remap: [(to_group: 3)])").bindings(),
        ["0.0 n"]
    );
}

#[test]
fn a_remap_that_cannot_be_met_names_the_resources() {
    let with = |ron| shader("a.frag.hlsl", REGISTERS).with_settings(ron);
    with("(remap: [(class: b, shift: -1)])").refused(Code::Binding, "shifts `Look` by -1");
    with("(remap: [(class: t, to_binding: 9)])")
        .refused(Code::Binding, "`paint` and `points` are both at group 0, binding 9");
}

#[test]
fn memory_qualifiers_take_the_forms_of_wgpu() {
    let shader = fragment(
        "layout(binding = 0) writeonly buffer W { vec4 w; } written;
         layout(binding = 1) buffer R { readonly vec4 r; } read;
         layout(binding = 2, rgba8) coherent restrict writeonly uniform image2D picture;
         void main() { written.w = read.r; imageStore(picture, ivec2(0), v); }",
    );
    shader.changes(memory_qualifiers::run, &["%picture Coherent"], &["%read NonWritable"]);
    shader.changes(hints::run, &["Restrict"], &[]);
}

#[test]
fn non_uniform_marks_are_left_to_naga() {
    let source = include_bytes!("../../../../../tests/cases/spirv_nonuniform_index.spv");
    let shader = shader("a.spv", source);
    shader.changes(hints::run, &[r"\d NonUniform"], &[]);
    shader.changes(declarations::run, &["OpCapability ShaderNonUniform"], &[]);
}

#[test]
fn bindless_wgsl_reads_back() {
    let source = "@group(0) @binding(0) var pages: binding_array<texture_2d<f32>>;
        @group(0) @binding(1) var taps: binding_array<sampler>;
        fn tap(t: texture_2d<f32>, s: sampler) -> vec4f { return textureSample(t, s, vec2f()); }
        @fragment fn main(@location(0) @interpolate(flat) i: u32) -> @location(0) vec4f {
            return tap(pages[i], taps[i]) + textureLoad(pages[1], vec2i(), 0) + modf(f32(i)).fract;
        }";
    assert_eq!(shader("a.wgsl", source).accepted().wgsl(), None);
}

#[test]
fn wgsl_that_naga_would_misread_stays_text() {
    let source = "@group(0) @binding(0) var<storage, read_write> n: atomic<u32>;
        @compute @workgroup_size(1) fn main() {
            if atomicCompareExchangeWeak(&n, 1, 2).exchanged { atomicAdd(&n, 1); }
        }";
    assert!(shader("a.wgsl", source).accepted().wgsl().is_some());
}

#[test]
fn resources_that_wgpu_cannot_bind_are_refused_where_they_are_used() {
    for (declaration, value, code, words) in [
        ("uniform U { vec4 a; } r[2]", "r[1].a", Code::NagaLacks, "binding arrays of buffers"),
        ("uniform samplerBuffer r", "texelFetch(r, 0)", Code::WgpuLacks, "texel buffers"),
        (
            "layout(input_attachment_index = 0) uniform subpassInput r",
            "subpassLoad(r)",
            Code::WgpuLacks,
            "input attachments",
        ),
        (
            "layout(rgba8) uniform image2D r[2]",
            "imageLoad(r[1], ivec2(0))",
            Code::NagaLacks,
            "arrays of storage images",
        ),
        (
            "writeonly uniform image2D r",
            "vec4(imageSize(r), 0, 0)",
            Code::WgpuLacks,
            "without a format",
        ),
    ] {
        let with = |value| {
            fragment(&format!("layout(binding = 0) {declaration}; void main() {{ c = {value}; }}"))
        };
        with(value).refused_in_code(code, words);
        with("v").accepted();
    }
}
