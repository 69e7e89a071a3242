use super::{assembly, fragment, shader};
use crate::{Code, legalize::*, testing::assemble};

const SPECIALIZED: &str = "#version 450
    layout(local_size_x_id = 7) in;
    layout(constant_id = 0) const int COUNT = 2;
    layout(constant_id = 1) const float GAIN = 1.0;
    const int SHARE = 60 / COUNT;
    const ivec2 SWAPPED = ivec3(1, COUNT, 3).zy;
    shared float cells[SHARE - 1];
    void main() { cells[SWAPPED.y] = GAIN; }";

#[test]
fn specialization_constants_take_their_settings() {
    let shader = shader("a.comp", SPECIALIZED)
        .with_settings(r#"(constants: {"COUNT": 5, "GAIN": 0.25, "7": 16})"#);
    let values = [
        "%SHARE = OpConstant %int 12",
        "OpConstant %int 11",
        "OpConstant %float 0.25",
        "LocalSize 16 1 1",
    ];
    shader.changes(
        specialization::run,
        &["OpSpecConstant", "SpecId", "BuiltIn WorkgroupSize"],
        &values,
    );
}

#[test]
fn a_constant_that_cannot_be_met_is_named() {
    for (constants, words) in [
        (r#""COUNT": 0.5"#, "`COUNT` is set to `0.5`, but it takes a whole number"),
        (r#""COUNT": 3000000000"#, "to 2147483647"),
        (r#""COUNT": 0"#, "`SHARE` has no value"),
        (r#""COUNT": 100"#, "length comes to -1"),
        (r#""7": 0"#, "workgroup size"),
    ] {
        let settings = format!("(constants: {{{constants}}})");
        shader("a.comp", SPECIALIZED).with_settings(&settings).refused(Code::Settings, words);
    }
}

#[test]
fn a_workgroup_size_by_ids_becomes_literals() {
    let text = r#"; Version: 1.6
        OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main"
        OpExecutionModeId %main LocalSizeId %x %x %x OpDecorate %x SpecId 0
        %void = OpTypeVoid %procedure = OpTypeFunction %void %uint = OpTypeInt 32 0 %x = OpSpecConstant %uint 2
        %main = OpFunction %void None %procedure %start = OpLabel OpReturn OpFunctionEnd"#;
    shader("a.spv", assemble(text)).changes(
        specialization::run,
        &["LocalSizeId"],
        &["LocalSize 2 2 2"],
    );
}

#[test]
fn instructions_of_newer_versions_are_rewritten() {
    let globals =
        "%a = OpTypeStruct %int %float %b = OpTypeStruct %int %float %zero = OpConstantNull %a";
    assembly("", globals, "%c = OpCopyLogical %b %zero %s = OpSelect %b %true %c %c").changes(
        newer_instructions::run,
        &["OpCopyLogical", "OpSelect %_struct"],
        &["OpSelect %float"],
    );

    let text = r#"; Version: 1.6
        OpCapability Shader OpCapability DemoteToHelperInvocation OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" OpExecutionMode %main OriginUpperLeft
        %void = OpTypeVoid %procedure = OpTypeFunction %void
        %main = OpFunction %void None %procedure %start = OpLabel
        OpDemoteToHelperInvocation OpTerminateInvocation OpFunctionEnd"#;
    shader("a.spv", assemble(text)).changes(
        newer_instructions::run,
        &["OpDemote", "OpTerminate"],
        &["OpKill"],
    );
}

#[test]
fn debug_instructions_and_reflection_hints_are_dropped() {
    let head = r#"OpExtension "SPV_GOOGLE_user_type" %debug = OpExtInstImport "NonSemantic.Anything" |
        OpSource HLSL 600 OpSourceContinued "more" OpDecorateString %v UserTypeGOOGLE "float"
        OpDecorate %group RelaxedPrecision %group = OpDecorationGroup OpGroupDecorate %group %v"#;
    let globals = "%p = OpTypePointer Private %float %v = OpVariable %p Private %note = OpExtInst %void %debug 1";
    let shader = assembly(head, globals, "%more = OpExtInst %void %debug 2 %note OpStore %v %f1");
    shader.changes(hints::run, &["OpDecorateString"], &[]);
    shader.changes(declarations::run, &["SPV_GOOGLE"], &[]);

    let source = "#version 450\n#extension GL_EXT_debug_printf : require\nvoid main() { debugPrintfEXT(\"%d\", 1); }";
    assert!(
        !crate::testing::disassemble(super::shader("a.comp", source).accepted().spirv())
            .contains("Printf")
    );
}

#[test]
fn atomic_counters_share_a_storage_buffer() {
    let head = "OpCapability AtomicStorage | OpDecorate %one Binding 2 OpDecorate %one Offset 8
        OpDecorate %two Binding 2 OpDecorate %two Offset 0";
    let globals = "%u0 = OpConstant %uint 0 %u2 = OpConstant %uint 2 %pair = OpTypeArray %uint %u2
        %p = OpTypePointer AtomicCounter %uint %pp = OpTypePointer AtomicCounter %pair
        %one = OpVariable %p AtomicCounter %two = OpVariable %pp AtomicCounter";
    let code = "%a = OpAtomicIIncrement %uint %one %u1 %u0 %at = OpAccessChain %p %two %u1
        %b = OpAtomicIDecrement %uint %at %u1 %u0";
    let shader = assembly(head, globals, code);
    shader.changes(
        atomic_counters::run,
        &["OpAccessChain %_ptr_AtomicCounter"],
        &["1 Offset 8", "ArrayStride 4"],
    );
    assert_eq!(shader.bindings(), ["0.2 gl_AtomicCounterBlock_2"]);
}

#[test]
fn a_buffer_block_becomes_a_storage_buffer() {
    let head = "| OpDecorate %list ArrayStride 4 OpDecorate %block BufferBlock OpMemberDecorate %block 0 Offset 0
        OpDecorate %b DescriptorSet 0 OpDecorate %b Binding 0";
    let globals = "%list = OpTypeRuntimeArray %float %block = OpTypeStruct %list %u0 = OpConstant %uint 0
        %pb = OpTypePointer Uniform %block %pl = OpTypePointer Uniform %list %pf = OpTypePointer Uniform %float
        %b = OpVariable %pb Uniform";
    assembly(
        head,
        globals,
        "%l = OpAccessChain %pl %b %u0 %f = OpAccessChain %pf %l %u1 OpStore %f %f1",
    )
    .changes(
        memory_qualifiers::run,
        &["BufferBlock"],
        &["OpAccessChain %_ptr_StorageBuffer_float"],
    );
}

#[test]
fn a_bindless_handle_is_refused_with_a_pointer_to_binding_arrays() {
    let globals = "%long = OpTypeInt 64 0 %handle = OpConstant %long 1 %sampler = OpTypeSampler";
    assembly(
        "OpCapability Int64 OpCapability BindlessTextureNV",
        globals,
        "%s = OpConvertUToSamplerNV %sampler %handle",
    )
    .refused(Code::WgpuLacks, "bindless sampler or image handles index a binding array");
}

#[test]
fn only_what_an_entry_point_reaches_is_judged() {
    let unreached = "OpReturn OpFunctionEnd %other = OpFunction %void None %procedure %l = OpLabel
        %again = OpFunctionCall %void %other";
    assembly("", "", unreached).changes(dead_functions::run, &["OpFunctionCall"], &[]);
    assembly("", "", "%again = OpFunctionCall %void %main")
        .refused(Code::WgpuLacks, "calls itself");
}

#[test]
fn an_undeclared_cube_array_is_declared() {
    shader("a.spv", include_bytes!("../../../../../tests/cases/spirv_undeclared_cube_array.spv"))
        .changes(declarations::run, &[], &["OpCapability SampledCubeArray"]);
}

#[test]
fn a_copy_too_large_for_a_local_variable_is_refused() {
    fragment(
        "struct S { mat2 m[4000000]; }; layout(binding = 0, std140) buffer B { S a; S b; }; void main() { a = b; }",
    )
    .refused(Code::Limit, "over 4 MiB");
}
