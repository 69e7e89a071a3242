//! `.spv` files.

use rspirv::dr::Operand;

use super::{Translation, select_entry_points};
use crate::{Diagnostic, spirv, unit::Unit};

pub(super) fn translate(unit: &Unit, bytes: &[u8]) -> Result<Translation, Diagnostic> {
    let mut module = spirv::parse(&unit.path, bytes)?;
    select_entry_points(unit, &mut module.entry_points, spirv::describe_entry_point)?;
    let kept: Vec<&Operand> =
        module.entry_points.iter().filter_map(|entry| entry.operands.get(1)).collect();
    module
        .execution_modes
        .retain(|mode| mode.operands.first().is_some_and(|function| kept.contains(&function)));
    Ok(Translation { module, warnings: Vec::new(), wgsl: None })
}
