//! Compiled modules by key: in memory while they are in use, and on disk.

mod disk;
mod key;
mod memory;

use std::path::PathBuf;

pub(crate) use disk::DiskCache;
pub(crate) use key::Key;
pub(crate) use memory::MemoryCache;

/// `shader-kiln` in the platform's cache folder, if the platform has one.
pub fn default_cache_dir() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("shader-kiln"))
}
