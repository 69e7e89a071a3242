//! Keeps the paths through a `switch`.
//!
//! naga puts the default last, gives it no labels of its own, never lets it fall through, and
//! reads 32 bits of each label. Where that matters, the selector becomes the number of the case,
//! and the default becomes a case like the others.

use hashbrown::{HashMap, HashSet};
use rspirv::{
    dr::{Block, Function, Instruction, Operand},
    spirv::{Op, Word},
};

use super::editor::{Editor, Outcome, Type};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    let mut functions = std::mem::take(&mut e.module.functions);
    let outcome = functions.iter_mut().try_for_each(|function| repair(e, function));
    e.module.functions = functions;
    outcome
}

fn repair(e: &mut Editor, function: &mut Function) -> Outcome {
    let ends =
        || function.blocks.iter().filter_map(|it| Some((it.label_id()?, it.instructions.last()?)));
    if !ends().any(|(_, end)| end.op() == Op::Switch) {
        return Ok(());
    }
    // A value among these is harmless: it is no block, so it leads nowhere.
    let successors: HashMap<_, _> = ends().map(|(label, end)| (label, end.ids(0))).collect();
    let mut unreachable = Vec::new();
    for (position, block) in function.blocks.iter_mut().enumerate() {
        let header = block.label_id().unwrap_or(0);
        let [.., merge, switch] = &mut block.instructions[..] else { continue };
        if switch.op() != Op::Switch || switch.operands.len() < 2 {
            continue;
        }
        let default = switch.id(1);
        let labels = switch.operands.split_off(2);
        let labels =
            labels.chunks(2).filter(|label| label.get(1) != Some(&Operand::IdRef(default)));
        switch.operands.extend(labels.flatten().cloned());

        let mut seen = HashSet::new();
        let cases: Vec<Word> = switch.ids(1).into_iter().filter(|&it| seen.insert(it)).collect();
        let falls = fall_throughs(e, &successors, &cases, [header, merge.id(0)])?;
        let default_falls = falls.iter().any(|(&from, &to)| from == default || to == default);
        if !default_falls && e.width(e.type_of(switch.id(0))) != 64 {
            continue;
        }
        let label = e.new_id();
        number_cases(e, switch, &in_falling_order(&cases, &falls), label);
        let before_merge = block.instructions.len() - 2;
        block.instructions.splice(before_merge..before_merge, e.code.drain(..));
        unreachable.push((position + 1, label));
    }
    for (position, label) in unreachable.into_iter().rev() {
        let label = Some(Instruction::new(Op::Label, None, Some(label), vec![]));
        let instructions = vec![Instruction::new(Op::Unreachable, None, None, vec![])];
        function.blocks.insert(position, Block { label, instructions });
    }
    Ok(())
}

/// The case that each case runs on into. A search ends at the blocks in `bounds`.
fn fall_throughs(
    e: &mut Editor,
    successors: &HashMap<Word, Vec<Word>>,
    cases: &[Word],
    bounds: [Word; 2],
) -> Outcome<HashMap<Word, Word>> {
    let starts: HashSet<Word> = cases.iter().copied().filter(|it| !bounds.contains(it)).collect();
    let (mut seen, mut falls) = (HashSet::<Word>::from(bounds), HashMap::new());
    for &case in cases.iter().filter(|&case| starts.contains(case)) {
        let mut pending = vec![case];
        while let Some(block) = pending.pop() {
            e.count_growth()?;
            for &next in successors.get(&block).into_iter().flatten() {
                if !starts.contains(&next) {
                    pending.extend(seen.insert(next).then_some(next));
                } else if next != case {
                    falls.insert(case, next);
                }
            }
        }
    }
    Ok(falls)
}

/// The cases, each directly before the one that it falls into.
fn in_falling_order(cases: &[Word], falls: &HashMap<Word, Word>) -> Vec<Word> {
    let fallen_into: HashSet<_> = falls.values().collect();
    let firsts = cases.iter().filter(|case| !fallen_into.contains(case));
    let (mut seen, mut order) = (HashSet::new(), Vec::new());
    for first in firsts.chain(cases) {
        let chain = std::iter::successors(Some(first), |&case| falls.get(case));
        order.extend(chain.take_while(|case| seen.insert(*case)));
    }
    order
}

/// Emits the number of the chosen case, and switches on that.
fn number_cases(e: &mut Editor, switch: &mut Instruction, order: &[Word], new_default: Word) {
    let numbers: HashMap<Word, u32> = order.iter().copied().zip(0..).collect();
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
    let labels = order.iter().flat_map(|case| [numbers[case].into(), Operand::IdRef(*case)]);
    switch.operands = [chosen, new_default].map(Operand::IdRef).into_iter().chain(labels).collect();
}
