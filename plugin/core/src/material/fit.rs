//! Whether a material's layout suits a GPU, and the variants of its shader.

use wgpu_types::BindingType;

use super::{MaterialLayout, ParameterKind};
use crate::{Code, Diagnostic, Module, Target, engine::is_engine_file, target::Limit};

impl MaterialLayout {
    /// The layout, unless a target cannot bind it. Unlike a pipeline, it has even what the shader never uses.
    pub fn within_limits_of(self, target: &Target) -> Result<Self, Vec<Diagnostic>> {
        let limit_of = |ty: BindingType| match ty {
            BindingType::Texture { .. } => Limit::Textures,
            BindingType::Sampler(_) => Limit::Samplers,
            _ => Limit::UniformBuffers,
        };
        let kinds = [
            (Limit::Textures, "textures"),
            (Limit::Samplers, "samplers"),
            (Limit::UniformBuffers, "uniform buffers"),
        ];
        for (limit, kind) in kinds {
            let count = self.entries.iter().filter(|entry| limit_of(entry.ty) == limit).count();
            let (most, name) = (target.limits[limit as usize], target.name());
            if count as u64 > most {
                let message = format!("the material has {count} {kind}, and {name} allows {most}");
                let error = Diagnostic::error(Code::TargetLacks, &self.shader, message);
                return Err(error.with_help(limit.advice()).into());
            }
        }
        Ok(self)
    }

    /// The error for a variant of the shader that would look for a parameter in another place.
    pub fn misfit_of(&self, variant: &Module, group: u32) -> Option<Diagnostic> {
        let uniforms = variant.material.uniforms.iter();
        let uniforms = uniforms.filter(|own| own.group == group && !self.uniforms.contains(own));
        let textures = variant.interface.resources.iter().filter(|own| {
            let is_in_place = self.parameters.iter().any(|known| {
                known.name == own.site.name
                    && matches!(known.kind, ParameterKind::Texture { binding, .. } if binding == own.binding)
            });
            own.group == group && !is_engine_file(&own.site.place.file) && matches!(own.ty, BindingType::Texture { .. }) && !is_in_place
        });
        let name =
            uniforms.map(|own| &own.name).chain(textures.map(|own| &own.site.name)).next()?;
        let message =
            format!("the parameter `{name}` is not the same in every variant of the shader");
        let help = "declare the parameters outside any `#if` that tests one of Bevy's defs";
        Some(Diagnostic::error(Code::Parameter, &self.shader, message).with_help(help))
    }
}
