//! A module as WGSL, for where SPIR-V is not taken.

use super::{driver::keep_entry_point, passthrough_error};
use crate::{
    Diagnostic, Module, Stage,
    back::{self, validate},
    back_end::BackEnd,
    containment::contained,
    ir::read_spirv,
};

impl Module {
    /// This module as WGSL, for where Bevy cannot be given SPIR-V. With `renamed`, it has only the
    /// entry point of that stage, under that name.
    pub fn to_wgsl(&self, renamed: Option<(Stage, &str)>) -> Result<String, Vec<Diagnostic>> {
        if let (Some(text), None) = (self.wgsl(), renamed) {
            return Ok(text.to_owned());
        }
        let write = || {
            let mut read = self.read()?;
            if let Some((stage, name)) = renamed {
                keep_entry_point(&mut read, stage, None, name)?;
            }
            back::wgsl::write(&read, &validate(&read)?)
        };
        contained(&self.path, || {
            write().map_err(|why: String| passthrough_error(self, "WGSL", &why))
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
