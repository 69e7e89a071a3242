//! The cache key.

use serde::{Deserialize, Serialize};

use crate::unit::{Input, Options};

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

impl CacheKey {
    /// The part that a shader's variants share.
    pub(crate) fn of_files(path: &str, input: &Input) -> Self {
        let mut hasher = KeyHasher::of_this_build();
        hasher.add("shader", path);
        for file in input.files() {
            hasher.add("path", &file.path).add("text", &*file.text);
        }
        match input {
            Input::Binary(bytes) => _ = hasher.add("binary", bytes),
            Input::Text(includes) => _ = hasher.add("includes", format!("{:?}", includes.resolved)),
            Input::Wgsl(imports) => {
                for module in &imports.modules {
                    hasher.add("module", format!("{:?}", (&module.name, &module.defs)));
                }
            }
            Input::Sealed => {}
        }
        hasher.finish()
    }

    /// The key of one variant.
    pub(crate) fn with(self, options: &Options) -> Self {
        KeyHasher::default().add("files", self.0).add("options", format!("{options:?}")).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_holds_every_source_file_and_pinned_version_of_this_crate() {
        // As build.rs does, so that a change to a legalize pass or to naga's version changes it.
        let mut hasher = blake3::Hasher::new();
        let roots = ["Cargo.toml", "src"]
            .map(|root| std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(root));
        for entry in
            roots.iter().flat_map(|root| walkdir::WalkDir::new(root).sort_by_file_name()).flatten()
        {
            if entry.file_type().is_file() {
                hasher.update(blake3::hash(&std::fs::read(entry.path()).unwrap()).as_bytes());
            }
        }
        let key =
            |build: &str| KeyHasher::default().add("compilers", build).add("shader", "a").finish();
        assert_eq!(CacheKey::of_files("a", &Input::Sealed), key(&hasher.finalize().to_hex()));
        assert_ne!(CacheKey::of_files("a", &Input::Sealed), key("an older build"));
    }
}
