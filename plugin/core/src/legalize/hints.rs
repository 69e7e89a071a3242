//! Drops the decorations that wgpu has no use for, and that naga would refuse or log.
//!
//! That includes `NonUniform`: naga finds the non-uniform indices itself, and marks them again.

use rspirv::{
    dr::Operand,
    spirv::{Decoration, Op},
};

use super::editor::{Editor, Outcome};
use crate::spirv::Operands;

const DROPPED: &[Decoration] = &[
    Decoration::NonUniform,
    Decoration::Uniform,
    Decoration::RelaxedPrecision,
    Decoration::NoContraction,
    Decoration::NoSignedWrap,
    Decoration::NoUnsignedWrap,
    Decoration::FPFastMathMode,
    Decoration::Restrict,
    Decoration::Aliased,
    Decoration::GLSLShared,
    Decoration::GLSLPacked,
];

pub(super) fn run(e: &mut Editor) -> Outcome {
    expand_groups(e)?;
    // The other kinds carry HLSL semantics and type names, for reflection tools.
    e.retain_annotations(|annotation| {
        let is_dropped =
            |it: &Operand| matches!(it, Operand::Decoration(it) if DROPPED.contains(it));
        matches!(annotation.op(), Op::Decorate | Op::MemberDecorate)
            && !annotation.operands.iter().any(is_dropped)
    });
    Ok(())
}

/// Writes the decorations of each decoration group onto its targets.
fn expand_groups(e: &mut Editor) -> Outcome {
    let is_use = |op| matches!(op, Op::GroupDecorate | Op::GroupMemberDecorate);
    for it in e.annotations().filter(|it| is_use(it.op())).cloned().collect::<Vec<_>>() {
        let decorations: Vec<_> = e.decorations(it.id(0), None).map(<[_]>::to_vec).collect();
        let of_members = it.op() == Op::GroupMemberDecorate;
        for at in (1..it.operands.len()).step_by(1 + usize::from(of_members)) {
            for decoration in &decorations {
                e.count_growth()?;
                e.decorate(it.id(at), of_members.then(|| it.literal(at + 1)), decoration.clone());
            }
        }
    }
    Ok(())
}
