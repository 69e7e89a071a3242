use super::{Shader, fragment, shader};
use crate::{Code, legalize::*};

/// A shader with a combined sampler `t` of a type.
fn sampling(ty: &str, code: &str) -> Shader {
    fragment(&format!("layout(binding = 0) uniform {ty} t; void main() {{ {code}; }}"))
}

#[test]
fn offsets_and_layers_are_kept() {
    sampling("sampler2D", "c = texelFetchOffset(t, ivec2(v), 0, ivec2(1, 2))").changes(
        image_operands::run,
        &["ConstOffset"],
        &["OpIAdd"],
    );
    sampling("sampler2DArray", "c = texture(t, v.xyz)").changes(
        image_operands::run,
        &[],
        &["RoundEven"],
    );
    sampling(
        "sampler2D",
        "c = textureGatherOffsets(t, v.xy, ivec2[](ivec2(0), ivec2(1), ivec2(2), ivec2(3)))",
    )
    .changes(image_operands::run, &["ConstOffsets"], &["(?s)(OpImageGather.*){4}"]);
}

#[test]
fn what_naga_would_drop_is_refused() {
    for (ty, code, words) in [
        (
            "sampler2D",
            "c = textureGatherOffset(t, v.xy, ivec2(v))",
            "offset that is not a constant",
        ),
        ("sampler2DShadow", "c.x = textureLod(t, v.xyz, 1.0)", "level of detail other than 0"),
        (
            "sampler2DShadow",
            "c.x = textureGrad(t, v.xyz, v.xy, v.zw)",
            "level of detail other than 0",
        ),
        ("sampler2DShadow", "c.x = texture(t, v.xyz, 1.0)", "bias"),
        ("sampler2D", "c.xy = textureQueryLod(t, v.xy)", "textureQueryLod"),
        ("usampler2D", "c = textureLod(t, v.xy, 1.0)", "base level"),
    ] {
        sampling(ty, code).refused_in_code(Code::WgpuLacks, words);
    }
    sampling(
        "sampler2DShadow",
        "c.x = textureLod(t, v.xyz, 0.0) + textureGrad(t, v.xyz, vec2(0), vec2(0))",
    )
    .accepted();
}

#[test]
fn the_size_of_an_array_texture_works_and_its_layer_count_needs_wgsl() {
    let with =
        |code| sampling("sampler2DArray", &format!("ivec3 size = textureSize(t, 0); {code}"));
    with("c.xy = vec2(size.xy) + size.y").changes(
        texture_sizes::run,
        &[],
        &["OpCompositeConstruct %v3int .* %int_1"],
    );
    for code in ["c.x = size.z", "c.xyz = vec3(size * 2)", "c.x = size[int(v.x)]", "c.xy = size.zx"]
    {
        assert!(with(code).accepted().wgsl().unwrap().contains("textureNumLayers"));
    }
    let source = "Texture2DArray t; float4 main() : SV_Target {
        float3 size; t.GetDimensions(size.x, size.y, size.z); return size.xyxy; }";
    assert_eq!(shader("a.frag.hlsl", source).accepted().wgsl(), None);
}

#[test]
fn an_integer_texture_is_sampled_by_gathers() {
    sampling("isampler2DArray", "c = texture(t, v.xyz)").changes(
        integer_textures::run,
        &["OpImageSampleImplicitLod"],
        &["OpImageGather %v4int"],
    );
}

#[test]
fn a_fetch_from_a_binding_array_goes_through_a_parameter() {
    fragment("layout(binding = 0) uniform sampler2D t[2]; void main() { c = texelFetch(t[1], ivec2(v), 0); }")
        .changes(array_fetches::run, &[], &["(?s)OpFunctionParameter.*OpImageFetch"]);
}

#[test]
fn a_texture_that_is_compared_with_is_a_depth_texture() {
    let with = |second: &str| {
        fragment(&format!(
            "layout(binding = 0) uniform texture2D t; layout(binding = 1) uniform sampler s[2]; \
             layout(binding = 2) uniform sampler a; layout(binding = 3) uniform sampler b; \
             void main() {{ c = texture(sampler2D(t, a), v.xy) * texture(sampler2DShadow(t, {second}), v.xyz); }}"
        ))
    };
    with("b").changes(depth_textures::run, &[], &[r"(?s)2D 1 .*%t = OpVariable"]);
    with("a").refused_in_code(Code::WgpuLacks, "`a` both compares and samples");
    with("s[1]").refused_in_code(Code::NagaLacks, "arrays of comparison samplers");
}

#[test]
fn an_array_of_shadow_maps_shares_one_sampler() {
    let source = "layout(binding = 0) uniform sampler2DShadow t[2]; void main() { c.x = texture(t[1], v.xyz); }";
    assert_eq!(fragment(source).bindings(), ["0.0 t", "0.1 t_sampler"]);
}

#[test]
fn a_fetch_at_a_non_uniform_index_is_refused_or_stays_wgsl() {
    let glsl = "#version 460\n#extension GL_EXT_nonuniform_qualifier : require
        uniform sampler2D t[2]; in vec4 v; out vec4 c; void main() { c = texelFetch(t[nonuniformEXT(int(v.z))], ivec2(v), 0); }";
    super::shader("a.frag", glsl).refused_in_code(Code::NagaLacks, "non-uniform index");
    let wgsl = "@group(0) @binding(0) var t: binding_array<texture_2d<f32>, 2>;
        @fragment fn f(@location(0) v: vec4f) -> @location(0) vec4f { return textureLoad(t[u32(v.z)], vec2i(), 0); }";
    assert!(super::shader("a.wgsl", wgsl).compiled().wgsl().is_some());
}
