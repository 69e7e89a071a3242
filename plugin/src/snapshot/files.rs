//! The files of a snapshot, each as it was when it was first read.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    sync::{Arc, Mutex},
};

use shader_kiln::{Context, Files, Library, SETTINGS_FILE, SourceCache};

use crate::{assets::AssetFiles, sync::lock};

type Contents = Result<Arc<[u8]>, (io::ErrorKind, String)>;

/// Remembers every file that is read through it, so that a variant which is first needed after a
/// broken save can still be made from the last good one.
pub(crate) struct FrozenFiles {
    source: AssetFiles,
    /// The path and text of the shader itself, if it is in memory and not in a file.
    own: Option<(String, Arc<str>)>,
    files: Mutex<BTreeMap<String, Contents>>,
    libraries: Mutex<BTreeSet<String>>,
    source_cache: SourceCache,
}

fn contents(files: &AssetFiles, path: &str) -> Contents {
    /// Every snapshot holds `kiln.ron`, which grows with the number of shaders, so they share a copy.
    static LAST_SETTINGS: Mutex<Option<Arc<[u8]>>> = Mutex::new(None);

    let bytes = files.read(path).map_err(|error| (error.kind(), error.to_string()))?;
    if path != SETTINGS_FILE {
        return Ok(bytes.into());
    }
    let mut last = lock(&LAST_SETTINGS);
    last.take_if(|last| **last != *bytes);
    Ok(last.get_or_insert_with(|| bytes.into()).clone())
}

impl FrozenFiles {
    pub fn new(source: AssetFiles, own: Option<(String, Arc<str>)>) -> Self {
        Self {
            source,
            own,
            files: Mutex::default(),
            libraries: Mutex::default(),
            source_cache: SourceCache::default(),
        }
    }

    /// The context in which to compile from these files.
    pub fn context(&self) -> Context<'_> {
        Context::new(self).with_packs(self.source.packs.all()).with_source_cache(&self.source_cache)
    }

    pub fn has_packs(&self) -> bool {
        !self.source.packs.all().is_empty()
    }

    /// Whether reading it all again would give the same.
    pub fn is_current(&self, now: &AssetFiles) -> bool {
        self.has_libraries_of(now) && self.has_files(|_| true)
    }

    /// Whether the modules that were asked for are still the same.
    pub fn has_libraries_of(&self, now: &AssetFiles) -> bool {
        let is_same = |name: &String| self.source.libraries.get(name) == now.libraries.get(name);
        lock(&self.libraries).iter().all(is_same)
    }

    /// Whether the files that `chosen` picks are still the same.
    pub fn has_files(&self, mut chosen: impl FnMut(&str) -> bool) -> bool {
        let paths: Vec<String> = lock(&self.files).keys().cloned().collect();
        paths.iter().filter(|path| chosen(path)).all(|path| {
            let now = contents(&self.source, path);
            lock(&self.files).get(path) == Some(&now)
        })
    }

    /// Whether one of some files, or a file in one of some folders, was looked for.
    #[cfg(feature = "hot_reload")]
    pub fn has_read(&self, changed: &std::collections::HashSet<&std::path::Path>) -> bool {
        let is_under = |path: &String| {
            std::path::Path::new(path.trim_start_matches("./"))
                .ancestors()
                .any(|ancestor| changed.contains(ancestor))
        };
        lock(&self.files).keys().any(is_under)
    }

    /// Whether a WGSL module of this name was looked for.
    pub fn has_asked_for(&self, library: &str) -> bool {
        lock(&self.libraries).contains(library)
    }
}

impl Files for FrozenFiles {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        if let Some((_, text)) = self.own.as_ref().filter(|(own, _)| own == path) {
            return Ok(text.as_bytes().to_vec());
        }
        let known = lock(&self.files).get(path).cloned();
        let result = known.unwrap_or_else(|| {
            let read = contents(&self.source, path);
            lock(&self.files).entry(path.to_owned()).or_insert(read).clone()
        });
        result.map(|bytes| bytes.to_vec()).map_err(|(kind, message)| io::Error::new(kind, message))
    }

    fn spelling(&self, path: &str) -> Option<String> {
        self.source.spelling(path)
    }

    fn library(&self, name: &str) -> Option<Library> {
        lock(&self.libraries).insert(name.to_owned());
        self.source.library(name)
    }

    fn library_names(&self) -> Vec<String> {
        self.source.library_names()
    }
}
