//! Finds every module that a WGSL shader imports.

use std::collections::HashMap;

use super::scan;
use crate::{
    Code, Diagnostic, Language, Span,
    diagnostic::nearest,
    engine::wgsl::imports::{Imported, Imports, ModuleReader, PackedModules},
    limits,
    source::{Library, Reader, SourceFile, path},
};

/// What only this dialect needs to know of a shader's imports.
#[derive(Clone, Debug, Default)]
pub(in crate::engine::wgsl) struct Details {
    /// The routes of imports that start in any of the files. naga_oil walks each of them.
    routes: usize,
}

impl Details {
    /// Whether some modules import each other, which is an error in this dialect.
    pub fn has_cycle(&self) -> bool {
        false
    }

    /// Whether the imports have so many layers that naga_oil, left to itself, would stall.
    pub fn is_layered(&self) -> bool {
        self.routes > limits::IMPORT_ROUTES
    }
}

struct ImportResolver<'a, 'f> {
    modules: ModuleReader<'a, 'f>,
    imports: Imports,
    /// For each module that has been read, the routes of imports that start in it.
    finished: HashMap<String, usize>,
    /// The paths from the shader down to the file being read.
    trail: Vec<String>,
}

/// Reads all that a shader imports.
pub(crate) fn gather(
    root: SourceFile,
    language: Language,
    reader: &mut Reader<'_>,
    packs: &dyn PackedModules,
) -> Result<Imports, Diagnostic> {
    if language == Language::Wesl {
        let message = "this build is for Bevy 0.19, where only Bevy itself compiles WESL";
        return Err(Diagnostic::error(Code::Language, &root.path, message)
            .with_help("name the file `.wesl`, and turn on Bevy's `shader_format_wesl` feature"));
    }
    let mut resolver = ImportResolver {
        modules: ModuleReader::new(reader, packs),
        imports: Imports {
            root: root.clone(),
            modules: Vec::new(),
            unknown: Vec::new(),
            details: Details::default(),
        },
        finished: HashMap::new(),
        trail: Vec::new(),
    };
    let names = resolver.imported_names(&root)?;
    resolver.visit(&root, names)?;
    resolver.imports.within_limits()
}

impl ImportResolver<'_, '_> {
    /// What a file imports, unless it is too long to be shown to naga_oil.
    fn imported_names(&mut self, file: &SourceFile) -> Result<Vec<String>, Diagnostic> {
        self.modules.count(file)?;
        Ok(scan::imported_names(&file.text))
    }

    /// Gives the number of routes that start in the file.
    fn visit(&mut self, file: &SourceFile, names: Vec<String>) -> Result<usize, Diagnostic> {
        self.trail.push(file.path.clone());
        let mut routes = 0usize;
        for name in names {
            let onward = match self.finished.get(&name) {
                Some(onward) => *onward,
                None => self.import(file, &name)?,
            };
            self.finished.insert(name, onward);
            routes = routes.saturating_add(onward).saturating_add(1);
        }
        self.trail.pop();
        self.imports.details.routes = self.imports.details.routes.saturating_add(routes);
        Ok(routes)
    }

    fn import(&mut self, from: &SourceFile, name: &str) -> Result<usize, Diagnostic> {
        let error = |code, message| {
            Diagnostic::error(code, &from.path, message).at(import_span(from, name))
        };
        if self.finished.len() + self.trail.len() > limits::IMPORTED_MODULES {
            let message = format!("one shader imports over {} modules", limits::IMPORTED_MODULES);
            return Err(error(Code::Limit, message));
        }
        let library = match self.modules.library(name) {
            Some(library) => library,
            None if name.starts_with('"') => Library {
                path: path::join("", name.trim_matches('"')).ok_or_else(|| {
                    error(Code::Include, format!("{name} is outside the asset folder"))
                })?,
                ..Library::default()
            },
            None => {
                // Only the first of these errors is shown, and a suggestion is slow to find.
                let is_first = self.imports.unknown.is_empty();
                let known = if is_first { self.modules.library_names() } else { Vec::new() };
                let unknown = error(Code::UnknownModule, format!("no module is named `{name}`"))
                    .with_help("a module is a loaded WGSL file with a `#define_import_path` line")
                    .suggesting(nearest(name, known.iter().map(String::as_str)));
                self.imports.unknown.push((name.to_owned(), unknown));
                return Ok(0);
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
                let file = self.modules.read(&library.path)?.ok_or_else(|| {
                    error(Code::Include, format!("cannot find the imported file {name}"))
                        .with_help("an import path starts at the asset root")
                })?;
                let names = self.imported_names(&file)?;
                (file, names)
            }
        };
        if self.trail.len() > limits::INCLUDE_DEPTH {
            return Err(error(
                Code::Limit,
                format!("imports nest more than {} deep", limits::INCLUDE_DEPTH),
            ));
        }
        let routes = self.visit(&file, names)?;
        self.imports.modules.push(Imported {
            name: name.to_owned(),
            file,
            defs: library.defs,
            is_optional: false,
        });
        Ok(routes)
    }
}

/// Where a file names a module: in full, or by its last part inside `#import a::{b, c}`.
fn import_span(file: &SourceFile, name: &str) -> Option<Span> {
    let first_import = file.text.find("#import").unwrap_or(0);
    let rest = &file.text[first_import..];
    let offset = rest.find(name).or_else(|| rest.find(name.rsplit("::").next()?))?;
    file.span_of_offset(first_import + offset)
}
