//! Passes that turn valid SPIR-V into SPIR-V that wgpu accepts.
//!
//! A pass is one function in one file. It keeps the meaning, or it refuses.

mod array_fetches;
mod atomic_counters;
mod atomics;
mod block_roles;
mod buffer_layout;
mod built_in_inputs;
mod collisions;
mod combined_samplers;
mod dead_blocks;
mod dead_functions;
mod declarations;
mod depth_textures;
mod direct_access;
mod editor;
mod fall_throughs;
mod float_parts;
mod hints;
mod if_exits;
mod image_operands;
mod infinite_constants;
mod integer_textures;
mod matrix_functions;
mod matrix_members;
mod memory_qualifiers;
mod nans;
mod nested_exits;
mod newer_instructions;
mod open_ends;
mod packing;
mod phis;
mod point_sizes;
mod pointer_arguments;
mod register_shifts;
mod remap;
mod sampling;
mod scopes;
mod signs;
mod specialization;
mod stage_io;
mod subgroups;
mod switches;
#[cfg(all(test, has_glslang))]
mod tests;
mod texture_sizes;
mod unsupported;
mod unused;
mod value_forms;
mod vector_selects;
mod vertex_indices;
mod wide_arithmetic;
#[cfg(bevy_0_20)]
mod zero_divisors;

use naga::ResourceBinding;
use rspirv::dr;

use editor::{Editor, Outcome};
pub(crate) use hints::dropped_precision;

use crate::{Diagnostic, unit::Unit};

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
    (dead_functions::run, For::All),
    (hints::run, For::All),
    (specialization::run, For::Foreign),
    (vertex_indices::run, For::Foreign),
    (unsupported::run, For::Foreign),
    (newer_instructions::run, For::Foreign),
    (float_parts::run, For::All),
    (direct_access::run, For::All),
    (pointer_arguments::run, For::Foreign),
    (atomic_counters::run, For::Foreign),
    (memory_qualifiers::run, For::Foreign),
    (remap::run, For::Foreign),
    (register_shifts::run, For::Foreign),
    (combined_samplers::run, For::Foreign),
    (depth_textures::run, For::Foreign),
    (integer_textures::run, For::Foreign),
    (image_operands::run, For::Foreign),
    (texture_sizes::run, For::Foreign),
    (array_fetches::run, For::All),
    (buffer_layout::run, For::All),
    (atomics::run, For::Foreign),
    (point_sizes::run, For::Foreign),
    (stage_io::run, For::Foreign),
    (subgroups::run, For::All),
    (built_in_inputs::run, For::Foreign),
    (phis::run, For::All),
    (block_roles::run, For::All),
    (if_exits::run, For::All),
    (dead_blocks::run, For::All),
    (switches::run, For::All),
    (fall_throughs::run, For::All),
    (nested_exits::run, For::All),
    (open_ends::run, For::All),
    (infinite_constants::run, For::Foreign),
    (nans::run, For::All),
    (value_forms::run, For::All),
    (matrix_functions::run, For::Foreign),
    (matrix_members::run, For::All),
    (wide_arithmetic::run, For::All),
    (packing::run, For::All),
    (signs::run, For::All),
    #[cfg(bevy_0_20)]
    (zero_divisors::run, For::Foreign),
    (vector_selects::run, For::All),
    (scopes::run, For::All),
    (unused::run, For::All),
    (collisions::run, For::Foreign),
    (declarations::run, For::All),
];

/// Runs every pass, and gives the first refusal; later ones tend to follow from it.
///
/// The passes after a refusal still run, so that the bindings can be inspected.
pub(crate) fn run(
    module: &mut dr::Module,
    unit: &Unit,
    uniforms_as_storage: &[ResourceBinding],
) -> Option<Diagnostic> {
    let is_foreign = !unit.options.language.is_wgsl();
    let mut editor = Editor::new(module, unit);
    let passes = PASSES.iter().filter(|(_, shaders)| is_foreign || *shaders == For::All);
    let restored = memory_qualifiers::make_uniform(&mut editor, uniforms_as_storage);
    let outcomes = [restored].into_iter().chain(passes.map(|(pass, _)| pass(&mut editor)));
    let refusals: Vec<_> = outcomes.filter_map(Result::err).collect();
    editor.finish();
    refusals.into_iter().next()
}
