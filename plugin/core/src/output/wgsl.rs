//! A module as WGSL, for where SPIR-V is not taken.

use crate::{
    Code, Diagnostic, Module,
    back::{self, validate},
    back_end::BackEnd,
    build::contained,
    diagnostic::with_causes,
    spirv::WGPU_OPTIONS,
};

impl Module {
    /// The module as wgpu reads it.
    pub(crate) fn read(&self) -> Result<naga::Module, String> {
        match self.wgsl() {
            Some(text) => naga::front::wgsl::parse_str(text).map_err(|error| with_causes(&error)),
            None => read_spirv(self.spirv()),
        }
    }

    /// The WGSL to give a browser's WebGPU for this module, as [`browser_wgsl`] writes it.
    pub fn browser_wgsl(&self) -> Result<String, Vec<Diagnostic>> {
        let write = || browser_wgsl(BrowserInput::Composed(&self.read()?));
        contained(&self.path, || {
            write().map_err(|complaint| {
                let message = format!("naga cannot write this shader for WebGPU: {complaint}");
                Diagnostic::error(Code::NagaLacks, &self.path, message).into()
            })
        })
    }
}

fn read_spirv(bytes: &[u8]) -> Result<naga::Module, String> {
    naga::front::spv::parse_u8_slice(bytes, &WGPU_OPTIONS).map_err(|error| with_causes(&error))
}

/// A shader as Bevy hands it to wgpu, other than as text.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum BrowserInput<'a> {
    /// The bytes of a SPIR-V module.
    Spirv(&'a [u8]),
    /// WGSL that Bevy has composed.
    Composed(&'a naga::Module),
}

/// The WGSL to give a browser's WebGPU for a shader, or naga's complaint. It is what wgpu would
/// write, with the offsets of members and all else that a browser needs to run the shader.
pub fn browser_wgsl(shader: BrowserInput<'_>) -> Result<String, String> {
    let read;
    let module = match shader {
        BrowserInput::Composed(module) => module,
        BrowserInput::Spirv(bytes) => {
            read = read_spirv(bytes)?;
            &read
        }
    };
    back::write(BackEnd::WebGpu, module, &validate(module)?, None)
}
