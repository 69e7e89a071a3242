//! A module as the text that a back end is given.

use crate::{
    Code, Diagnostic, Module, Stage, Target, back, back_end::BackEnd, containment::contained,
    reflection::Widths,
};

/// A shading language that wgpu writes for one of its back ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextFormat {
    /// For WebGPU.
    Wgsl,
    /// For Metal.
    Msl,
    /// For DX12.
    Hlsl,
    /// For WebGL 2 or OpenGL.
    Glsl,
}

impl TextFormat {
    /// The back ends that take it, with the one that has the least first.
    fn back_ends(self) -> &'static [BackEnd] {
        match self {
            Self::Wgsl => &[BackEnd::WebGpu],
            Self::Msl => &[BackEnd::Metal],
            Self::Hlsl => &[BackEnd::Dx12Fxc, BackEnd::Dx12Dxc],
            Self::Glsl => &[BackEnd::WebGl2, BackEnd::Gl],
        }
    }
}

impl Module {
    /// The text that a back end is given for this module, or why the target cannot run it there.
    ///
    /// The back end is the target's own, if it has one that takes this format. Otherwise it is the
    /// first of the format's that can run the module.
    pub fn emit(&self, format: TextFormat, target: &Target) -> Result<String, Vec<Diagnostic>> {
        let all = format.back_ends();
        let own = all.iter().find(|back_end| target.runs_on(**back_end));
        let mut refusals = Vec::new();
        for &back_end in own.map_or(all, std::slice::from_ref) {
            refusals = target.clone().with_back_end(Some(back_end)).check(self);
            if back_end == BackEnd::WebGl2 && own.is_none() {
                refusals.extend(
                    Target::built_in("webgl2").iter().flat_map(|webgl2| webgl2.check(self)),
                );
            }
            if refusals.is_empty() {
                return self.write_for(back_end);
            }
        }
        Err(refusals)
    }

    fn write_for(&self, back_end: BackEnd) -> Result<String, Vec<Diagnostic>> {
        let entries = &self.interface.entry_points;
        if matches!(back_end, BackEnd::WebGl2 | BackEnd::Gl) && entries.len() > 1 {
            let names: Vec<_> = entries.iter().map(|entry| format!("`{}`", entry.name)).collect();
            let message = "a GLSL shader has one entry point, and this file has several";
            let help = format!("choose one of {} with --entry", names.join(", "));
            return Err(Diagnostic::error(Code::EntryPoint, &self.path, message)
                .with_help(help)
                .into());
        }
        let write = || {
            let mut module = self.read()?;
            back::varyings::widen(&mut module, &self.likely_varyings(), |_| true);
            back::write(back_end, &module, &back::validate(&module)?, None)
        };
        contained(&self.path, || {
            write().map_err(|complaint| {
                let message = format!("naga cannot write this shader for {back_end}: {complaint}");
                Diagnostic::error(Code::NagaLacks, &self.path, message).into()
            })
        })
    }

    /// What the vertex stage writes, as far as that is known with no pipeline: the outputs of the
    /// module's one vertex entry point, or else those of Bevy's that its inputs are named after.
    fn likely_varyings(&self) -> Widths {
        let mut vertex_stages =
            self.interface.entry_points.iter().filter(|entry| entry.stage == Stage::Vertex);
        match (vertex_stages.next(), vertex_stages.next()) {
            (Some(only), None) => {
                only.output_widths().into_iter().chain(self.bevy_varyings.clone()).collect()
            }
            _ => self.bevy_varyings.clone(),
        }
    }
}
