use super::{fragment, shader};
use crate::{Code, Target, legalize::*};

#[test]
fn blocks_matrices_and_arrays_get_a_variable_at_each_location() {
    let shader = shader(
        "a.vert",
        "#version 450
         layout(location = 4) in mat2 turn;
         layout(location = 1) out Out { vec2 a; flat int b[2]; layout(location = 9) mat2 m; } o;
         void main() { o.a = turn[0]; o.b = int[](1, 2); o.m = turn; gl_Position = vec4(1); }",
    );
    let placed =
        ["%turn_1_ Location 5", "%o_b_1_ Location 3", "%o_b_1_ Flat", "%o_m_1_ Location 10"];
    shader.changes(stage_io::run, &["%turn Location", "BuiltIn CullDistance"], &placed);
}

#[test]
fn components_of_one_location_are_merged() {
    let shader = fragment(
        "layout(location = 1) in float a; layout(location = 1, component = 1) in vec2 b;
         void main() { c = vec4(a, b, 1); }",
    );
    shader.changes(stage_io::run, &["Component"], &["OpVariable %_ptr_Input_v3float"]);
}

#[test]
fn a_colour_has_four_channels_and_a_vertex_has_a_position() {
    let colour = shader(
        "a.frag",
        "#version 450\nlayout(location = 0) out vec3 c; void main() { c = vec3(1); }",
    );
    colour.changes(stage_io::run, &[], &["OpVariable %_ptr_Output_v4float"]);
    shader("a.vert", "#version 450\nvoid main() {}").changes(
        stage_io::run,
        &[],
        &["BuiltIn Position"],
    );
}

#[test]
fn an_unused_input_is_not_asked_of_the_stage_before() {
    let module = fragment("void main() { c = vec4(1); }").accepted();
    assert_eq!(module.interface.entry_points[0].inputs, []);
}

#[test]
fn a_huge_varying_is_refused_at_once() {
    fragment("layout(location = 1) in float many[2000]; void main() { c = vec4(many[3]); }")
        .refused(Code::Limit, "`many` fills over 1024 locations");
}

#[test]
fn a_base_vertex_in_glsl_is_refused_by_name() {
    let source = include_bytes!("../../../../../tests/cases/spirv_draw_parameters.spv");
    shader("a.spv", source).refused(Code::NagaLacks, "gl_BaseVertex");
}

#[test]
fn slangs_vertex_id_is_the_vertex_index() {
    let text = r#"OpCapability Shader OpCapability DrawParameters OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %main "main" %index %base
        OpDecorate %index BuiltIn VertexIndex OpDecorate %base BuiltIn BaseVertex
        %void = OpTypeVoid %procedure = OpTypeFunction %void %int = OpTypeInt 32 1
        %input = OpTypePointer Input %int %index = OpVariable %input Input %base = OpVariable %input Input
        %main = OpFunction %void None %procedure %start = OpLabel
        %b = OpLoad %int %base %i = OpLoad %int %index %id = OpISub %int %i %b OpReturn OpFunctionEnd"#;
    let shader = shader("a.spv", crate::testing::assemble(text));
    shader.changes(vertex_indices::run, &["OpISub", r"OpLoad %int %\d"], &[]);
    assert!(!crate::testing::disassemble(shader.accepted().spirv()).contains("BaseVertex"));
}

#[test]
fn a_std140_mat2_becomes_its_columns() {
    let shader = fragment(
        "layout(binding = 0) uniform U { mat2 m; mat2 list[2]; };
         void main() { c = vec4(m * list[int(v.x)][1], m[0]); }",
    );
    shader.changes(
        buffer_layout::run,
        &["MatrixStride"],
        &["%_arr_KilnPaddedElement_uint_2 ArrayStride 16"],
    );
}

#[test]
fn padding_shows_in_no_buffers_fields_or_size() {
    let shader = fragment(
        "struct Inner { float x; };
         layout(binding = 0) uniform U { float w[3]; Inner inner; layout(offset = 512) float far; };
         void main() { c = vec4(w[1], inner.x, far, 1); }",
    );
    shader.changes(buffer_layout::run, &[], &["kiln_padding", "KilnPaddingBlock"]);
    let module = shader.accepted();
    let buffer = module.buffers().next().unwrap();
    let fields = buffer.structs[0].fields.iter();
    let fields: Vec<_> =
        fields.map(|field| (&*field.name, field.offset, field.size, &*field.ty)).collect();
    assert_eq!(
        fields,
        [("w", 0, 48, "array<f32, 3>"), ("inner", 48, 4, "Inner"), ("far", 512, 4, "f32")]
    );
    assert_eq!(buffer.min_size, 516);
}

#[test]
fn a_member_in_the_padding_of_an_array_works_unless_the_array_is_long() {
    let with = |count| {
        let source = format!(
            "cbuffer U {{ float w[{count}]; float after; }};
             float4 main(float at : AT) : SV_Target {{ return w[int(at)] + after; }}"
        );
        shader("a.frag.hlsl", source)
    };
    with(3).changes(buffer_layout::run, &[], &[r#""w\[2\]""#]);
    with(65).refused(Code::WgpuLacks, "`w` in `U` has over 64 elements");
}

#[test]
fn a_member_that_is_placed_by_hand_stays_there_after_a_packed_struct() {
    let offsets = |block: &str| {
        let source = format!(
            "struct Packed {{ float a; float3 b; }}; cbuffer U {{ {block} }};
             float4 main() : SV_Target {{ return first.a + last; }}"
        );
        let module = shader("a.frag.hlsl", source).accepted();
        let fields = &module.buffers().next().unwrap().structs[0].fields;
        fields.iter().map(|field| field.offset).collect::<Vec<_>>()
    };
    assert_eq!(offsets("Packed first; float last;"), [0, 16]);
    assert_eq!(offsets("Packed first : packoffset(c0); float last : packoffset(c2);"), [0, 32]);
    assert_eq!(offsets("Packed first; [[vk::offset(32)]] float last;"), [0, 32]);

    let namesake = "Texture2D last : register(t1); struct Packed { float a; float3 b; };
        struct Both { Packed first; float last; }; ConstantBuffer<Both> both : register(b0);
        float4 main() : SV_Target { return both.last; }";
    let module = shader("a.frag.hlsl", namesake).accepted();
    assert_eq!(module.buffers().next().unwrap().structs[0].fields[1].offset, 16);
}

#[test]
fn a_two_byte_gap_is_filled_and_a_tight_64_bit_vector_is_split() {
    let with = |members| {
        fragment(&format!(
            "#extension GL_EXT_shader_explicit_arithmetic_types : require
             layout(binding = 0) uniform U {{ {members} }}; void main() {{ c.x = float(a.x) + float(b.x); }}"
        ))
    };
    // naga pads HLSL only with whole words, and MSL has no packed vector of 64-bit numbers.
    with("float16_t a; f16vec2 b;").changes(buffer_layout::run, &[], &[r#"1 "kiln_padding""#]);
    with("i64vec3 a; int64_t b;").changes(buffer_layout::run, &[], &[r#"2 "a.z""#]);
}

#[test]
#[cfg(bevy_0_20)]
fn push_constants_that_naga_cannot_count_are_refused_by_their_size() {
    let source = "#version 450\nlayout(push_constant) uniform P { float w[65]; };
        layout(location = 0) out float c; void main() { c = w[64]; }";
    let module = crate::testing::compile("a.frag", source).unwrap();
    assert!(module.obstacles[0].message.contains("take 260 bytes, and the most is 256"));
}

#[test]
#[cfg_attr(bevy_0_20, ignore = "naga 30 takes no push constants of this size")]
fn a_long_tight_array_in_push_constants_is_refused_only_for_dx12() {
    let module = fragment(
        "layout(push_constant) uniform P { float w[65]; }; void main() { c.x = w[int(v.x)]; }",
    )
    .accepted();
    let profile = |back_end| {
        let text = format!(r#"(version: 2, base: "max", back_ends: ["{back_end}"])"#);
        Target::from_profile("a.ron", text.as_bytes()).unwrap().check(&module)
    };
    assert_eq!(profile("metal"), []);
    assert_eq!(profile("dx12-dxc")[0].code, Code::TargetLacks);
}

#[test]
fn a_long_padded_array_is_copied_in_a_loop() {
    let shader = fragment(
        "struct P { float w[20000]; }; layout(binding = 0, std140) buffer B { P a; P b; };
         void main() { a = b; }",
    );
    shader.changes(buffer_layout::run, &[], &["OpLoopMerge"]);
    assert!(shader.accepted().spirv().len() < 4096);
}

#[test]
fn a_row_major_matrix_is_stored_as_its_transpose() {
    let shader = fragment(
        "layout(binding = 0, row_major) buffer B { mat3x4 m; float rest[]; };
         void main() { m[1] = v * rest.length(); c = m * v.xyz; }",
    );
    shader.changes(
        buffer_layout::run,
        &["RowMajor"],
        &["OpTranspose", "OpTypeStruct %mat4v3float"],
    );
}

#[test]
fn a_packed_vector_becomes_scalars() {
    let source =
        "cbuffer U { float a; float3 b; }; float4 main() : SV_Target { return float4(a, b); }";
    shader("a.frag.hlsl", source).changes(buffer_layout::run, &[], &[r#"3 "b.z""#, "3 Offset 12"]);
}

#[test]
fn atomics_on_a_vector_in_a_buffer_work_and_others_are_named() {
    let with = |code| {
        fragment(&format!("layout(binding = 0) buffer B {{ uvec2 n; }}; void main() {{ {code}; }}"))
    };
    with("atomicAdd(n.y, 1u)").changes(buffer_layout::run, &[], &[r#""n.y""#]);
    with("atomicCompSwap(n.y, 1u, 2u)").accepted();
    with("n.x = atomicCompSwap(n.y, 1u, 2u)").refused_in_code(Code::NagaLacks, "compare-exchange");
    shader("a.comp", "#version 450\nshared uvec2 n; void main() { atomicAdd(n.x, 1u); }")
        .refused(Code::WgpuLacks, "components of a shared vector");
}

#[test]
fn stages_and_built_ins_that_wgpu_lacks_are_named() {
    shader(
        "a.geom",
        "#version 450\nlayout(points) in; layout(points, max_vertices = 1) out; void main() {}",
    )
    .refused(Code::WgpuLacks, "geometry stage");
    fragment("void main() { c = vec4(gl_Layer); }").refused_in_code(Code::WgpuLacks, "Layer");
    fragment("void main() { c = interpolateAtSample(v, 1); }")
        .refused_in_code(Code::WgpuLacks, "InterpolateAtSample");
}

#[test]
fn what_only_naga_finds_has_a_line_too() {
    fragment("layout(binding = 0) uniform sampler1D t; void main() { c = texture(t, v.x, 1.0); }")
        .refused_in_code(Code::NagaLacks, "Bias");
}
