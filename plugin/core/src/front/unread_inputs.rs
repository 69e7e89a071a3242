//! Drops the inputs that a shader declares and never reads.
//!
//! wgpu wants a source for every input, and Bevy gives only those that the mesh has. Without this,
//! a shader that declared a colour would need a mesh with colours, whether it used them or not.

use std::collections::{HashMap, HashSet};

use rspirv::{
    dr::{Instruction, Module, Operand},
    spirv::{Decoration, Op, StorageClass, Word},
};

use crate::spirv::{Index, Operands};

/// A struct type, and the position of a member.
type Member = (Word, u32);

pub(super) fn remove(module: &mut Module) {
    let unread = find(module);
    let blocks = module.functions.iter_mut().flat_map(|function| &mut function.blocks);
    for block in blocks {
        let is_idle =
            |load: &mut Instruction| load.op() == Op::Load && unread.contains(&load.id(0));
        let zero = |load: Instruction| {
            Instruction::new(Op::ConstantNull, load.result_type, load.result_id, Vec::new())
        };
        module.types_global_values.extend(block.instructions.extract_if(.., is_idle).map(zero));
    }
    for entry in &mut module.entry_points {
        entry
            .operands
            .retain(|operand| operand.id_ref_any().is_none_or(|id| !unread.contains(&id)));
    }
    module.types_global_values.retain(|global| !unread.contains(&global.result()));
    module.debug_names.retain(|name| !unread.contains(&name.id(0)));
    module.annotations.retain(|annotation| !unread.contains(&annotation.id(0)));
}

/// An HLSL compiler copies every input into the entry point's struct. That copy is no read, unless
/// the member is read from some struct of that type.
fn find(module: &Module) -> HashSet<Word> {
    let index = Index::new(module);
    let blocks = module.functions.iter().flat_map(|function| &function.blocks);
    let code: Vec<_> = blocks.flat_map(|block| &block.instructions).collect();
    let mut uses = HashMap::<Word, Vec<(&Instruction, usize)>>::new();
    for instruction in &code {
        for (position, operand) in instruction.operands.iter().enumerate() {
            if let Some(id) = operand.id_ref_any() {
                uses.entry(id).or_default().push((instruction, position));
            }
        }
    }
    let uses_of = |id| uses.get(&id).into_iter().flatten().copied();

    let mut read = HashSet::new();
    for instruction in &code {
        let is_written =
            |(user, position): (&Instruction, usize)| user.op() == Op::Store && position == 0;
        if !uses_of(instruction.result()).all(is_written) {
            read.extend(members(&index, instruction));
        }
        // A struct that is stored whole outside the function may be read by anyone.
        let target =
            index.operand(instruction, 0).and_then(|pointer| index.definition(pointer.ty()));
        if instruction.op() == Op::Store
            && let Some(pointer) = target
            && pointer.operands.first() != Some(&Operand::StorageClass(StorageClass::Function))
        {
            read.extend(all_members(&index, pointer.id(1)));
        }
    }
    let is_idle_copy = |(user, position): (&Instruction, usize)| {
        let member = match user.op() {
            Op::Store => index.operand(user, 0).and_then(|pointer| members(&index, pointer).pop()),
            Op::CompositeConstruct
                if index.definition(user.ty()).is_some_and(|ty| ty.op() == Op::TypeStruct) =>
            {
                Some((user.ty(), position as u32))
            }
            _ => None,
        };
        let is_local = |pointer: &Instruction| {
            index.definition(pointer.ty()).is_some_and(|ty| {
                ty.operands.first() == Some(&Operand::StorageClass(StorageClass::Function))
            })
        };
        (user.op() != Op::Store || index.operand(user, 0).is_some_and(is_local))
            && member.is_some_and(|member| !read.contains(&member))
    };
    let is_unread = |variable: &&Instruction| {
        let id = variable.result();
        variable.op() == Op::Variable
            && variable.operands.first() == Some(&Operand::StorageClass(StorageClass::Input))
            && index.decoration(id, Decoration::Location).is_some()
            && uses_of(id)
                .all(|(user, _)| user.op() == Op::Load && uses_of(user.result()).all(is_idle_copy))
    };
    module.types_global_values.iter().filter(is_unread).map(Operands::result).collect()
}

/// The struct members that an access goes through, outermost first.
fn members(index: &Index<'_>, access: &Instruction) -> Vec<Member> {
    let base = index.operand(access, 0).and_then(|base| index.definition(base.ty()));
    let (mut ty, steps): (_, Vec<u32>) = match access.op() {
        Op::AccessChain | Op::InBoundsAccessChain => (
            base.and_then(|pointer| index.operand(pointer, 1)),
            access
                .ids(1)
                .into_iter()
                .map(|id| index.definition(id).map_or(0, |step| step.literal(0)))
                .collect(),
        ),
        Op::CompositeExtract => {
            (base, (1..access.operands.len()).map(|at| access.literal(at)).collect())
        }
        _ => return Vec::new(),
    };
    let mut found = Vec::new();
    for step in steps {
        let Some(outer) = ty else { break };
        let is_struct = outer.op() == Op::TypeStruct;
        found.extend(is_struct.then_some((outer.result(), step)));
        ty = index.operand(outer, if is_struct { step as usize } else { 0 });
    }
    found
}

/// The members of a type, and of the types inside it.
fn all_members(index: &Index<'_>, ty: Word) -> Vec<Member> {
    let (mut found, mut open, mut seen) = (Vec::new(), vec![ty], HashSet::new());
    while let Some(id) = open.pop() {
        if let Some(ty) = index.definition(id).filter(|ty| ty.op().is_type() && seen.insert(id)) {
            found.extend((0..ty.operands.len() as u32).map(|position| (id, position)));
            open.extend(ty.ids(0));
        }
    }
    found
}
