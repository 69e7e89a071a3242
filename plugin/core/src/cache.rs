//! The cache of compiled modules: in memory while they are in use, and on disk between runs.
//!
//! A [`Compiler`](crate::Compiler) fills and reads the cache by itself. This module is for naming
//! an entry, and for measuring or emptying a cache folder.

#[cfg(feature = "disk_cache")]
mod disk;
pub(crate) mod entry;
mod memory;
mod pending;
#[cfg(feature = "disk_cache")]
mod shared;

#[cfg(feature = "disk_cache")]
pub use disk::{DEFAULT_CACHE_LIMIT, DiskCache, Usage, default_cache_dir};
pub(crate) use memory::MemoryCache;
pub(crate) use pending::PendingWrite;
pub use pending::PendingWrites;

pub use crate::key::CacheKey;
#[cfg(feature = "disk_cache")]
pub use shared::SharedCache;
