//! A temporary copy of a shader's files, for a program that reads from disk.
//!
//! The program sees the text that the cache key was made of, whatever asset source it came from.

use std::{borrow::Cow, fs, io, path::Path, sync::LazyLock};

use regex::Regex;
use tempfile::TempDir;

use crate::{
    Language,
    source::{INCLUDE, edits::Edits, path},
    unit::{Input, Unit},
};

/// What an `#include` that names no file is turned into, so that the program cannot find one.
pub(super) const MISSING_INCLUDE: &str = "cannot find the included file";

pub(super) struct Snapshot {
    folder: TempDir,
    /// The shader's file. This and the rest are relative to the folder, and never start with `-`.
    pub input: String,
    pub include_folders: Vec<String>,
    /// Each file here, with its asset path.
    files: Vec<(String, String)>,
}

/// Where an asset path goes.
fn place(asset_path: &str) -> String {
    let clean = path::join("", asset_path).unwrap_or_else(|| "shader".to_owned());
    let (source, rest) = path::split_source(&clean);
    format!("files-{}/{rest}", source.replace(|c: char| !c.is_alphanumeric(), "_"))
}

/// Turns `#pragma once` into an include guard, and keeps the numbers of the lines.
///
/// dxc tells files apart by how their paths are spelt, and files in different folders spell the
/// path of one header differently.
fn with_include_guard(text: String, number: usize) -> String {
    static ONCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^[ \t]*#[ \t]*pragma[ \t]+once\b").unwrap());
    let guard = format!("KILN_INCLUDED_{number}");
    match ONCE.replace_all(&text, format!("#define {guard}")) {
        Cow::Owned(marked) => format!("#ifndef {guard}\n#line 1\n{marked}\n#endif\n"),
        Cow::Borrowed(_) => text,
    }
}

/// A message with asset paths in the place of the files of a folder, however it separates names.
fn with_asset_paths(message: &str, folder: &str, files: &[(String, String)]) -> String {
    let message = ["/", "\\"].iter().fold(message.to_owned(), |message, separator| {
        message.replace(&format!("{folder}{separator}"), "")
    });
    files.iter().fold(message, |message, (place, asset_path)| {
        message.replace(place, asset_path).replace(&place.replace('/', "\\"), asset_path)
    })
}

impl Snapshot {
    pub fn of(unit: &Unit) -> io::Result<Self> {
        let mut input = place(&unit.path);
        // Compilers go by the extension, which the settings may have overruled.
        let extension = format!(".{}", unit.options.language);
        if unit.options.language != Language::Glsl && !input.ends_with(&extension) {
            input += &extension;
        }
        let mut snapshot = Self {
            folder: tempfile::tempdir()?,
            input: input.clone(),
            include_folders: Vec::new(),
            files: Vec::new(),
        };
        match &*unit.input {
            Input::Binary(bytes) => snapshot.write(input, &unit.path, bytes)?,
            Input::Text(includes) => {
                let mut places: Vec<_> =
                    includes.files.iter().map(|file| place(&file.path)).collect();
                places[0] = input;
                for (index, file) in includes.files.iter().enumerate() {
                    let up = "../".repeat(places[index].matches('/').count());
                    let mut edits = Edits::default();
                    for found in INCLUDE.captures_iter(&file.text) {
                        let line = match includes.resolved.get(&(index, found[1].to_owned())) {
                            Some(&target) => format!("#include \"{up}{}\"", places[target]),
                            None => format!("#error {MISSING_INCLUDE} {}", &found[1]),
                        };
                        edits.replace(found.get_match().range(), line);
                    }
                    let mut text = edits.apply(&*file.text).text.to_string();
                    if unit.options.language == Language::Hlsl {
                        text = with_include_guard(text, index);
                    }
                    snapshot.write(places[index].clone(), &file.path, text.as_bytes())?;
                }
                let folders = includes.include_paths.iter().map(String::as_str);
                snapshot.include_folders =
                    folders.chain([path::split_source(&unit.path).0, ""]).map(place).collect();
            }
            Input::Wgsl(_) | Input::Sealed => return Err(io::ErrorKind::Unsupported.into()),
        }
        Ok(snapshot)
    }

    fn write(&mut self, place: String, asset_path: &str, contents: &[u8]) -> io::Result<()> {
        let file = self.folder().join(&place);
        file.parent().map_or(Ok(()), fs::create_dir_all)?;
        self.files.push((place, asset_path.to_owned()));
        fs::write(file, contents)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The asset path of a file as the program spells it.
    pub fn asset_path(&self, spelled: &str) -> Option<&str> {
        let spelled = spelled.replace('\\', "/");
        let is_it = |place: &str| {
            spelled
                .rmatch_indices("files-")
                .any(|(start, _)| path::join("", &spelled[start..]).as_deref() == Some(place))
        };
        self.files.iter().find(|(place, _)| is_it(place)).map(|(_, asset_path)| asset_path.as_str())
    }

    /// A message with asset paths in the place of temporary ones.
    pub fn without_folder(&self, message: &str) -> String {
        with_asset_paths(message, &self.folder().display().to_string(), &self.files)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_known_however_a_compiler_on_windows_spells_it() {
        let files = vec![("files-/lib/a.h".to_owned(), "lib/a.h".to_owned())];
        let snapshot = Snapshot {
            folder: tempfile::tempdir().unwrap(),
            input: String::new(),
            include_folders: Vec::new(),
            files: files.clone(),
        };
        for spelled in [
            r"files-\lib\a.h",
            r"C:\Temp\.tmp1\files-\lib\a.h",
            r"\\?\C:\Temp\.tmp1\files-\fx\..\..\files-/lib/a.h",
        ] {
            assert_eq!(snapshot.asset_path(spelled), Some("lib/a.h"), "{spelled}");
        }
        let message = r"see C:\Temp\.tmp1\files-\lib\a.h and C:\Temp\.tmp1/files-/lib/a.h";
        assert_eq!(with_asset_paths(message, r"C:\Temp\.tmp1", &files), "see lib/a.h and lib/a.h");
    }
}
