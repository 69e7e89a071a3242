//! Files in a folder on disk.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::OnceLock,
};

use crate::{
    Files, FolderWalk, Language, Library, Settings,
    engine::wgsl,
    limits,
    source::{Reader, case, path},
};

/// An asset folder on disk. WGSL modules with a `#define_import_path` are found anywhere in it.
#[derive(Debug)]
pub struct Folder {
    /// Each source's folder, by its prefix: empty for the asset root, and otherwise `name://`.
    roots: BTreeMap<String, PathBuf>,
    modules: OnceLock<BTreeMap<String, String>>,
}

impl Folder {
    /// Reads from an asset root.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { roots: BTreeMap::from([(String::new(), root.into())]), modules: OnceLock::new() }
    }

    /// Serves paths that start with `name://` from another folder.
    #[must_use]
    pub fn with_source(mut self, name: &str, folder: impl Into<PathBuf>) -> Self {
        self.roots.insert(format!("{name}://"), folder.into());
        self.modules.take();
        self
    }

    /// Where an asset path is on disk, unless it names no source or leaves its root.
    pub fn locate(&self, asset_path: &str) -> Option<PathBuf> {
        self.split(asset_path).map(|(root, rest)| root.join(rest))
    }

    /// Whether the system would open a file only because it ignores the case of its path, as
    /// Windows and macOS do. [`Files::read`] counts such a file as missing.
    pub fn is_in_the_wrong_case(&self, asset_path: &str) -> bool {
        self.split(asset_path).is_some_and(|(root, rest)| case::is_in_the_wrong_case(root, &rest))
    }

    /// The folder of an asset path's source, and the path under it.
    fn split(&self, asset_path: &str) -> Option<(&Path, String)> {
        let clean = path::join("", asset_path)?;
        let (source, rest) = path::split_source(&clean);
        Some((self.roots.get(source)?, rest.to_owned()))
    }

    /// The asset paths of the shaders under the root, sorted. Hidden files and folders are left out.
    pub fn shaders(&self) -> Vec<String> {
        let mut shaders = shaders_under(&self.roots[""]);
        // Some shaders have a language only in the settings.
        let named = Settings::of_project(self).unwrap_or_default().shaders.into_iter();
        let named =
            named.filter(|(path, own)| own.language.is_some() && Language::of_path(path).is_none());
        shaders.extend(
            named
                .map(|(path, _)| path)
                .filter(|path| self.locate(path).is_some_and(|file| file.is_file())),
        );
        shaders.sort();
        shaders
    }

    /// The folder of each source.
    #[cfg(feature = "bake")]
    pub(crate) fn roots(&self) -> impl Iterator<Item = &Path> {
        self.roots.values().map(PathBuf::as_path)
    }

    /// Forgets which modules it has found.
    #[cfg(feature = "bake")]
    pub(crate) fn reread(self) -> Self {
        Self { modules: OnceLock::new(), ..self }
    }

    fn modules(&self) -> &BTreeMap<String, String> {
        self.modules.get_or_init(|| {
            let mut modules = BTreeMap::new();
            for (source, root) in &self.roots {
                for shader in shaders_under(root) {
                    let shader = format!("{source}{shader}");
                    if Language::of_path(&shader).is_some_and(Language::is_wgsl)
                        && let Ok(Some(file)) = Reader::new(self).text(&shader)
                        && let Some(name) = wgsl::module_name(&file)
                    {
                        modules.entry(name).or_insert(shader);
                    }
                }
            }
            modules
        })
    }
}

fn shaders_under(root: &Path) -> Vec<String> {
    let mut files = FolderWalk::of(root).files;
    files.retain(|file| Language::of_path(file).is_some());
    files
}

/// Reads one byte more than the limit at most, which is enough for the reader to refuse the file.
pub(crate) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limits::FILE_SIZE as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Files for Folder {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let file = self.locate(path).filter(|_| !self.is_in_the_wrong_case(path));
        read_file(&file.ok_or(io::ErrorKind::NotFound)?)
    }

    fn spelling(&self, asset_path: &str) -> Option<String> {
        let (root, rest) = self.split(asset_path)?;
        Some(format!(
            "{}{}",
            path::split_source(asset_path).0,
            case::spelling_on_disk(root, &rest)?
        ))
    }

    fn library(&self, name: &str) -> Option<Library> {
        if name.starts_with('"') {
            return None;
        }
        Some(Library { path: self.modules().get(name)?.clone(), ..Library::default() })
    }

    fn library_names(&self) -> Vec<String> {
        self.modules().keys().cloned().collect()
    }
}
