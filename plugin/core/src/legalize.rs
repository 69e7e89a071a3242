//! Passes that turn valid SPIR-V into SPIR-V that wgpu accepts.
//!
//! A pass is one function in one file. It keeps the meaning, or it refuses.

mod remap;

use rspirv::dr;

pub(crate) use remap::Remap;

use crate::{Diagnostic, unit::Unit};

type Pass = fn(&mut dr::Module, &Unit) -> Result<(), Diagnostic>;

/// In the order in which they run.
const PASSES: &[Pass] = &[];

/// Runs every pass, and gives their refusals. A pass that refuses leaves the module valid.
pub(crate) fn run(module: &mut dr::Module, unit: &Unit) -> Vec<Diagnostic> {
    PASSES.iter().filter_map(|pass| pass(module, unit).err()).collect()
}
