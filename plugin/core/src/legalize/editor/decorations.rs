//! Names and decorations. `member` is `None` for the id itself.

use rspirv::{
    dr::{Instruction, Operand},
    spirv::{BuiltIn, Decoration, Op, Word},
};

use super::{Editor, Variable};
use crate::spirv::Operands;

/// The operands after the target, if this speaks of that member or of the id itself.
fn about(annotation: &Instruction, member: Option<u32>) -> Option<&[Operand]> {
    match (annotation.op(), member) {
        (Op::Decorate | Op::Name, None) => annotation.operands.get(1..),
        (Op::MemberDecorate | Op::MemberName, Some(member)) if annotation.literal(1) == member => {
            annotation.operands.get(2..)
        }
        _ => None,
    }
}

fn annotation(ops: [Op; 2], id: Word, member: Option<u32>, rest: Vec<Operand>) -> Instruction {
    let target = [Operand::IdRef(id)].into_iter().chain(member.map(Operand::LiteralBit32));
    Instruction::new(ops[usize::from(member.is_some())], None, None, target.chain(rest).collect())
}

impl Editor<'_> {
    pub fn name(&self, id: Word, member: Option<u32>) -> Option<&str> {
        self.names.get(&id)?.iter().find_map(|name| match about(name, member)? {
            [Operand::LiteralString(name)] if !name.is_empty() => Some(name.as_str()),
            _ => None,
        })
    }

    /// A variable's own name, or else its block's.
    pub fn variable_name(&self, variable: Variable) -> String {
        let name = self.name(variable.id, None).or(self.name(self.element(variable.holds), None));
        name.map_or_else(|| format!("%{}", variable.id), str::to_owned)
    }

    pub fn set_name(&mut self, id: Word, member: Option<u32>, name: &str) {
        let name = annotation([Op::Name, Op::MemberName], id, member, vec![name.into()]);
        self.names.entry(id).or_default().push(name);
    }

    pub fn copy_name(&mut self, from: Word, to: Word) {
        if let Some(name) = self.name(from, None).map(str::to_owned) {
            self.set_name(to, None, &name);
        }
    }

    pub fn remove_name(&mut self, id: Word) {
        self.names.remove(&id);
    }

    /// Each decoration, followed by its operands.
    pub fn decorations(&self, id: Word, member: Option<u32>) -> impl Iterator<Item = &[Operand]> {
        self.annotations.get(&id).into_iter().flatten().filter_map(move |note| about(note, member))
    }

    fn decoration(&self, id: Word, member: Option<u32>, which: Decoration) -> Option<&[Operand]> {
        self.decorations(id, member).find_map(|found| found.strip_prefix(&[which.into()]))
    }

    pub fn has(&self, id: Word, member: Option<u32>, which: Decoration) -> bool {
        self.decoration(id, member, which).is_some()
    }

    /// The number in a decoration such as `Binding`.
    pub fn number(&self, id: Word, member: Option<u32>, which: Decoration) -> Option<u32> {
        match self.decoration(id, member, which)? {
            [Operand::LiteralBit32(number)] => Some(*number),
            _ => None,
        }
    }

    pub fn built_in(&self, id: Word, member: Option<u32>) -> Option<BuiltIn> {
        match self.decoration(id, member, Decoration::BuiltIn)? {
            [Operand::BuiltIn(built_in)] => Some(*built_in),
            _ => None,
        }
    }

    /// Adds a decoration with its operands, in place of any of the same kind.
    pub fn decorate(&mut self, id: Word, member: Option<u32>, decoration: Vec<Operand>) {
        let list = self.annotations.entry(id).or_default();
        list.retain(|old| about(old, member).is_none_or(|old| old.first() != decoration.first()));
        list.push(annotation([Op::Decorate, Op::MemberDecorate], id, member, decoration));
    }

    pub fn set_number(&mut self, id: Word, member: Option<u32>, which: Decoration, number: u32) {
        self.decorate(id, member, vec![which.into(), Operand::LiteralBit32(number)]);
    }

    /// Removes a decoration from an id and from all its members.
    pub fn undecorate(&mut self, id: Word, which: Decoration) {
        if let Some(list) = self.annotations.get_mut(&id) {
            list.retain(|annotation| !annotation.operands.contains(&which.into()));
        }
    }

    pub fn annotations(&self) -> impl Iterator<Item = &Instruction> {
        self.annotations.values().flatten()
    }

    pub fn retain_annotations(&mut self, keep: impl Fn(&Instruction) -> bool) {
        self.annotations.values_mut().for_each(|list| list.retain(&keep));
    }

    /// The group and binding of a resource.
    pub fn slot(&self, variable: Word) -> Option<(u32, u32)> {
        let binding = self.number(variable, None, Decoration::Binding)?;
        Some((self.number(variable, None, Decoration::DescriptorSet).unwrap_or(0), binding))
    }

    pub fn set_slot(&mut self, variable: Word, (group, binding): (u32, u32)) {
        self.set_number(variable, None, Decoration::DescriptorSet, group);
        self.set_number(variable, None, Decoration::Binding, binding);
    }
}
