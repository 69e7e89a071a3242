//! The game's files and WGSL modules, as the core reads them.

use std::{io, path::Path, sync::Arc};

use bevy::{
    asset::{
        AssetServerMode,
        io::{AssetReaderError, AssetSourceId, ErasedAssetReader},
    },
    prelude::*,
    tasks::{block_on, futures_lite::StreamExt},
};
use shader_kiln::{Files, Language, internal::Library};

use crate::{libraries::Libraries, loader::slashed};

/// Folders nest no deeper than this, unless a link leads back up.
const FOLDER_DEPTH: usize = 32;

/// Reads through Bevy's asset sources. It blocks, so it is for worker threads.
#[derive(Clone)]
pub(crate) struct AssetFiles {
    pub server: AssetServer,
    pub libraries: Arc<Libraries>,
}

impl AssetFiles {
    fn reader(&self, source: Option<&str>) -> io::Result<&dyn ErasedAssetReader> {
        let id = AssetSourceId::new(source.map(str::to_owned));
        let source = self.server.get_source(id).map_err(|_| io::ErrorKind::NotFound)?;
        match self.server.mode() {
            AssetServerMode::Unprocessed => Ok(source.reader()),
            AssetServerMode::Processed => source.processed_reader().map_err(io::Error::other),
        }
    }

    /// The WGSL files at or under a path of the default source.
    pub fn wgsl_under(&self, path: &str) -> Vec<String> {
        let Ok(reader) = self.reader(None) else { return Vec::new() };
        let (mut found, mut open) = (Vec::new(), vec![path.to_owned()]);
        while let Some(path) = open.pop() {
            if Language::of_path(&path) == Some(Language::Wgsl) {
                found.push(path);
            } else if path.matches('/').count() < FOLDER_DEPTH
                && let Ok(children) = block_on(reader.read_directory(Path::new(&path)))
            {
                open.extend(block_on(
                    children.filter_map(|child| slashed(&child)).collect::<Vec<_>>(),
                ));
            }
        }
        found
    }
}

impl Files for AssetFiles {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let (source, path) = match path.split_once("://") {
            Some((source, path)) => (Some(source), path),
            None => (None, path),
        };
        let reader = self.reader(source)?;
        block_on(async {
            let mut file = reader.read(Path::new(path)).await.map_err(|error| match error {
                AssetReaderError::NotFound(_) => io::ErrorKind::NotFound.into(),
                AssetReaderError::Io(error) => io::Error::new(error.kind(), error),
                other => io::Error::other(other),
            })?;
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes).await?;
            Ok(bytes)
        })
    }

    fn library(&self, name: &str) -> Option<Library> {
        self.libraries.get(name).cloned()
    }

    fn library_names(&self) -> Vec<String> {
        self.libraries.names().cloned().collect()
    }
}
