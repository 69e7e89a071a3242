use super::{Shader, assembly, fragment, shader};
use crate::legalize::*;

fn main(code: &str) -> Shader {
    fragment(&format!("void main() {{ {code}; }}"))
}

#[test]
fn a_bitfield_base_of_another_type_is_cast() {
    shader("a.spv", include_bytes!("../../../../../tests/cases/spirv_bitfield_base_type.spv"))
        .changes(signs::run, &["SExtract %int %uint_3888"], &["OpBitcast %int %uint_3888"]);
}

#[test]
fn the_opcode_decides_the_sign() {
    assembly("", "", "%r = OpShiftRightArithmetic %uint %u1 %u1").changes(
        signs::run,
        &[],
        &["OpShiftRightArithmetic %int"],
    );
    assembly("", "", "%r = OpConvertSToF %float %u1").changes(signs::run, &[], &["OpBitcast %int"]);
    main("c.x = int(v.x) % 3").changes(signs::run, &["OpSMod"], &["OpSRem"]);
}

#[test]
fn modf_and_frexp_are_spelled_out() {
    main("vec4 whole; c = modf(v, whole) + whole").changes(float_parts::run, &["Modf"], &["Trunc"]);
    main("ivec4 n; c = frexp(v, n) + n").changes(float_parts::run, &["Frexp"], &["OpBitcast"]);
    assembly("", "", "%r = OpQuantizeToF16 %float %f1").changes(
        float_parts::run,
        &["OpQuantize"],
        &["PackHalf2x16"],
    );
}

#[test]
fn nans_keep_their_meaning() {
    main("c.x = float(v.x != v.y)").changes(nans::run, &["OpFUnordNotEqual"], &["OpFOrdEqual"]);
    main("c.x = float(isnan(v.x) || isinf(v.y))").changes(nans::run, &["OpIsNan", "OpIsInf"], &[]);
    assembly(
        r#"%glsl = OpExtInstImport "GLSL.std.450""#,
        "",
        "%x = OpFAdd %float %f1 %f1 %r = OpExtInst %float %glsl NMin %x %f1",
    )
    .changes(nans::run, &["NMin"], &["FMin", "OpSelect"]);
}

#[test]
fn infinity_is_made_from_its_bits() {
    fragment("vec2 far = vec2(1.0 / 0.0, 1.0); void main() { c = min(v, far.xyxy); }").changes(
        infinite_constants::run,
        &[],
        &["OpBitcast %float %uint_2139095040"],
    );
}

#[test]
fn carries_and_full_products_are_spelled_out() {
    main("uint k; int h, l; imulExtended(int(v.x), 3, h, l); c.x = uaddCarry(uint(v.x), 1u, k) + k + h")
        .changes(wide_arithmetic::run, &["OpIAddCarry", "OpSMulExtended"], &[]);
    assembly(
        "OpCapability DotProduct OpCapability DotProductInput4x8BitPacked",
        "",
        "%r = OpUDot %uint %u1 %u1 PackedVectorFormat4x8Bit",
    )
    .changes(wide_arithmetic::run, &["OpUDot"], &["OpBitFieldUExtract"]);
}

#[test]
fn doubles_are_packed_through_64_bit_integers() {
    main("c.xy = unpackDouble2x32(packDouble2x32(uvec2(v)))").changes(
        packing::run,
        &["ackDouble2x32"],
        &["OpCapability Int64"],
    );
}

#[test]
fn inverse_and_outer_product_are_spelled_out() {
    main("c = inverse(outerProduct(v, v)) * v").changes(
        matrix_functions::run,
        &["MatrixInverse", "OpOuterProduct"],
        &[],
    );
}

#[test]
fn scalars_vectors_and_undefined_values_take_the_forms_of_naga() {
    main("c.x = normalize(v.x)").changes(value_forms::run, &[], &[r"%v2float %\w+ Normalize"]);
    let globals = "%pair = OpTypeVector %bool 2 %no = OpConstantNull %pair %empty = OpTypeStruct";
    assembly("", globals, "%r = OpLogicalAnd %pair %no %no %u = OpUndef %empty").changes(
        value_forms::run,
        &["OpLogicalAnd", "OpUndef"],
        &["OpTypeStruct %uint"],
    );
}

#[test]
fn a_default_that_falls_through_becomes_a_case() {
    main("switch (int(v.x)) { default: c.x = 1; case 4: c.y = 1; }").changes(
        switches::run,
        &[],
        &["OpUnreachable", r"OpSwitch \S+ \S+ 0 \S+ 1 "],
    );
    main("switch (int(v.x)) { case 7: default: c.x = 1; break; case 4: c.y = 1; }").changes(
        switches::run,
        &["OpSwitch .* 7 "],
        &[],
    );
}

#[test]
fn quad_operations_become_shuffles() {
    let source = "#version 450
        #extension GL_KHR_shader_subgroup_quad : require
        #extension GL_KHR_shader_subgroup_vote : require
        layout(location = 0) in float v; layout(location = 0) out vec4 c;
        void main() { c = vec4(subgroupQuadSwapVertical(v), subgroupQuadBroadcast(v, 1), subgroupElect(), subgroupAllEqual(v)); }";
    shader("a.frag", source).changes(
        subgroups::run,
        &["OpGroupNonUniformQuad", "Elect", "AllEqual"],
        &["ShuffleXor"],
    );
}

#[test]
#[cfg(bevy_0_20)]
fn an_integer_is_never_divided_by_a_constant_zero() {
    for division in ["int(v.x) / 0", "(uvec2(v.xy) % uvec2(v.z, 0)).x", "(ivec2(v.xy) / 0).y"] {
        main(&format!("c.x = float({division})")).changes(zero_divisors::run, &[], &["OpIEqual"]);
    }
    main("c.x = float(int(v.x) % 0)").accepted();
}
