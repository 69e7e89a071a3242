//! Drops the decorations that wgpu has no use for, and that naga would refuse or log.
//!
//! That includes `NonUniform`: naga finds the non-uniform indices itself, and marks them again.

use rspirv::{
    dr::{Module, Operand},
    spirv::{Decoration, Op},
};

use super::editor::{Editor, Outcome};
use crate::{
    Code, Diagnostic, Severity,
    spirv::{Operands, Place, with_lines},
    unit::Unit,
};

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
            |operand: &Operand| matches!(operand, Operand::Decoration(kind) if DROPPED.contains(kind));
        matches!(annotation.op(), Op::Decorate | Op::MemberDecorate)
            && !annotation.operands.iter().any(is_dropped)
    });
    Ok(())
}

/// A warning if the shader asks for `precise` arithmetic. naga has no way to pass that on, so the
/// driver may still fuse and reorder the operations.
pub(crate) fn dropped_precision(module: &Module, unit: &Unit) -> Option<Diagnostic> {
    let marked = (module.annotations.iter())
        .find(|annotation| annotation.operands.contains(&Decoration::NoContraction.into()))?;
    let operation = || {
        let (_, line) = with_lines(module).find(|(found, _)| found.result() == marked.id(0))?;
        Place::of_line(unit, line?)
    };
    let place = Place::of_word(unit, "precise").or_else(operation);
    let message = "`precise` has no effect: naga, which reads SPIR-V for wgpu, drops it, so the \
                   driver may fuse or reorder this arithmetic";
    let help = "to get the same position in several passes, declare it `invariant`; otherwise do \
                not rely on the order of rounding";
    let place = place.unwrap_or_else(|| Place::of_entry_point(unit, module));
    let warning = place.error(Code::NagaLacks, message).with_help(help);
    Some(Diagnostic { severity: Severity::Warning, ..warning })
}

/// Writes the decorations of each decoration group onto its targets.
fn expand_groups(e: &mut Editor) -> Outcome {
    let is_use = |op| matches!(op, Op::GroupDecorate | Op::GroupMemberDecorate);
    for inst in e.annotations().filter(|inst| is_use(inst.op())).cloned().collect::<Vec<_>>() {
        let decorations: Vec<_> = e.decorations(inst.id(0), None).map(<[_]>::to_vec).collect();
        let of_members = inst.op() == Op::GroupMemberDecorate;
        for at in (1..inst.operands.len()).step_by(1 + usize::from(of_members)) {
            for decoration in &decorations {
                e.count_growth()?;
                e.decorate(
                    inst.id(at),
                    of_members.then(|| inst.literal(at + 1)),
                    decoration.clone(),
                );
            }
        }
    }
    Ok(())
}
