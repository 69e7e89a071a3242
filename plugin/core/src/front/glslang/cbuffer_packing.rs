//! Gives what follows a struct in a `cbuffer` the offset that Direct3D gives it.
//!
//! glslang packs the members of a nested struct as Direct3D does, but takes the struct's size from
//! std140. So `struct { float a; float3 b; }` counts as 32 bytes, and all that follows is misplaced.

use std::collections::{HashMap, HashSet};

use rspirv::{
    dr::{Instruction, Module, Operand},
    spirv::{Decoration, Op, StorageClass, Word},
};

use crate::{
    source::tokens::{is_word, tokens},
    spirv::{Index, Operands},
};

/// A cbuffer is made of registers of this many bytes.
const REGISTER: u32 = 16;

/// A type, and one of its members if it is a struct.
type Subject = (Word, Option<u32>);

/// Corrects the offsets and strides in a module. `text` is the shader after preprocessing.
pub(super) fn correct(module: &mut Module, text: &str) {
    let numbers = offsets_and_strides(module, text);
    for annotation in &mut module.annotations {
        let (subject, position) = match annotation.operands[..] {
            [_, Operand::Decoration(Decoration::ArrayStride), _] => ((annotation.id(0), None), 2),
            [_, _, Operand::Decoration(Decoration::Offset), _] => {
                ((annotation.id(0), Some(annotation.literal(1))), 3)
            }
            _ => continue,
        };
        if let Some(&number) = numbers.get(&subject) {
            annotation.set(position, number);
        }
    }
}

fn offsets_and_strides(module: &Module, text: &str) -> HashMap<Subject, u32> {
    let mut packer = Packer {
        index: Index::new(module),
        members: HashMap::new(),
        placed_by_hand: PlacedByHand::of(text),
        numbers: HashMap::new(),
    };
    for note in module.annotations.iter().chain(&module.debug_names) {
        if matches!(note.op(), Op::MemberDecorate | Op::MemberName) {
            packer.members.entry((note.id(0), note.literal(1))).or_default().push(note);
        }
    }
    let uniform = Operand::StorageClass(StorageClass::Uniform);
    for variable in &module.types_global_values {
        if variable.op() == Op::Variable
            && variable.operands.first() == Some(&uniform)
            && let Some(block) = packer.index.element_type(variable)
            && packer.index.decoration(block.result(), Decoration::Block).is_some()
            && block.ids(0).into_iter().any(|member| packer.holds_struct(member))
        {
            packer.pack(block.result(), (0, 0));
        }
    }
    packer.numbers
}

/// The names of the members whose offsets the author gave.
#[derive(Default)]
struct PlacedByHand<'a> {
    /// These have `packoffset` or `register(c0)`, which only a cbuffer's own members can have.
    in_blocks: HashSet<&'a str>,
    /// These have `vk::offset`.
    anywhere: HashSet<&'a str>,
}

impl<'a> PlacedByHand<'a> {
    fn of(text: &'a str) -> Self {
        let words: Vec<_> = tokens(text).map(|token| token.text).collect();
        let mut found = Self::default();
        for declaration in words.split(|word| matches!(*word, ";" | "{" | "}")) {
            // The name is the last word outside brackets before any colon.
            let before_colon = declaration.split(|word| *word == ":").next().unwrap_or_default();
            let mut depth = 0;
            let name = before_colon.iter().rfind(|word| {
                depth += i32::from(**word == "]") - i32::from(**word == "[");
                depth == 0 && is_word(word)
            });
            for words in declaration.windows(4) {
                match words {
                    [":", "packoffset", ..] => found.in_blocks.extend(name),
                    [":", "register", "(", class] if class.starts_with(['c', 'C']) => {
                        found.in_blocks.extend(name);
                    }
                    ["::", "offset", ..] => found.anywhere.extend(name),
                    _ => {}
                }
            }
        }
        found
    }
}

struct Packer<'a> {
    index: Index<'a>,
    /// The name and the decorations of each member of each struct.
    members: HashMap<(Word, u32), Vec<&'a Instruction>>,
    placed_by_hand: PlacedByHand<'a>,
    /// The new stride of each array, and the new offset of each member.
    numbers: HashMap<Subject, u32>,
}

impl Packer<'_> {
    fn holds_struct(&self, ty: Word) -> bool {
        self.index.definition(ty).is_some_and(|ty| match ty.op() {
            Op::TypeArray => self.holds_struct(ty.id(0)),
            op => op == Op::TypeStruct,
        })
    }

    fn notes(&self, member: (Word, u32)) -> impl Iterator<Item = &Instruction> {
        self.members.get(&member).into_iter().flatten().copied()
    }

    fn decoration(&self, member: (Word, u32), wanted: Decoration) -> Option<&Instruction> {
        self.notes(member).find(|note| note.operands.get(2) == Some(&wanted.into()))
    }

    /// Places the parts of a type, and gives its size and alignment. `member` is the one that
    /// holds it, which says how a matrix is stored.
    fn pack(&mut self, id: Word, member: (Word, u32)) -> (u32, u32) {
        let Some(ty) = self.index.definition(id) else { return (0, 1) };
        let registers = |bytes: u32| bytes.checked_next_multiple_of(REGISTER).unwrap_or(u32::MAX);
        let list = |count: u32, element: u32| {
            let before_last = registers(element).saturating_mul(count.saturating_sub(1));
            (before_last.saturating_add(element), REGISTER)
        };
        match ty.op() {
            Op::TypeVector => {
                let (scalar, _) = self.pack(ty.id(0), member);
                (scalar * ty.literal(1), scalar)
            }
            Op::TypeMatrix => {
                let ((column, scalar), columns) = (self.pack(ty.id(0), member), ty.literal(1));
                match self.decoration(member, Decoration::RowMajor) {
                    Some(_) => list(column / scalar, columns * scalar),
                    None => list(columns, column),
                }
            }
            Op::TypeArray => {
                let (element, _) = self.pack(ty.id(0), member);
                self.numbers.insert((id, None), registers(element));
                list(self.index.operand(ty, 1).map_or(1, |count| count.literal(0)), element)
            }
            Op::TypeStruct => {
                let mut end = 0;
                for (position, member_type) in (0..).zip(ty.ids(0)) {
                    let (size, alignment) = self.pack(member_type, (id, position));
                    let offset = self.offset_by_hand((id, position));
                    let offset = offset.unwrap_or_else(|| next_offset(end, size, alignment));
                    self.numbers.insert((id, Some(position)), offset);
                    end = end.max(offset.saturating_add(size));
                }
                (registers(end), REGISTER)
            }
            _ => {
                let bytes = (ty.literal(0) / 8).max(1);
                (bytes, bytes)
            }
        }
    }

    fn offset_by_hand(&self, member: (Word, u32)) -> Option<u32> {
        let name = self.notes(member).find(|note| note.op() == Op::MemberName)?.text(2);
        let offset = self.decoration(member, Decoration::Offset)?.literal(3);
        let PlacedByHand { in_blocks, anywhere } = &self.placed_by_hand;
        let is_block = self.index.decoration(member.0, Decoration::Block).is_some();
        (is_block && in_blocks.contains(name) || anywhere.contains(name)).then_some(offset)
    }
}

/// A member follows the last one as closely as it can without crossing into the next register.
fn next_offset(end: u32, size: u32, alignment: u32) -> u32 {
    let offset = end.checked_next_multiple_of(alignment).unwrap_or(end);
    match (offset % REGISTER).saturating_add(size) > REGISTER {
        true => offset.checked_next_multiple_of(REGISTER).unwrap_or(offset),
        false => offset,
    }
}
