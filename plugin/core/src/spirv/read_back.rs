//! Reads a module as wgpu will, to find out now what it would refuse later.

use naga::{
    front::spv,
    valid::{Capabilities, ValidationFlags, Validator},
};
use rspirv::{binary::Assemble, dr};

use crate::{Code, Diagnostic, diagnostic::with_causes, unit::Unit};

/// The options in wgpu's `create_shader_module`.
const WGPU_OPTIONS: spv::Options = spv::Options {
    adjust_coordinate_space: false,
    strict_capabilities: true,
    block_ctx_dump_prefix: None,
};

/// The module as wgpu would see it on a GPU that has every feature, or why it would not.
pub(crate) fn read_back(module: &dr::Module, unit: &Unit) -> Result<naga::Module, Diagnostic> {
    let mut module = module.clone();
    super::strip_debug(&mut module);
    let words = module.assemble();
    // naga's reader panics on some modules. Inside Bevy, that would poison the pipeline cache.
    let read = std::panic::catch_unwind(|| {
        let read = spv::Frontend::new(words.into_iter(), &WGPU_OPTIONS)
            .parse()
            .map_err(|error| with_causes(&error))?;
        Validator::new(ValidationFlags::all(), Capabilities::all())
            .validate(&read)
            .map_err(|error| with_causes(&error))?;
        Ok(read)
    });
    read.unwrap_or_else(|_| Err("its SPIR-V reader panicked".to_owned())).map_err(|reason| {
        let message = format!("naga, which reads shaders for wgpu, cannot take this one: {reason}");
        Diagnostic::error(Code::NagaLacks, &unit.path, message)
    })
}
