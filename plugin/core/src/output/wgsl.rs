//! A module as WGSL, for where SPIR-V is not taken.

use crate::{
    Code, Diagnostic, Module,
    back::{self, validate},
    back_end::BackEnd,
    containment::contained,
    ir::read_spirv,
};

impl Module {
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
