//! The asset loader. It hands each load to the coordinator, and waits until the shader is compiled.

use std::sync::{Arc, LazyLock};

use bevy::{
    asset::{
        AssetLoader, AssetPath, LoadContext,
        io::{Reader, VecReader},
    },
    log::tracing::subscriber::{NoSubscriber, with_default},
    prelude::*,
    shader::{ShaderLoader, ShaderLoaderError, ShaderSettings},
};
use shader_kiln::Language;

use super::{convert, version};
use crate::{
    assets::{AssetFiles, Downloads, SharedPacks, path_text},
    coordinator::{Coordinator, Message},
    platform::IS_WEB,
};

struct KilnLoader {
    coordinator: Coordinator,
    packs: SharedPacks,
    downloads: Arc<Downloads>,
}

pub(super) fn register(coordinator: Coordinator, files: &AssetFiles) {
    let (packs, downloads) = (files.packs.clone(), files.downloads.clone());
    let loader = KilnLoader { coordinator, packs, downloads };
    // Bevy warns that a second loader for an extension must be named in a `.meta` file. That is not
    // so: the last one wins.
    with_default(NoSubscriber::default(), || files.server.register_loader(loader));
}

/// A `.meta` file names its loader by type path. Under the path of Bevy's own, this one takes the
/// files that a game already has, and writes none that would need the plugin.
impl TypePath for KilnLoader {
    fn type_path() -> &'static str {
        ShaderLoader::type_path()
    }

    fn short_type_path() -> &'static str {
        ShaderLoader::short_type_path()
    }
}

#[derive(Debug, thiserror::Error)]
enum LoadError {
    #[error(transparent)]
    Stock(#[from] ShaderLoaderError),
    #[error("cannot read the shader: {0}")]
    Unreadable(#[from] std::io::Error),
    #[error("only a shader that is loaded through a handle can be compiled")]
    NoHandle,
}

/// Embedded WGSL or WESL is Bevy's own or another crate's, so it is not one of the game's files.
pub(super) fn is_left_to_bevys_loader(path: &AssetPath<'_>) -> bool {
    path.source().as_str() == Some("embedded") && is_bevys_text(path)
        || version::is_only_for_bevy(path)
}

/// Whether Bevy's own loader would give text that we can compile.
fn is_bevys_text(path: &AssetPath<'_>) -> bool {
    let extension = path.path().extension();
    version::TEXT_EXTENSIONS.iter().any(|known| extension.is_some_and(|found| found == *known))
}

fn warn_if_glslang_can_end_the_game(path: &str) {
    let is_glslangs = matches!(Language::of_path(path), Some(Language::Glsl | Language::Hlsl));
    // Only a save in the middle of an edit is likely to crash it.
    if cfg!(feature = "hot_reload") && is_glslangs && shader_kiln::can_glslang_end_the_program() {
        warn_once!(
            "Call bevy_shader_kiln::isolate_glslang() first in main. Without it, a half-typed line of GLSL or HLSL can end the game on this system."
        );
    }
}

impl AssetLoader for KilnLoader {
    type Asset = Shader;
    // With any other type, Bevy's own settings closures would fail to apply, and PBR would break.
    type Settings = ShaderSettings;
    type Error = LoadError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        settings: &ShaderSettings,
        context: &mut LoadContext<'_>,
    ) -> Result<Shader, LoadError> {
        let path = context.path().clone();
        let mut bytes = None;
        if !is_left_to_bevys_loader(&path) {
            let name = path_text(&path);
            warn_if_glslang_can_end_the_game(&name);
            if IS_WEB && !self.packs.has(&name).await {
                let bytes = bytes.insert(Vec::new());
                reader.read_to_end(bytes).await?;
                self.downloads.add_shader(&name, bytes.clone(), &self.packs, context).await;
            }
            // There is no answer if the load has no handle, as in a nested load by value.
            let (reply, answer) = async_channel::bounded(1);
            let defs = convert::from_bevy_defs(&settings.shader_defs);
            self.coordinator.send(Message::LoadRequested { path: path.clone(), defs, reply });
            if let Ok(asset) = answer.recv().await {
                return Ok(convert::to_bevy_shader(asset, |file| context.load(file.to_owned())));
            }
        }
        if !is_left_to_bevys_loader(&path) && !is_bevys_text(&path) {
            return Err(LoadError::NoHandle);
        }
        Ok(match bytes {
            Some(bytes) => ShaderLoader.load(&mut VecReader::new(bytes), settings, context).await?,
            None => ShaderLoader.load(reader, settings, context).await?,
        })
    }

    fn extensions(&self) -> &[&str] {
        static UPPER: LazyLock<Vec<String>> =
            LazyLock::new(|| Language::extensions().map(str::to_uppercase).collect());
        static BOTH: LazyLock<Vec<&str>> = LazyLock::new(|| {
            Language::extensions().chain(UPPER.iter().map(String::as_str)).collect()
        });
        &BOTH
    }
}
