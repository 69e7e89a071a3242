//! Modules on disk, one file each: a checksum, then the module in postcard.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

use super::Key;
use crate::{Code, Diagnostic, Module};

/// A cache folder, which any number of processes may share.
#[derive(Debug)]
pub(crate) struct DiskCache {
    folder: PathBuf,
}

/// Keyed, so that a whole entry under the wrong name fails it too.
fn checksum(key: Key, payload: &[u8]) -> blake3::Hash {
    blake3::keyed_hash(key.0.as_bytes(), payload)
}

impl DiskCache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    fn entry(&self, key: Key) -> PathBuf {
        self.folder.join(format!("{}.kiln", key.0))
    }

    /// The stored module. An entry that is missing or damaged in any way is a miss.
    pub fn get(&self, key: Key) -> Option<Module> {
        let bytes = fs::read(self.entry(key)).ok()?;
        let (stored, payload) = bytes.split_first_chunk::<{ blake3::OUT_LEN }>()?;
        (checksum(key, payload) == *stored).then(|| postcard::from_bytes(payload).ok())?
    }

    /// Stores a module, or gives a warning that says why it could not.
    pub fn put(&self, key: Key, module: &Module) -> Result<(), Diagnostic> {
        self.write(key, module).map_err(|error| {
            let message =
                format!("cannot write to the cache in {}: {error}", self.folder.display());
            Diagnostic::warning(Code::Cache, &module.path, message)
                .with_help("shaders will compile again at the next start")
        })
    }

    /// The rename is atomic, so a reader sees a whole entry or none.
    fn write(&self, key: Key, module: &Module) -> io::Result<()> {
        let payload = postcard::to_stdvec(module).map_err(io::Error::other)?;
        fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::with_suffix_in(".kiln-tmp", &self.folder)?;
        file.write_all(checksum(key, &payload).as_bytes())?;
        file.write_all(&payload)?;
        file.persist(self.entry(key))?;
        Ok(())
    }
}
