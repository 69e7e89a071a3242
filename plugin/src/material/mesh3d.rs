//! The 3D material.

use std::sync::Arc;

use bevy::{
    material::OpaqueRendererMethod,
    mesh::MeshVertexBufferLayoutRef,
    pbr::{MaterialPipeline, MaterialPipelineKey, MeshPipelineKey},
    prelude::*,
    render::render_resource::{
        Face, FragmentState, RenderPipelineDescriptor, SpecializedMeshPipelineError,
    },
    shader::{ShaderDefVal, ShaderRef},
};
use shader_kiln::{
    material::{self as file, MaterialFile},
    reflection::ShaderTraits,
};

use super::{
    ParameterValue, Parameters,
    assets::{self, ReflectedMaterial, ShaderKey, add_def},
    bind_group::BindGroupSources,
    bound::{Bound, require_kiln},
};
use crate::engine;

/// Draws [`ShaderMaterial`]s, and loads them from `*.material.ron`.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct ShaderMaterialPlugin;

impl Plugin for ShaderMaterialPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins(MaterialPlugin::<ShaderMaterial>::default())
            .register_asset_reflect::<ShaderMaterial>();
        assets::install::<ShaderMaterial>(app);
    }

    fn cleanup(&self, app: &mut App) {
        require_kiln(app, "ShaderMaterialPlugin");
    }
}

/// A 3D material whose parameters are those that its shader declares.
///
/// With a surface shader it is lit by Bevy, in every pass. With a plain fragment shader it draws what
/// that writes, and Bevy's own shaders draw its depth and its shadow. Materials that have the same
/// shader, alpha mode and sides share their pipelines.
#[derive(Asset, Clone, Debug, Default, Reflect)]
#[reflect(Clone, Debug, Default)]
#[cfg_attr(target_arch = "wasm32", reflect(no_auto_register))]
pub struct ShaderMaterial {
    /// A surface shader, or a fragment shader that may have a vertex stage in the same file.
    pub shader: Handle<Shader>,
    /// The values for the shader's uniforms and textures.
    pub parameters: Parameters,
    /// What becomes of the alpha. A surface shader can `discard` in any mode.
    pub alpha_mode: AlphaMode,
    /// Whether back faces are drawn too, with their normals turned over.
    pub double_sided: bool,
    #[reflect(ignore, clone)]
    bound: Option<Arc<Bound>>,
}

impl ShaderMaterial {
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
    pub fn with_alpha_mode(self, alpha_mode: AlphaMode) -> Self {
        Self { alpha_mode, ..self }
    }

    /// Sets [`double_sided`](Self::double_sided).
    #[must_use]
    pub fn with_double_sided(self, double_sided: bool) -> Self {
        Self { double_sided, ..self }
    }

    fn traits(&self) -> ShaderTraits {
        self.bound.as_ref().map(|bound| bound.layout.traits()).unwrap_or_default()
    }

    fn key(&self) -> MaterialKey {
        // These are the numbers of `StandardMaterial`'s flags. A def holds no float, hence the scale.
        let (alpha_mode, alpha_cutoff) = match self.alpha_mode {
            AlphaMode::Opaque => (0, None),
            AlphaMode::Mask(cutoff) => (1, Some((cutoff.clamp(0.0, 2.0) * 65536.0).round() as u32)),
            AlphaMode::Blend => (2, None),
            AlphaMode::Premultiplied => (3, None),
            AlphaMode::Add => (4, None),
            AlphaMode::Multiply => (5, None),
            AlphaMode::AlphaToCoverage => (6, None),
        };
        MaterialKey {
            shader: ShaderKey::of(self),
            alpha_mode,
            alpha_cutoff,
            double_sided: self.double_sided,
        }
    }
}

impl ReflectedMaterial for ShaderMaterial {
    const GROUP: u32 = 3;

    fn from_file(written: &MaterialFile, shader: Handle<Shader>, parameters: Parameters) -> Self {
        let alpha_mode = match written.alpha_mode {
            file::AlphaMode::Mask(cutoff) => AlphaMode::Mask(cutoff),
            file::AlphaMode::Blend => AlphaMode::Blend,
            file::AlphaMode::Premultiplied => AlphaMode::Premultiplied,
            file::AlphaMode::AlphaToCoverage => AlphaMode::AlphaToCoverage,
            file::AlphaMode::Add => AlphaMode::Add,
            file::AlphaMode::Multiply => AlphaMode::Multiply,
            _ => AlphaMode::Opaque,
        };
        Self { shader, parameters, alpha_mode, double_sided: written.double_sided, bound: None }
    }

    fn parts(&self) -> (&Handle<Shader>, &Parameters, Option<&Arc<Bound>>) {
        (&self.shader, &self.parameters, self.bound.as_ref())
    }

    fn parts_mut(&mut self) -> (&Handle<Shader>, &mut Parameters, &mut Option<Arc<Bound>>) {
        (&self.shader, &mut self.parameters, &mut self.bound)
    }
}

/// What tells the pipelines of two [`ShaderMaterial`]s apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MaterialKey {
    shader: ShaderKey,
    alpha_mode: u32,
    alpha_cutoff: Option<u32>,
    double_sided: bool,
}

engine::bind_by_reflection!(ShaderMaterial, MaterialKey, BindGroupSources<'static>);

impl Material for ShaderMaterial {
    // Naming a shader, though it is Bevy's own, has Bevy bind the material in the passes that write only depth.
    fn prepass_vertex_shader() -> ShaderRef {
        engine::PREPASS_SHADER.into()
    }

    fn alpha_mode(&self) -> AlphaMode {
        self.alpha_mode
    }

    fn opaque_render_method(&self) -> OpaqueRendererMethod {
        let traits = self.traits();
        match traits.is_surface && !traits.needs_forward_pass {
            true => OpaqueRendererMethod::Auto,
            false => OpaqueRendererMethod::Forward,
        }
    }

    fn reads_view_transmission_texture(&self) -> bool {
        self.traits().transmits
    }

    fn specialize(
        _: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        mesh: &MeshVertexBufferLayoutRef,
        key: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let MaterialKey { shader, alpha_mode, alpha_cutoff, double_sided } = key.bind_group_data;
        let traits = shader.layout.traits();
        let is_mirrored = key.mesh_key.contains(MeshPipelineKey::INVERT_CULLING);
        let hidden_side = if is_mirrored { Face::Front } else { Face::Back };
        descriptor.primitive.cull_mode = (!double_sided).then_some(hidden_side);
        shader.use_layout(descriptor, Self::GROUP);

        if has_def(descriptor, "PREPASS_PIPELINE") {
            let cuts_out = traits.discards || has_def(descriptor, "MAY_DISCARD");
            let writes_more_than_depth =
                descriptor.fragment.as_ref().is_some_and(|fragment| !fragment.targets.is_empty());
            if !traits.is_surface || !(traits.has_vertex || cuts_out || writes_more_than_depth) {
                return Ok(());
            }
            add_normals(descriptor, mesh)?;
            if cuts_out {
                let shader_defs = descriptor.vertex.shader_defs.clone();
                descriptor.fragment.get_or_insert(FragmentState { shader_defs, ..default() });
            }
        }
        // What lets the scene show through is not in the prepass, which has the normals behind it.
        if traits.transmits
            && let Some(fragment) = &mut descriptor.fragment
        {
            fragment.shader_defs.retain(|def| *def != "LOAD_PREPASS_NORMALS".into());
        }
        shader.use_shader(descriptor);
        if traits.is_surface {
            add_def(descriptor, ShaderDefVal::UInt("SURFACE_ALPHA_MODE".into(), alpha_mode));
            if let Some(cutoff) = alpha_cutoff {
                add_def(descriptor, ShaderDefVal::UInt("SURFACE_ALPHA_CUTOFF".into(), cutoff));
            }
            if double_sided {
                add_def(descriptor, "SURFACE_DOUBLE_SIDED".into());
            }
        }
        Ok(())
    }
}

fn has_def(descriptor: &RenderPipelineDescriptor, name: &'static str) -> bool {
    descriptor.vertex.shader_defs.contains(&name.into())
}

/// Bevy gives a pass that writes only depth no normals, and a vertex may be moved along its normal.
fn add_normals(
    descriptor: &mut RenderPipelineDescriptor,
    mesh: &MeshVertexBufferLayoutRef,
) -> Result<(), SpecializedMeshPipelineError> {
    if has_def(descriptor, "NORMAL_PREPASS_OR_DEFERRED_PREPASS") {
        return Ok(());
    }
    add_def(descriptor, "NORMAL_PREPASS_OR_DEFERRED_PREPASS".into());
    for (attribute, location, def) in [
        (Mesh::ATTRIBUTE_NORMAL, 3, "VERTEX_NORMALS"),
        (Mesh::ATTRIBUTE_TANGENT, 4, "VERTEX_TANGENTS"),
    ] {
        if mesh.0.contains(attribute) {
            let added = mesh.0.get_layout(&[attribute.at_shader_location(location)])?.attributes;
            // A compressed normal or tangent is packed into two numbers.
            if added.iter().any(|found| found.format != attribute.format) {
                add_def(descriptor, format!("{def}_COMPRESSED").into());
            }
            add_def(descriptor, def.into());
            descriptor
                .vertex
                .buffers
                .iter_mut()
                .take(1)
                .for_each(|buffer| buffer.attributes.extend(&added));
        }
    }
    Ok(())
}
