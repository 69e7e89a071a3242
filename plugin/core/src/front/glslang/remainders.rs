//! Gives HLSL's `fmod` and `%` the sign of the dividend. glslang gives them GLSL's, of the divisor.

use rspirv::{
    dr::{Instruction, Module},
    spirv::Op,
};

use crate::spirv::Operands;

pub(super) fn correct(module: &mut Module) {
    let blocks = module.functions.iter_mut().flat_map(|function| &mut function.blocks);
    for inst in blocks.flat_map(|block| &mut block.instructions) {
        let op = match inst.op() {
            Op::FMod => Op::FRem,
            Op::SMod => Op::SRem,
            _ => continue,
        };
        *inst = Instruction::new(
            op,
            inst.result_type,
            inst.result_id,
            std::mem::take(&mut inst.operands),
        );
    }
}
