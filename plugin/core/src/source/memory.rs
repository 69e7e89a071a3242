//! Files held in memory.

use std::{collections::HashMap, io};

use super::Files;

/// Files held in memory, for generated shaders and for tests.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles(HashMap<String, Vec<u8>>);

impl MemoryFiles {
    /// Adds or replaces a file.
    #[must_use]
    pub fn with(mut self, path: impl Into<String>, contents: impl Into<Vec<u8>>) -> Self {
        self.0.insert(path.into(), contents.into());
        self
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        Ok(self.0.get(path).ok_or(io::ErrorKind::NotFound)?.clone())
    }
}
