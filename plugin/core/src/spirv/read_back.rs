//! Reads a module as wgpu will, to find out now what it would refuse later.

use std::{cell::Cell, panic::AssertUnwindSafe};

use hashbrown::HashSet;
use naga::{
    front::spv,
    valid::{Capabilities, ModuleInfo, ValidationFlags, Validator},
};
use rspirv::{
    binary::Assemble,
    dr,
    spirv::{Op, Word},
};

use super::{Operands, Place, layer_counts, with_lines};
use crate::{
    Code, Diagnostic, back::fall_through, diagnostic::with_causes,
    engine::naga_version::oversized_immediates, ir::WGPU_OPTIONS, limits, unit::Unit,
};

/// A module as naga has read and validated it.
pub(crate) struct ReadBack {
    pub module: naga::Module,
    pub info: ModuleInfo,
    /// Whether it had to be mended after reading, which wgpu would not do.
    pub is_mended: bool,
}

/// The module as wgpu would see it on a GPU with these capabilities, or why it would not.
pub(crate) fn read_back(
    module: &dr::Module,
    unit: &Unit,
    capabilities: Capabilities,
) -> Result<ReadBack, Diagnostic> {
    check_size(module, unit)?;
    let mut stripped = module.clone();
    super::strip_debug(&mut stripped);
    let words = stripped.assemble();
    // The word at fault: the last one read, unless the validator knows better.
    let position = Cell::new(0);
    let read = || {
        let counted = words.iter().enumerate().map(|(index, &word)| {
            position.set(index);
            word
        });
        let mut read = spv::Frontend::new(counted, &WGPU_OPTIONS)
            .parse()
            .map_err(|error| with_causes(&error))?;
        if let Some(reason) = oversized_immediates(&read) {
            position.set(0);
            return Err(reason);
        }
        let is_mended = layer_counts::restore(&mut read);
        let validated = Validator::new(ValidationFlags::all(), capabilities).validate(&read);
        let info = validated.map_err(|error| {
            let innermost = error.spans().filter_map(|(span, _)| span.to_range()).last();
            position.set(innermost.map_or(0, |bytes| bytes.end.saturating_sub(1) / 4));
            with_causes(&error)
        })?;
        position.set(0);
        if !used_compare_exchanges(module).is_empty() {
            return Err("it loses the result of an atomic compare-exchange".to_owned());
        }
        // The legalizer leaves no such case. wgpu would write it as SPIR-V that loses the device.
        if fall_through::is_in(&read) {
            return Err("it takes a case of a `switch` to run on into the next".to_owned());
        }
        // wgpu writes the module out again for each pipeline. WGSL has been through that once.
        if !unit.options.language.is_wgsl() {
            let options = naga::back::spv::Options { lang_version: (1, 3), ..Default::default() };
            naga::back::spv::write_vec(&read, &info, &options, None)
                .map_err(|error| with_causes(&error))?;
        }
        Ok(ReadBack { module: read, info, is_mended })
    };
    // naga's reader panics on some modules. Inside Bevy, that would poison the pipeline cache.
    let read = std::panic::catch_unwind(AssertUnwindSafe(read));
    read.unwrap_or_else(|_| Err("it panicked".to_owned())).map_err(|reason| {
        let message = format!("naga, which reads shaders for wgpu, cannot take this one: {reason}");
        place(module, unit, words.len() - position.get()).error(Code::NagaLacks, message)
    })
}

fn check_size(module: &dr::Module, unit: &Unit) -> Result<(), Diagnostic> {
    let is_copied = |instruction: &&dr::Instruction| {
        instruction.op().is_constant() || instruction.op() == Op::Variable
    };
    let globals = module.types_global_values.iter().filter(is_copied).count();
    let (functions, most) = (module.functions.len(), limits::GLOBAL_COPIES);
    if functions.saturating_mul(globals) <= most {
        return Ok(());
    }
    let message = format!(
        "{functions} functions times {globals} constants and globals is over the limit of {most}"
    );
    Err(Place::of_entry_point(unit, module)
        .error(Code::Limit, message)
        .with_help("move tables of numbers into a buffer, or use fewer functions"))
}

/// The compare-exchanges whose results are used. naga's reader never evaluates such a result; its
/// validator may not notice, and then its writer panics.
pub(crate) fn used_compare_exchanges(module: &dr::Module) -> HashSet<Word> {
    let code = || module.functions.iter().flat_map(dr::Function::all_inst_iter);
    let exchanges = code().filter(|instruction| instruction.op() == Op::AtomicCompareExchange);
    let exchanges: HashSet<Word> = exchanges.map(Operands::result).collect();
    if exchanges.is_empty() {
        return exchanges;
    }
    code().flat_map(|instruction| instruction.ids(0)).filter(|id| exchanges.contains(id)).collect()
}

/// The place of a word, counted from the end so that the stripped debug section does not matter.
fn place(module: &dr::Module, unit: &Unit, from_end: usize) -> Place {
    let kept = with_lines(module)
        .filter(|(instruction, _)| !matches!(instruction.op(), Op::Line | Op::NoLine));
    let mut passed = 0;
    let found = kept.collect::<Vec<_>>().into_iter().rev().find(|(instruction, _)| {
        passed += instruction.assemble().len();
        passed >= from_end
    });
    let place = found.and_then(|(instruction, line)| {
        let name = module.debug_names.iter().find(|name| name.id(0) == instruction.result());
        let declared =
            || Place::of_word(unit, name.map(|name| name.text(1)).filter(|text| !text.is_empty())?);
        line.and_then(|line| Place::of_line(unit, line)).or_else(declared)
    });
    place.unwrap_or_else(|| Place::of_entry_point(unit, module))
}
