//! The scalars and vectors in a stage variable, with the locations that Vulkan gives them.

use rspirv::spirv::{BuiltIn, Decoration, Word};

use crate::{
    Code,
    legalize::editor::{Editor, Outcome, Type, Variable},
    limits::LOCATIONS,
};

/// What a part inherits from the variable or the member around it.
pub(super) const QUALIFIERS: [Decoration; 5] = [
    Decoration::Flat,
    Decoration::NoPerspective,
    Decoration::Centroid,
    Decoration::Sample,
    Decoration::Invariant,
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Slot {
    BuiltIn(BuiltIn),
    /// The second number is the index for dual-source blending.
    Location(u32, Option<u32>),
}

#[derive(Clone)]
pub(super) struct Leaf {
    pub variable: Word,
    /// The indices that lead to it from the variable.
    pub path: Vec<u32>,
    pub name: String,
    pub ty: Word,
    pub slot: Slot,
    pub component: u32,
    pub qualifiers: Vec<Decoration>,
}

pub(super) fn of(e: &Editor, variable: Variable) -> Outcome<Vec<Leaf>> {
    let mut root = Leaf {
        variable: variable.id,
        path: Vec::new(),
        name: e.name(variable.id, None).unwrap_or_default().to_owned(),
        ty: variable.holds,
        slot: Slot::Location(0, None),
        component: 0,
        qualifiers: Vec::new(),
    };
    let mut walk = Walk { e, location: 0, steps: 0, leaves: Vec::new() };
    walk.apply(&mut root, variable.id, None);
    if e.has(variable.id, None, Decoration::PerVertexKHR) {
        // wgpu takes this array whole.
        return Ok(vec![root]);
    }
    if walk.visit(root).is_none() {
        let message = format!("`{}` fills over {LOCATIONS} locations", e.variable_name(variable));
        return Err(e.refuse_variable(variable, Code::Limit, message));
    }
    Ok(walk.leaves)
}

struct Walk<'a, 'b> {
    e: &'a Editor<'b>,
    /// The next free location.
    location: u32,
    steps: usize,
    leaves: Vec<Leaf>,
}

impl Walk<'_, '_> {
    /// Takes on the decorations of a variable or a member.
    fn apply(&mut self, part: &mut Leaf, id: Word, member: Option<u32>) {
        let number = |which| self.e.number(id, member, which);
        self.location = number(Decoration::Location).unwrap_or(self.location);
        part.component = number(Decoration::Component).unwrap_or(part.component).min(3);
        if let Some(index) = number(Decoration::Index) {
            part.slot = Slot::Location(0, Some(index));
        }
        part.slot = self.e.built_in(id, member).map_or(part.slot, Slot::BuiltIn);
        part.qualifiers
            .extend(QUALIFIERS.into_iter().filter(|&qualifier| self.e.has(id, member, qualifier)));
    }

    fn visit(&mut self, mut part: Leaf) -> Option<()> {
        let e = self.e;
        self.steps += 1;
        if self.leaves.len() >= LOCATIONS || self.steps > 8 * LOCATIONS {
            return None;
        }
        match (part.slot, e.ty(part.ty)) {
            (Slot::BuiltIn(_), _) => {}
            (_, Type::Matrix(..) | Type::Array(..) | Type::Struct(_)) => {
                return (0..e.part_count(part.ty)?).try_for_each(|index| {
                    let mut inner = Leaf { ty: e.part(part.ty, index), ..part.clone() };
                    inner.path.push(index);
                    inner.name = match e.name(part.ty, Some(index)) {
                        Some(member) if part.name.is_empty() => member.to_owned(),
                        Some(member) => format!("{}.{member}", part.name),
                        None => format!("{}[{index}]", part.name),
                    };
                    self.apply(&mut inner, part.ty, Some(index));
                    self.visit(inner)
                });
            }
            (Slot::Location(_, index), _) => {
                part.slot = Slot::Location(self.location, index);
                let fills_two = e.width(part.ty) == 64 && e.lanes(part.ty) > 2;
                self.location = self.location.checked_add(1 + u32::from(fills_two))?;
            }
        }
        self.leaves.push(part);
        Some(())
    }
}
