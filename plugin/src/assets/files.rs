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
use shader_kiln::{Files, Folder, FolderWalk, Language, Library};

use super::{Downloads, Libraries, SharedPacks};
use crate::platform::IS_WEB;

/// What the asset reader gives for a shader that is only in a pack. To us the file is still missing.
pub(crate) const PACKED_FILE: &[u8] = b"\0this shader is in a pack";

/// Reads through Bevy's asset sources. It blocks, so it is for worker threads.
#[derive(Clone)]
pub(crate) struct AssetFiles {
    pub server: AssetServer,
    pub libraries: Arc<Libraries>,
    pub packs: SharedPacks,
    /// In a browser, these are all the files that there are.
    pub downloads: Arc<Downloads>,
}

/// A browser cannot wait, so there the future is never started.
fn wait_for<T>(future: impl Future<Output = T>) -> Option<T> {
    (!IS_WEB).then(|| bevy::tasks::block_on(future))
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
    let (source, path) = split_source(path);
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

/// The name of an asset path's source, unless that is the default one, and the path within it.
fn split_source(path: &str) -> (Option<&str>, &str) {
    path.split_once("://").map_or((None, path), |(source, path)| (Some(source), path))
}

impl AssetFiles {
    /// The folder of an asset path's source, if that is on the disk, and the path under it.
    fn folder_of<'a>(&self, path: &'a str) -> Option<(Folder, &'a str)> {
        let (source, rest) = split_source(path);
        let reader = readers(&self.server, source).into_iter().next()?;
        Some((Folder::new(folder_on_disk(reader)?), rest))
    }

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
        let Some(bytes) = wait_for(read(&self.server, path)) else {
            return self.downloads.read(path);
        };
        let is_misspelt =
            || self.folder_of(path).is_some_and(|(folder, rest)| folder.is_in_the_wrong_case(rest));
        // Finding the folder takes a call to the system, which Linux has no need of.
        if bytes.is_ok() && !cfg!(target_os = "linux") && is_misspelt() {
            return Err(io::ErrorKind::NotFound.into());
        }
        bytes
    }

    fn spelling(&self, path: &str) -> Option<String> {
        let (folder, rest) = self.folder_of(path)?;
        Some(format!("{}{}", path.strip_suffix(rest)?, folder.spelling(rest)?))
    }

    fn library(&self, name: &str) -> Option<Library> {
        self.libraries.get(name).cloned()
    }

    fn library_names(&self) -> Vec<String> {
        self.libraries.names().cloned().collect()
    }
}
