//! The game's files and WGSL modules, as the core reads them.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use bevy::{
    asset::{
        AssetServerMode,
        io::{AssetReaderError, AssetSourceId, ErasedAssetReader},
    },
    prelude::*,
    tasks::futures_lite::StreamExt,
};
use shader_kiln::{Files, FolderWalk, Language, Library};

use super::{Libraries, SharedPacks};

/// What the asset reader gives for a shader that is only in a pack. To us the file is still missing.
pub(crate) const PACKED_FILE: &[u8] = b"\0this shader is in a pack";

/// Reads through Bevy's asset sources. It blocks, so it is for worker threads.
#[derive(Clone)]
pub(crate) struct AssetFiles {
    pub server: AssetServer,
    pub libraries: Arc<Libraries>,
    pub packs: SharedPacks,
}

/// A browser cannot wait, so there a file that is not at hand counts as missing, and packs serve.
fn wait_for<T>(future: impl Future<Output = T>) -> Option<T> {
    if cfg!(target_arch = "wasm32") {
        bevy::tasks::futures::now_or_never(future)
    } else {
        Some(bevy::tasks::block_on(future))
    }
}

/// Where to look, in order. Bevy's processor leaves out the files that have no loader, such as
/// `kiln.ron` and most headers.
fn readers<'a>(server: &'a AssetServer, source: Option<&str>) -> Vec<&'a dyn ErasedAssetReader> {
    let id = AssetSourceId::new(source.map(str::to_owned));
    let Ok(source) = server.get_source(id) else { return Vec::new() };
    let processed =
        source.processed_reader().ok().filter(|_| server.mode() == AssetServerMode::Processed);
    processed.into_iter().chain([source.reader()]).collect()
}

/// Reads a whole asset.
pub(crate) async fn read(server: &AssetServer, path: &str) -> io::Result<Vec<u8>> {
    let (source, path) =
        path.split_once("://").map_or((None, path), |(source, path)| (Some(source), path));
    for reader in readers(server, source) {
        let mut bytes = Vec::new();
        match reader.read(Path::new(path)).await {
            Ok(mut file) => file.read_to_end(&mut bytes).await?,
            Err(AssetReaderError::NotFound(_)) => continue,
            Err(AssetReaderError::Io(error)) => return Err(io::Error::new(error.kind(), error)),
            Err(other) => return Err(io::Error::other(other)),
        };
        if bytes != PACKED_FILE {
            return Ok(bytes);
        }
    }
    Err(io::ErrorKind::NotFound.into())
}

impl AssetFiles {
    /// The WGSL and WESL files at or under a path of the default source.
    pub fn wgsl_under(&self, path: &str) -> Vec<String> {
        let Some(reader) = readers(&self.server, None).into_iter().next() else {
            return Vec::new();
        };
        let list = |folder: &str| {
            let children = wait_for(reader.read_directory(Path::new(folder)))?.ok()?;
            let names = children.filter_map(|child| Some(child.file_name()?.to_str()?.to_owned()));
            wait_for(names.collect::<Vec<_>>())
        };
        let mut files =
            FolderWalk::with_lister(folder_on_disk(reader).as_deref(), path, list).files;
        files.retain(|file| {
            matches!(Language::of_path(file), Some(Language::Wgsl | Language::Wesl))
        });
        files
    }
}

/// The folder that a reader reads, if it reads the disk. A game may have replaced or wrapped the
/// reader, which has no method to ask, but Bevy's file reader names a missing folder in full.
fn folder_on_disk(reader: &dyn ErasedAssetReader) -> Option<PathBuf> {
    match wait_for(reader.read_directory(Path::new(".no such folder")))? {
        Err(AssetReaderError::NotFound(missing)) => {
            missing.parent().filter(|folder| folder.is_dir()).map(Path::to_owned)
        }
        _ => None,
    }
}

impl Files for AssetFiles {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        wait_for(read(&self.server, path)).ok_or(io::ErrorKind::NotFound)?
    }

    fn library(&self, name: &str) -> Option<Library> {
        self.libraries.get(name).cloned()
    }

    fn library_names(&self) -> Vec<String> {
        self.libraries.names().cloned().collect()
    }
}
