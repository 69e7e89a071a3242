//! Reads a module as wgpu will, to find out now what it would refuse later.

use std::{cell::Cell, panic::AssertUnwindSafe};

use naga::{
    front::spv,
    valid::{Capabilities, ValidationFlags, Validator},
};
use rspirv::{binary::Assemble, dr, spirv::Op};

use super::{Operands, Place, with_lines};
use crate::{Code, Diagnostic, diagnostic::with_causes, unit::Unit};

/// The options in wgpu's `create_shader_module`.
const WGPU_OPTIONS: spv::Options = spv::Options {
    adjust_coordinate_space: false,
    strict_capabilities: true,
    block_ctx_dump_prefix: None,
};

/// The module as wgpu would see it on a GPU that has every feature, or why it would not.
pub(crate) fn read_back(module: &dr::Module, unit: &Unit) -> Result<naga::Module, Diagnostic> {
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
        let read = spv::Frontend::new(counted, &WGPU_OPTIONS)
            .parse()
            .map_err(|error| with_causes(&error))?;
        let validated = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&read);
        validated.map(|_| read).map_err(|error| {
            let innermost = error.spans().filter_map(|(span, _)| span.to_range()).last();
            position.set(innermost.map_or(0, |bytes| bytes.end.saturating_sub(1) / 4));
            with_causes(&error)
        })
    };
    // naga's reader panics on some modules. Inside Bevy, that would poison the pipeline cache.
    let read = std::panic::catch_unwind(AssertUnwindSafe(read));
    read.unwrap_or_else(|_| Err("its SPIR-V reader panicked".to_owned())).map_err(|reason| {
        let message = format!("naga, which reads shaders for wgpu, cannot take this one: {reason}");
        place(module, unit, words.len() - position.get()).error(Code::NagaLacks, message)
    })
}

/// The place of a word, counted from the end so that the stripped debug section does not matter.
fn place(module: &dr::Module, unit: &Unit, from_end: usize) -> Place {
    let kept = with_lines(module).filter(|(it, _)| !matches!(it.op(), Op::Line | Op::NoLine));
    let mut passed = 0;
    let found = kept.collect::<Vec<_>>().into_iter().rev().find(|(it, _)| {
        passed += it.assemble().len();
        passed >= from_end
    });
    let place = found.filter(|_| passed > 1).and_then(|(it, line)| {
        let name = module.debug_names.iter().find(|name| name.id(0) == it.result());
        let declared =
            || Place::of_word(unit, name.map(|it| it.text(1)).filter(|it| !it.is_empty())?);
        line.and_then(|line| Place::of_line(unit, line)).or_else(declared)
    });
    place.unwrap_or_else(|| Place::of_entry_point(unit, module))
}
