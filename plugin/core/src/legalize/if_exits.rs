//! Wraps an `if` in a `switch` of one case, where a construct inside it branches to its end.
//!
//! SPIR-V forbids such a branch, but slangc and `spirv-opt` both write it at times. naga reads it as
//! the end of the inner construct, and so runs the code in between. Once the `if` is wrapped, the
//! branch is an ordinary `break`.

use rspirv::spirv::Op;

use super::editor::{Editor, Ending, Outcome, Structure};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    e.edit_functions(|e, blocks| {
        let structure = Structure::of(e, blocks)?;
        for construct in structure.constructs.iter().filter(|found| found.is_left_from_within) {
            e.check_growth()?;
            let (case, inner_merge, selector) = (e.new_id(), e.new_id(), e.uint(0));
            let header = &mut blocks[construct.header];
            let mut ending = header.instructions.split_off(header.start_of_ending());
            e.selection_merge(construct.merge);
            e.statement(Op::Switch, &[selector, case]);
            header.instructions.append(&mut e.code);

            if let Some(merge) = ending.first_mut() {
                merge.set_id(0, inner_merge);
            }
            e.code = ending;
            blocks.push(e.take_block(case));
            e.statement(Op::Unreachable, &[]);
            blocks.push(e.take_block(inner_merge));
        }
        Ok(())
    })
}
