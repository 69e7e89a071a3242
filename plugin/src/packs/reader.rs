//! An asset reader that pretends to have the files that the packs stand in for.

use std::path::Path;

use bevy::asset::io::{
    AssetReader, AssetReaderError, ErasedAssetReader, PathStream, Reader, SliceReader,
};

use crate::assets::{PACKED_FILE, SharedPacks, with_slashes};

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

impl AssetReader for WithPacks {
    async fn read<'a>(&'a self, path: &'a Path) -> Result<Box<dyn Reader + 'a>, AssetReaderError> {
        let found = self.files.read(path).await;
        if matches!(found, Err(AssetReaderError::NotFound(_)))
            && let Some(shader) = with_slashes(path)
            && self.packs.has(&shader).await
        {
            return Ok(Box::new(SliceReader::new(PACKED_FILE)));
        }
        found
    }

    async fn read_meta<'a>(
        &'a self,
        path: &'a Path,
    ) -> Result<Box<dyn Reader + 'a>, AssetReaderError> {
        self.files.read_meta(path).await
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
