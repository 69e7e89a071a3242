//! Reading, querying and writing SPIR-V.

mod index;
mod layer_counts;
mod lines;
mod load;
mod nesting;
mod operands;
mod parse;
mod read_back;
mod salvage;
mod workload;

use rspirv::{
    binary::Assemble,
    dr::{self, Operand},
    spirv::{ExecutionModel, Op},
};

pub(crate) use index::Index;
pub(crate) use lines::{Line, with_lines};
pub(crate) use operands::Operands;
pub(crate) use parse::parse;
pub(crate) use read_back::{ReadBack, read_back, used_compare_exchanges};
pub(crate) use salvage::newer_capabilities;
pub(crate) use workload::Workload;

use crate::Stage;
pub(crate) use crate::diagnostic::Place;

/// The name of each member that the legalizer adds to fill a gap in a buffer.
pub(crate) const PADDING: &str = "kiln_padding";
/// The name of each struct that the legalizer puts around an array's element to fill its stride.
pub(crate) const PADDED_ELEMENT: &str = "KilnPaddedElement";

pub(crate) fn to_bytes(module: &dr::Module) -> Vec<u8> {
    module.assemble().into_iter().flat_map(u32::to_le_bytes).collect()
}

/// The name and stage in an `OpEntryPoint`.
pub(crate) fn describe_entry_point(entry_point: &dr::Instruction) -> (&str, Stage) {
    let [Operand::ExecutionModel(model), _, Operand::LiteralString(name), ..] =
        &entry_point.operands[..]
    else {
        return ("", Stage::Other);
    };
    let stage = match model {
        ExecutionModel::Vertex => Stage::Vertex,
        ExecutionModel::Fragment => Stage::Fragment,
        ExecutionModel::GLCompute => Stage::Compute,
        ExecutionModel::Geometry => Stage::Geometry,
        ExecutionModel::TessellationControl => Stage::TessellationControl,
        ExecutionModel::TessellationEvaluation => Stage::TessellationEvaluation,
        ExecutionModel::TaskEXT | ExecutionModel::TaskNV => Stage::Task,
        ExecutionModel::MeshEXT | ExecutionModel::MeshNV => Stage::Mesh,
        _ => Stage::Other,
    };
    (name, stage)
}

/// Removes lines and source text, which only our diagnostics need. Names stay.
pub(crate) fn strip_debug(module: &mut dr::Module) {
    let is_code = |line: &dr::Instruction| !matches!(line.class.opcode, Op::Line | Op::NoLine);
    module.types_global_values.retain(is_code);
    for block in module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        block.instructions.retain(is_code);
    }
    module.debug_module_processed.clear();

    let strings = std::mem::take(&mut module.debug_string_source);
    let operands = module.all_inst_iter().flat_map(|instruction| &instruction.operands);
    let used: hashbrown::HashSet<u32> = operands.filter_map(Operand::id_ref_any).collect();
    module.debug_string_source = strings;
    module
        .debug_string_source
        .retain(|string| string.result_id.is_some_and(|id| used.contains(&id)));
}
