//! Arithmetic and control flow, against the same on the CPU.

use bevy::prelude::*;

use super::{assemble, start};
use crate::harness::Project;

/// A shader whose invocations each rewrite one `row` of `width` elements of a type.
fn rows(ty: &str, width: usize, count: usize, code: &str) -> String {
    format!(
        "#version 460
         #extension GL_ARB_gpu_shader_int64 : enable
         #extension GL_KHR_shader_subgroup_ballot : enable
         #extension GL_KHR_shader_subgroup_quad : enable
         #extension GL_KHR_shader_subgroup_vote : enable
         layout(local_size_x = {count}) in;
         layout(binding = 0) buffer Rows {{ {ty} table[][{width}]; }};
         #define row table[gl_LocalInvocationIndex]
         void main() {{ {code} }}"
    )
}

fn bitfield_row([base, insert, offset, count]: [u32; 4]) -> [u32; 4] {
    let mask = ((1u64 << count) - 1) as u32;
    let field = (u64::from(base) >> offset) as u32 & mask;
    let is_negative = count > 0 && field >> (count - 1) == 1;
    let place = |bits: u32| (u64::from(bits & mask) << offset) as u32;
    let inserted = base & !place(u32::MAX) | place(insert);
    [field, if is_negative { field | !mask } else { field }, inserted, inserted]
}

#[test]
fn integers() {
    let fields = [(0, 0), (7, 0), (32, 0), (0, 32), (4, 8), (31, 1), (1, 31), (12, 20)];
    let fields = fields.map(|(offset, count)| [0x8765_4f30, 0xdead_beef, offset, count]);
    let pairs = [[7, 3], [-7, 3], [7, -3], [-9, -3], [i32::MAX, 1000], [i32::MIN, -65537]];
    let longs = [[0x1234_5678_9abc_def0_i64, 35], [-5_000_000_000, 3]];
    let project = Project::warm()
        .with("bits.comp", rows("uint", 4, fields.len(), "
            uint base = row[0], new = row[1]; int offset = int(row[2]), count = int(row[3]);
            row = uint[](bitfieldExtract(base, offset, count), bitfieldExtract(int(base), offset, count),
                bitfieldInsert(base, new, offset, count), bitfieldInsert(int(base), int(new), offset, count));"))
        .with("wide.comp", rows("int", 8, pairs.len(), "
            int a = row[0], b = row[1], high, low; uint uhigh, ulow, carry, borrow;
            imulExtended(a, b, high, low); umulExtended(a, b, uhigh, ulow);
            uaddCarry(a, b, carry); usubBorrow(a, b, borrow);
            row = int[](high, low, int(uhigh), int(carry), int(borrow), a % b, findMSB(uint(a)), bitCount(uint(a)));"))
        .with("long.comp", rows("int64_t", 2, longs.len(), "
            int64_t a = row[0], b = row[1];
            row = int64_t[](a / b + (a >> b), packInt2x32(unpackInt2x32(a).yx));"))
        .with("switch.comp", rows("int", 1, 6, "
            int sum = 0;
            switch (row[0]) { case 1: sum += 1; case 5: default: sum += 10; case 2: sum += 100; break; case 3: sum += 1000; }
            row[0] = sum;"))
        .with("ballots.comp", rows("uint", 3, 4, "
            uvec4 votes = subgroupBallot(row[0] != 11) | uvec4(0, 1, 2, 3);
            row = uint[](subgroupBallotExclusiveBitCount(votes), subgroupBallotInclusiveBitCount(votes), gl_SubgroupInvocationID);"))
        .with("quads.comp", rows("uint", 4, 4, "
            uint n = row[0];
            row = uint[](subgroupQuadSwapVertical(n), subgroupQuadBroadcast(n, 1), uint(subgroupElect()),
                uint(subgroupAllEqual(n)) + 2 * uint(subgroupAllEqual(n / 100)));"));
    let mut game = start(&project);

    assert_eq!(game.compute("bits.comp", &fields), fields.map(bitfield_row));

    let wide = pairs.map(|[a, b]| {
        let (product, (x, y)) = (i64::from(a) * i64::from(b), (a as u32, b as u32));
        let unsigned = ((u64::from(x) * u64::from(y)) >> 32) as i32;
        let modulo = a.rem_euclid(b) + if b < 0 && a % b != 0 { b } else { 0 };
        let (carry, borrow) = (x.overflowing_add(y).1.into(), (x < y).into());
        let (top, ones) = (x.ilog2() as i32, x.count_ones() as i32);
        [(product >> 32) as i32, product as i32, unsigned, carry, borrow, modulo, top, ones]
    });
    assert_eq!(game.compute("wide.comp", &pairs.map(|[a, b]| [a, b, 0, 0, 0, 0, 0, 0])), wide);

    let expected = longs.map(|[a, b]| [a / b + (a >> b), a.rotate_left(32)]);
    assert_eq!(game.compute("long.comp", &longs), expected);

    assert_eq!(game.compute("switch.comp", &[0, 1, 2, 3, 4, 5]), [110, 111, 100, 1000, 110, 110]);

    let counts = game.compute("ballots.comp", &[[10u32; 3], [11; 3], [12; 3], [13; 3]]);
    assert_eq!(counts, [[0, 1, 0], [1, 1, 1], [1, 2, 2], [2, 3, 3]]);

    let quad = game.compute("quads.comp", &[[10u32; 4], [11; 4], [12; 4], [13; 4]]);
    assert_eq!(quad, [[12, 11, 1, 2], [13, 11, 0, 2], [10, 11, 0, 2], [11, 11, 0, 2]]);
}

fn frexp(x: f64) -> [f64; 2] {
    let exponent = if x == 0.0 { 0.0 } else { x.abs().log2().floor() + 1.0 };
    [x / exponent.exp2(), exponent]
}

#[test]
fn floats() {
    let parts = |ty: &str| {
        let code = "whole; int n; row[1] = modf(row[0], whole); row[2] = whole; row[3] = frexp(row[0], n); row[0] = n;";
        rows(ty, 4, 5, &format!("{ty} {code}"))
    };
    let project = Project::warm()
        .with("single.comp", parts("float"))
        .with("double.comp", parts("double"))
        .with("precise.comp", rows("double", 2, 1, "
            row = double[](row[0] * 3.0lf + 1e-12lf, packDouble2x32(unpackDouble2x32(row[1]) + uvec2(1, 0)));"))
        .with("nan.comp", rows("float", 4, 3, "
            float x = row[0];
            row = float[](float(isnan(x)), float(isinf(x)), float(x != row[1]), float(x < 1.0 / 0.0));"))
        .with("matrix.comp", rows("mat4", 3, 1, "
            row = mat4[](inverse(row[0]), mat4(inverse(mat3(row[0]))), outerProduct(row[0][0], row[0][1]));"));
    let mut game = start(&project);

    let inputs = [0.0, 1.0, -2.75, 0.15625, 123456.5];
    let expected = inputs.map(|x: f64| [frexp(x)[1], x.fract(), x.trunc(), frexp(x)[0]]);
    assert_eq!(game.compute("double.comp", &inputs.map(|x| [x; 4])), expected);
    let singles = expected.map(|row| row.map(|x| x as f32));
    assert_eq!(game.compute("single.comp", &inputs.map(|x| [x as f32; 4])), singles);

    assert_eq!(game.compute("precise.comp", &[0.25, 1.0]), [0.25 * 3.0 + 1e-12, 1f64.next_up()]);

    let odd = [f32::NAN, f32::INFINITY, 2.0];
    let tests =
        odd.map(|x| [x.is_nan(), x.is_infinite(), x != 2.0, x < f32::INFINITY].map(f32::from));
    assert_eq!(game.compute("nan.comp", &odd.map(|x| [x, 2.0, 0.0, 0.0])), tests);

    let matrix =
        Mat4::from_cols_array(&[2., 1., 0., 3., -1., 4., 2., 0., 5., 0., 1., 1., 0., 2., -3., 6.]);
    let outer =
        Mat4::from_cols_array_2d(&matrix.y_axis.to_array().map(|y| (matrix.x_axis * y).into()));
    let expected = [matrix.inverse(), Mat4::from_mat3(Mat3::from_mat4(matrix).inverse()), outer];
    for (found, expected) in game.compute("matrix.comp", &[matrix; 3]).into_iter().zip(expected) {
        assert!(found.abs_diff_eq(expected, 1e-5), "{found} is not {expected}");
    }
}

/// SPIR-V 1.6 as DXC, Slang and vkd3d write it, with signs that their types do not state.
const NEWER: &str = r#"
    OpCapability Shader OpExtension "SPV_GOOGLE_user_type" %glsl = OpExtInstImport "GLSL.std.450"
    OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main" %b
    OpExecutionModeId %main LocalSizeId %u1 %u1 %u1 OpDecorateString %b UserTypeGOOGLE "rwstructuredbuffer"
    OpDecorate %b DescriptorSet 0 OpDecorate %b Binding 0 OpDecorate %stored ArrayStride 4
    OpDecorate %block Block OpMemberDecorate %block 0 Offset 0
    %void = OpTypeVoid %procedure = OpTypeFunction %void %bool = OpTypeBool
    %uint = OpTypeInt 32 0 %int = OpTypeInt 32 1 %float = OpTypeFloat 32 %two = OpConstant %float 2
    %u0 = OpConstant %uint 0 %u1 = OpConstant %uint 1 %u4 = OpConstant %uint 4 %u5 = OpConstant %uint 5
    %u8 = OpConstant %uint 8 %stored = OpTypeArray %uint %u5 %plain = OpTypeArray %uint %u5
    %block = OpTypeStruct %stored %pb = OpTypePointer StorageBuffer %block
    %ps = OpTypePointer StorageBuffer %stored %b = OpVariable %pb StorageBuffer
    %main = OpFunction %void None %procedure %start = OpLabel
    %at = OpAccessChain %ps %b %u0 %loaded = OpLoad %stored %at Aligned 4 %old = OpCopyLogical %plain %loaded
    %bits = OpCompositeExtract %uint %old 0 %minus = OpCompositeExtract %uint %old 1
    %field = OpBitFieldSExtract %int %bits %u4 %u8 %r0 = OpBitcast %uint %field
    %r1 = OpShiftRightArithmetic %uint %minus %u1 %r2 = OpExtInst %uint %glsl SMin %minus %bits
    %real = OpConvertSToF %float %minus %r3 = OpBitcast %uint %real
    %nan = OpBitcast %float %minus %least = OpExtInst %float %glsl NMin %two %nan %r4 = OpConvertFToS %uint %least
    %new = OpCompositeConstruct %plain %r0 %r1 %r2 %r3 %r4 %yes = OpINotEqual %bool %bits %u0
    %chosen = OpSelect %plain %yes %new %old %back = OpCopyLogical %stored %chosen
    OpStore %at %back OpReturn OpFunctionEnd"#;

#[test]
fn newer_spirv_and_a_bitfield_base_of_another_type() {
    let project = Project::warm().with("newer.spv", assemble(NEWER));
    let mut game = start(&project);
    let expected = [-13, -3, -6, (-6f32).to_bits() as i32, 2];
    assert_eq!(game.compute("newer.spv", &[0xf30, -6, 0, 0, 0]), expected);
}

#[test]
fn specialization_constants() {
    let source = "#version 450
        layout(local_size_x_id = 7) in;
        layout(constant_id = 0) const int COUNT = 2;
        layout(constant_id = 1) const float GAIN = 1.0;
        layout(constant_id = 2) const bool FLIP = false;
        const int LENGTH = FLIP ? COUNT * 3 - 1 : 1;
        shared float cells[LENGTH];
        layout(binding = 0) buffer Out { float values[]; };
        void main() { values[gl_LocalInvocationID.x] = cells.length() * GAIN + gl_WorkGroupSize.x; }";
    let settings = r#"(shaders: {"set.comp": (constants: {"7": 3, "GAIN": 0.5, "2": true}, defs: {"COUNT": 4})})"#;
    let project = Project::warm()
        .with("default.comp", source)
        .with("set.comp", source)
        .with("kiln.ron", settings);
    let mut game = start(&project);
    assert_eq!(game.compute("default.comp", &[0f32; 4]), [2.0, 0.0, 0.0, 0.0]);
    let value = (4.0 * 3.0 - 1.0) * 0.5 + 3.0;
    assert_eq!(game.compute("set.comp", &[0f32; 4]), [value, value, value, 0.0]);
}
