//! Drops a point size that is always 1.
//!
//! Vulkan has every shader that draws points write a size. wgpu writes 1 where a shader does not,
//! and that is the only size that DX12 and WebGPU have.

use hashbrown::HashSet;
use rspirv::{
    dr::Instruction,
    spirv::{BuiltIn, Op, Word},
};

use super::editor::{Edit, Editor, Outcome};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    let is_point_size = |id, member| e.built_in(id, member) == Some(BuiltIn::PointSize);
    let variables = e.variables().into_iter().map(|variable| variable.id);
    let members = e.instructions().filter(|access| {
        let (block, member) = (e.variable(access.id(0)), e.bits(access.id(1)));
        access.op() == Op::AccessChain
            && block
                .zip(member)
                .is_some_and(|(block, at)| is_point_size(block.holds, Some(at as u32)))
    });
    let pointers: HashSet<Word> = (variables.filter(|id| is_point_size(*id, None)))
        .chain(members.map(Operands::result))
        .collect();
    if pointers.is_empty() {
        return Ok(());
    }
    let is_used_by = |user: &Instruction| user.ids(0).iter().any(|id| pointers.contains(id));
    let stores_one = |user: &Instruction| {
        user.op() == Op::Store && e.bits(user.id(1)) == Some(1f32.to_bits().into())
    };
    if !e.instructions().filter(|user| is_used_by(user)).all(stores_one) {
        return Ok(());
    }
    // The pass over the stage's outputs then leaves out the one that nothing touches.
    e.rewrite(|_, instruction| {
        let is_needless = is_used_by(instruction) || pointers.contains(&instruction.result());
        Ok(if is_needless { Edit::Remove } else { Edit::Keep })
    })
}
