//! Parses `kiln.ron` once for all the shaders of a project.
//!
//! Each shader reads the file anew, since it may have been saved. Parsing it each time too would
//! take time in proportion to the shaders times their entries.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use super::{SETTINGS_FILE, Settings, ShaderSettings, parse_ron};
use crate::{
    Code, Diagnostic,
    source::{Reader, SourceFile, path, tokens::tokens},
};

/// How many files are remembered. One command can check several asset roots at once.
const REMEMBERED: usize = 8;

type Parsed = Result<Arc<SettingsFile>, Diagnostic>;

/// The files that were parsed last, by their bytes, with the newest first.
static RECENT: Mutex<Vec<(Arc<[u8]>, Parsed)>> = Mutex::new(Vec::new());

/// One saved state of `kiln.ron`.
pub(super) struct SettingsFile {
    file: SourceFile,
    /// The settings that apply to every shader.
    pub shared: Settings,
    pub shaders: HashMap<String, ShaderSettings>,
    /// The offset at which each string first stands, with its quotes.
    strings: OnceLock<HashMap<String, usize>>,
}

impl SettingsFile {
    /// Reads the file, or gives `None` if the project has none.
    pub fn read(reader: &mut Reader<'_>) -> Result<Option<Arc<Self>>, Diagnostic> {
        let Some(bytes) = reader.bytes(SETTINGS_FILE)? else { return Ok(None) };
        let mut recent = RECENT.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, parsed)) = recent.iter().find(|(known, _)| *known == bytes) {
            return parsed.clone().map(Some);
        }
        let parsed = Self::parse(&bytes).map(Arc::new);
        recent.insert(0, (bytes, parsed.clone()));
        recent.truncate(REMEMBERED);
        parsed.map(Some)
    }

    fn parse(bytes: &[u8]) -> Result<Self, Diagnostic> {
        let file = SourceFile::decode(SETTINGS_FILE, bytes)?;
        let mut shared: Settings =
            if file.text.trim().is_empty() { Settings::default() } else { parse_ron(&file)? };
        let clean = |(name, own): (String, _)| (path::join("", &name).unwrap_or(name), own);
        let shaders = std::mem::take(&mut shared.shaders).into_iter().map(clean).collect();
        let parsed = Self { file, shared, shaders, strings: OnceLock::new() };

        let is_outside = |folder: &&String| path::join("", folder).is_none();
        if let Some(folder) = parsed.shared.include_paths.iter().find(is_outside) {
            let message = format!("the include path `{folder}` is outside the asset root");
            let error = Diagnostic::error(Code::Settings, SETTINGS_FILE, message);
            return Err(parsed.at_value(error, folder));
        }
        Ok(parsed)
    }

    /// Moves an error to where the file has a string, if it has it.
    pub fn at_value(&self, error: Diagnostic, value: &str) -> Diagnostic {
        let strings = self.strings.get_or_init(|| {
            let mut strings = HashMap::new();
            for token in tokens(&self.file.text).filter(|token| token.text.starts_with('"')) {
                strings.entry(token.text.to_owned()).or_insert(token.offset);
            }
            strings
        });
        match strings.get(&format!("{value:?}")) {
            Some(offset) => Diagnostic { file: self.file.path.clone(), ..error }
                .at(self.file.span_of_offset(*offset)),
            None => error,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::MemoryFiles;

    #[test]
    fn a_file_is_parsed_again_only_once_it_has_changed() {
        let read = |text: &str| {
            let files = MemoryFiles::default().with(SETTINGS_FILE, text);
            SettingsFile::read(&mut Reader::new(&files)).unwrap().unwrap()
        };
        let text = r#"(shaders: {"./parsed_once.frag": ()})"#;
        // Tests on other threads can push the file out between two reads, but not every time.
        assert!((0..100).any(|_| Arc::ptr_eq(&read(text), &read(text))));
        assert!(read(text).shaders.contains_key("parsed_once.frag"));
        assert!(read(&text.replace("once", "anew")).shaders.contains_key("parsed_anew.frag"));
    }
}
