//! Runs Shadertoy shaders as they were written. [`ShadertoyMaterial`] paints one image shader on a mesh,
//! and [`ShadertoyPlayer`] draws a whole project, with its buffers, into an image.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_shader_kiln::{
//!     ShaderKilnPlugin,
//!     shadertoy::{ShadertoyMaterial, ShadertoyPlugin},
//! };
//!
//! fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
//!     let material = ShadertoyMaterial::new(assets.load("shaders/clouds.glsl"))
//!         .with_channel(0, assets.load("textures/noise.png"))
//!         .with_resolution(Vec2::new(640.0, 360.0));
//!     let screen = Mesh::from(Rectangle::new(16.0, 9.0));
//!     commands.spawn((Mesh3d(assets.add(screen)), MeshMaterial3d(assets.add(material))));
//! }
//!
//! App::new()
//!     .add_plugins((DefaultPlugins, ShaderKilnPlugin::default(), ShadertoyPlugin::default()))
//!     .add_systems(Startup, spawn)
//!     .run();
//! ```

mod inputs;
mod player;
mod project;

use bevy::{
    mesh::MeshVertexBufferLayoutRef,
    pbr::{MaterialPipeline, MaterialPipelineKey},
    prelude::*,
    render::{
        render_asset::RenderAssets,
        render_resource::{
            AsBindGroup, AsBindGroupShaderType, RenderPipelineDescriptor,
            SpecializedMeshPipelineError,
        },
        texture::GpuImage,
    },
};

use inputs::Uniform;
pub use player::ShadertoyPlayer;
pub use project::ShadertoyProject;

/// Draws [`ShadertoyMaterial`]s and [`ShadertoyPlayer`]s, and feeds them the mouse and the date.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct ShadertoyPlugin;

impl Plugin for ShadertoyPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins(MaterialPlugin::<ShadertoyMaterial>::default())
            .init_asset::<ShadertoyProject>()
            .register_asset_loader(project::ProjectLoader)
            .init_resource::<inputs::Pointer>()
            .add_systems(Update, (inputs::follow_pointer, inputs::feed).chain());
        player::install(app);
    }
}

/// Paints a Shadertoy shader across a mesh's UVs, unlit. `iTime` is Bevy's `globals.time`.
#[derive(Asset, TypePath, AsBindGroup, Clone, Debug)]
#[bind_group_data(ShadertoyKey)]
#[uniform(0, Uniform)]
pub struct ShadertoyMaterial {
    /// A GLSL file with `mainImage`.
    pub shader: Handle<Shader>,
    /// `iResolution`. With `None`, it is the size of the camera's viewport.
    pub resolution: Option<Vec2>,
    /// `iChannel0`. An empty channel is white.
    #[texture(1)]
    #[sampler(2)]
    pub channel0: Option<Handle<Image>>,
    /// `iChannel1`.
    #[texture(3)]
    #[sampler(4)]
    pub channel1: Option<Handle<Image>>,
    /// `iChannel2`.
    #[texture(5)]
    #[sampler(6)]
    pub channel2: Option<Handle<Image>>,
    /// `iChannel3`.
    #[texture(7)]
    #[sampler(8)]
    pub channel3: Option<Handle<Image>>,
    mouse: Vec4,
    date_at_time_zero: Vec4,
}

/// What tells the pipelines of two [`ShadertoyMaterial`]s apart.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ShadertoyKey(Handle<Shader>);

impl ShadertoyMaterial {
    /// A material with empty channels.
    pub fn new(shader: Handle<Shader>) -> Self {
        Self {
            shader,
            resolution: None,
            channel0: None,
            channel1: None,
            channel2: None,
            channel3: None,
            mouse: Vec4::ZERO,
            date_at_time_zero: Vec4::ZERO,
        }
    }

    /// Sets `iResolution`, for a mesh that does not fill the viewport.
    #[must_use]
    pub fn with_resolution(mut self, pixels: Vec2) -> Self {
        self.resolution = Some(pixels);
        self
    }

    /// Puts an image in a channel, from 0 to 3. Any other number is logged as an error.
    #[must_use]
    pub fn with_channel(mut self, channel: usize, image: Handle<Image>) -> Self {
        match [&mut self.channel0, &mut self.channel1, &mut self.channel2, &mut self.channel3]
            .into_iter()
            .nth(channel)
        {
            Some(slot) => *slot = Some(image),
            None => error!("Shadertoy has channels 0 to 3, and no channel {channel}"),
        }
        self
    }
}

impl From<&ShadertoyMaterial> for ShadertoyKey {
    fn from(material: &ShadertoyMaterial) -> Self {
        Self(material.shader.clone())
    }
}

impl AsBindGroupShaderType<Uniform> for ShadertoyMaterial {
    fn as_bind_group_shader_type(&self, images: &RenderAssets<GpuImage>) -> Uniform {
        let is_srgb = |channel: &Option<Handle<Image>>| {
            let image = channel.as_ref().and_then(|handle| images.get(handle));
            image.is_some_and(|image| image.texture.format().is_srgb())
        };
        let channels = [&self.channel3, &self.channel2, &self.channel1, &self.channel0];
        Uniform {
            resolution: self.resolution.unwrap_or_default(),
            srgb_channels: channels
                .into_iter()
                .fold(0u8, |bits, channel| bits << 1 | u8::from(is_srgb(channel)))
                .into(),
            mouse: self.mouse,
            date_at_time_zero: self.date_at_time_zero,
        }
    }
}

impl Material for ShadertoyMaterial {
    fn specialize(
        _: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        // Depth, normals and shadows keep Bevy's own shaders.
        let is_prepass = descriptor.vertex.shader_defs.contains(&"PREPASS_PIPELINE".into());
        if let Some(fragment) = descriptor.fragment.as_mut().filter(|_| !is_prepass) {
            fragment.shader = key.bind_group_data.0;
        }
        Ok(())
    }
}
