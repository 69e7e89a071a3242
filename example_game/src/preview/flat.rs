//! Fills the frame with a fragment shader, a Shadertoy shader or a Shadertoy project.

use bevy::{
    camera::ScalingMode,
    core_pipeline::tonemapping::{DebandDither, Tonemapping},
    mesh::MeshVertexBufferLayoutRef,
    pbr::{MaterialPipeline, MaterialPipelineKey},
    prelude::*,
    render::render_resource::{
        AsBindGroup, RenderPipelineDescriptor, SpecializedMeshPipelineError,
    },
};
use bevy_shader_kiln::shadertoy::{ShadertoyMaterial, ShadertoyPlayer, ShadertoyProject};

/// A UI node that shows a project.
#[derive(Component)]
struct Screen {
    project: Handle<ShadertoyProject>,
    /// The size at which the project is playing, once it is.
    size: Option<UVec2>,
}

#[derive(Asset, TypePath, AsBindGroup, Clone)]
#[bind_group_data(Fragment)]
struct Canvas {
    #[uniform(0)]
    colour: Vec4,
    /// With none, Bevy binds a white one.
    #[texture(1)]
    #[sampler(2)]
    texture: Option<Handle<Image>>,
    fragment: Handle<Shader>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Fragment(Handle<Shader>);

impl From<&Canvas> for Fragment {
    fn from(canvas: &Canvas) -> Self {
        Self(canvas.fragment.clone())
    }
}

impl Material for Canvas {
    fn enable_prepass() -> bool {
        false
    }

    fn enable_shadows() -> bool {
        false
    }

    fn specialize(
        _: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        if let Some(fragment) = &mut descriptor.fragment {
            fragment.shader = key.bind_group_data.0;
        }
        Ok(())
    }
}

pub fn plugin(app: &mut App) {
    app.add_plugins(MaterialPlugin::<Canvas>::default()).add_systems(Update, play_at_frame_size);
}

pub fn spawn_fragment(commands: &mut Commands, server: &AssetServer, fragment: Handle<Shader>) {
    spawn_square(commands, server, Canvas { colour: Vec4::ONE, texture: None, fragment });
}

pub fn spawn_shadertoy(commands: &mut Commands, server: &AssetServer, shader: Handle<Shader>) {
    spawn_square(commands, server, ShadertoyMaterial::new(shader));
}

pub fn spawn_project(commands: &mut Commands, project: Handle<ShadertoyProject>) {
    commands.spawn(camera());
    let whole_frame = Node { width: percent(100), height: percent(100), ..default() };
    commands.spawn((Screen { project, size: None }, whole_frame));
}

fn spawn_square(commands: &mut Commands, server: &AssetServer, material: impl Material) {
    commands.spawn(camera());
    let square = Mesh3d(server.add(Rectangle::new(2.0, 2.0).into()));
    commands.spawn((square, MeshMaterial3d(server.add(material))));
}

fn camera() -> impl Bundle {
    let scaling_mode = ScalingMode::Fixed { width: 2.0, height: 2.0 };
    (
        Camera3d::default(),
        Projection::from(OrthographicProjection {
            scaling_mode,
            ..OrthographicProjection::default_3d()
        }),
        Transform::from_xyz(0.0, 0.0, 5.0),
        (Tonemapping::None, DebandDither::Disabled, Msaa::Off),
    )
}

/// A player has one size, so the project starts over when the window is resized.
fn play_at_frame_size(
    mut commands: Commands,
    screen: Single<(Entity, &mut Screen)>,
    camera: Single<&Camera>,
    mut images: ResMut<Assets<Image>>,
) {
    let (entity, mut screen) = screen.into_inner();
    if let Some(size) = camera.physical_target_size().filter(|size| screen.size != Some(*size)) {
        screen.size = Some(size);
        let player = ShadertoyPlayer::new(screen.project.clone(), size, &mut images);
        commands.entity(entity).insert((ImageNode::new(player.image().clone()), player));
    }
}
