//! Shows one shader, material file or Shadertoy project.

mod flat;
mod lit;

use std::{
    fs,
    path::{Path, PathBuf},
};

use bevy::prelude::*;
use bevy_shader_kiln::{
    ShaderChanged,
    material::{ShaderMaterial, ShaderMaterialPlugin},
    shadertoy::ShadertoyPlugin,
};
use shader_kiln::{Compiler, Folder, Request, material::MaterialFile, shadertoy::ShadertoyProject};

#[derive(Resource, Clone)]
pub struct PreviewPlugin {
    assets: PathBuf,
    path: String,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A plain fragment shader, or a file that cannot be told from one yet.
    Fragment,
    Shadertoy,
    ShadertoyProject,
    Surface,
    MaterialFile,
}

impl Kind {
    fn of(assets: &Path, path: &str) -> Self {
        if MaterialFile::is_named_by(path) {
            return Self::MaterialFile;
        }
        if ShadertoyProject::is_named_by(path) {
            return Self::ShadertoyProject;
        }
        match Compiler::default().outline(&Request::new(path), (&Folder::new(assets)).into()) {
            Ok(outline) if outline.is_shadertoy => Self::Shadertoy,
            Ok(outline) if outline.is_surface => Self::Surface,
            _ => Self::Fragment,
        }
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
        Ok(Self { kind: Kind::of(assets, &path), assets: assets.to_owned(), path })
    }
}

impl Plugin for PreviewPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(self.clone())
            .insert_resource(ClearColor(Color::BLACK))
            .add_plugins((
                flat::plugin,
                ShadertoyPlugin::default(),
                ShaderMaterialPlugin::default(),
            ))
            .add_systems(Startup, spawn)
            .add_systems(Update, restart_for_another_kind.run_if(on_message::<ShaderChanged>));
    }
}

/// Bevy never drops a pipeline, and one kind of shader does not fit another's. So when a Shadertoy
/// shader or a surface shader is pasted in, the viewer starts over. A half-typed one may look like a
/// plain fragment shader, so that kind is no reason to.
fn restart_for_another_kind(preview: Res<PreviewPlugin>) {
    let kind = Kind::of(&preview.assets, &preview.path);
    if kind != preview.kind && kind != Kind::Fragment {
        #[cfg(unix)]
        if let Ok(program) = std::env::current_exe() {
            let mut command = std::process::Command::new(program);
            error!(
                "{}",
                std::os::unix::process::CommandExt::exec(command.args(std::env::args_os().skip(1)))
            );
        }
        warn!("{} is now another kind of shader. Start the viewer again.", preview.path);
    }
}

fn spawn(mut commands: Commands, preview: Res<PreviewPlugin>, server: Res<AssetServer>) {
    let (commands, path) = (&mut commands, PathBuf::from(&preview.path));
    match preview.kind {
        Kind::Fragment => flat::spawn_fragment(commands, &server, server.load(path)),
        Kind::Shadertoy => flat::spawn_shadertoy(commands, &server, server.load(path)),
        Kind::ShadertoyProject => flat::spawn_project(commands, server.load(path)),
        Kind::Surface => {
            lit::spawn(commands, &server, server.add(ShaderMaterial::new(server.load(path))))
        }
        Kind::MaterialFile => lit::spawn(commands, &server, server.load(path)),
    }
}
