//! Turns a material's parameters into the bytes and the images that its shader's layout asks for.

use std::sync::Arc;

use bevy::{ecs::system::SystemParam, prelude::*, render::render_resource::TextureViewDimension};
use shader_kiln::{
    Diagnostic,
    material::{DefaultTexture, ParameterKind, SourceLine},
};

use super::{ParameterValue, Parameters};
use crate::{
    coordinator::{Coordinator, Message},
    layouts::{Layout, Layouts},
    scene::SceneWatch,
    status::{ParameterOwner, ShaderKiln},
};

/// All that the render world needs of a material or an effect.
#[derive(Debug)]
pub(crate) struct Bound {
    pub shader: Handle<Shader>,
    pub layout: Arc<Layout>,
    /// The binding and the bytes of each uniform buffer.
    pub buffers: Vec<(u32, Vec<u8>)>,
    pub textures: Vec<BoundTexture>,
}

#[derive(Debug)]
pub(crate) struct BoundTexture {
    pub binding: u32,
    pub dimension: TextureViewDimension,
    pub default: DefaultTexture,
    /// The image, with the parameter's name and the line that set it.
    pub image: Option<(Handle<Image>, String, SourceLine)>,
}

/// Binds parameters in the main world.
#[derive(SystemParam)]
pub(crate) struct Binder<'w> {
    layouts: ResMut<'w, Layouts>,
    kiln: ResMut<'w, ShaderKiln>,
    scene: ResMut<'w, SceneWatch>,
    coordinator: Res<'w, Coordinator>,
    server: Res<'w, AssetServer>,
}

/// Logs an error if a plugin that binds parameters is in an app where it cannot work.
pub(super) fn require_kiln(app: &App, plugin: &str) {
    if !app.world().contains_resource::<Coordinator>() {
        error!("{plugin} draws nothing without DefaultPlugins and ShaderKilnPlugin.");
    }
}

impl Binder<'_> {
    /// Whether any layout has changed since this system last ran.
    pub fn has_new_layouts(&self) -> bool {
        self.layouts.is_changed()
    }

    /// The layout of a shader's live version. Until there is one, the scene counts as loading.
    pub fn layout(&mut self, shader: &Handle<Shader>, group: u32) -> Option<Arc<Layout>> {
        let key = (shader.id(), group);
        let known = self.layouts.bypass_change_detection().0.entry(key).or_insert_with(|| {
            self.coordinator.send(Message::LayoutWanted(key));
            None
        });
        if known.is_none() {
            self.scene.expect_pipelines();
        }
        known.clone()
    }

    /// The layout, once that and every image is there. Until then a material draws as it did before.
    pub fn ready_layout(
        &mut self,
        shader: &Handle<Shader>,
        parameters: &Parameters,
        group: u32,
    ) -> Option<Arc<Layout>> {
        let layout = self.layout(shader, group)?;
        let is_loading = |value: &ParameterValue| matches!(value, ParameterValue::Texture(Some(image)) if self.server.load_state(image).is_loading());
        if parameters.iter().any(|parameter| is_loading(&parameter.value)) {
            self.scene.expect_pipelines();
            return None;
        }
        Some(layout)
    }

    /// Binds parameters to a layout, and reports those that are wrong.
    pub fn bind(
        &mut self,
        owner: ParameterOwner,
        shader: &Handle<Shader>,
        parameters: &mut Parameters,
        layout: Arc<Layout>,
    ) -> Arc<Bound> {
        let (mut buffers, mut textures, mut errors) = Default::default();
        if let Some(reflected) = &layout.reflected {
            parameters.follow(reflected);
            let filled = reflected.fill(&parameters.assignments());
            (buffers, errors) = (filled.buffers, filled.errors);
            let bound = reflected.parameters.iter().filter_map(|declared| {
                let ParameterKind::Texture { binding, dimension, default } = declared.kind else {
                    return None;
                };
                let image = self.image(parameters, &declared.name, &mut errors);
                Some(BoundTexture { binding, dimension, default, image })
            });
            textures = bound.collect();
        }
        self.report(owner, errors);
        Arc::new(Bound { shader: shader.clone(), layout, buffers, textures })
    }

    fn image(
        &self,
        parameters: &Parameters,
        name: &str,
        errors: &mut Vec<Diagnostic>,
    ) -> Option<(Handle<Image>, String, SourceLine)> {
        let parameter = parameters.find(name)?;
        let ParameterValue::Texture(Some(image)) = &parameter.value else { return None };
        if let bevy::asset::LoadState::Failed(error) = self.server.load_state(image) {
            errors.push(
                parameter.line().error(format!("the image for `{name}` has not loaded: {error}")),
            );
            return None;
        }
        Some((image.clone(), name.to_owned(), parameter.line()))
    }

    /// Replaces the errors of a material or an effect, and logs those that nobody had before.
    pub fn report(&mut self, owner: ParameterOwner, errors: Vec<Diagnostic>) {
        if self.kiln.parameter_errors.get(&owner).map_or(&[][..], Vec::as_slice) == errors {
            return;
        }
        for error in &errors {
            if !self.kiln.parameter_errors().any(|known| known == error) {
                error!("\n{error}");
            }
        }
        match errors.is_empty() {
            true => self.kiln.parameter_errors.remove(&owner),
            false => self.kiln.parameter_errors.insert(owner, errors),
        };
    }
}
