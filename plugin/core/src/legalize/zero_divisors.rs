//! Divides by one where a shader divides an integer by a constant zero, which naga 30 refuses.
//!
//! Such a division usually stands in a branch that a def or a specialization constant rules out.
//! SPIR-V leaves its result undefined, and wgpu gives this same result for a zero at run time.

use hashbrown::HashSet;
use rspirv::spirv::Op;

use super::editor::{Edit, Editor, Outcome};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    // These are the values that are a constant zero, or have one as a component.
    let mut zeroes = HashSet::new();
    for inst in e.module.all_inst_iter() {
        let has_zero = match inst.op() {
            Op::ConstantComposite | Op::CompositeConstruct | Op::CopyObject => {
                inst.ids(0).iter().any(|part| zeroes.contains(part))
            }
            Op::Constant | Op::ConstantNull => e.bits(inst.result()) == Some(0),
            _ => false,
        };
        zeroes.extend(has_zero.then_some(inst.result()));
    }
    e.rewrite(|e, inst| {
        let is_division = matches!(inst.op(), Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod);
        if !is_division || !zeroes.contains(&inst.id(1)) {
            return Ok(Edit::Keep);
        }
        let divisor = inst.id(1);
        let [zero, one] = [0, 1].map(|bits| e.constant(e.type_of(divisor), bits));
        let is_zero = e.compare(Op::IEqual, divisor, zero);
        let divisor = e.select(is_zero, one, divisor);
        Ok(Edit::Value(e.op(inst.op(), inst.ty(), &[inst.id(0), divisor])))
    })
}
