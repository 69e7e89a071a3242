//! A fragment shader that runs over a camera's picture.

mod render;

use std::sync::Arc;

use bevy::{
    prelude::*,
    render::{RenderApp, render_resource::TextureUsages, renderer::RenderDevice},
};

use super::{
    ParameterValue, Parameters,
    bound::{Binder, Bound, require_kiln},
    fullscreen::GROUP,
};
use crate::{coordinator::Coordinator, status::ParameterOwner};

/// Draws [`PostEffect`]s.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct PostEffectPlugin;

impl Plugin for PostEffectPlugin {
    fn build(&self, app: &mut App) {
        app.register_type::<PostEffect>().add_systems(
            PostUpdate,
            (bind_effects, keep_depth).chain().run_if(resource_exists::<Coordinator>),
        );
        if let Some(render_app) = app.get_sub_app_mut(RenderApp) {
            render::install(render_app);
        }
    }

    fn cleanup(&self, app: &mut App) {
        require_kiln(app, "PostEffectPlugin");
    }
}

/// Runs a fragment shader over the picture of the 3D or 2D camera that it is on, before tone mapping.
///
/// The shader includes `<bevy/post_effect_io.glsl>` or its like, and declares its parameters as a
/// material's does. While it has no version that works, the picture stays as it is.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_shader_kiln::material::PostEffect;
/// fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
///     let vignette = PostEffect::new(assets.load("vignette.frag")).with("strength", 0.6);
///     commands.spawn((Camera3d::default(), vignette));
/// }
/// ```
#[derive(Component, Clone, Debug, Default, Reflect)]
#[reflect(Component, Clone, Debug, Default)]
#[cfg_attr(target_arch = "wasm32", reflect(no_auto_register))]
pub struct PostEffect {
    /// The fragment shader.
    pub shader: Handle<Shader>,
    /// The values for the shader's uniforms and textures.
    pub parameters: Parameters,
    #[reflect(ignore, clone)]
    bound: Option<Arc<Bound>>,
    /// Whether it has changed since it was bound.
    #[reflect(ignore)]
    is_due: bool,
}

impl PostEffect {
    /// An effect with the shader's defaults.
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
}

fn bind_effects(
    mut effects: Query<(Entity, &mut PostEffect)>,
    mut removed: RemovedComponents<PostEffect>,
    mut binder: Binder,
) {
    for camera in removed.read() {
        binder.report(ParameterOwner::Camera(camera), Vec::new());
    }
    for (camera, mut effect) in &mut effects {
        let has_changed = effect.is_changed() || binder.has_new_layouts();
        let PostEffect { shader, parameters, bound, is_due } = effect.bypass_change_detection();
        *is_due |= has_changed;
        if *is_due && let Some(layout) = binder.ready_layout(shader, parameters, GROUP) {
            *bound = Some(binder.bind(ParameterOwner::Camera(camera), shader, parameters, layout));
            *is_due = false;
        }
    }
}

/// Lets a shader read the depth texture of each camera whose effect asks for it.
fn keep_depth(
    mut cameras: Query<(&PostEffect, &mut Camera3d, &Msaa)>,
    device: Option<Res<RenderDevice>>,
) {
    // WebGL 2 can bind no multisampled texture.
    let is_webgl2 =
        device.is_some_and(|device| device.limits().max_storage_buffers_per_shader_stage == 0);
    for (effect, mut camera, msaa) in &mut cameras {
        let usages = TextureUsages::from(camera.depth_texture_usages);
        let can_be_bound = !is_webgl2 || *msaa == Msaa::Off;
        if effect.bound.as_ref().is_some_and(|bound| bound.layout.traits().reads_screen_depth)
            && usages.contains(TextureUsages::TEXTURE_BINDING) != can_be_bound
        {
            camera.depth_texture_usages = (usages ^ TextureUsages::TEXTURE_BINDING).into();
        }
    }
}
