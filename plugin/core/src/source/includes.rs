//! Finds every file that a GLSL, HLSL or Slang shader may include.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::Regex;

use super::{Reader, SourceFile, path, size::TokenBudget};
use crate::{Diagnostic, limits};

/// An `#include` line. The capture is the name with its quotes or brackets.
pub(crate) static INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"#[ \t]*include[ \t]*("[^"\n]*"|<[^>\n]*>)"#).unwrap());
static SLANG_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u:\b)(?:import|__import|__include|implementing)[ \t]+("[^"\n]*"|[0-9A-Za-z_.]+)[ \t]*;"#).unwrap()
});

/// What stands for the name as written in the entry for the vertex shader. No include looks like it.
const VERTEX_SHADER: &str = "vertex shader";

/// A shader and all that its `#include` lines name.
///
/// This is a scan, not a preprocessor: it follows lines in dead branches too. That can only add
/// files to the key, and it lets a cache hit skip the compiler altogether.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Includes {
    /// The files that were found, with the shader itself first.
    pub files: Vec<SourceFile>,
    /// The index of each included file, by the index of the including file and the name as written,
    /// with its quotes or angle brackets.
    pub resolved: BTreeMap<(usize, String), usize>,
    /// The folders that were searched.
    pub include_paths: Vec<String>,
    /// Whether Slang's `import` counts too.
    follows_imports: bool,
    /// How many of the files have been scanned.
    scanned: usize,
}

impl Includes {
    pub fn gather(
        root: SourceFile,
        include_paths: &[String],
        follows_imports: bool,
        reader: &mut Reader<'_>,
    ) -> Result<Self, Diagnostic> {
        let mut includes = Self {
            files: vec![root],
            resolved: BTreeMap::new(),
            include_paths: include_paths.to_vec(),
            follows_imports,
            scanned: 0,
        };
        includes.scan(reader)?;
        Ok(includes)
    }

    /// The shader itself.
    pub fn root(&self) -> &SourceFile {
        &self.files[0]
    }

    /// Adds a header that the shader gets without asking.
    pub fn imply(&mut self, written: &str, reader: &mut Reader<'_>) -> Result<(), Diagnostic> {
        self.resolve(0, written, reader)?;
        self.scan(reader)
    }

    /// Adds the vertex shader that this fragment shader is linked with.
    pub fn link(&mut self, vertex: SourceFile, reader: &mut Reader<'_>) -> Result<(), Diagnostic> {
        self.add(0, VERTEX_SHADER, vertex);
        self.scan(reader)
    }

    /// The index of the file that was given to [`Includes::link`].
    #[cfg(has_glslang)]
    pub fn vertex_shader(&self) -> Option<usize> {
        self.resolved.get(&(0, VERTEX_SHADER.to_owned())).copied()
    }

    fn scan(&mut self, reader: &mut Reader<'_>) -> Result<(), Diagnostic> {
        let mut budget = TokenBudget::new(limits::INCLUDED_TOKENS);
        while let Some(file) = self.files.get(self.scanned).cloned() {
            budget.spend(&file)?;
            let mut names: Vec<_> =
                INCLUDE.captures_iter(&file.text).map(|found| found[1].to_owned()).collect();
            if self.follows_imports {
                names.extend(
                    SLANG_IMPORT
                        .captures_iter(&file.text)
                        .flat_map(|found| module_files(&found[1])),
                );
            }
            for written in names {
                self.resolve(self.scanned, &written, reader)?;
            }
            self.scanned += 1;
        }
        Ok(())
    }

    fn resolve(
        &mut self,
        from: usize,
        written: &str,
        reader: &mut Reader<'_>,
    ) -> Result<(), Diagnostic> {
        if self.resolved.contains_key(&(from, written.to_owned())) {
            return Ok(());
        }
        let mut found = reader.header(&written[1..written.len() - 1]);
        let mut candidates =
            candidates(&self.files[from].path, written, &self.include_paths).into_iter();
        while found.is_none()
            && let Some(candidate) = candidates.next()
        {
            found = match self.files.iter().find(|file| file.path == candidate) {
                Some(known) => Some(known.clone()),
                None => reader.text(&candidate)?,
            };
        }
        if let Some(file) = found {
            self.add(from, written, file);
        }
        Ok(())
    }

    fn add(&mut self, from: usize, written: &str, file: SourceFile) {
        let index =
            self.files.iter().position(|known| known.path == file.path).unwrap_or_else(|| {
                self.files.push(file);
                self.files.len() - 1
            });
        self.resolved.insert((from, written.to_owned()), index);
    }
}

/// The files that Slang's `import a.b_c;` may mean, written as includes.
fn module_files(name: &str) -> [String; 2] {
    let stem = match name.strip_prefix('"') {
        Some(path) => path.trim_end_matches('"').trim_end_matches(".slang").to_owned(),
        None => name.replace('.', "/"),
    };
    [stem.replace('_', "-"), stem].map(|stem| format!("\"{stem}.slang\""))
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
