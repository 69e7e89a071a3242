//! Stores to a struct's matrix of two rows column by column, with constant indices.
//!
//! naga's HLSL writer makes any other store to such a member through a function that takes the
//! struct by value, so on DX12 the store is lost.

use hashbrown::HashMap;
use rspirv::spirv::{Op, StorageClass, Word};

use super::editor::{Edit, Editor, Outcome, Type};
use crate::{limits::NESTING, spirv::Operands};

pub(super) fn run(e: &mut Editor) -> Outcome {
    if !e.module.types_global_values.iter().any(|global| columns(e, global.result()).is_some()) {
        return Ok(());
    }
    // This maps each pointer to the variable or parameter that it is in, and the indices from there.
    let mut paths = HashMap::<Word, Vec<Word>>::new();
    e.rewrite(|e, instruction| {
        let path = paths.get(&instruction.id(0)).cloned();
        match (instruction.op(), path) {
            (Op::AccessChain | Op::InBoundsAccessChain, path) => {
                let path = [path.unwrap_or(vec![instruction.id(0)]), instruction.ids(1)].concat();
                paths.extend((path.len() <= NESTING).then_some((instruction.result(), path)));
                Ok(Edit::Keep)
            }
            (Op::Store, Some(path)) => store(e, path[0], &path[1..], instruction.id(1)),
            _ => Ok(Edit::Keep),
        }
    })
}

/// The number of columns, if the type is a matrix of two rows.
fn columns(e: &Editor, ty: Word) -> Option<u32> {
    match e.ty(ty) {
        Type::Matrix(column, count) if e.lanes(column) == 2 => Some(count),
        _ => None,
    }
}

fn store(e: &mut Editor, base: Word, indices: &[Word], value: Word) -> Outcome<Edit> {
    use StorageClass::{Function, Private, Workgroup};
    let Type::Pointer(class @ (Function | Private | Workgroup), whole) = e.ty(e.type_of(base))
    else {
        return Ok(Edit::Keep);
    };
    let type_at = |depth: usize| e.part_at(whole, &indices[..depth]);
    let matrix = (0..=indices.len()).find_map(|depth| Some((depth, columns(e, type_at(depth))?)));
    let is_in_struct =
        |depth| (0..depth).any(|outer| matches!(e.ty(type_at(outer)), Type::Struct(_)));
    let Some((depth, count)) = matrix.filter(|(depth, _)| is_in_struct(*depth)) else {
        return Ok(Edit::Keep);
    };
    let (to_matrix, rest) = indices.split_at(depth);
    // Storing the other columns again would race with the invocations that own them.
    if rest.first().is_some_and(|chosen| class == Workgroup || e.bits(*chosen).is_some()) {
        return Ok(Edit::Keep);
    }
    for column in 0..count {
        e.count_growth()?;
        let path = [to_matrix, &[e.uint(column)], rest.get(1..).unwrap_or_default()].concat();
        let part = match rest.first() {
            None => e.extract(value, column),
            Some(&chosen) => {
                let own = e.constant(e.type_of(chosen), column.into());
                let is_chosen = e.compare(Op::IEqual, chosen, own);
                let old = e.load(base, &path);
                e.choose(is_chosen, value, old)?
            }
        };
        e.store(base, &path, part);
    }
    Ok(Edit::Remove)
}
