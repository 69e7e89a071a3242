//! Buffer layouts, qualifiers and bindings.

use bevy::prelude::*;

use super::{buffer, counting, dispatch, start};
use crate::harness::{Project, storage_entry};

const STD140: &str = "#version 450
    struct Light { float power[2]; mat2 turn; };
    layout(binding = 0) buffer Out { float o[]; };
    layout(binding = 1, std140) uniform U { mat2 m; mat2 list[2]; Light lights[2]; layout(row_major) mat2x3 wide; };
    void main() {
        int one = int(o[0]);
        Light light = lights[one];
        o[0] = m[1].y; o[1] = list[one][one].x; o[2] = light.power[1]; o[3] = light.turn[1][0];
        o[4] = wide[1][2]; o[5] = wide[one].x; o[6] = (wide * vec2(1, 2)).y;
    }";

const HLSL: &str = "
    struct Item { float4x4 place; float weights[2]; };
    RWStructuredBuffer<Item> items : register(u0);
    cbuffer Packed : register(b0) { float first; float3 rest; float3x2 tall; row_major float2x2 small; };
    void scale(RWStructuredBuffer<Item> list, uint at) { list[at].place[0][1] *= 2; }
    [numthreads(1, 1, 1)] void main() {
        Item item = items[0];
        item.place[3] = mul(item.place, float4(rest, first));
        item.weights[0] = tall[2][1]; item.weights[1] = small[1][0];
        items[1] = item;
        scale(items, 1);
    }";

#[test]
fn layouts_are_those_of_the_language() {
    let project = Project::warm().with("std140.comp", STD140).with("packed.comp.hlsl", HLSL);
    let mut game = start(&project);

    // In floats: `m` at 0, `list` at 8, `lights` at 24 with 16 each, and the rows of `wide` from 56.
    let (mut found, mut uniform) = ([1f32; 7], counting(68));
    dispatch(
        &mut game,
        "std140.comp",
        &mut [(0, 0, buffer(&mut found)), (0, 1, buffer(&mut uniform))],
    );
    assert_eq!(found, [5.0, 20.0, 44.0, 52.0, 65.0, 57.0, 60.0 + 2.0 * 61.0]);

    // `b0` keeps binding 0, and `u0` follows it. An `Item` is 20 floats.
    let (mut packed, mut items) = (counting(20), counting(40));
    dispatch(
        &mut game,
        "packed.comp.hlsl",
        &mut [(0, 0, buffer(&mut packed)), (0, 1, buffer(&mut items))],
    );
    let place = Mat4::from_cols_slice(&counting(16));
    let mut rows = place.transpose();
    rows.w_axis = place * vec4(1.0, 2.0, 3.0, 0.0);
    rows.x_axis.y *= 2.0;
    assert_eq!(Mat4::from_cols_slice(&items[20..]), rows.transpose());
    assert_eq!(items[36..38], [10.0, 16.0]);
}

const LONG_ARRAYS: &str = "#version 450
    struct Table { float rows[3][12]; };
    layout(binding = 0, std140) buffer Tables { Table tables[2]; };
    void main() {
        Table table = tables[int(tables[0].rows[0][0])];
        table.rows[2][11] = -1.0;
        tables[1] = table;
    }";

#[test]
fn a_long_padded_array_is_copied_whole_and_its_padding_is_left_alone() {
    let project = Project::warm().with("a.comp", LONG_ARRAYS);
    let mut expected = counting(2 * 36 * 4);
    for element in 0..36 {
        expected[(36 + element) * 4] = if element == 35 { -1.0 } else { element as f32 * 4.0 };
    }
    assert_eq!(start(&project).compute("a.comp", &counting(2 * 36 * 4)), expected);
}

const QUALIFIED: &str = "#version 450
    layout(local_size_x = 4) in;
    layout(binding = 0) restrict writeonly buffer Out { uint results[]; };
    layout(binding = 1) restrict readonly buffer In { uint inputs[]; };
    layout(binding = 2) coherent volatile buffer Both { uint passed[4]; uvec2 sums; };
    void main() {
        uint i = gl_LocalInvocationIndex;
        passed[i] = inputs[i] * 2;
        atomicAdd(sums.y, inputs[i]);
        memoryBarrierBuffer(); barrier();
        results[i] = passed[3 - i];
    }";

const COUNTERS: &str = "#version 450
    layout(local_size_x = 8) in;
    layout(binding = 0, offset = 0) uniform atomic_uint up;
    layout(binding = 0, offset = 4) uniform atomic_uint down;
    void main() { atomicCounterIncrement(up); atomicCounterDecrement(down); }";

#[test]
fn qualifiers_counters_and_remaps() {
    let project = Project::warm()
        .with_cases(&["glsl_compute_minimal.comp", "glsl_writeonly_buffer.comp"])
        .with("qualified.comp", QUALIFIED)
        .with("counters.comp", COUNTERS)
        .with("moved.comp", "#version 450\nlayout(set = 2, binding = 9) buffer Far { int n; }; void main() { n *= 3; }")
        .with("kiln.ron", r#"(remap: [(name: "Far", to_group: 0, to_binding: 0)])"#);
    let mut game = start(&project);

    assert_eq!(game.compute("glsl_compute_minimal.comp", &counting(32)), counting(33)[1..]);
    assert_eq!(game.compute("glsl_writeonly_buffer.comp", &[0u32; 64]), [1; 64]);
    assert_eq!(game.compute("counters.comp", &[100u32, 100]), [108, 92]);
    assert_eq!(game.compute("moved.comp", &[7]), [21]);

    let mut layout = [0, 1, 2].map(storage_entry);
    let ty = wgpu::BufferBindingType::Storage { read_only: true };
    layout[1].ty =
        wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    let pipeline = game.queue_compute(game.compute_descriptor("qualified.comp", &layout));
    let (mut results, mut inputs, mut both) = ([0u32; 4], [1u32, 2, 3, 4], [0u32; 6]);
    let mut bound =
        [(0, 0, buffer(&mut results)), (0, 1, buffer(&mut inputs)), (0, 2, buffer(&mut both))];
    game.dispatch(pipeline, &mut bound);
    assert_eq!((results, both), ([8, 6, 4, 2], [2, 4, 6, 8, 0, 10]));
}
