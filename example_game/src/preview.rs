//! Fills the frame with one fragment shader.

use std::{
    fs,
    path::{Path, PathBuf},
};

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
use bevy_shader_kiln::{
    ShaderChanged,
    shadertoy::{ShadertoyMaterial, ShadertoyPlugin},
};
use shader_kiln::{Compiler, Folder, Request};

#[derive(Resource, Clone)]
pub struct PreviewPlugin {
    assets: PathBuf,
    path: String,
    is_shadertoy: bool,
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

impl PreviewPlugin {
    /// `shader` is a path under the asset folder, or a path to a file that lies in it.
    pub fn new(assets: &Path, shader: &str) -> Result<Self, String> {
        let inside = || {
            Some(
                fs::canonicalize(shader)
                    .ok()?
                    .strip_prefix(assets.canonicalize().ok()?)
                    .ok()?
                    .to_owned(),
            )
        };
        let path = match Path::new(shader) {
            path if path.is_relative() && assets.join(path).exists() => path.to_owned(),
            path if path.exists() => inside().ok_or_else(|| {
                format!("error: {shader} is not in the asset folder; name its folder with --assets")
            })?,
            // It is shown as soon as it is made.
            path => path.to_owned(),
        };
        let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        Ok(Self { is_shadertoy: is_shadertoy(assets, &path), assets: assets.to_owned(), path })
    }
}

impl Plugin for PreviewPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(self.clone())
            .insert_resource(ClearColor(Color::BLACK))
            .add_plugins((MaterialPlugin::<Canvas>::default(), ShadertoyPlugin::default()))
            .add_systems(Startup, spawn)
            .add_systems(Update, restart_for_shadertoy.run_if(on_message::<ShaderChanged>));
    }
}

fn is_shadertoy(assets: &Path, path: &str) -> bool {
    let outline = Compiler::default().outline(&Request::new(path), (&Folder::new(assets)).into());
    outline.is_ok_and(|outline| outline.is_shadertoy)
}

/// Bevy never drops a pipeline, and a Shadertoy shader does not fit the plain material's. So when
/// one is pasted in, the viewer starts over.
fn restart_for_shadertoy(preview: Res<PreviewPlugin>) {
    if !preview.is_shadertoy && is_shadertoy(&preview.assets, &preview.path) {
        #[cfg(unix)]
        if let Ok(program) = std::env::current_exe() {
            let mut command = std::process::Command::new(program);
            error!(
                "{}",
                std::os::unix::process::CommandExt::exec(command.args(std::env::args_os().skip(1)))
            );
        }
        warn!("{} is now a Shadertoy shader. Start the viewer again.", preview.path);
    }
}

fn spawn(mut commands: Commands, preview: Res<PreviewPlugin>, server: Res<AssetServer>) {
    let scaling_mode = ScalingMode::Fixed { width: 2.0, height: 2.0 };
    commands.spawn((
        Camera3d::default(),
        Projection::from(OrthographicProjection {
            scaling_mode,
            ..OrthographicProjection::default_3d()
        }),
        Transform::from_xyz(0.0, 0.0, 5.0),
        (Tonemapping::None, DebandDither::Disabled, Msaa::Off),
    ));
    let fragment = server.load(Path::new(&preview.path).to_owned());
    let mut square = commands.spawn(Mesh3d(server.add(Rectangle::new(2.0, 2.0).into())));
    if preview.is_shadertoy {
        square.insert(MeshMaterial3d(server.add(ShadertoyMaterial::new(fragment))));
    } else {
        square.insert(MeshMaterial3d(server.add(Canvas {
            colour: Vec4::ONE,
            texture: None,
            fragment,
        })));
    }
}
