//! Reading shaders: where files come from, and the snapshot that one compile sees.

pub(crate) mod case;
pub(crate) mod declarations;
mod decoder;
pub(crate) mod depth;
#[cfg(any(has_glslang, has_external_compilers))]
pub(crate) mod edits;
pub(crate) mod estimate;
mod file;
mod includes;
mod memory;
pub(crate) mod path;
mod reader;
pub(crate) mod size;
pub(crate) mod tokens;
mod walk;

use std::{io, sync::Arc};

pub(crate) use file::SourceFile;
#[cfg(has_external_compilers)]
pub(crate) use includes::INCLUDE;
pub(crate) use includes::Includes;
pub use memory::MemoryFiles;
pub(crate) use reader::Reader;
pub use walk::FolderWalk;

use crate::defs::Defs;

/// Where a project's files come from.
///
/// Paths are asset paths: relative to the asset root, with forward slashes, and with
/// `name://` in front for a named source.
pub trait Files: Sync {
    /// Reads a whole file. A missing one must give [`io::ErrorKind::NotFound`].
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// How a missing file is spelt, if there is one whose path differs only by case. It is asked
    /// only for an error's help.
    fn spelling(&self, _path: &str) -> Option<String> {
        None
    }

    /// The WGSL module that `#import` knows by this name. A path comes in its quotes.
    fn library(&self, _name: &str) -> Option<Library> {
        None
    }

    /// The names that [`Files::library`] knows, for suggestions.
    fn library_names(&self) -> Vec<String> {
        Vec::new()
    }
}

/// A WGSL module that others can import.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Library {
    /// Its asset path.
    pub path: String,
    /// Its text and the names that it imports, if it is in memory. Otherwise `path` is read.
    pub loaded: Option<(Arc<str>, Vec<String>)>,
    /// Defs that it brings to every shader that imports it.
    pub defs: Defs,
}
