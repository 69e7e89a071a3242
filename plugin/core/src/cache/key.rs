//! The cache key.

use crate::unit::{Input, Options};

/// A BLAKE3 hash of everything that decides a compile's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(pub blake3::Hash);

/// Hashes fields. Tags and lengths keep one field's bytes from passing for another's.
#[derive(Default)]
pub(crate) struct Fields(blake3::Hasher);

impl Fields {
    /// Starts with a hash of this crate's source and of its compilers' versions.
    pub fn of_this_build() -> Self {
        let mut fields = Self::default();
        fields.add("compilers", env!("KILN_FINGERPRINT"));
        fields
    }

    pub fn add(&mut self, tag: &str, bytes: impl AsRef<[u8]>) -> &mut Self {
        let bytes = bytes.as_ref();
        self.0.update(tag.as_bytes()).update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
        self
    }

    pub fn key(&self) -> Key {
        Key(self.0.finalize())
    }
}

impl Key {
    /// The part that a shader's variants share.
    pub fn of_files(path: &str, input: &Input) -> Self {
        let mut fields = Fields::of_this_build();
        fields.add("shader", path);
        for file in input.files() {
            fields.add("path", &file.path).add("text", &*file.text);
        }
        match input {
            Input::Binary(bytes) => _ = fields.add("binary", bytes),
            Input::Text(includes) => _ = fields.add("includes", format!("{:?}", includes.resolved)),
            Input::Wgsl(imports) => {
                for module in &imports.modules {
                    fields.add("module", format!("{:?}", (&module.name, &module.defs)));
                }
            }
            Input::Sealed => {}
        }
        fields.key()
    }

    /// The key of one variant.
    pub fn with(self, options: &Options) -> Self {
        Fields::default()
            .add("files", self.0.as_bytes())
            .add("options", format!("{options:?}"))
            .key()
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
        let key = |build: &str| Fields::default().add("compilers", build).add("shader", "a").key();
        assert_eq!(Key::of_files("a", &Input::Sealed), key(&hasher.finalize().to_hex()));
        assert_ne!(Key::of_files("a", &Input::Sealed), key("an older build"));
    }
}
