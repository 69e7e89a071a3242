//! Finds every module that a WGSL shader imports.

use std::{collections::HashSet, iter};

use super::scan;
use crate::{
    Code, Diagnostic, Span,
    defs::Defs,
    diagnostic::nearest,
    limits,
    source::{Library, Reader, SourceFile, path},
};

/// A WGSL shader and all that it imports.
#[derive(Clone, Debug)]
pub(crate) struct Imports {
    pub root: SourceFile,
    /// Each module comes after those it imports.
    pub modules: Vec<Imported>,
    /// Names that no module has, each with its error. A game may yet load them.
    pub unknown: Vec<(String, Diagnostic)>,
}

/// One imported module.
#[derive(Clone, Debug)]
pub(crate) struct Imported {
    /// As `#import` spells it: `a::b`, or a path in quotes.
    pub name: String,
    pub file: SourceFile,
    pub defs: Defs,
}

#[cfg(feature = "bake")]
impl Imported {
    /// Whether it is a file of the game's, and not one that Bevy or another crate brings along.
    pub fn is_the_games(&self) -> bool {
        let (source, _) = path::split_source(&self.file.path);
        source.is_empty() || source != "embedded://" && !self.name.starts_with("bevy_")
    }
}

struct Walk<'a, 'f> {
    reader: &'a mut Reader<'f>,
    imports: Imports,
    finished: HashSet<String>,
    /// The paths from the shader down to the file being read.
    trail: Vec<String>,
}

impl Imports {
    pub fn gather(root: SourceFile, reader: &mut Reader<'_>) -> Result<Self, Diagnostic> {
        let mut walk = Walk {
            reader,
            imports: Self { root: root.clone(), modules: Vec::new(), unknown: Vec::new() },
            finished: HashSet::new(),
            trail: Vec::new(),
        };
        walk.visit(&root, scan::imported_names(&root.text))?;
        Ok(walk.imports)
    }

    /// Every file, the shader itself first.
    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        iter::once(&self.root).chain(self.modules.iter().map(|module| &module.file))
    }
}

impl Walk<'_, '_> {
    fn visit(&mut self, file: &SourceFile, names: Vec<String>) -> Result<(), Diagnostic> {
        self.trail.push(file.path.clone());
        for name in names {
            if !self.finished.contains(&name) {
                self.import(file, &name)?;
                self.finished.insert(name);
            }
        }
        self.trail.pop();
        Ok(())
    }

    fn import(&mut self, from: &SourceFile, name: &str) -> Result<(), Diagnostic> {
        let error = |code, message| {
            Diagnostic::error(code, &from.path, message).at(import_span(from, name))
        };
        let library = match self.reader.library(name) {
            Some(library) => library,
            None if name.starts_with('"') => Library {
                path: path::join("", name.trim_matches('"')).ok_or_else(|| {
                    error(Code::Include, format!("{name} is outside the asset folder"))
                })?,
                ..Library::default()
            },
            None => {
                let known = self.reader.files.library_names();
                let unknown = error(Code::UnknownModule, format!("no module is named `{name}`"))
                    .with_help("a module is a loaded WGSL file with a `#define_import_path` line")
                    .suggesting(nearest(name, known.iter().map(String::as_str)));
                self.imports.unknown.push((name.to_owned(), unknown));
                return Ok(());
            }
        };
        let (file, names) = match library.loaded {
            Some((text, names)) => (SourceFile::new(&library.path, text), names),
            None => {
                if let Some(start) = self.trail.iter().position(|path| *path == library.path) {
                    let cycle = self.trail[start..].join(" -> ");
                    return Err(error(
                        Code::Cycle,
                        format!("import cycle: {cycle} -> {}", library.path),
                    ));
                }
                let file = self.reader.wgsl(&library.path)?.ok_or_else(|| {
                    error(Code::Include, format!("cannot find the imported file {name}"))
                        .with_help("an import path starts at the asset root")
                })?;
                let names = scan::imported_names(&file.text);
                (file, names)
            }
        };
        if self.trail.len() > limits::INCLUDE_DEPTH {
            return Err(error(
                Code::Limit,
                format!("imports nest more than {} deep", limits::INCLUDE_DEPTH),
            ));
        }
        self.visit(&file, names)?;
        self.imports.modules.push(Imported { name: name.to_owned(), file, defs: library.defs });
        Ok(())
    }
}

/// Where a file names a module: in full, or by its last part inside `#import a::{b, c}`.
fn import_span(file: &SourceFile, name: &str) -> Option<Span> {
    let first_import = file.text.find("#import").unwrap_or(0);
    let rest = &file.text[first_import..];
    let offset = rest.find(name).or_else(|| rest.find(name.rsplit("::").next()?))?;
    file.span_of_offset(first_import + offset)
}
