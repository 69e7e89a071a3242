//! The cache key.

use crate::unit::{Input, Unit};

/// A BLAKE3 hash of everything that decides a compile's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(pub blake3::Hash);

impl Key {
    pub fn of(unit: &Unit) -> Self {
        let mut hasher = blake3::Hasher::new();
        // Tags and lengths keep one field's bytes from passing for another's.
        let mut field = |tag: &str, bytes: &[u8]| {
            hasher.update(tag.as_bytes());
            hasher.update(&(bytes.len() as u64).to_le_bytes());
            hasher.update(bytes);
        };
        field("compilers", env!("KILN_FINGERPRINT").as_bytes());
        field("shader", unit.path.as_bytes());
        field("options", format!("{:?}", unit.options).as_bytes());
        for file in unit.input.files() {
            field("path", file.path.as_bytes());
            field("text", file.text.as_bytes());
        }
        match &unit.input {
            Input::Binary(bytes) => field("binary", bytes),
            Input::Text(includes) => {
                field("includes", format!("{:?}", includes.resolved).as_bytes())
            }
            Input::Wgsl(imports) => {
                for module in &imports.modules {
                    field("module", format!("{:?}", (&module.name, &module.defs)).as_bytes());
                }
            }
        }
        Self(hasher.finalize())
    }
}
