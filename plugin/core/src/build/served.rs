//! Chooses what wgpu is given for a shader: its SPIR-V wherever that is faithful, or else WGSL.

use std::collections::BTreeSet;

use naga::valid::{Capabilities, ModuleInfo};

use crate::{
    Code, Diagnostic, back, back_end::BackEnd, engine::wgsl::Composed, gate, reflect::Locator,
    requirement::BackEndFault, spirv::ReadBack, unit::Unit,
};

/// The format in which wgpu is given a shader.
#[derive(Default)]
pub(super) struct Served {
    /// The WGSL, if the SPIR-V will not do.
    pub text: Option<String>,
    /// Why some back ends cannot run that form.
    pub faults: Vec<BackEndFault>,
}

pub(super) struct FormatSelector<'a, 'b> {
    pub unit: &'a Unit,
    pub locator: &'a Locator<'b>,
    /// The naga capabilities that the shader needs.
    pub needed: Capabilities,
}

impl FormatSelector<'_, '_> {
    /// Selects the format of a shader that exists only as SPIR-V.
    pub fn for_spirv(&self, read: &ReadBack) -> Result<Served, Diagnostic> {
        let text = read.is_mended.then(|| self.text(&read.module, &read.info)).transpose()?;
        Ok(Served { text, faults: self.faults(&read.module, &read.info) })
    }

    /// Selects the format of a WGSL shader. `read` is what wgpu would read from its SPIR-V, if wgpu
    /// can read that.
    pub fn for_wgsl(
        &self,
        source: &Composed,
        read: Option<ReadBack>,
    ) -> Result<Served, Diagnostic> {
        let faithful = read.filter(|read| source.survives_as(read));
        let of_spirv = faithful.map(|read| self.faults(&read.module, &read.info));
        if of_spirv.as_ref().is_some_and(Vec::is_empty) {
            return Ok(Served::default());
        }
        let of_text = self.faults(&source.module, &source.info);
        // SPIR-V must not cost the shader a back end that it runs on as it was written.
        match of_spirv.filter(|faults| back_ends(faults).is_subset(&back_ends(&of_text))) {
            Some(faults) => Ok(Served { text: None, faults }),
            None => Ok(Served { text: Some(self.text_of_source(source)?), faults: of_text }),
        }
    }

    /// naga panics if it is to write a ray query, so such a shader is served as it was read.
    pub fn text_of_source(&self, source: &Composed) -> Result<String, Diagnostic> {
        if !self.needed.contains(Capabilities::RAY_QUERY) {
            return self.text(&source.module, &source.info);
        }
        source.text.as_deref().map(str::to_owned).ok_or_else(|| {
            let message = "wgpu can take a ray query only as WGSL, and naga cannot write one so";
            let help =
                "do without `#import` and `#ifdef` in this shader, and without pipeline constants";
            self.locator.whole().error(Code::NagaLacks, message).with_help(help)
        })
    }

    /// Bevy's own shaders are not gated, since Bevy fits them to each device itself.
    fn faults(&self, module: &naga::Module, info: &ModuleInfo) -> Vec<BackEndFault> {
        if self.unit.options.is_foreign {
            Vec::new()
        } else {
            gate::back_end_faults(module, info, self.needed, self.locator)
        }
    }

    fn text(&self, module: &naga::Module, info: &ModuleInfo) -> Result<String, Diagnostic> {
        back::wgsl::write(module, info).map_err(|complaint| {
            let message = format!(
                "wgpu can take this shader only as WGSL, and naga cannot write it so: {complaint}"
            );
            let help = "if it reads an array texture's layer count, pass that in a buffer";
            self.locator.whole().error(Code::NagaLacks, message).with_help(help)
        })
    }
}

fn back_ends(faults: &[BackEndFault]) -> BTreeSet<BackEnd> {
    faults.iter().flat_map(|fault| fault.back_ends.iter().copied()).collect()
}
