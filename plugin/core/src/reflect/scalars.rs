//! The capabilities of 8-, 16- and 64-bit types.
//!
//! A narrow type that is only moved between buffers and converted needs a storage capability, and
//! not the one for arithmetic.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use rspirv::{
    dr::{Instruction, Module, Operand},
    spirv::{Capability, Op, StorageClass, Word},
};

use crate::spirv::Index;

pub(super) fn is_int(ty: &Instruction, bits: u32) -> bool {
    ty.class.opcode == Op::TypeInt && ty.operands.first() == Some(&Operand::LiteralBit32(bits))
}

/// The capability for arithmetic on a scalar type. Floats with an encoding are in the grammar.
fn arithmetic(ty: &Instruction) -> Option<Capability> {
    match (ty.class.opcode, &ty.operands[..]) {
        (Op::TypeInt, [Operand::LiteralBit32(8), _]) => Some(Capability::Int8),
        (Op::TypeInt, [Operand::LiteralBit32(16), _]) => Some(Capability::Int16),
        (Op::TypeInt, [Operand::LiteralBit32(64), _]) => Some(Capability::Int64),
        (Op::TypeFloat, [Operand::LiteralBit32(16)]) => Some(Capability::Float16),
        (Op::TypeFloat, [Operand::LiteralBit32(64)]) => Some(Capability::Float64),
        _ => None,
    }
}

/// The capabilities that let a narrow type be stored in a class, if there are any.
fn storage(scalar: Capability, class: StorageClass) -> &'static [Capability] {
    use {Capability::*, StorageClass as In};
    match (scalar, class) {
        (Int8, In::StorageBuffer | In::PhysicalStorageBuffer) => &[StorageBuffer8BitAccess],
        (Int8, In::Uniform) => &[UniformAndStorageBuffer8BitAccess, StorageBuffer8BitAccess],
        (Int8, In::PushConstant) => &[StoragePushConstant8],
        (Int16 | Float16, In::StorageBuffer | In::PhysicalStorageBuffer) => {
            &[StorageBuffer16BitAccess]
        }
        (Int16 | Float16, In::Uniform) => {
            &[UniformAndStorageBuffer16BitAccess, StorageBuffer16BitAccess]
        }
        (Int16 | Float16, In::PushConstant) => &[StoragePushConstant16],
        (Int16 | Float16, In::Input | In::Output) => &[StorageInputOutput16],
        _ => &[],
    }
}

pub(super) fn infer<'a>(
    module: &'a Module,
    index: &Index<'a>,
    note: &mut impl FnMut(&[Capability], &'a Instruction),
) {
    // For each type, the scalar types in it that need a capability.
    let mut holds = HashMap::<Word, BTreeSet<Capability>>::new();
    let (mut stored, mut computed) = (BTreeSet::new(), BTreeSet::new());
    for ty in module.types_global_values.iter().filter(|found| found.class.opcode.is_type()) {
        let parts = ty.operands.iter().filter_map(|part| holds.get(&part.id_ref_any()?)).flatten();
        let inside: BTreeSet<_> = parts.copied().chain(arithmetic(ty)).collect();
        if let (Op::TypePointer, Some(Operand::StorageClass(class))) =
            (ty.class.opcode, ty.operands.first())
        {
            for scalar in inside {
                match storage(scalar, *class) {
                    [] => computed.extend([scalar]),
                    any_of => {
                        stored.insert(scalar);
                        note(any_of, ty);
                    }
                }
            }
        } else if !inside.is_empty() {
            holds.extend(ty.result_id.map(|id| (id, inside)));
        }
    }
    if holds.is_empty() {
        return;
    }

    for instruction in module.all_inst_iter() {
        let only_moves = matches!(
            instruction.class.opcode,
            Op::Load
                | Op::Store
                | Op::CopyObject
                | Op::CopyLogical
                | Op::FConvert
                | Op::SConvert
                | Op::UConvert
        );
        if !only_moves {
            let values = instruction
                .operands
                .iter()
                .filter_map(|operand| index.definition(operand.id_ref_any()?));
            let types = values.filter_map(|value| value.result_type).chain(instruction.result_type);
            computed.extend(types.filter_map(|ty| holds.get(&ty)).flatten().copied());
        }
    }
    for ty in &module.types_global_values {
        if let Some(scalar) = arithmetic(ty)
            && (computed.contains(&scalar) || !stored.contains(&scalar))
        {
            note(&[scalar], ty);
        }
    }
}
