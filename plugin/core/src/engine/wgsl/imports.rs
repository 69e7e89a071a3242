//! Finds every module that a WGSL shader imports.

use std::{collections::HashMap, iter};

use super::{constant_sizes, scan, type_sizes};
use crate::{
    Code, Diagnostic, Span,
    defs::Defs,
    diagnostic::nearest,
    engine, limits,
    source::{
        Library, Reader, SourceFile, path,
        size::{self, TokenBudget},
        tokens::tokens,
    },
};

/// A WGSL shader and all that it imports.
#[derive(Clone, Debug)]
pub(crate) struct Imports {
    pub root: SourceFile,
    /// The imported modules, each after those that it imports.
    pub modules: Vec<Imported>,
    /// Names that no module has, each with its error. A game may yet load them.
    pub unknown: Vec<(String, Diagnostic)>,
    /// The routes of imports that start in any of the files. naga_oil walks each of them.
    routes: usize,
}

/// One imported module.
#[derive(Clone, Debug)]
pub(crate) struct Imported {
    /// The module's name as `#import` spells it: `a::b`, or a path in quotes.
    pub name: String,
    pub file: SourceFile,
    pub defs: Defs,
}

#[cfg(feature = "bake")]
impl Imported {
    /// Whether it is a file of the game's, and not one that Bevy or another crate brings along.
    pub fn is_the_games(&self) -> bool {
        let (source, _) = path::split_source(&self.file.path);
        source.is_empty() || source != engine::EMBEDDED && !engine::is_bevy_name(&self.name)
    }
}

/// The WGSL that packs hold, which stands in for the files that a project lacks.
pub(crate) trait PackedModules {
    /// The text of the file at an asset path.
    fn text(&self, path: &str) -> Option<&str>;

    /// The asset path of the module that `#import` knows by this name.
    fn path_of(&self, name: &str) -> Option<&str>;
}

struct ImportResolver<'a, 'f> {
    reader: &'a mut Reader<'f>,
    packs: &'a dyn PackedModules,
    imports: Imports,
    /// For each module that has been read, the routes of imports that start in it.
    finished: HashMap<String, usize>,
    /// The paths from the shader down to the file being read.
    trail: Vec<String>,
    budget: TokenBudget,
    functions: usize,
}

impl Imports {
    pub fn gather(
        root: SourceFile,
        reader: &mut Reader<'_>,
        packs: &dyn PackedModules,
    ) -> Result<Self, Diagnostic> {
        let mut resolver = ImportResolver {
            reader,
            packs,
            imports: Self {
                root: root.clone(),
                modules: Vec::new(),
                unknown: Vec::new(),
                routes: 0,
            },
            finished: HashMap::new(),
            trail: Vec::new(),
            budget: TokenBudget::new(limits::TOKENS),
            functions: 0,
        };
        let names = resolver.imported_names(&root)?;
        resolver.visit(&root, names)?;
        constant_sizes::check(&resolver.imports)?;
        type_sizes::check(&resolver.imports)?;
        Ok(resolver.imports)
    }

    /// Whether its imports have so many layers that naga_oil, left to itself, would stall.
    pub fn is_layered(&self) -> bool {
        self.routes > limits::IMPORT_ROUTES
    }

    /// Every file, the shader itself first.
    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        iter::once(&self.root).chain(self.modules.iter().map(|module| &module.file))
    }
}

impl ImportResolver<'_, '_> {
    /// A WGSL file's text, or else a pack's copy of it.
    fn read(&mut self, path: &str) -> Result<Option<SourceFile>, Diagnostic> {
        if let Some(file) = self.reader.text(path)? {
            return Ok(Some(file));
        }
        let packed = self.packs.text(path);
        packed.map(|text| SourceFile::decode(path, text.as_bytes())).transpose()
    }

    /// The WGSL module of this name, among the project's or else in a pack.
    fn library(&self, name: &str) -> Option<Library> {
        self.reader.files.library(name).or_else(|| {
            let path = self.packs.path_of(name)?;
            Some(Library { path: path.to_owned(), ..Library::default() })
        })
    }

    /// What a file imports, unless it is too long to be shown to naga_oil.
    fn imported_names(&mut self, file: &SourceFile) -> Result<Vec<String>, Diagnostic> {
        if !engine::is_engine_file(&file.path) {
            size::check(&file.text).map_err(|found| size::refusal(file, found))?;
            self.budget.spend(file)?;
            for keyword in tokens(&file.text).filter(|token| token.text == "fn") {
                self.functions += 1;
                if self.functions > limits::FUNCTIONS {
                    let message = format!("the shader has over {} functions", limits::FUNCTIONS);
                    return Err(size::refusal(file, (keyword.offset, message)));
                }
            }
        }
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
        self.imports.routes = self.imports.routes.saturating_add(routes);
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
        let library = match self.library(name) {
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
                let known = if is_first { self.reader.files.library_names() } else { Vec::new() };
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
                let file = self.read(&library.path)?.ok_or_else(|| {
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
        self.imports.modules.push(Imported { name: name.to_owned(), file, defs: library.defs });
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
