//! Reads files for one compile, and remembers which.

use std::{collections::BTreeMap, io::ErrorKind, sync::Arc};

use super::{Files, SourceFile};
use crate::{Code, Diagnostic, limits};

/// Reads each file once, so that the key and the compiler see the same bytes even if a file is
/// saved in between.
pub(crate) struct Reader<'a> {
    pub files: &'a dyn Files,
    find_header: fn(&str) -> Option<SourceFile>,
    seen: BTreeMap<String, Option<Arc<[u8]>>>,
}

impl<'a> Reader<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        Self { files, find_header: |_| None, seen: BTreeMap::new() }
    }

    /// Adds built-in headers, which `#include` finds before any file.
    pub fn with_headers(self, find_header: fn(&str) -> Option<SourceFile>) -> Self {
        Self { find_header, ..self }
    }

    /// The built-in header of this name.
    pub fn header(&self, name: &str) -> Option<SourceFile> {
        (self.find_header)(name)
    }

    /// A file's bytes, or `None` if there is no such file.
    pub fn bytes(&mut self, path: &str) -> Result<Option<Arc<[u8]>>, Diagnostic> {
        if let Some(bytes) = self.seen.get(path) {
            return Ok(bytes.clone());
        }
        let refuse = |code, message| Err(Diagnostic::error(code, path, message));
        if self.seen.len() >= limits::FILE_COUNT {
            let message = format!("one shader looks for more than {} files", limits::FILE_COUNT);
            return refuse(Code::Limit, message);
        }
        let slot = self.seen.entry(path.to_owned()).or_default();
        match self.files.read(path) {
            Ok(bytes) if bytes.len() > limits::FILE_SIZE => {
                let message = format!("the file is larger than {} MiB", limits::FILE_SIZE >> 20);
                refuse(Code::Limit, message)
            }
            Ok(bytes) => Ok(Some(slot.insert(bytes.into()).clone())),
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory => {
                    Ok(None)
                }
                _ => refuse(Code::Unreadable, format!("cannot read the file: {error}")),
            },
        }
    }

    /// A file's text, or `None` if there is no such file.
    pub fn text(&mut self, path: &str) -> Result<Option<SourceFile>, Diagnostic> {
        let bytes = self.bytes(path)?;
        bytes.map(|bytes| SourceFile::decode(path, &bytes)).transpose()
    }

    /// Every path that was asked for. A missing file counts, since creating it changes the result.
    pub fn into_dependencies(self) -> Vec<String> {
        self.seen.into_keys().collect()
    }
}
