//! The cache key.

use serde::{Deserialize, Serialize};

/// The name of a module in the cache: a hash of everything that decides a compile's output.
///
/// [`Outcome::key`](crate::Outcome::key) gives one, and
/// [`Compiler::cached_module`](crate::Compiler::cached_module) takes it. It may be stored between
/// runs. Another version of this crate makes other keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CacheKey(pub(crate) [u8; blake3::OUT_LEN]);

/// Hashes fields. Tags and lengths keep one field's bytes from passing for another's.
#[derive(Default)]
pub(crate) struct KeyHasher(blake3::Hasher);

impl KeyHasher {
    /// Starts with a hash of this crate's source and of its compilers' versions.
    pub fn of_this_build() -> Self {
        let mut hasher = Self::default();
        hasher.add("compilers", env!("KILN_FINGERPRINT"));
        hasher
    }

    pub fn add(&mut self, tag: &str, bytes: impl AsRef<[u8]>) -> &mut Self {
        let bytes = bytes.as_ref();
        self.0.update(tag.as_bytes()).update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
        self
    }

    pub fn finish(&self) -> CacheKey {
        CacheKey(self.0.finalize().into())
    }
}
