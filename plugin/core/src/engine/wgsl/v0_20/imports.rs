//! Finds every module that a WESL shader may use, whatever its defs.
//!
//! A variant uses only some of them, so a module that is missing is no error here.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, LazyLock, Mutex, PoisonError},
};

use wesl::syntax::ModulePath;

use super::{
    module_paths,
    scan::{Reference, ReferenceKind, Scan},
};
use crate::{
    Code, Defs, Diagnostic, Language,
    diagnostic::nearest,
    engine::{
        self,
        wgsl::imports::{Imported, Imports, ModuleReader, PackedModules},
    },
    limits,
    source::{Reader, SourceFile},
};

/// The start of the names of the modules that Bevy has only with a cargo feature.
const OPTIONAL: &str = "bevy_pbr::meshlet::";

/// The deepest that imports may nest. Modules that import each other can make a long chain, so this is
/// more than an include may have.
const DEPTH: usize = 2 * limits::INCLUDE_DEPTH;

/// What only this dialect needs to know of a shader's imports.
#[derive(Clone, Debug)]
pub(in crate::engine::wgsl) struct Details {
    /// Whether the shader is WESL, and not plain WGSL.
    pub(super) is_wesl: bool,
    /// The module that each of [`Imports::files`] is.
    pub(super) paths: Vec<ModulePath>,
    /// The scan of each of those files.
    pub(super) scans: Vec<Arc<Scan>>,
    has_cycle: bool,
}

impl Details {
    /// Whether a file of the game's uses itself, or a module that leads back to it.
    pub fn has_cycle(&self) -> bool {
        self.has_cycle
    }
}

/// One module's use of another that exists.
struct Edge {
    to: ModulePath,
    is_import: bool,
}

struct ImportResolver<'a, 'f> {
    reader: ModuleReader<'a, 'f>,
    /// Whether each module that was looked for exists.
    exists: HashMap<ModulePath, bool>,
    found: usize,
    /// How many imports lead from the shader to the file that is being read.
    depth: usize,
    has_cycle: bool,
    edges: HashMap<ModulePath, Vec<Edge>>,
    /// The modules, each after those that it imports unless they import each other.
    modules: Vec<(ModulePath, Imported, Arc<Scan>)>,
    unknown: Vec<(String, Diagnostic)>,
}

/// Reads all that a shader may import.
pub(crate) fn gather(
    root: SourceFile,
    language: Language,
    reader: &mut Reader<'_>,
    packs: &dyn PackedModules,
) -> Result<Imports, Diagnostic> {
    let (is_wesl, root_path) = (language == Language::Wesl, module_paths::of_asset(&root.path));
    let mut resolver = ImportResolver {
        reader: ModuleReader::new(reader, packs),
        exists: HashMap::from([(root_path.clone(), true)]),
        found: 0,
        depth: 0,
        has_cycle: false,
        edges: HashMap::new(),
        modules: Vec::new(),
        unknown: Vec::new(),
    };
    resolver.reader.count(&root)?;
    let scan = if is_wesl { scan_of(&root) } else { Arc::new(Scan::of_plain_wgsl(&root.text)) };
    resolver.visit(&root_path, &root, &scan)?;

    // Bevy takes defs only from the modules that import statements lead to. The entry points that are
    // added at the end of a surface shader can have none, and name our modules by their paths.
    let is_ours = |edge: &Edge| edge.to.to_string().starts_with("bevy_shader_kiln::");
    let with_defs = resolver.reached(&root_path, |edge| edge.is_import || is_ours(edge));
    let certain = resolver.reached(&root_path, |edge| !edge.to.to_string().starts_with(OPTIONAL));
    let mut details = Details {
        is_wesl,
        paths: vec![root_path],
        scans: vec![scan],
        has_cycle: resolver.has_cycle,
    };
    let mut modules = Vec::new();
    for (path, mut module, scan) in resolver.modules {
        module.is_optional = !certain.contains(&path);
        if !with_defs.contains(&path) {
            module.defs.clear();
        }
        modules.push(module);
        details.paths.push(path);
        details.scans.push(scan);
    }
    Imports { root, modules, unknown: resolver.unknown, details }.within_limits()
}

/// Bevy's modules are scanned once, since most shaders import dozens of them.
fn scan_of(file: &SourceFile) -> Arc<Scan> {
    type Scanned = HashMap<String, (Arc<str>, Arc<Scan>)>;
    static OF_BEVY: LazyLock<Mutex<Scanned>> = LazyLock::new(Mutex::default);

    if !engine::is_engine_file(&file.path) {
        return Arc::new(Scan::of(&file.text));
    }
    let mut scanned = OF_BEVY.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, scan)) = scanned.get(&file.path).filter(|(text, _)| *text == file.text) {
        return scan.clone();
    }
    let scan = Arc::new(Scan::of(&file.text));
    scanned.insert(file.path.clone(), (file.text.clone(), scan.clone()));
    scan
}

impl ImportResolver<'_, '_> {
    fn visit(
        &mut self,
        from: &ModulePath,
        file: &SourceFile,
        scan: &Scan,
    ) -> Result<(), Diagnostic> {
        let mut edges = Vec::new();
        for reference in &scan.references {
            let (segments, kind) = (&reference.segments[..], reference.kind);
            let parent = module_paths::resolve(from, &segments[..segments.len() - 1]);
            // An import does not say whether it names an item or a module, so both are looked for.
            let is_import = kind != ReferenceKind::Inline;
            let whole = module_paths::resolve(from, segments).filter(|_| is_import);
            let known = edges.len();
            for to in parent.iter().chain(&whole) {
                if self.find(to, file, reference)? {
                    edges.push(Edge { to: to.clone(), is_import });
                }
            }
            let meant = if kind == ReferenceKind::ImportedModule { whole } else { parent };
            if let Some(meant) = meant.filter(|_| edges.len() == known) {
                self.note_unknown(&meant, file, reference)?;
            }
        }
        self.edges.insert(from.clone(), edges);
        Ok(())
    }

    /// Says whether a module exists, and reads it and its imports if it is new.
    fn find(
        &mut self,
        module: &ModulePath,
        from: &SourceFile,
        reference: &Reference,
    ) -> Result<bool, Diagnostic> {
        if let Some(exists) = self.exists.get(module) {
            // A module has its edges once it has been read to the end.
            self.has_cycle |=
                *exists && !self.edges.contains_key(module) && !engine::is_engine_file(&from.path);
            return Ok(*exists);
        }
        let read = self.read(module)?;
        self.exists.insert(module.clone(), read.is_some());
        let Some((file, defs)) = read else { return Ok(false) };
        self.found += 1;
        if self.found > limits::IMPORTED_MODULES || self.depth >= DEPTH {
            let message = match self.depth {
                DEPTH.. => format!("imports nest more than {DEPTH} deep"),
                _ => format!("one shader imports over {} modules", limits::IMPORTED_MODULES),
            };
            return Err(Diagnostic::error(Code::Limit, &from.path, message)
                .at(from.span_of_offset(reference.module_offset)));
        }
        self.reader.count(&file)?;
        let scan = scan_of(&file);
        self.depth += 1;
        self.visit(module, &file, &scan)?;
        self.depth -= 1;
        let imported = Imported { name: module.to_string(), file, defs, is_optional: false };
        self.modules.push((module.clone(), imported, scan));
        Ok(true)
    }

    /// A module's file and the defs that it brings along.
    fn read(&mut self, module: &ModulePath) -> Result<Option<(SourceFile, Defs)>, Diagnostic> {
        if let Some(path) = module_paths::asset_stem(module).map(|stem| stem + ".wesl")
            && let Some(file) = self.reader.read(&path)?
        {
            let library = self.reader.library(&format!("\"{path}\""));
            return Ok(Some((file, library.unwrap_or_default().defs)));
        }
        let Some(library) = self.reader.library(&module.to_string()) else { return Ok(None) };
        let file = match library.loaded {
            Some((text, _)) => Some(SourceFile::new(&library.path, text)),
            None => self.reader.read(&library.path)?,
        };
        Ok(file.map(|file| (file, library.defs)))
    }

    fn note_unknown(
        &mut self,
        module: &ModulePath,
        from: &SourceFile,
        reference: &Reference,
    ) -> Result<(), Diagnostic> {
        let name = module.to_string();
        if name.starts_with(OPTIONAL) || self.unknown.iter().any(|(known, _)| *known == name) {
            return Ok(());
        }
        let at = from.span_of_offset(reference.module_offset);
        if self.unknown.len() >= limits::IMPORTED_MODULES {
            let message = format!("one shader imports over {} modules", limits::IMPORTED_MODULES);
            return Err(Diagnostic::error(Code::Limit, &from.path, message).at(at));
        }
        let stem = module_paths::asset_stem(module);
        let error = unknown_module(&name, from).at(at);
        let error = match stem {
            Some(stem) if self.reader.read(&format!("{stem}.wgsl"))?.is_some() => error.with_help(
                format!("only WESL can be imported: `shader-kiln migrate` converts {stem}.wgsl"),
            ),
            // A suggestion is slow to find, and Bevy's own modules are only still loading.
            _ if engine::is_engine_file(&from.path) || self.unknown.len() >= SUGGESTIONS => error,
            Some(stem) => error
                .with_help(format!("it would be the file {stem}.wesl"))
                .suggesting(suggestion(&name, &self.reader.library_names())),
            None => error.suggesting(suggestion(&name, &self.reader.library_names())),
        };
        self.unknown.push((name, error));
        Ok(())
    }

    /// The modules that some edges lead to from a first one.
    fn reached(&self, first: &ModulePath, follows: impl Fn(&Edge) -> bool) -> HashSet<ModulePath> {
        let (mut reached, mut unvisited) = (HashSet::new(), vec![first]);
        while let Some(module) = unvisited.pop() {
            if !reached.contains(module) {
                reached.insert(module.clone());
                let edges = self.edges.get(module).into_iter().flatten();
                let is_new = |edge: &&Edge| !reached.contains(&edge.to) && follows(edge);
                unvisited.extend(edges.filter(is_new).map(|edge| &edge.to));
            }
        }
        reached
    }
}

/// How many of a shader's unknown modules get a suggestion.
const SUGGESTIONS: usize = 4;

pub(super) fn unknown_module(name: &str, from: &SourceFile) -> Diagnostic {
    Diagnostic::error(Code::UnknownModule, &from.path, format!("no module is named `{name}`"))
        .with_help("`package::a::b` is the asset a/b.wesl, and `my_crate::b` is a file that a crate has loaded from embedded://my_crate/b.wesl")
}

/// The known name that is spelt most like this one, or else one of the same package that ends in the
/// same way, since many of Bevy's modules were in other folders in 0.19.
fn suggestion<'a>(name: &str, known: &'a [String]) -> Option<&'a str> {
    fn ends(name: &str) -> (Option<&str>, Option<&str>) {
        (name.split("::").next(), name.rsplit("::").next())
    }
    let names = || known.iter().map(String::as_str);
    let moved = names().filter(|other| ends(other) == ends(name)).min();
    moved.or_else(|| nearest(name, names()))
}
