//! Takes the samplers of a uniform struct out of the block of loose uniforms.
//!
//! In OpenGL a struct may hold a sampler, which takes no room. glslang makes each such sampler a
//! resource of its own, but leaves a member in its place, and that would move all that follows it.

use std::collections::{HashMap, HashSet};

use rspirv::{
    dr::{Instruction, Module, Operand},
    spirv::{Decoration, Op, Word},
};

use super::resources::LOOSE_GLSL_BLOCK;
use crate::spirv::{Index, Operands};

/// std140 starts each array element, matrix column and struct at a multiple of this.
const VEC4: u32 = 16;

/// The new layout of the block and of the types in it.
#[derive(Default)]
struct Layout {
    /// The members that go, by their struct and position.
    removed: HashSet<(Word, u32)>,
    offsets: HashMap<(Word, u32), u32>,
    strides: HashMap<Word, u32>,
}

impl Layout {
    fn of(block: Word, module: &Module, samplers: &HashSet<(Word, u32)>) -> Self {
        let (mut layout, index) = (Self::default(), Index::new(module));
        index.definition(block).and_then(|block| layout.place(block, &index, samplers));
        layout
    }

    /// Places the parts of a type by std140, and gives its size and alignment. `None` if it holds
    /// only samplers. `samplers` are the members that glslang has replaced.
    fn place(
        &mut self,
        ty: &Instruction,
        index: &Index<'_>,
        samplers: &HashSet<(Word, u32)>,
    ) -> Option<(u32, u32)> {
        let in_list = |(size, alignment): (u32, u32)| {
            let alignment = alignment.max(VEC4);
            (size.checked_next_multiple_of(alignment).unwrap_or(size), alignment)
        };
        match ty.op() {
            Op::TypeInt | Op::TypeFloat => Some((ty.literal(0) / 8, ty.literal(0) / 8)),
            Op::TypeVector => {
                let (scalar, _) = self.place(index.operand(ty, 0)?, index, samplers)?;
                Some((scalar * ty.literal(1), scalar * ty.literal(1).next_power_of_two()))
            }
            Op::TypeMatrix => {
                let (stride, alignment) =
                    in_list(self.place(index.operand(ty, 0)?, index, samplers)?);
                Some((stride * ty.literal(1), alignment))
            }
            Op::TypeArray => {
                let (stride, alignment) =
                    in_list(self.place(index.operand(ty, 0)?, index, samplers)?);
                self.strides.insert(ty.result(), stride);
                Some((stride.saturating_mul(index.operand(ty, 1)?.literal(0)), alignment))
            }
            Op::TypeStruct => {
                let (mut end, mut widest, mut empty) = (0u32, 0, Vec::new());
                for (position, member_type) in (0..).zip(ty.ids(0)) {
                    let member = (ty.result(), position);
                    let kept =
                        index.definition(member_type).filter(|_| !samplers.contains(&member));
                    let Some((size, alignment)) =
                        kept.and_then(|ty| self.place(ty, index, samplers))
                    else {
                        empty.push(member);
                        continue;
                    };
                    let offset = end.checked_next_multiple_of(alignment).unwrap_or(end);
                    self.offsets.insert(member, offset);
                    (end, widest) = (offset.saturating_add(size), widest.max(alignment));
                }
                // A struct cannot be empty, so one that would be is removed from its holder instead.
                (end > 0).then(|| {
                    self.removed.extend(empty);
                    in_list((end, widest))
                })
            }
            _ => None,
        }
    }

    /// The position that a member has once the others are gone.
    fn position(&self, (ty, position): (Word, u32)) -> Option<u32> {
        let kept_before = (0..position).filter(|earlier| !self.removed.contains(&(ty, *earlier)));
        (!self.removed.contains(&(ty, position))).then(|| kept_before.count() as u32)
    }

    /// The new indices of a path into a type, or `None` if it leads through a removed member.
    /// An index that is not constant is `None` itself, and stays so.
    fn path(
        &self,
        mut ty: Word,
        indices: &[Option<u32>],
        index: &Index<'_>,
    ) -> Option<Vec<Option<u32>>> {
        let mut path = Vec::new();
        for step in indices {
            let Some(holder) = index.definition(ty) else { break };
            let member = step.filter(|_| holder.op() == Op::TypeStruct);
            path.push(match member {
                Some(position) => Some(self.position((ty, position))?),
                None => *step,
            });
            ty = holder.id(member.unwrap_or(0) as usize);
        }
        Some(path)
    }
}

pub(super) fn remove(module: &mut Module) {
    let samplers: HashSet<_> = (module.debug_names.iter())
        .filter(|name| name.op() == Op::MemberName && name.text(2).starts_with("/*"))
        .map(|name| (name.id(0), name.literal(1)))
        .collect();
    let is_block = |name: &&Instruction| name.op() == Op::Name && name.text(1) == LOOSE_GLSL_BLOCK;
    let Some(block) = module.debug_names.iter().find(is_block).map(|name| name.id(0)) else {
        return;
    };
    let opaque = [Op::TypeSampledImage, Op::TypeImage];
    if samplers.is_empty() && !module.types_global_values.iter().any(|ty| opaque.contains(&ty.op()))
    {
        return;
    }
    let layout = Layout::of(block, module, &samplers);
    if layout.removed.is_empty() {
        return;
    }
    redirect_accesses(module, &layout);

    for ty in module.types_global_values.iter_mut().filter(|ty| ty.op() == Op::TypeStruct) {
        let (id, mut positions) = (ty.result(), 0..);
        ty.operands
            .retain(|_| positions.next().is_some_and(|at| !layout.removed.contains(&(id, at))));
    }
    for notes in [&mut module.debug_names, &mut module.annotations] {
        notes.retain_mut(|note| update_note(note, &layout));
    }
}

/// Gives a name or a decoration its new member and number. Tells whether it stays.
fn update_note(note: &mut Instruction, layout: &Layout) -> bool {
    let decorates = |decoration: Decoration| note.operands.contains(&decoration.into());
    if matches!(note.op(), Op::MemberName | Op::MemberDecorate) {
        let member = (note.id(0), note.literal(1));
        let Some(position) = layout.position(member) else { return false };
        if let Some(&offset) = layout.offsets.get(&member).filter(|_| decorates(Decoration::Offset))
        {
            note.set(3, offset);
        }
        note.set(1, position);
    } else if let Some(&stride) =
        layout.strides.get(&note.id(0)).filter(|_| decorates(Decoration::ArrayStride))
    {
        note.set(2, stride);
    }
    true
}

/// Renumbers the members that the code picks. What it copies out of a removed one is now zero.
fn redirect_accesses(module: &mut Module, layout: &Layout) {
    let before = module.clone();
    let index = Index::new(&before);
    let type_of = |id| index.definition(id).map_or(0, Operands::ty);
    let mut next_id = module.header.as_ref().map_or(1, |header| header.bound);
    let mut constant = |op, ty, operands| {
        module.types_global_values.push(Instruction::new(op, Some(ty), Some(next_id), operands));
        next_id += 1;
        Operand::IdRef(next_id - 1)
    };
    let mut dead_pointers = HashSet::new();
    for block in module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        block.instructions.retain_mut(|access| {
            let reads_removed = match access.op() {
                Op::AccessChain => {
                    let held =
                        index.definition(type_of(access.id(0))).map_or(0, |pointer| pointer.id(1));
                    let number =
                        |id| index.definition(id).filter(|found| found.op() == Op::Constant);
                    let old: Vec<_> =
                        access.ids(1).into_iter().map(|id| Some(number(id)?.literal(0))).collect();
                    let Some(new) = layout.path(held, &old, &index) else {
                        dead_pointers.insert(access.result());
                        return false;
                    };
                    for (position, (new, old)) in (1..).zip(new.into_iter().zip(old)) {
                        if let Some(number) = new.filter(|_| new != old) {
                            let ty = type_of(access.id(position));
                            access.set(position, constant(Op::Constant, ty, vec![number.into()]));
                        }
                    }
                    false
                }
                Op::CompositeExtract => {
                    let old: Vec<_> =
                        (1..access.operands.len()).map(|at| Some(access.literal(at))).collect();
                    let new = layout.path(type_of(access.id(0)), &old, &index);
                    for (position, number) in (1..).zip(new.iter().flatten().flatten()) {
                        access.set(position, *number);
                    }
                    new.is_none()
                }
                op => op == Op::Load && dead_pointers.contains(&access.id(0)),
            };
            if reads_removed {
                let zero = constant(Op::ConstantNull, access.ty(), Vec::new());
                *access = Instruction::new(
                    Op::CopyObject,
                    access.result_type,
                    access.result_id,
                    vec![zero],
                );
            }
            true
        });
    }
    if let Some(header) = &mut module.header {
        header.bound = next_id;
    }
}
