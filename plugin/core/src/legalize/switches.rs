//! Keeps the paths through a `switch`.
//!
//! naga puts the default last, gives it no labels of its own, never lets it fall through, and
//! reads 32 bits of each label. Where that matters, the selector becomes the number of the case,
//! and the default becomes a case like the others.

use hashbrown::{HashMap, HashSet};
use rspirv::{
    dr::{Block, Instruction, Operand},
    spirv::{Op, Word},
};

use super::editor::{Editor, Ending, Kind, Outcome, Structure, Type};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    e.edit_functions(repair)
}

fn repair(e: &mut Editor, blocks: &mut Vec<Block>) -> Outcome {
    if !blocks.iter().any(|block| block.terminator() == Op::Switch) {
        return Ok(());
    }
    let structure = Structure::of(e, blocks)?;
    let mut new_defaults = Vec::new();
    for construct in structure.constructs.iter().filter(|found| found.kind == Kind::Switch) {
        e.check_growth()?;
        let header = &mut blocks[construct.header];
        let Some(switch) = header.instructions.last_mut() else { continue };
        let default = switch.id(1);
        let labels = switch.operands.split_off(switch.operands.len().min(2));
        let labels =
            labels.chunks(2).filter(|label| label.get(1) != Some(&Operand::IdRef(default)));
        switch.operands.extend(labels.flatten().cloned());

        let default_falls =
            construct.fall_throughs.iter().any(|&(from, to)| from == default || to == default);
        if !default_falls && e.width(e.type_of(switch.id(0))) != 64 {
            continue;
        }
        let new_default = e.new_id();
        number_cases(e, switch, new_default);
        e.append_to(header);
        e.statement(Op::Unreachable, &[]);
        new_defaults.push(e.take_block(new_default));
    }
    blocks.append(&mut new_defaults);
    Ok(())
}

/// Emits the number of the chosen case, and switches on that.
fn number_cases(e: &mut Editor, switch: &mut Instruction, new_default: Word) {
    let (mut cases, mut seen) = (switch.ids(1), HashSet::new());
    cases.retain(|case| seen.insert(*case));
    let numbers: HashMap<Word, u32> = cases.iter().copied().zip(0..).collect();
    let number = |e: &mut Editor, case| {
        let int = e.declare(Type::INT);
        e.constant(int, numbers.get(&case).copied().unwrap_or(0).into())
    };
    let selector = switch.id(0);
    let mut chosen = number(e, switch.id(1));
    for at in (2..switch.operands.len()).step_by(2) {
        let bits = match switch.operands[at] {
            Operand::LiteralBit64(bits) => bits,
            _ => switch.literal(at).into(),
        };
        let label = e.constant(e.type_of(selector), bits);
        let matches = e.compare(Op::IEqual, selector, label);
        let case = number(e, switch.id(at + 1));
        chosen = e.select(matches, case, chosen);
    }
    let labels = cases.iter().flat_map(|case| [numbers[case].into(), Operand::IdRef(*case)]);
    switch.operands = [chosen, new_default].map(Operand::IdRef).into_iter().chain(labels).collect();
}
