//! Declares a struct whose members stand at given offsets, with padding members in its gaps.

use rspirv::{
    dr::Operand,
    spirv::{Decoration, Word},
};

use crate::{
    legalize::editor::{Editor, Outcome, Type},
    spirv::PADDING,
};

/// The decorations that say where bytes are.
pub(super) const LAYOUT: [Decoration; 5] = [
    Decoration::Offset,
    Decoration::ArrayStride,
    Decoration::MatrixStride,
    Decoration::RowMajor,
    Decoration::ColMajor,
];

/// A long gap is filled with an array of blocks of this size, which a uniform buffer allows too.
const BLOCK: u32 = 16;

/// One member of a new struct.
pub(super) struct Field {
    /// The field's number among all the fields of the buffer.
    pub number: usize,
    /// The offset in bytes from the start of the buffer.
    pub offset: u32,
    pub stored: Word,
    /// The size and the alignment that WGSL gives the stored type.
    pub size: u32,
    pub alignment: u32,
    pub name: String,
    /// The struct and the member whose qualifiers it takes on.
    pub source: Option<(Word, u32)>,
}

/// The members of a new struct, in the order of their offsets.
pub(super) struct Fields {
    /// Where the struct starts in the buffer.
    start: u32,
    pub list: Vec<Field>,
}

/// A member as it is declared: a field, or padding.
struct Member<'a> {
    ty: Word,
    /// The offset in bytes from the start of the struct.
    offset: u32,
    field: Option<&'a Field>,
}

fn round_up(bytes: u32, alignment: u32) -> u32 {
    bytes.checked_next_multiple_of(alignment.max(1)).unwrap_or(u32::MAX)
}

/// Whether some writer would not leave the gap between the end of a member and what comes next.
/// The writer for HLSL fills gaps itself, but only with whole words.
fn needs_padding(end: u32, next: u32, alignment: u32) -> bool {
    round_up(end, alignment) != next || end < next && !end.is_multiple_of(4)
}

impl Fields {
    pub fn new(start: u32) -> Self {
        Self { start, list: Vec::new() }
    }

    pub fn alignment(&self) -> u32 {
        self.list.iter().map(|field| field.alignment).max().unwrap_or(1)
    }

    /// The size that WGSL gives the struct, with no padding after its last field.
    pub fn size(&self) -> u32 {
        round_up(self.list.last().map_or(0, |last| self.end_of(last)), self.alignment())
    }

    /// Whether a struct of these fields and this size would need any padding.
    pub fn has_gaps(&self, size: u32) -> bool {
        let ends = [0].into_iter().chain(self.list.iter().map(|field| self.end_of(field)));
        let starts = self.list.iter().map(|field| (self.offset_of(field), field.alignment));
        let mut gaps = ends.zip(starts.chain([(size, self.alignment())]));
        gaps.any(|(end, (next, alignment))| needs_padding(end, next, alignment))
    }

    fn offset_of(&self, field: &Field) -> u32 {
        field.offset.saturating_sub(self.start)
    }

    fn end_of(&self, field: &Field) -> u32 {
        self.offset_of(field).saturating_add(field.size)
    }

    /// Declares the struct with this size, and notes each field's index in it. It takes the name
    /// and the decorations of the struct that it stands for.
    pub fn declare(
        &self,
        e: &mut Editor,
        size: u32,
        original: Option<Word>,
        member_indices: &mut [u32],
    ) -> Outcome<Word> {
        let (mut members, mut end) = (Vec::new(), 0);
        for field in &self.list {
            e.count_growth()?;
            let offset = self.offset_of(field);
            if needs_padding(end, offset, field.alignment) {
                pad(e, &mut members, end, offset);
            }
            member_indices[field.number] = members.len() as u32;
            members.push(Member { ty: field.stored, offset, field: Some(field) });
            end = self.end_of(field);
        }
        if needs_padding(end, size, self.alignment()) {
            pad(e, &mut members, end, size);
        }
        let stored = declare_struct(e, &members);
        if let Some(original) = original {
            e.copy_name(original, stored);
            inherit(e, (original, None), (stored, None));
        }
        Ok(stored)
    }
}

/// Fills a gap with members whose alignment is too low to change that of the struct.
fn pad(e: &mut Editor, members: &mut Vec<Member<'_>>, mut from: u32, to: u32) {
    while from < to {
        let left = to - from;
        let (ty, size) = if from.is_multiple_of(BLOCK) && left >= 2 * BLOCK {
            let mut words = Vec::new();
            pad(e, &mut words, 0, BLOCK);
            let block = declare_struct(e, &words);
            e.set_name(block, None, "KilnPaddingBlock");
            let blocks = e.declare(Type::Array(block, Some(left / BLOCK)));
            e.set_number(blocks, None, Decoration::ArrayStride, BLOCK);
            (blocks, left - left % BLOCK)
        } else if from.is_multiple_of(4) && left >= 4 {
            (e.declare(Type::UINT), 4)
        } else {
            // Only a buffer that holds 16-bit floats has such a gap.
            (e.declare(Type::Float { bits: 16 }), 2)
        };
        members.push(Member { ty, offset: from, field: None });
        from = from.saturating_add(size);
    }
}

fn declare_struct(e: &mut Editor, members: &[Member<'_>]) -> Word {
    let stored = e.declare(Type::Struct(members.iter().map(|member| member.ty).collect()));
    for (index, member) in (0..).zip(members) {
        let name = member.field.map_or(PADDING, |field| &field.name);
        if !name.is_empty() {
            e.set_name(stored, Some(index), name);
        }
        if let Some((ty, source)) = member.field.and_then(|field| field.source) {
            inherit(e, (ty, Some(source)), (stored, Some(index)));
        }
        e.set_number(stored, Some(index), Decoration::Offset, member.offset);
        if let Type::Matrix(column, _) = e.ty(e.element(member.ty)) {
            e.decorate(stored, Some(index), vec![Decoration::ColMajor.into()]);
            e.set_number(stored, Some(index), Decoration::MatrixStride, e.vector_alignment(column));
        }
    }
    stored
}

/// Copies the decorations of a struct or a member, apart from its layout.
fn inherit(e: &mut Editor, from: (Word, Option<u32>), to: (Word, Option<u32>)) {
    let is_layout = |decoration: &[Operand]| {
        LAYOUT.iter().any(|&layout| decoration.first() == Some(&layout.into()))
    };
    let kept = e.decorations(from.0, from.1).filter(|decoration| !is_layout(decoration));
    for decoration in kept.map(<[_]>::to_vec).collect::<Vec<_>>() {
        e.decorate(to.0, to.1, decoration);
    }
}
