//! Passes that turn valid SPIR-V into SPIR-V that wgpu accepts.
//!
//! A pass is one function in one file. It keeps the meaning, or it refuses.

mod combined_samplers;
mod direct_access;
mod editor;
mod memory_qualifiers;
mod register_shifts;
mod remap;
mod unsupported;
mod unused;

use rspirv::dr;

use editor::{Editor, Outcome};
pub(crate) use remap::Remap;

use crate::{Diagnostic, Language, unit::Unit};

type Pass = fn(&mut Editor) -> Outcome;

/// Which shaders a pass is for.
#[derive(PartialEq)]
enum For {
    All,
    /// All but WGSL, which wgpu may be given as text and so must keep its interface.
    Foreign,
}

/// In the order in which they run.
const PASSES: &[(Pass, For)] = &[
    (direct_access::run, For::All),
    (memory_qualifiers::run, For::Foreign),
    (remap::run, For::Foreign),
    (register_shifts::run, For::Foreign),
    (combined_samplers::run, For::Foreign),
    (unsupported::run, For::Foreign),
    (unused::run, For::Foreign),
];

/// Runs every pass, and gives the first refusal; later ones tend to follow from it.
///
/// The passes after a refusal still run, so that the bindings can be inspected. WGSL is never
/// refused: where its SPIR-V does not read back, wgpu gets the text.
pub(crate) fn run(module: &mut dr::Module, unit: &Unit) -> Vec<Diagnostic> {
    let is_foreign = unit.options.language != Language::Wgsl;
    let mut editor = Editor::new(module, unit);
    let passes = PASSES.iter().filter(|(_, shaders)| is_foreign || *shaders == For::All);
    let mut refusals: Vec<_> = passes.filter_map(|(pass, _)| pass(&mut editor).err()).collect();
    editor.finish();
    refusals.truncate(usize::from(is_foreign));
    refusals
}
