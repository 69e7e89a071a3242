//! A temporary copy of a shader's files, for a program that reads from disk.
//!
//! The program sees the text that the cache key was made of, whatever asset source it came from.

use std::{fs, io, path::Path};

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
                    let text = edits.apply(&*file.text).text;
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
        let message = message.replace(&format!("{}/", self.folder().display()), "");
        self.files
            .iter()
            .fold(message, |message, (place, asset_path)| message.replace(place, asset_path))
    }
}
