//! Joins the cases of a `switch` that run on into each other.
//!
//! naga's SPIR-V writer leads a fall-through to the wrong case once two labels have shared a body,
//! which loses the device. Its reader misplaces a case that a conditional branch falls into, and
//! WGSL has no fall-through at all. So each run of such cases becomes one case with all their
//! labels, in which each body is skipped unless control entered at that body or at an earlier one.

use hashbrown::{HashMap, HashSet};
use rspirv::{
    dr::Block,
    spirv::{Op, Word},
};

use super::editor::{Construct, Editor, Ending, Outcome, Structure};
use crate::{Code, spirv::Operands};

pub(super) fn run(e: &mut Editor) -> Outcome {
    e.edit_functions(|e, blocks| {
        if !blocks.iter().any(|block| block.terminator() == Op::Switch) {
            return Ok(());
        }
        let structure = Structure::of(e, blocks)?;
        let mut constructs = structure.constructs.iter();
        constructs.try_for_each(|construct| join_cases(e, blocks, &structure, construct))
    })
}

fn join_cases(
    e: &mut Editor,
    blocks: &mut Vec<Block>,
    structure: &Structure,
    switch: &Construct,
) -> Outcome {
    if switch.fall_throughs.is_empty() {
        return Ok(());
    }
    let Some(runs) = runs(&switch.fall_throughs) else {
        let message = "the SPIR-V is malformed: the cases of a switch fall through in no one order";
        return Err(e.refuse(Code::Spirv, message));
    };
    let Some(branch) = blocks[switch.header].instructions.last() else { return Ok(()) };
    // The pass on switches has seen to it that the default is in no run, and labels have 32 bits.
    let selector = branch.id(0);
    let mut values: HashMap<Word, Vec<u32>> = HashMap::new();
    for at in (2..branch.operands.len()).step_by(2) {
        values.entry(branch.id(at + 1)).or_default().push(branch.literal(at));
    }

    let mut first_cases = HashMap::new();
    for run in &runs {
        first_cases.extend(run.iter().map(|&case| (case, run[0])));
        let mut has_entered = None;
        for pair in run.windows(2) {
            e.check_growth()?;
            let (case, next) = (pair[0], pair[1]);
            let mut tests: Vec<Word> = has_entered.into_iter().collect();
            for &value in values.get(&case).into_iter().flatten() {
                let value = e.constant(e.type_of(selector), value.into());
                tests.push(e.compare(Op::IEqual, selector, value));
            }
            has_entered = any(e, &tests);
            let Some((condition, position)) = has_entered.zip(structure.position(case)) else {
                continue;
            };
            let (test, body) = e.relabel(&mut blocks[position]);
            e.branch_if(condition, body, next);
            blocks.push(e.take_block(test));
        }
    }
    blocks[switch.header].retarget(|case| first_cases.get(&case).copied().unwrap_or(case));
    Ok(())
}

/// Each run of cases, in the order in which they fall. `None` if runs fork, meet or form a circle.
fn runs(fall_throughs: &[(Word, Word)]) -> Option<Vec<Vec<Word>>> {
    let mut edges = fall_throughs.to_vec();
    edges.sort_unstable();
    edges.dedup();
    let mut next: HashMap<Word, Word> = edges.iter().copied().collect();
    let fallen_into: HashSet<Word> = next.values().copied().collect();
    let firsts = edges.iter().map(|(case, _)| *case).filter(|case| !fallen_into.contains(case));
    let follow = |first| std::iter::successors(Some(first), |case| next.remove(case)).collect();
    let runs = firsts.map(follow).collect();
    (fallen_into.len() == edges.len() && next.is_empty()).then_some(runs)
}

/// Emits whether any of some conditions holds, as a balanced tree, since WebGL limits depth.
fn any(e: &mut Editor, conditions: &[Word]) -> Option<Word> {
    if conditions.len() < 2 {
        return conditions.first().copied();
    }
    let (left, right) = conditions.split_at(conditions.len() / 2);
    let (left, right) = (any(e, left)?, any(e, right)?);
    Some(e.binary(Op::LogicalOr, left, right))
}
