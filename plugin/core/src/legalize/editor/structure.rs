//! How the selections, switches and loops of a function nest.

use hashbrown::{HashMap, HashSet};
use rspirv::{
    dr::Block,
    spirv::{Op, Word},
};

use super::{Editor, Ending, Outcome};
use crate::{Code, spirv::Operands};

/// The control flow of one function. A block is given by its position in the function, and a
/// construct by its position in [`Structure::constructs`].
pub(in crate::legalize) struct Structure {
    /// Each construct comes after those around it.
    pub constructs: Vec<Construct>,
    scopes: Vec<Scope>,
    /// The position in `scopes` of each block's scope.
    block_scopes: Vec<usize>,
    labels: HashMap<Word, Label>,
}

/// An `if`, a `switch` or a loop.
pub(in crate::legalize) struct Construct {
    pub kind: Kind,
    pub header: usize,
    /// The label of the block that follows it.
    pub merge: Word,
    /// The nearest loop or switch around it.
    pub outer_breakable: Option<usize>,
    /// For an `if`, whether a construct inside it branches straight to its merge block.
    pub is_left_from_within: bool,
    /// For a loop, the blocks that branch back to its header.
    pub back_edges: Vec<usize>,
    /// For a switch, the label of each case that runs on, with that of the case that it runs into.
    pub fall_throughs: Vec<(Word, Word)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::legalize) enum Kind {
    If,
    Switch,
    Loop,
}

/// What a branch to a label means.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::legalize) enum Role {
    /// It goes on to a block that has no other way in.
    Plain,
    /// It leaves this construct.
    Merge(usize),
    /// It goes to the continue construct of this loop.
    Continue(usize),
    /// It enters a case of this switch.
    Case(usize),
}

/// What would stand between a pair of braces in a high-level language: a function's body, an arm of
/// a branch, a case, a loop's body, or a loop's continue construct.
#[derive(Clone, Copy, Default)]
pub(in crate::legalize) struct Scope {
    /// The nearest construct around it.
    pub construct: Option<usize>,
    /// The nearest loop or switch around it, which is what a `break` leaves.
    pub breakable: Option<usize>,
    /// The scope's label, if it is a whole case.
    pub whole_case: Option<Word>,
    /// Whether it is in a loop's continue construct, at any depth.
    pub is_continuing: bool,
    /// The label of the case that it is in, if its nearest construct is a switch.
    case: Option<Word>,
    parent: usize,
    /// The last block that is in it or in a scope inside it.
    last_block: usize,
}

struct Label {
    role: Role,
    scope: usize,
    position: Option<usize>,
}

/// A label that no valid module would branch to from where this one does.
struct Misplaced(Word);

impl Structure {
    /// Finds the structure, and puts the blocks in the order in which a high-level language would
    /// have them. Blocks that no branch or merge instruction leads to are dropped.
    pub fn of(e: &mut Editor, blocks: &mut Vec<Block>) -> Outcome<Self> {
        let mut structure = Self {
            constructs: Vec::new(),
            scopes: vec![Scope::default()],
            block_scopes: Vec::new(),
            labels: HashMap::new(),
        };
        let mut unvisited: HashMap<Word, usize> = blocks.iter().map(Ending::id).zip(0..).collect();
        let (mut pending, mut order) = (Vec::new(), Vec::new());
        if let Some(first) = blocks.first() {
            structure.labels.insert(first.id(), Label::new(Role::Plain, 0));
            pending.push(first.id());
        }
        while let Some(label) = pending.pop() {
            let Some(old_position) = unvisited.remove(&label) else {
                let message = format!("the SPIR-V is malformed: %{label} is not a block");
                return Err(e.refuse(Code::Spirv, message));
            };
            let block = &blocks[old_position];
            if let Err(Misplaced(target)) = structure.visit(block, &mut pending) {
                block.instructions.iter().for_each(|instruction| e.follow_line(instruction));
                let message = format!(
                    "the SPIR-V's control flow is not structured where block %{label} leads to %{target}"
                );
                let help = "compile it for Vulkan, and check the result with `spirv-val`";
                return Err(e.refuse(Code::Spirv, message).with_help(help));
            }
            order.push(old_position);
        }
        let mut unsorted: Vec<_> = blocks.drain(..).map(Some).collect();
        blocks.extend(order.into_iter().filter_map(|position| unsorted[position].take()));
        for inner in (1..structure.scopes.len()).rev() {
            let Scope { parent, last_block, .. } = structure.scopes[inner];
            let outer = &mut structure.scopes[parent];
            outer.last_block = outer.last_block.max(last_block);
        }
        Ok(structure)
    }

    /// The scope of a block. A loop's header is inside the loop, since it runs on each turn.
    pub fn scope(&self, block: usize) -> &Scope {
        &self.scopes[self.block_scopes[block]]
    }

    /// Whether a value that one block defines is still in scope in another.
    pub fn is_in_scope(&self, defined_in: usize, used_in: usize) -> bool {
        (defined_in..=self.scope(defined_in).last_block).contains(&used_in)
    }

    pub fn role(&self, label: Word) -> Role {
        self.labels.get(&label).map_or(Role::Plain, |label| label.role)
    }

    /// The block that has a label.
    pub fn position(&self, label: Word) -> Option<usize> {
        self.labels.get(&label)?.position
    }

    /// Takes the next block in order, and pushes the labels that it is the first to name.
    fn visit(&mut self, block: &Block, pending: &mut Vec<Word>) -> Result<(), Misplaced> {
        let position = self.block_scopes.len();
        let label = self.labels.get_mut(&block.id()).ok_or(Misplaced(block.id()))?;
        label.position = Some(position);
        let outside = label.scope;
        let kind = block.merge().map(|merge| match (merge.op(), block.terminator()) {
            (Op::LoopMerge, _) => Kind::Loop,
            (_, Op::Switch) => Kind::Switch,
            _ => Kind::If,
        });
        let inside = match block.merge().zip(kind) {
            Some((merge, kind)) => {
                let construct = self.constructs.len();
                self.constructs.push(Construct {
                    kind,
                    header: position,
                    merge: merge.id(0),
                    outer_breakable: self.scopes[outside].breakable,
                    is_left_from_within: false,
                    back_edges: Vec::new(),
                    fall_throughs: Vec::new(),
                });
                self.claim(merge.id(0), Role::Merge(construct), outside, pending)?;
                if kind == Kind::Loop && merge.id(1) != block.id() {
                    let continuing = self.enter(construct, outside);
                    self.scopes[continuing].is_continuing = true;
                    self.claim(merge.id(1), Role::Continue(construct), continuing, pending)?;
                }
                self.enter(construct, outside)
            }
            None => outside,
        };
        let own = if kind == Some(Kind::Loop) { inside } else { outside };
        self.block_scopes.push(own);
        self.scopes[own].last_block = position;

        let (mut targets, mut seen) = (block.targets(), HashSet::new());
        targets.retain(|target| seen.insert(*target));
        for target in targets.into_iter().rev() {
            if self.labels.contains_key(&target) {
                self.join(position, inside, target)?;
                continue;
            }
            let (role, scope) = match (block.terminator(), self.scopes[inside].construct) {
                (Op::Switch, Some(switch)) if kind == Some(Kind::Switch) => {
                    (Role::Case(switch), self.nest(inside, Some(target)))
                }
                (Op::Switch, _) => return Err(Misplaced(target)),
                (Op::BranchConditional, _) => (Role::Plain, self.nest(inside, None)),
                _ => (Role::Plain, inside),
            };
            self.claim(target, role, scope, pending)?;
        }
        Ok(())
    }

    fn claim(
        &mut self,
        label: Word,
        role: Role,
        scope: usize,
        pending: &mut Vec<Word>,
    ) -> Result<(), Misplaced> {
        pending.push(label);
        match self.labels.insert(label, Label::new(role, scope)) {
            Some(_) => Err(Misplaced(label)),
            None => Ok(()),
        }
    }

    /// Adds a scope that stands directly in a construct.
    fn enter(&mut self, construct: usize, parent: usize) -> usize {
        let Construct { kind, outer_breakable, .. } = self.constructs[construct];
        let breakable = if kind == Kind::If { outer_breakable } else { Some(construct) };
        let (construct, is_continuing) = (Some(construct), self.scopes[parent].is_continuing);
        self.scopes.push(Scope { construct, breakable, is_continuing, parent, ..Scope::default() });
        self.scopes.len() - 1
    }

    /// Adds a scope for one target of a conditional branch or of a switch.
    fn nest(&mut self, parent: usize, whole_case: Option<Word>) -> usize {
        let outer = self.scopes[parent];
        let case = whole_case.or(outer.case);
        self.scopes.push(Scope { whole_case, case, parent, last_block: 0, ..outer });
        self.scopes.len() - 1
    }

    /// Checks and records a branch to a label that has been named before.
    fn join(&mut self, from: usize, scope: usize, target: Word) -> Result<(), Misplaced> {
        let Scope { construct: nearest, case, .. } = self.scopes[scope];
        let (role, position) = (self.role(target), self.position(target));
        if let Some(nearest) = nearest.map(|nearest| &mut self.constructs[nearest])
            && nearest.kind == Kind::Loop
            && position == Some(nearest.header)
        {
            nearest.back_edges.push(from);
            return Ok(());
        }
        let is_allowed = match (role, case) {
            (Role::Case(switch), Some(case)) if nearest == Some(switch) => {
                self.constructs[switch].fall_throughs.push((case, target));
                true
            }
            (Role::Merge(left), _) if self.constructs[left].kind == Kind::If => {
                self.constructs[left].is_left_from_within |= nearest != Some(left);
                position.is_none()
            }
            // Such a block is visited only after all that is inside its construct.
            (Role::Merge(_) | Role::Continue(_), _) => position.is_none(),
            (Role::Case(_) | Role::Plain, _) => false,
        };
        if is_allowed { Ok(()) } else { Err(Misplaced(target)) }
    }
}

impl Label {
    fn new(role: Role, scope: usize) -> Self {
        Self { role, scope, position: None }
    }
}
