//! Plays a Shadertoy project into an image.

mod render;

use std::sync::Arc;

use bevy::{
    prelude::*,
    render::{RenderApp, render_resource::TextureFormat},
};

use super::{ShadertoyProject, project::Tab};
use crate::{
    coordinator::Coordinator,
    layouts::Layout,
    material::{Binder, fullscreen::GROUP},
    scene::SceneWatch,
};

/// Draws a Shadertoy project into an image in every frame, for a mesh, a sprite or a UI node to show.
///
/// `iFrame` and `iTime` start from zero once every tab is ready, so a buffer that sets itself up in its
/// first frame works. They start over, with empty buffers, when the project's file is saved.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_shader_kiln::shadertoy::ShadertoyPlayer;
/// fn spawn(mut commands: Commands, assets: Res<AssetServer>, mut images: ResMut<Assets<Image>>) {
///     let player = ShadertoyPlayer::new(assets.load("smoke/shadertoy.ron"), UVec2::new(640, 360), &mut images);
///     commands.spawn((ImageNode::new(player.image().clone()), player));
/// }
/// ```
#[derive(Component, Clone, Debug)]
pub struct ShadertoyPlayer {
    /// The project that is played.
    pub project: Handle<ShadertoyProject>,
    image: Handle<Image>,
    /// The project's tabs, once each has its layout.
    loaded: Option<LoadedTabs>,
}

#[derive(Clone, Debug)]
struct LoadedTabs {
    tabs: Arc<[Tab]>,
    layouts: Vec<Arc<Layout>>,
}

impl ShadertoyPlayer {
    /// Adds an image of a size, which is `iResolution` and the size of every buffer.
    pub fn new(project: Handle<ShadertoyProject>, size: UVec2, images: &mut Assets<Image>) -> Self {
        let UVec2 { x: width, y: height } = size.max(UVec2::ONE);
        let mut image =
            Image::new_target_texture(width, height, TextureFormat::Rgba8UnormSrgb, None);
        image.texture_descriptor.usage |= wgpu::TextureUsages::COPY_SRC;
        Self { project, image: images.add(image), loaded: None }
    }

    /// What the Image tab has drawn.
    pub fn image(&self) -> &Handle<Image> {
        &self.image
    }
}

pub(super) fn install(app: &mut App) {
    let systems = (follow_projects, wait_for_projects).run_if(resource_exists::<Coordinator>);
    app.add_systems(PostUpdate, systems.run_if(any_with_component::<ShadertoyPlayer>));
    if let Some(render_app) = app.get_sub_app_mut(RenderApp) {
        render::install(render_app);
    }
}

fn follow_projects(
    mut players: Query<&mut ShadertoyPlayer>,
    projects: Res<Assets<ShadertoyProject>>,
    mut binder: Binder,
) {
    for mut player in &mut players {
        let Some(ShadertoyProject { tabs }) = projects.get(&player.project) else { continue };
        // Every layout is asked for before any is missed, so that the tabs compile at the same time.
        let layouts: Vec<_> = tabs.iter().map(|tab| binder.layout(&tab.shader, GROUP)).collect();
        if let Some(layouts) = layouts.into_iter().collect() {
            player.bypass_change_detection().loaded =
                Some(LoadedTabs { tabs: tabs.clone(), layouts });
        }
    }
}

fn wait_for_projects(
    players: Query<&ShadertoyPlayer>,
    server: Res<AssetServer>,
    mut scene: ResMut<SceneWatch>,
) {
    if players.iter().any(|player| server.load_state(&player.project).is_loading()) {
        scene.expect_pipelines();
    }
}
