//! An asset reader that pretends to have the files that the packs stand in for.

use std::path::Path;

use bevy::asset::io::{
    AssetReader, AssetReaderError, ErasedAssetReader, PathStream, Reader, SliceReader, VecReader,
};
use shader_kiln::Language;

use crate::{
    assets::{PACKED_FILE, SharedPacks, is_web_page, with_slashes},
    platform::IS_WEB,
};

type Factory = Box<dyn FnMut() -> Box<dyn ErasedAssetReader> + Send + Sync>;

struct WithPacks {
    files: Box<dyn ErasedAssetReader>,
    packs: SharedPacks,
}

pub(super) fn wrap(factory: &mut Factory, packs: &SharedPacks) {
    let nothing: Factory =
        Box::new(|| Box::new(bevy::asset::io::memory::MemoryAssetReader::default()));
    let (mut inner, packs) = (std::mem::replace(factory, nothing), packs.clone());
    *factory = Box::new(move || Box::new(WithPacks { files: inner(), packs: packs.clone() }));
}

impl WithPacks {
    async fn is_packed(&self, path: &Path) -> bool {
        match with_slashes(path) {
            Some(shader) => self.packs.has(&shader).await,
            None => false,
        }
    }
}

impl AssetReader for WithPacks {
    async fn read<'a>(&'a self, path: &'a Path) -> Result<Box<dyn Reader + 'a>, AssetReaderError> {
        // In a browser each look at a file is a request, so there a pack wins without one.
        let found = if IS_WEB && self.is_packed(path).await {
            Err(AssetReaderError::NotFound(path.to_owned()))
        } else {
            self.files.read(path).await
        };
        if matches!(found, Err(AssetReaderError::NotFound(_))) && self.is_packed(path).await {
            return Ok(Box::new(SliceReader::new(PACKED_FILE)));
        }
        found
    }

    async fn read_meta<'a>(
        &'a self,
        path: &'a Path,
    ) -> Result<Box<dyn Reader + 'a>, AssetReaderError> {
        let is_shader = path.to_str().and_then(Language::of_path).is_some();
        if !IS_WEB || !is_shader {
            return self.files.read_meta(path).await;
        }
        let mut meta = Vec::new();
        if !self.is_packed(path).await {
            self.files.read_meta(path).await?.read_to_end(&mut meta).await?;
        }
        // Bevy would fail the whole load on a page that a host has sent in place of the file.
        if meta.is_empty() || is_web_page(&meta) {
            return Err(AssetReaderError::NotFound(path.to_owned()));
        }
        Ok(Box::new(VecReader::new(meta)))
    }

    async fn read_directory<'a>(
        &'a self,
        path: &'a Path,
    ) -> Result<Box<PathStream>, AssetReaderError> {
        self.files.read_directory(path).await
    }

    async fn is_directory<'a>(&'a self, path: &'a Path) -> Result<bool, AssetReaderError> {
        self.files.is_directory(path).await
    }
}
