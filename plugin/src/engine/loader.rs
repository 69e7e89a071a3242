//! The asset loader. It hands each load to the coordinator, and waits until the shader is compiled.

use std::sync::LazyLock;

use bevy::{
    asset::{AssetLoader, AssetPath, LoadContext, io::Reader},
    log::tracing::subscriber::{NoSubscriber, with_default},
    prelude::*,
    shader::{ShaderLoader, ShaderLoaderError, ShaderSettings},
};
use shader_kiln::Language;

use super::{convert, version};
use crate::{
    assets::{SharedPacks, path_text},
    coordinator::{Coordinator, Message},
};

struct KilnLoader {
    coordinator: Coordinator,
    packs: SharedPacks,
}

pub(super) fn register(server: &AssetServer, coordinator: Coordinator, packs: SharedPacks) {
    let loader = KilnLoader { coordinator, packs };
    // Bevy warns that a second loader for an extension must be named in a `.meta` file. That is not
    // so: the last one wins.
    with_default(NoSubscriber::default(), || server.register_loader(loader));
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
        // In a browser we can read only from packs, so other WGSL loads as a foreign shader.
        let is_out_of_reach = cfg!(target_arch = "wasm32")
            && is_bevys_text(&path)
            && !self.packs.has(&path_text(&path)).await;
        if !is_left_to_bevys_loader(&path) && !is_out_of_reach {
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
        Ok(ShaderLoader.load(reader, settings, context).await?)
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
