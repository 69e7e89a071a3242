//! Looks up a module's definitions, names and decorations by id.

use hashbrown::HashMap;
use rspirv::{
    dr::{Instruction, Module, Operand},
    spirv::{Decoration, Op, Word},
};

/// A read-only view of a module.
pub(crate) struct Index<'a> {
    definitions: HashMap<Word, &'a Instruction>,
    names: HashMap<Word, &'a str>,
    decorations: HashMap<Word, Vec<&'a Instruction>>,
}

impl<'a> Index<'a> {
    pub fn new(module: &'a Module) -> Self {
        let definitions = module
            .all_inst_iter()
            .filter_map(|instruction| Some((instruction.result_id?, instruction)))
            .collect();
        let names = module
            .debug_names
            .iter()
            .filter_map(|name| match &name.operands[..] {
                [Operand::IdRef(id), Operand::LiteralString(name)] if !name.is_empty() => {
                    Some((*id, name.as_str()))
                }
                _ => None,
            })
            .collect();
        let mut decorations = HashMap::<_, Vec<_>>::new();
        for annotation in &module.annotations {
            if let Some(Operand::IdRef(id)) = annotation.operands.first() {
                decorations.entry(*id).or_default().push(annotation);
            }
        }
        Self { definitions, names, decorations }
    }

    pub fn definition(&self, id: Word) -> Option<&'a Instruction> {
        self.definitions.get(&id).copied()
    }

    /// The definition of an instruction's operand.
    pub fn operand(&self, instruction: &Instruction, position: usize) -> Option<&'a Instruction> {
        self.definition(instruction.operands.get(position)?.id_ref_any()?)
    }

    pub fn name(&self, id: Word) -> Option<&'a str> {
        self.names.get(&id).copied()
    }

    /// The operands that follow a decoration on `id` or on any of its members.
    pub fn decoration(&self, id: Word, wanted: Decoration) -> Option<&'a [Operand]> {
        self.decorations.get(&id)?.iter().find_map(|annotation| {
            let at = annotation
                .operands
                .iter()
                .position(|operand| *operand == Operand::Decoration(wanted))?;
            Some(&annotation.operands[at + 1..])
        })
    }

    /// The number in a decoration such as `Binding`.
    pub fn decoration_number(&self, id: Word, wanted: Decoration) -> Option<u32> {
        match self.decoration(id, wanted)? {
            [Operand::LiteralBit32(number)] => Some(*number),
            _ => None,
        }
    }

    /// The type that a variable holds, or that of its elements if it is an array.
    pub fn element_type(&self, variable: &Instruction) -> Option<&'a Instruction> {
        let held = self.operand(self.definition(variable.result_type?)?, 1)?;
        match held.class.opcode {
            Op::TypeArray | Op::TypeRuntimeArray => self.operand(held, 0),
            _ => Some(held),
        }
    }
}
