//! Drops the functions that no entry point reaches, so that nothing in them is refused.

use hashbrown::{HashMap, HashSet};
use rspirv::{dr::Operand, spirv::Word};

use super::editor::{Editor, Outcome};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    let reached = ids_used_by(e, e.module.entry_points.iter().map(|entry| entry.id(1)).collect());
    e.module.functions.retain(|function| function.def_id().is_some_and(|id| reached.contains(&id)));
    Ok(())
}

/// Some functions, and the functions and global variables that they use, through any calls.
pub(super) fn ids_used_by(e: &Editor, mut pending: Vec<Word>) -> HashSet<Word> {
    let functions: HashMap<_, _> = e
        .module
        .functions
        .iter()
        .filter_map(|function| Some((function.def_id()?, function)))
        .collect();
    let mut used: HashSet<Word> = pending.iter().copied().collect();
    while let Some(id) = pending.pop() {
        let code = functions.get(&id).into_iter().flat_map(|function| function.all_inst_iter());
        for id in code.flat_map(|inst| &inst.operands).filter_map(Operand::id_ref_any) {
            if functions.contains_key(&id) {
                pending.extend(used.insert(id).then_some(id));
            } else if e.variable(id).is_some() {
                used.insert(id);
            }
        }
    }
    used
}
