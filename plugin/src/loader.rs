//! The asset loader. It hands each load to the kiln, and waits until the shader has been compiled.

use std::{
    path::{MAIN_SEPARATOR, Path},
    sync::LazyLock,
};

use bevy::{
    asset::{AssetLoader, AssetPath, LoadContext, io::Reader},
    prelude::*,
    shader::{ShaderLoader, ShaderLoaderError, ShaderSettings},
};
use shader_kiln::Language;

use crate::{defs, kiln::Link, packs::Packs};

pub(crate) struct KilnLoader(pub Link, pub Packs);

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
pub(crate) enum LoadError {
    #[error(transparent)]
    Stock(#[from] ShaderLoaderError),
    #[error("only a shader that is loaded through a handle can be compiled")]
    NoHandle,
}

/// An asset path as the core and `#import` spell it.
pub(crate) fn path_text(path: &AssetPath<'_>) -> String {
    path.to_string().replace(MAIN_SEPARATOR, "/")
}

/// The same for a path under an asset root. `None` if it is not Unicode.
pub(crate) fn slashed(path: &Path) -> Option<String> {
    Some(path.to_str()?.replace(MAIN_SEPARATOR, "/"))
}

/// Embedded WGSL is Bevy's own, or another crate's. It is left to Bevy, as all WESL is.
pub(crate) fn is_stock(path: &AssetPath<'_>) -> bool {
    path.source().as_str() == Some("embedded") && ends_in(path, "wgsl") || ends_in(path, "wesl")
}

fn ends_in(path: &AssetPath<'_>, extension: &str) -> bool {
    path.path().extension().is_some_and(|found| found == extension)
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
        // In a browser we can read only from packs, so other WGSL is left to Bevy.
        let is_out_of_reach = cfg!(target_arch = "wasm32")
            && ends_in(&path, "wgsl")
            && !self.1.has(&path_text(&path)).await;
        if !is_stock(&path) && !is_out_of_reach {
            // There is no answer if the load has no handle, as in a nested load by value.
            let (reply, answer) = async_channel::bounded(1);
            self.0.with(|state| state.load(&path, defs::from_bevy(&settings.shader_defs), reply));
            if let Ok(shader) = answer.recv().await {
                return Ok(shader);
            }
        }
        if !is_stock(&path) && !ends_in(&path, "wgsl") {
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
