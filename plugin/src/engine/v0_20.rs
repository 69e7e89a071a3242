//! What is particular to Bevy 0.20. The module for Bevy 0.19 has the same items.

use std::borrow::Cow;

use bevy::{
    asset::AssetPath,
    material::descriptor::{ComputePipelineDescriptor, FragmentState, VertexState},
    prelude::*,
    render::render_resource::{PipelineCache, TextureView},
    shader::{ShaderImport, Source},
};
use shader_kiln::{Defs, Language, pipeline_constant};

use super::stubs::private_path;
use crate::{assets::ShaderId, pipeline::MaterialKind};

/// What an observer is given when a component is inserted.
pub(crate) type OnInsert<'w, 't, C> = On<'w, 't, Insert<C>>;

/// The depth texture of a camera.
pub(crate) type ViewDepth = bevy::render::view::ViewDepthStencilTexture;

/// The view of a depth texture and its number of samples, if a shader may read it.
pub(crate) fn bindable_depth(depth: &ViewDepth) -> Option<(&TextureView, u32)> {
    let (texture, view) =
        (depth.texture(), depth.attachment.depth_stencil_views().depth_only_view()?);
    texture
        .usage()
        .contains(wgpu::TextureUsages::TEXTURE_BINDING)
        .then(|| (view, texture.sample_count()))
}

/// Bevy's own shader for the prepass and for shadows.
#[cfg(feature = "pbr")]
pub(crate) const PREPASS_SHADER: &str = "embedded://bevy_pbr/prepass/prepass.wesl";

/// The language that has imports and defs.
pub(super) const DIALECT: Language = Language::Wesl;

/// The extensions of the shaders that Bevy's own loader gives as text, and that we can compile.
pub(super) const TEXT_EXTENSIONS: &[&str] = &["wgsl", "wesl"];

/// Whether Bevy follows a ring of imports for ever.
pub(super) const LOOPS_ON_IMPORT_CYCLES: bool = false;

/// We compile every language that Bevy does.
pub(super) fn is_only_for_bevy(_: &AssetPath<'_>) -> bool {
    false
}

/// Whether a shader is in a language that Bevy's own loader reads less well than ours.
pub(super) fn is_better_loaded_by_us(_: &Shader) -> bool {
    false
}

pub(super) fn new_cache(_: &World, device: wgpu::Device) -> PipelineCache {
    PipelineCache::new(device.into(), true)
}

/// The defs that say how many storage buffers a shader may have.
pub(super) fn storage_buffer_defs(count: u32) -> Defs {
    let name = "AVAILABLE_STORAGE_BUFFER_BINDINGS";
    let flags = [3, 6].map(|least| (format!("{name}__GE_{least}"), (count >= least).into()));
    flags.into_iter().chain([(name.to_owned(), count.into())]).collect()
}

/// Whether the defs that Bevy gives every shader win over a shader's own.
pub(super) const GLOBAL_DEFS_WIN: bool = false;

/// The part of a pipeline's descriptor that has one stage's constants.
pub(super) trait HasConstants {
    fn constants(&self) -> &[(Cow<'static, str>, f64)];
}

macro_rules! has_constants {
    ($($stage:ty),*) => {
        $(impl HasConstants for $stage {
            fn constants(&self) -> &[(Cow<'static, str>, f64)] {
                &self.constants
            }
        })*
    };
}

has_constants!(VertexState, FragmentState, ComputePipelineDescriptor);

/// A stage's constants as defs.
pub(super) fn constants_of(stage: &impl HasConstants) -> Defs {
    stage.constants().iter().map(|(key, value)| pipeline_constant(key, *value)).collect()
}

/// A def's name as Bevy holds it.
pub(super) fn def_name(name: &str) -> Cow<'static, str> {
    name.to_owned().into()
}

/// Bevy's form of a shader that is text.
pub(super) fn text_shader(text: String, language: Language, path: String) -> Shader {
    match language {
        Language::Wesl => Shader::from_wesl(text, path),
        _ => Shader::from_wgsl(text, path),
    }
}

/// How Bevy's form of a shader lists an import of the file at an asset path.
pub(super) fn import_of(file: &str) -> ShaderImport {
    ShaderImport::AssetPath(format!("/{}", file.rsplit_once('.').map_or(file, |(stem, _)| stem)))
}

/// The text and language of a shader that is not the game's, if we can compile it.
pub(super) fn text_of(shader: &Shader) -> Option<(&str, Language)> {
    // The core finds a shader's neighbours from its path, so that must be what names the module.
    let is_named_by_path =
        || Shader::from_wesl("", shader.path.as_str()).import_path == shader.import_path;
    match &shader.source {
        Source::Wgsl(text) => Some((text, Language::Wgsl)),
        Source::Wesl(text) if is_named_by_path() => Some((text, Language::Wesl)),
        _ => None,
    }
}

/// The text of a shader that is not the game's, if the shaders that we compile can import it.
pub(super) fn text_as_module(shader: &Shader) -> Option<&str> {
    matches!(shader.source, Source::Wesl(_)).then(|| shader.source.as_str())
}

/// The name under which the core knows a module.
pub(super) fn module_name(import: &ShaderImport) -> String {
    match import {
        ShaderImport::Custom(name) => name.clone(),
        ShaderImport::AssetPath(path) => {
            let components = path.split('/').filter(|component| !component.is_empty());
            ["package"].into_iter().chain(components).collect::<Vec<_>>().join("::")
        }
    }
}

/// An empty shader that others can import by a name.
pub(super) fn empty_module(name: &str) -> Shader {
    Shader { import_path: ShaderImport::Custom(name.to_owned()), ..Shader::from_wgsl("", name) }
}

/// The import path for a shader in a slot, under which nothing imports it.
pub(super) fn import_path_in_slot(shader: &Shader, slot: ShaderId) -> ShaderImport {
    // WESL finds its imports from its own path, so only the last name in that may change.
    let suffix = private_path(slot).replace([':', '/'], "");
    match (&shader.source, &shader.import_path) {
        (Source::Wesl(_), ShaderImport::Custom(name)) if name.contains("::") => {
            ShaderImport::Custom(format!("{name}#{suffix}"))
        }
        (Source::Wesl(_), ShaderImport::AssetPath(path)) => {
            ShaderImport::AssetPath(format!("{path}#{suffix}"))
        }
        (Source::Wesl(_), package) => package.clone(),
        _ => ShaderImport::AssetPath(private_path(slot)),
    }
}

/// The error look's fragment shader, around the one for a pass that has a colour target.
pub(super) fn error_look_fragment(with_colour: &str) -> String {
    format!("@if(PREPASS_PIPELINE) @fragment fn fragment() {{}}\n@else {with_colour}\n")
}

/// The declarations of the error look's vertex shader, and its clip position.
pub(super) fn error_look_vertex(kind: MaterialKind) -> (String, &'static str) {
    let (functions, to_clip) = match kind {
        MaterialKind::Mesh3d => ("bevy_pbr::render::mesh_functions", "mesh_position_local_to_clip"),
        MaterialKind::Mesh2d => {
            ("bevy_sprite_render::mesh2d::functions", "mesh2d_position_local_to_clip")
        }
        MaterialKind::Ui => {
            let view = "@group(0) @binding(0) var<uniform> view: bevy_render::view::View;";
            return (view.to_owned(), "view.clip_from_world * vec4(position, 1.0)");
        }
    };
    let declarations = format!(
        "import {functions}::{{get_metadata, get_world_from_local, {to_clip} as to_clip}};
        fn plain(position: vec3<f32>, instance: u32) -> vec3<f32> {{
            @if(VERTEX_POSITIONS_COMPRESSED) {{
                let bounds = get_metadata(instance);
                return bounds.aabb_center + bounds.aabb_half_extents * position;
            }}
            @else return position;
        }}"
    );
    (declarations, "to_clip(get_world_from_local(instance), vec4(plain(position, instance), 1.0))")
}
