use super::{Shader, assembly, fragment, shader};
use crate::{Code, legalize::*};

/// The start of a loop whose blocks are `%body`, `%step` and `%end`.
const LOOP: &str = "OpBranch %header %header = OpLabel OpLoopMerge %end %step None OpBranch %body";
/// The rest of that loop, after its body.
const STEP: &str = "%step = OpLabel OpBranch %header %end = OpLabel";

fn blocks(code: &str) -> Shader {
    let names = ["header", "end", "step", "first", "second", "after"];
    let named = names.iter().filter(|name| code.contains(&format!("%{name} = OpLabel")));
    let names: String = named.map(|name| format!("OpName %{name} \"{name}\" ")).collect();
    assembly(&format!("|{names}"), "", code)
}

#[test]
fn a_phi_becomes_a_variable() {
    fragment("void main() { c.x = float(v.x > 0 && sin(v.y) > 0); }").changes(
        phis::run,
        &["OpPhi"],
        &["OpLoad %bool"],
    );
}

#[test]
fn a_block_that_nothing_leads_to_is_dropped() {
    blocks("OpBranch %after %first = OpLabel OpUnreachable %after = OpLabel").changes(
        block_roles::run,
        &["%first = OpLabel"],
        &[],
    );
}

#[test]
fn code_after_every_path_has_left_is_dropped() {
    let source = "@fragment fn main(@location(0) at: f32) -> @location(0) vec4f {
        loop {
            if at > 0.0 { return vec4f(1); } else { break; }
            switch i32(at) { case 1: { continue; } default: {} }
            continuing { break if sin(at) > 0.0; }
        }
        return vec4f(0);
    }";
    shader("a.wgsl", source).changes(dead_blocks::run, &["OpSwitch", "Sin"], &["OpUnreachable"]);
}

#[test]
fn a_merge_block_is_parted_from_the_loop_that_it_heads() {
    blocks(
        "OpSelectionMerge %header None OpSwitch %u1 %header
        %header = OpLabel OpLoopMerge %end %step None OpBranch %step
        %step = OpLabel OpBranchConditional %true %header %end %end = OpLabel",
    )
    .changes(block_roles::run, &["%header = OpLabel\nOpLoopMerge"], &[]);
}

#[test]
fn a_continue_target_stops_being_a_merge_block_or_a_case() {
    blocks(&format!(
        "{LOOP} %body = OpLabel OpSelectionMerge %step None OpSwitch %u1 %step 1 %end {STEP}"
    ))
    .changes(block_roles::run, &["OpSelectionMerge %step", "OpSwitch .*%(step|end)"], &[]);
}

#[test]
fn cases_that_run_on_become_one() {
    let code = "switch (int(v.x)) { case 1: c.x = 1; case 2: c.y = 1; }";
    fragment(&format!("void main() {{ {code} }}")).changes(
        fall_throughs::run,
        &[],
        &[r"OpIEqual %bool \S+ %int_1"],
    );
}

#[test]
fn a_loop_is_left_after_the_switch_inside_it() {
    blocks(&format!(
        "{LOOP} %body = OpLabel OpSelectionMerge %after None OpSwitch %u1 %after 1 %first
        %first = OpLabel OpBranch %end %after = OpLabel OpBranch %step {STEP}"
    ))
    .changes(nested_exits::run, &["OpBranch %end"], &[r"OpBranchConditional \S+ %end"]);
}

#[test]
fn an_if_that_is_left_from_an_inner_one_is_wrapped_in_a_switch() {
    let code = "OpSelectionMerge %end None OpBranchConditional %true %first %end
        %first = OpLabel OpSelectionMerge %after None OpBranchConditional %true %second %after
        %second = OpLabel OpBranch %end %after = OpLabel OpReturn %end = OpLabel";
    blocks(code).changes(if_exits::run, &[], &["OpSelectionMerge %end None\nOpSwitch"]);
}

#[test]
fn a_case_and_a_function_that_cannot_reach_their_ends_still_end_with_a_jump() {
    fragment(
        "float f(int n) { switch (n) { case 1: if (v.x > 0) return 1; else return 2; default: return 3; } }
        void main() { c.x = f(int(v.y)); }",
    )
    .changes(open_ends::run, &["OpUnreachable"], &["OpConstantNull %float"]);
}

#[test]
fn a_pointer_that_outlives_its_case_is_made_again() {
    let types = "%pair = OpTypeVector %uint 2 %to_pair = OpTypePointer Function %pair
        %to_uint = OpTypePointer Function %uint";
    let code =
        "%both = OpVariable %to_pair Function OpSelectionMerge %after None OpSwitch %u1 %first
        %first = OpLabel %one = OpAccessChain %to_uint %both %u1 OpBranch %after
        %after = OpLabel OpStore %one %u1";
    assembly("", types, code).changes(scopes::run, &[], &["OpAccessChain .*\nOpStore"]);
}

#[test]
fn control_flow_that_is_not_structured_is_refused() {
    let both_arms_meet = "OpBranchConditional %true %first %second
        %first = OpLabel OpBranch %after %second = OpLabel OpBranch %after %after = OpLabel";
    let loop_with_no_header = "OpBranch %first %first = OpLabel
        OpBranchConditional %true %first %after %after = OpLabel";
    for code in [both_arms_meet, loop_with_no_header] {
        blocks(code).refused(Code::Spirv, "control flow is not structured");
    }
    blocks(
        "OpSelectionMerge %after None OpSwitch %u1 %after 1 %first 2 %second
        %first = OpLabel OpBranch %second %second = OpLabel OpBranch %first %after = OpLabel",
    )
    .refused(Code::Spirv, "fall through in no one order");
}

#[test]
fn a_built_in_that_is_declared_twice_is_declared_once() {
    let source = "float width() { return WaveGetLaneCount() + WaveGetLaneIndex(); }
        float4 main(float4 at : SV_Position) : SV_Target {
            float shade;
            if (at.x > 4) { shade = WaveGetLaneIndex(); } else { shade = 2 * WaveGetLaneIndex(); }
            return shade / WaveGetLaneCount() + width() + QuadReadLaneAt(shade, 1);
        }";
    let module = shader("a.frag.hlsl", source).accepted();
    let text = crate::testing::disassemble(module.spirv());
    for built_in in ["BuiltIn SubgroupLocalInvocationId", "BuiltIn SubgroupSize"] {
        assert_eq!(text.matches(built_in).count(), 1, "{text}");
    }
}
