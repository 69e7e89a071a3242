//! What is particular to Bevy 0.19. The module for Bevy 0.20 has the same items.

use bevy::{
    asset::AssetPath,
    prelude::*,
    render::render_resource::{PipelineCache, TextureView},
    shader::{ShaderImport, Source},
};
use shader_kiln::{Defs, Language};

use super::stubs::private_path;
use crate::{assets::ShaderId, pipeline::MaterialKind};

/// What an observer is given when a component is inserted.
pub(crate) type OnInsert<'w, 't, C> = On<'w, 't, Insert, C>;

/// The depth texture of a camera.
pub(crate) type ViewDepth = bevy::render::view::ViewDepthTexture;

/// The view of a depth texture and its number of samples, if a shader may read it.
pub(crate) fn bindable_depth(depth: &ViewDepth) -> Option<(&TextureView, u32)> {
    let (texture, view) = (&depth.texture, depth.view());
    texture
        .usage()
        .contains(wgpu::TextureUsages::TEXTURE_BINDING)
        .then(|| (view, texture.sample_count()))
}

/// Bevy's own shader for the prepass and for shadows.
#[cfg(feature = "pbr")]
pub(crate) const PREPASS_SHADER: &str = "embedded://bevy_pbr/prepass/prepass.wgsl";

/// The language that has imports and defs.
pub(super) const DIALECT: Language = Language::Wgsl;

/// The extensions of the shaders that Bevy's own loader gives as text, and that we can compile.
pub(super) const TEXT_EXTENSIONS: &[&str] = &["wgsl"];

/// Whether Bevy follows a ring of imports for ever.
pub(super) const LOOPS_ON_IMPORT_CYCLES: bool = true;

/// Only Bevy can compile WESL, which it does behind a cargo feature.
pub(super) fn is_only_for_bevy(path: &AssetPath<'_>) -> bool {
    path.path().extension().is_some_and(|extension| extension == "wesl")
}

/// Whether a shader is in a language that Bevy's own loader reads less well than ours.
pub(super) fn is_better_loaded_by_us(shader: &Shader) -> bool {
    matches!(shader.source, Source::Glsl(..))
}

pub(super) fn new_cache(world: &World, device: wgpu::Device) -> PipelineCache {
    let adapter = world.resource::<bevy::render::renderer::RenderAdapter>().clone();
    PipelineCache::new(device.into(), adapter, true)
}

/// The defs that say how many storage buffers a shader may have.
pub(super) fn storage_buffer_defs(count: u32) -> Defs {
    [("AVAILABLE_STORAGE_BUFFER_BINDINGS".to_owned(), count.into())].into()
}

/// Whether the defs that Bevy gives every shader win over a shader's own.
pub(super) const GLOBAL_DEFS_WIN: bool = true;

/// A stage's constants as defs. A stage has none in this version.
pub(super) fn constants_of<Stage>(_: &Stage) -> Defs {
    Defs::new()
}

/// A def's name as Bevy holds it.
pub(super) fn def_name(name: &str) -> String {
    name.to_owned()
}

/// Bevy's form of a shader that is text.
pub(super) fn text_shader(text: String, _: Language, path: String) -> Shader {
    Shader::from_wgsl(text, path)
}

/// How Bevy's form of a shader lists an import of the file at an asset path.
pub(super) fn import_of(file: &str) -> ShaderImport {
    ShaderImport::AssetPath(file.to_owned())
}

/// The text and language of a shader that is not the game's, if we can compile it.
pub(super) fn text_of(shader: &Shader) -> Option<(&str, Language)> {
    match &shader.source {
        Source::Wgsl(text) if shader.additional_imports.is_empty() => Some((text, Language::Wgsl)),
        _ => None,
    }
}

/// The text of a shader that is not the game's, if the shaders that we compile can import it.
pub(super) fn text_as_module(shader: &Shader) -> Option<&str> {
    text_of(shader).map(|(text, _)| text)
}

/// The name under which the core knows a module.
pub(super) fn module_name(import: &ShaderImport) -> String {
    import.module_name().into_owned()
}

/// An empty shader that others can import by a name.
pub(super) fn empty_module(name: &str) -> Shader {
    Shader::from_wgsl(format!("#define_import_path {name}"), name)
}

/// The import path for a shader in a slot, under which nothing imports it.
pub(super) fn import_path_in_slot(shader: &Shader, slot: ShaderId) -> ShaderImport {
    match shader.source {
        // WESL finds its imports from its own path.
        Source::Wesl(_) => shader.import_path.clone(),
        _ => ShaderImport::AssetPath(private_path(slot)),
    }
}

/// The error look's fragment shader, around the one for a pass that has a colour target.
pub(super) fn error_look_fragment(with_colour: &str) -> String {
    format!("#ifdef PREPASS_PIPELINE\n@fragment fn fragment() {{}}\n#else\n{with_colour}\n#endif\n")
}

/// The declarations of the error look's vertex shader, and its clip position.
pub(super) fn error_look_vertex(kind: MaterialKind) -> (String, &'static str) {
    let (declarations, clip_position) = match kind {
        MaterialKind::Mesh3d => (
            "#import bevy_pbr::mesh_functions::{get_world_from_local, mesh_position_local_to_clip}",
            "mesh_position_local_to_clip(get_world_from_local(instance), vec4(position, 1.0))",
        ),
        MaterialKind::Mesh2d => (
            "#import bevy_sprite::mesh2d_functions::{get_world_from_local, mesh2d_position_local_to_clip}",
            "mesh2d_position_local_to_clip(get_world_from_local(instance), vec4(position, 1.0))",
        ),
        MaterialKind::Ui => (
            "#import bevy_render::view::View\n@group(0) @binding(0) var<uniform> view: View;",
            "view.clip_from_world * vec4(position, 1.0)",
        ),
    };
    (declarations.to_owned(), clip_position)
}
