//! Compiled modules by key: in memory while they are in use, and on disk.

#[cfg(feature = "disk_cache")]
mod disk;
mod key;
mod memory;

#[cfg(feature = "disk_cache")]
pub use disk::{DEFAULT_CACHE_LIMIT, DiskCache, Usage, default_cache_dir};
pub(crate) use key::{Fields, Key};
pub(crate) use memory::MemoryCache;
