use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rspirv::{
    dr::{Instruction, Operand},
    spirv::Op,
};

use super::{Shader, assembly, fragment};
use crate::{Code, Compiler, Request, front, legalize, spirv};

/// This shader gives nearly every pass something to do.
fn busy_shader() -> Shader {
    fragment(
        "layout(constant_id = 0) const int N = 2;
         layout(location = 1) in In { mat2 m; flat int i[N + 1]; } block;
         layout(binding = 0) uniform sampler2DArray maps[N];
         layout(binding = 2) uniform usampler2D ids; layout(binding = 4) uniform sampler2DShadow shadow;
         layout(set = 1, binding = 0, row_major, std140) buffer B { mat2 m[2]; uvec2 n; float rest[]; } b;
         vec4 tap(sampler2DArray s) { return texture(s, v.xyz) * textureSize(s, 0).x + texelFetch(s, ivec3(1), 0); }
         void main() {
             int e; uint k; vec4 whole;
             switch (block.i[0] % 3) { default: c = tap(maps[block.i[1]]); case 1: c += texture(ids, v.xy); }
             b.m[1] = inverse(block.m) * frexp(v.x, e) * uaddCarry(atomicAdd(b.n.x, 1u), 1u, k);
             c += modf(v, whole) * texture(shadow, v.xyz) * b.rest.length() + float(v.x != 1.0 / 0.0);
         }",
    )
}

fn damage(inst: &mut Instruction, ids: &[u32], random: &mut impl FnMut(usize) -> usize) {
    let other = ids[random(ids.len())];
    let position = random(inst.operands.len().max(1));
    match (random(5), inst.operands.get_mut(position)) {
        (0, _) => inst.result_type = inst.result_type.and(Some(other)),
        (1, _) => drop(inst.operands.pop()),
        (_, Some(Operand::LiteralBit32(number))) => *number = [0, 1, 3, 64, u32::MAX][random(5)],
        (_, Some(operand)) => operand.id_ref_any_mut().into_iter().for_each(|id| *id = other),
        _ => {}
    }
}

#[test]
fn no_pass_panics_on_a_damaged_module() {
    let shader = busy_shader();
    shader.accepted();
    let unit = shader.unit();
    let mut whole = front::translate(&unit).unwrap().module;
    spirv::strip_debug(&mut whole);
    whole.debug_names.clear();
    let ids: Vec<u32> = whole.all_inst_iter().filter_map(|inst| inst.result_id).collect();
    let count = whole.all_inst_iter().count();

    let mut generator = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut random = |below: usize| generator.next_u32() as usize % below;
    let mut legalized = 0;
    for _ in 0..400 {
        let mut module = whole.clone();
        for _ in 0..=random(4) {
            let inst = module.all_inst_iter_mut().nth(random(count)).unwrap();
            if inst.class.opcode != Op::FunctionEnd {
                damage(inst, &ids, &mut random);
            }
        }
        if let Ok(mut module) = spirv::parse("a.spv", &spirv::to_bytes(&module)) {
            legalize::run(&mut module, &unit, &[]);
            legalized += 1;
        }
    }
    assert!(legalized > 100, "only {legalized} modules reached the passes");
}

#[test]
fn types_that_cannot_be_walked_are_errors() {
    let error = |globals: &str| {
        let shader = assembly("", globals, "");
        Compiler::default().compile(&Request::new(shader.path), &shader.files).result.unwrap_err()
            [0]
        .code
    };
    assert_eq!(error("%loop = OpTypeStruct %loop"), Code::Spirv);
    let doubling = (0..40).map(|n| format!("%s{} = OpTypeStruct %s{n} %s{n} ", n + 1));
    assert_eq!(
        error(&format!("%s0 = OpTypeStruct %int {}", doubling.collect::<String>())),
        Code::Limit
    );
}
