//! The scene's materials. Nothing here knows of the kiln: each names a file, as in stock Bevy.

use bevy::{
    pbr::{ExtendedMaterial, MaterialExtension},
    prelude::*,
    render::render_resource::AsBindGroup,
    shader::ShaderRef,
};

pub type Glazed = ExtendedMaterial<StandardMaterial, Glaze>;

pub fn plugin(app: &mut App) {
    app.add_plugins((
        MaterialPlugin::<Glazed>::default(),
        MaterialPlugin::<Ember>::default(),
        MaterialPlugin::<Lustre>::default(),
        MaterialPlugin::<Plate>::default(),
        UiMaterialPlugin::<Banner>::default(),
    ));
}

/// WGSL that imports Bevy's PBR.
#[derive(Asset, TypePath, AsBindGroup, Clone)]
pub struct Glaze {
    #[uniform(100)]
    pub colour: LinearRgba,
}

impl MaterialExtension for Glaze {
    fn fragment_shader() -> ShaderRef {
        if cfg!(bevy_0_20) { "shaders/glaze.wesl" } else { "shaders/glaze.wgsl" }.into()
    }
}

/// GLSL with an include and a texture.
#[derive(Asset, TypePath, AsBindGroup, Clone)]
pub struct Ember {
    #[texture(0)]
    #[sampler(1)]
    pub cracks: Handle<Image>,
}

impl Material for Ember {
    fn fragment_shader() -> ShaderRef {
        "shaders/ember.frag".into()
    }
}

/// HLSL with both stages in one file.
#[derive(Asset, TypePath, AsBindGroup, Clone)]
pub struct Lustre {
    #[uniform(0)]
    pub metal: LinearRgba,
}

impl Material for Lustre {
    fn vertex_shader() -> ShaderRef {
        "shaders/lustre.hlsl".into()
    }

    fn fragment_shader() -> ShaderRef {
        "shaders/lustre.hlsl".into()
    }
}

/// GLSL that needs doubles. `kiln.ron` names its fallback.
#[derive(Asset, TypePath, AsBindGroup, Clone)]
pub struct Plate {
    #[uniform(0)]
    pub ink: LinearRgba,
}

impl Material for Plate {
    fn fragment_shader() -> ShaderRef {
        "shaders/plate.frag".into()
    }
}

/// A UI material.
#[derive(Asset, TypePath, AsBindGroup, Clone)]
pub struct Banner {
    #[uniform(0)]
    pub glow: LinearRgba,
}

impl UiMaterial for Banner {
    fn fragment_shader() -> ShaderRef {
        if cfg!(bevy_0_20) { "shaders/banner.wesl" } else { "shaders/banner.wgsl" }.into()
    }
}
