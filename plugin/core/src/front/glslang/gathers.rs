//! Mends HLSL's `GatherCmp`. With no offset, glslang passes the value to compare as a bias too.

use rspirv::{
    dr::{Module, Operand},
    spirv::{Capability, ImageOperands, Op},
};

use crate::spirv::Operands;

pub(super) fn correct(module: &mut Module) {
    let blocks = module.functions.iter_mut().flat_map(|function| &mut function.blocks);
    for gather in blocks.flat_map(|block| &mut block.instructions) {
        let is_biased = gather.operands.get(3) == Some(&ImageOperands::BIAS.into());
        if gather.op() == Op::ImageDrefGather && is_biased {
            gather.operands.truncate(3);
        }
    }
    // HLSL has no other use for these.
    let capability = Operand::Capability(Capability::ImageGatherBiasLodAMD);
    module.capabilities.retain(|declared| !declared.operands.contains(&capability));
    module.extensions.retain(|declared| declared.text(0) != "SPV_AMD_texture_gather_bias_lod");
}
