//! Finds every file that a GLSL or HLSL shader may include.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::Regex;

use super::{Reader, SourceFile, path};
use crate::Diagnostic;

static INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"#[ \t]*include[ \t]*("[^"\n]*"|<[^>\n]*>)"#).unwrap());

/// A shader and all that its `#include` lines name.
///
/// This is a scan, not a preprocessor: it follows lines in dead branches too. That can only add
/// files to the key, and it lets a cache hit skip the compiler altogether.
#[derive(Debug)]
pub(crate) struct Includes {
    /// The shader itself comes first.
    pub files: Vec<SourceFile>,
    /// By the including file and the name as written, with its quotes or angle brackets.
    pub resolved: BTreeMap<(usize, String), usize>,
}

impl Includes {
    pub fn gather(
        root: SourceFile,
        include_paths: &[String],
        reader: &mut Reader<'_>,
    ) -> Result<Self, Diagnostic> {
        let mut indices = BTreeMap::from([(root.path.clone(), 0)]);
        let mut files = vec![root];
        let mut resolved = BTreeMap::new();
        let mut next = 0;
        while let Some(file) = files.get(next).cloned() {
            for found in INCLUDE.captures_iter(&file.text) {
                let written = &found[1];
                for candidate in candidates(&file.path, written, include_paths) {
                    if !indices.contains_key(&candidate)
                        && let Some(included) = reader.text(&candidate)?
                    {
                        indices.insert(candidate.clone(), files.len());
                        files.push(included);
                    }
                    if let Some(&index) = indices.get(&candidate) {
                        resolved.insert((next, written.to_owned()), index);
                        break;
                    }
                }
            }
            next += 1;
        }
        Ok(Self { files, resolved })
    }

    /// The shader itself.
    pub fn root(&self) -> &SourceFile {
        &self.files[0]
    }
}

/// Where to look, in order: beside the including file (for quotes), the include paths, the root.
fn candidates(from: &str, written: &str, include_paths: &[String]) -> Vec<String> {
    let name = &written[1..written.len() - 1];
    let beside = written.starts_with('"').then(|| path::parent(from));
    let (own_root, _) = path::split_source(from);
    beside
        .into_iter()
        .chain(include_paths.iter().map(String::as_str))
        .chain([own_root, ""])
        .filter_map(|folder| path::join(folder, name))
        .collect()
}
