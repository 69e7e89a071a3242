//! The shaders in `tests/cases/back_ends`, each of which says its right result on its first line.

use shader_kiln::{Code, output::TextFormat};

use crate::{
    compile, counting, emit,
    judges::browser::{self, Job},
    refusals,
};

fn case(name: &str) -> std::sync::Arc<shader_kiln::Module> {
    let path = format!("{}/../../tests/cases/back_ends/{name}", env!("CARGO_MANIFEST_DIR"));
    compile(name, std::fs::read_to_string(path).unwrap().replace("#{MATERIAL_BIND_GROUP}", "3"))
}

const LAYERS_GLSL: &str = "#version 450
    layout(set = 0, binding = 0) uniform sampler2DArray pages;
    layout(location = 0) out vec4 pixel;
    void main() { pixel = vec4(textureSize(pages, 0), texture(pages, vec3(0.25, 0.5, 1.0)).r); }";

const LAYERS_HLSL: &str = "Texture2DArray pages : register(t0);
    float4 main() : SV_Target { float3 size; pages.GetDimensions(size.x, size.y, size.z); return float4(size, 1); }";

const NARROW_HLSL: &str =
    "float4 main(float2 place : POSITION) : SV_Target { return float4(place, 0, 1); }";

/// WGSL that SPIR-V cannot carry, since it counts layers, and that has gaps in its uniform.
const SIZED_TEXT: &str = "diagnostic(off, derivative_uniformity);
    struct Sized { @size(32) first: f32, second: vec4<f32> }
    @group(0) @binding(0) var<uniform> sized: Sized;
    @group(0) @binding(1) var pages: texture_2d_array<f32>;
    @fragment fn shade2(@location(2) uv: vec2<f32>) -> @location(0) vec4<f32> {
        var slope = 0.0;
        if uv.x > -1.0 { slope = dpdx(uv.x); }
        return vec4(sized.second.x, f32(textureNumLayers(pages)), slope, 1.0);
    }";

#[test]
fn fragment_shaders_draw_the_right_pixels_in_both_apis_of_the_browser() {
    let weights = [4.0 * 16.0, 8.0 * 17.0, 12.0 * 18.0, 19.0];
    let shaders: [(_, &[f32]); 7] = [
        (case("sized_member.wgsl"), &weights),
        (case("uniform_float_array.frag"), &weights),
        (case("narrow_varying.frag"), &[0.25, 0.5, 0.75, 1.0]),
        (case("sample_in_branch.frag"), &[0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0]),
        (compile("a.frag", LAYERS_GLSL), &[2.0, 1.0, 3.0, 1.0]),
        (compile("a.frag.hlsl", LAYERS_HLSL), &[2.0, 1.0, 3.0, 1.0]),
        (compile("a.frag.hlsl", NARROW_HLSL), &[0.25, 0.5, 0.0, 1.0]),
    ];
    let mut expected = Vec::new();
    for (module, pixels) in shaders {
        expected.extend(
            [TextFormat::Wgsl, TextFormat::Glsl].map(|format| (emit(&module, format), pixels)),
        );
    }
    expected.push((emit(&case("aligned_member.wgsl"), TextFormat::Wgsl), &[0.0, 4.0, 0.0, 1.0]));
    expected.push((emit(&compile("a.wgsl", SIZED_TEXT), TextFormat::Wgsl), &[8.0, 3.0, 1.0, 1.0]));

    let input = counting(20);
    let jobs = expected.iter().map(|(text, pixels)| Job::draw(text, &input, pixels.len() / 4));
    for (verdict, (text, pixels)) in browser::judge(jobs).into_iter().zip(&expected) {
        assert_eq!(verdict.as_deref(), Ok(*pixels), "{text}");
    }
}

#[test]
fn wgsl_stays_spirv_wherever_that_is_faithful() {
    for name in ["aligned_member.wgsl", "sized_member.wgsl"] {
        assert_eq!(case(name).wgsl(), None, "{name}");
    }
    assert!(case("barrier_by_group.wgsl").wgsl().is_some());
    let unconditional = "var<workgroup> shared_value: u32;
        @compute @workgroup_size(2) fn main() { shared_value = 1u; workgroupBarrier(); }";
    assert_eq!(compile("a.wgsl", unconditional).wgsl(), None);
}

#[test]
fn text_whose_layout_a_back_end_would_lose_is_refused_there() {
    let module = compile("a.wgsl", SIZED_TEXT);
    assert_eq!(refusals(&module, "desktop"), []);
    let [refusal] = &refusals(&module, "webgl2")[..] else { panic!() };
    assert!(
        refusal.message.contains("`sized` has a layout that not every language can state"),
        "{refusal}"
    );
}

#[test]
fn a_point_size_is_refused_by_name_where_there_is_none() {
    let module = case("point_size.vert");
    for (target, back_end) in [("desktop", "DX12"), ("desktop-dxc", "DX12"), ("webgpu", "WebGPU")] {
        let [refusal] = &refusals(&module, target)[..] else { panic!("{target}") };
        assert_eq!((refusal.code, refusal.span.as_ref().unwrap().line), (Code::TargetLacks, 4));
        assert!(refusal.message.contains("gl_PointSize") && refusal.message.contains(back_end));
    }
    for target in ["max", "mobile", "webgl2"] {
        assert_eq!(refusals(&module, target), []);
    }
    assert!(
        module
            .emit(TextFormat::Msl, &shader_kiln::Target::built_in("mobile").unwrap())
            .unwrap()
            .contains("[[point_size]]")
    );

    let of_one_pixel = "#version 450\nvoid main() { gl_Position = vec4(0); gl_PointSize = 1.0; }";
    assert_eq!(refusals(&compile("a.vert", of_one_pixel), "desktop"), []);
}
