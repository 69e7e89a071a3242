//! `.spv` files.

use rspirv::dr::{Module, Operand};

use super::{Translation, select_entry_points};
use crate::{Diagnostic, spirv, unit::Unit};

pub(super) fn translate(unit: &Unit, bytes: &[u8]) -> Result<Translation, Diagnostic> {
    let mut module = spirv::parse(&unit.path, bytes)?;
    keep_requested(unit, &mut module)?;
    Ok(Translation::new(module, Vec::new()))
}

/// Drops the entry points that were not asked for.
pub(super) fn keep_requested(unit: &Unit, module: &mut Module) -> Result<(), Diagnostic> {
    select_entry_points(unit, &mut module.entry_points, spirv::describe_entry_point)?;
    let kept: Vec<&Operand> =
        module.entry_points.iter().filter_map(|entry| entry.operands.get(1)).collect();
    module
        .execution_modes
        .retain(|mode| mode.operands.first().is_some_and(|function| kept.contains(&function)));
    Ok(())
}
