//! Leaves nested switches and loops one at a time.
//!
//! SPIR-V may branch out of a loop from inside a switch, as an inlined `return` does. naga reads
//! that as a `break`, which leaves only the switch. Its GLSL writer also loses a `continue` in a
//! switch that stands in another switch with one body. So such a branch sets a flag and leaves the
//! nearest construct, and a test of the flag after that construct takes the next step.

use hashbrown::HashMap;
use rspirv::{
    dr::Block,
    spirv::{Op, Word},
};

use super::editor::{Editor, Ending, Kind, Outcome, Role, Structure, Type};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    e.edit_functions(|e, blocks| {
        let structure = Structure::of(e, blocks)?;
        let pending = (0..blocks.len()).map(|block| (block, structure.scope(block).breakable));
        let pending = pending.collect();
        let mut router = Router { structure: &structure, blocks, pending, flags: HashMap::new() };
        while let Some((block, breakable)) = router.pending.pop() {
            e.check_growth()?;
            if let Some(breakable) = breakable {
                router.reroute(e, block, breakable);
            }
        }
        Ok(())
    })
}

struct Router<'a> {
    structure: &'a Structure,
    blocks: &'a mut Vec<Block>,
    /// The blocks still to look at, each with the nearest loop or switch around it.
    pending: Vec<(usize, Option<usize>)>,
    /// For a construct and a label beyond it, the variable that says whether to go on there.
    flags: HashMap<(usize, Word), Word>,
}

impl Router<'_> {
    /// Whether a `break` or a `continue` in a construct cannot stand for a branch to a label.
    fn is_too_far(&self, breakable: usize, target: Word) -> bool {
        let constructs = &self.structure.constructs;
        let nearest = &constructs[breakable];
        // The constructs inside the nearest one come later in the list.
        match self.structure.role(target) {
            Role::Merge(left) => left < breakable && constructs[left].kind != Kind::If,
            Role::Continue(continued) => {
                let is_one_switch_away =
                    nearest.kind == Kind::Switch && nearest.outer_breakable == Some(continued);
                continued < breakable && !is_one_switch_away
            }
            Role::Plain | Role::Case(_) => false,
        }
    }

    fn reroute(&mut self, e: &mut Editor, position: usize, breakable: usize) {
        let mut targets = self.blocks[position].targets();
        if !targets.iter().any(|&target| self.is_too_far(breakable, target)) {
            return;
        }
        let is_conditional = targets.first() != targets.last();
        let condition = self.blocks[position].instructions.last().map_or(0, |branch| branch.id(0));
        let boolean = e.declare(Type::Bool);
        for (arm, target) in targets.iter_mut().enumerate() {
            if !self.is_too_far(breakable, *target) {
                continue;
            }
            let flag = self.flag(e, breakable, *target);
            let is_taken = match (is_conditional, arm) {
                (false, _) => e.constant(boolean, 1),
                (true, 0) => condition,
                (true, _) => e.op(Op::LogicalNot, boolean, &[condition]),
            };
            e.store(flag, &[], is_taken);
            e.append_to(&mut self.blocks[position]);
            *target = self.structure.constructs[breakable].merge;
        }

        let block = &mut self.blocks[position];
        if targets.first() == targets.last() {
            let is_selection = block.merge().is_some_and(|merge| merge.op() == Op::SelectionMerge);
            let kept = block.instructions.len() - if is_selection { 2 } else { 1 };
            e.statement(Op::Branch, &targets[..1]);
            block.instructions.splice(kept.., e.code.drain(..));
        } else {
            let mut new_targets = targets.into_iter();
            block.retarget(|old| new_targets.next().unwrap_or(old));
        }
    }

    /// The flag for going on to a label after a construct. A new flag is cleared in the construct's
    /// header, and tested before its merge block.
    fn flag(&mut self, e: &mut Editor, breakable: usize, target: Word) -> Word {
        if let Some(&flag) = self.flags.get(&(breakable, target)) {
            return flag;
        }
        let construct = &self.structure.constructs[breakable];
        let boolean = e.declare(Type::Bool);
        let (flag, cleared) = (e.add_local(boolean), e.constant(boolean, 0));
        e.store(flag, &[], cleared);
        e.append_to(&mut self.blocks[construct.header]);
        if let Some(merge) = self.structure.position(construct.merge) {
            let (test, rest) = e.relabel(&mut self.blocks[merge]);
            let is_set = e.load(flag, &[]);
            e.branch_if(is_set, target, rest);
            self.pending.push((self.blocks.len(), construct.outer_breakable));
            self.blocks.push(e.take_block(test));
        }
        self.flags.insert((breakable, target), flag);
        flag
    }
}
