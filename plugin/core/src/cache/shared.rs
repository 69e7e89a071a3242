//! A store of cache entries that several machines share.

use std::fmt::Debug;

use super::{
    CacheKey,
    disk::{checksum, file_name},
};
use crate::limits;

/// A store that keeps bytes under file names. This crate never opens a connection itself.
///
/// Each entry has a checksum, so a damaged one is a miss. That is no signature: whoever can write to
/// the store decides what the shaders do.
pub trait SharedCache: Debug + Send + Sync {
    /// The entry that has a name, unless it is missing, larger than `most_bytes`, or slow to come.
    fn fetch(&self, name: &str, most_bytes: usize) -> Option<Vec<u8>>;

    /// Offers an entry. One that `is_new` was not to be had from the store, and should replace
    /// whatever is there. The store may have any other already.
    fn offer(&self, name: &str, entry: Vec<u8>, is_new: bool);
}

impl dyn SharedCache {
    pub(crate) fn fetch_payload(&self, key: CacheKey) -> Option<Vec<u8>> {
        let entry = self.fetch(&file_name(key), limits::ENTRY_SIZE)?;
        let (stored, payload) = entry.split_first_chunk::<{ blake3::OUT_LEN }>()?;
        (checksum(key, payload) == *stored).then(|| payload.to_vec())
    }

    pub(crate) fn offer_payload(&self, key: CacheKey, payload: &[u8], is_new: bool) {
        self.offer(&file_name(key), [checksum(key, payload).as_bytes(), payload].concat(), is_new);
    }
}
