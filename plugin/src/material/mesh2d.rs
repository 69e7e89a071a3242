//! The 2D material.

use std::sync::Arc;

use bevy::{
    mesh::MeshVertexBufferLayoutRef,
    prelude::*,
    render::render_resource::{RenderPipelineDescriptor, SpecializedMeshPipelineError},
    sprite_render::{AlphaMode2d, Material2d, Material2dKey, Material2dPlugin},
};
use shader_kiln::material::{AlphaMode, MaterialFile};

use super::{
    ParameterValue, Parameters,
    assets::{self, ReflectedMaterial, ShaderKey},
    bind_group::BindGroupSources,
    bound::{Bound, require_kiln},
};
use crate::engine::{self, use_variants};

/// Draws [`ShaderMaterial2d`]s, and loads them from `*.material.ron`.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct ShaderMaterial2dPlugin;

impl Plugin for ShaderMaterial2dPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins(Material2dPlugin::<ShaderMaterial2d>::default())
            .register_asset_reflect::<ShaderMaterial2d>();
        assets::install::<ShaderMaterial2d>(app);
    }

    fn cleanup(&self, app: &mut App) {
        require_kiln(app, "ShaderMaterial2dPlugin");
    }
}

/// A 2D material whose parameters are those that its shader declares. Bevy has no lights in 2D.
#[derive(Asset, Clone, Debug, Default, Reflect)]
#[reflect(Clone, Debug, Default)]
#[cfg_attr(target_arch = "wasm32", reflect(no_auto_register))]
pub struct ShaderMaterial2d {
    /// A fragment shader, which may have a vertex stage in the same file.
    pub shader: Handle<Shader>,
    /// The values for the shader's uniforms and textures.
    pub parameters: Parameters,
    /// What becomes of the alpha.
    pub alpha_mode: AlphaMode2d,
    #[reflect(ignore, clone)]
    bound: Option<Arc<Bound>>,
}

impl ShaderMaterial2d {
    /// An opaque material with the shader's defaults.
    pub fn new(shader: Handle<Shader>) -> Self {
        Self { shader, ..default() }
    }

    /// Sets a parameter, as [`Parameters::set`] does.
    #[must_use]
    #[track_caller]
    pub fn with(mut self, name: &str, value: impl Into<ParameterValue>) -> Self {
        self.parameters.set(name, value);
        self
    }

    /// Sets [`alpha_mode`](Self::alpha_mode).
    #[must_use]
    pub fn with_alpha_mode(self, alpha_mode: AlphaMode2d) -> Self {
        Self { alpha_mode, ..self }
    }

    fn key(&self) -> ShaderKey {
        ShaderKey::of(self)
    }
}

impl ReflectedMaterial for ShaderMaterial2d {
    const GROUP: u32 = 2;

    fn from_file(written: &MaterialFile, shader: Handle<Shader>, parameters: Parameters) -> Self {
        let alpha_mode = match written.alpha_mode {
            AlphaMode::Opaque => AlphaMode2d::Opaque,
            AlphaMode::Mask(cutoff) => AlphaMode2d::Mask(cutoff),
            AlphaMode::Blend => AlphaMode2d::Blend,
            other => {
                warn!(
                    "A 2D material of {} has the alpha mode {other:?}, which only 3D has. It is blended.",
                    written.shader
                );
                AlphaMode2d::Blend
            }
        };
        Self { shader, parameters, alpha_mode, bound: None }
    }

    fn parts(&self) -> (&Handle<Shader>, &Parameters, Option<&Arc<Bound>>) {
        (&self.shader, &self.parameters, self.bound.as_ref())
    }

    fn parts_mut(&mut self) -> (&Handle<Shader>, &mut Parameters, &mut Option<Arc<Bound>>) {
        (&self.shader, &mut self.parameters, &mut self.bound)
    }
}

engine::bind_by_reflection!(ShaderMaterial2d, ShaderKey, BindGroupSources<'static>);

impl Material2d for ShaderMaterial2d {
    fn alpha_mode(&self) -> AlphaMode2d {
        self.alpha_mode
    }

    fn specialize(
        #[cfg(bevy_0_20)] _: &bevy::sprite_render::Material2dPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: Material2dKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        key.bind_group_data.use_layout(descriptor, Self::GROUP);
        key.bind_group_data.use_shader(descriptor);
        use_variants(descriptor);
        Ok(())
    }
}
