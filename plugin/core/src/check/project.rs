//! An asset folder, with the WGSL of the crates that its game depends on.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::{self, Path, PathBuf},
    sync::{Mutex, OnceLock, PoisonError},
};

use crate::{
    Context, Files, Folder, FolderWalk, Library, SourceCache,
    engine::{
        EMBEDDED,
        crates::{self, Crates, VIEW_MODULE},
    },
    folder::read_file,
};

/// A project's files as they were when first read.
#[derive(Debug)]
pub struct Project {
    folder: Folder,
    /// Asking cargo takes a second, so it waits until a shader needs it.
    crates: OnceLock<Crates>,
    source_cache: SourceCache,
    /// Every file that was looked for.
    asked: Mutex<BTreeSet<PathBuf>>,
    /// What an editor has in the place of some files, by their asset paths.
    unsaved: BTreeMap<String, String>,
}

impl Project {
    /// Reads from an asset folder.
    pub fn new(folder: Folder) -> Self {
        Self {
            folder,
            crates: OnceLock::new(),
            source_cache: SourceCache::default(),
            asked: Mutex::default(),
            unsaved: BTreeMap::new(),
        }
    }

    /// The same project with its files read afresh.
    #[must_use]
    pub fn reread(self) -> Self {
        Self {
            folder: self.folder.reread(),
            source_cache: SourceCache::default(),
            asked: Mutex::default(),
            ..self
        }
    }

    /// The same project read afresh, with an editor's text in the place of the files at some asset paths.
    #[must_use]
    pub fn with_unsaved(self, unsaved: BTreeMap<String, String>) -> Self {
        Self { unsaved, ..self.reread() }
    }

    /// The asset paths of its material files and Shadertoy projects, sorted.
    pub fn manifests(&self) -> Vec<String> {
        let mut files = FolderWalk::of(&self.folder.locate("").unwrap_or_default()).files;
        files.retain(|file| Self::is_manifest(file));
        files.sort();
        files
    }

    /// The files and folders that its shaders may have come from, for a build script to watch.
    pub(crate) fn inputs(&self) -> Vec<PathBuf> {
        let roots: Vec<_> = self.folder.roots().map(Path::to_owned).collect();
        let asked = self.asked.lock().unwrap_or_else(PoisonError::into_inner);
        let is_outside = |file: &&PathBuf| !roots.iter().any(|root| file.starts_with(root));
        let others: Vec<_> =
            asked.iter().filter(is_outside).filter(|file| file.is_file()).cloned().collect();
        // Another release of a crate is in another folder, so only the lock file shows an upgrade.
        let lock = self.crates.get().and_then(|_| {
            let assets = self.folder.locate("")?.canonicalize().ok()?;
            assets.ancestors().map(|above| above.join("Cargo.lock")).find(|lock| lock.is_file())
        });
        roots.into_iter().chain(others).chain(lock).collect()
    }

    /// The context in which to compile its shaders, so that each is read only once.
    pub fn context(&self) -> Context<'_> {
        Context::new(self).with_source_cache(&self.source_cache)
    }

    /// The asset paths of its shaders, sorted.
    pub fn shaders(&self) -> Vec<String> {
        self.folder.shaders()
    }

    /// Where an asset path is on disk.
    pub fn locate(&self, path: &str) -> Option<PathBuf> {
        match self.folder.locate(path) {
            None if path.starts_with(EMBEDDED) => self.crates().files.get(path).cloned(),
            found => found,
        }
    }

    /// Whether there is a file at an asset path, spelt as it is.
    pub(crate) fn has_file(&self, path: &str) -> bool {
        self.unsaved.contains_key(path)
            || self.locate(path).is_some_and(|file| file.is_file())
                && !self.folder.is_in_the_wrong_case(path)
    }

    /// Whether a file, or one in a folder, was looked for. The path is absolute.
    pub fn has_read(&self, changed: &Path) -> bool {
        let asked = self.asked.lock().unwrap_or_else(PoisonError::into_inner);
        asked.iter().flat_map(path::absolute).any(|file| file.starts_with(changed))
    }

    /// The version of Bevy in the cargo project around the assets, or else around the working folder,
    /// if it is not [the one that this build is for](crate::BEVY_VERSION).
    pub fn other_bevy(&self) -> Option<String> {
        crates::other_bevy(&self.folder.locate("").unwrap_or_default())
    }

    pub(crate) fn has_bevy(&self) -> bool {
        self.library(VIEW_MODULE).is_some()
    }

    fn crates(&self) -> &Crates {
        self.crates.get_or_init(|| Crates::find(&self.folder.locate("").unwrap_or_default()))
    }
}

impl Files for Project {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let file = self.locate(path).ok_or(io::ErrorKind::NotFound)?;
        self.asked.lock().unwrap_or_else(PoisonError::into_inner).insert(file.clone());
        match self.unsaved.get(path) {
            Some(text) => Ok(text.clone().into_bytes()),
            None if self.folder.locate(path).is_some() => self.folder.read(path),
            None => read_file(&file),
        }
    }

    fn spelling(&self, path: &str) -> Option<String> {
        self.folder.spelling(path)
    }

    fn library(&self, name: &str) -> Option<Library> {
        if name.starts_with('"') {
            return None;
        }
        // No crate has a module of the game's, and finding the crates is slow.
        if cfg!(bevy_0_20) && name.starts_with("package::") {
            return self.folder.library(name);
        }
        let in_crate = || {
            Some(Library { path: self.crates().modules.get(name)?.clone(), ..Library::default() })
        };
        self.folder.library(name).or_else(in_crate)
    }

    fn library_names(&self) -> Vec<String> {
        self.folder
            .library_names()
            .into_iter()
            .chain(self.crates().modules.keys().cloned())
            .collect()
    }
}
