//! Hashes a unit into its cache key.

use super::{Input, Options};
use crate::key::{CacheKey, KeyHasher};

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
        let roots = ["Cargo.toml", "../../plugin/core/src"]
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
