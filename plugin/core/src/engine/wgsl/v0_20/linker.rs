//! Resolves imports and defs as Bevy does, with the passes of the `wesl` crate.
//!
//! Bevy parses and validates every module again for each variant. Here its own modules are parsed
//! once, and are left for naga to validate.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    sync::{Arc, LazyLock, Mutex, PoisonError},
};

use wesl::{
    Features, Resolver,
    error::{Error, ResolveError},
    mangler::EscapeMangler,
    pass::{self, CompilerDriver, Module, UsedItems},
    syntax::{GlobalDeclaration, Ident, ImportContent, ModulePath, TranslationUnit, Visibility},
};

use super::{
    errors,
    module_paths::{self, CONSTANTS},
    printed::Printed,
};
use crate::{
    Code, DefValue, Defs, Diagnostic,
    defs::CONSTANT_PREFIX,
    engine::{
        self,
        wgsl::{Imports, text_def_error},
    },
    source::SourceFile,
};

type Parsed = HashMap<String, (Arc<str>, Arc<TranslationUnit>)>;

/// The text and the syntax tree of each of Bevy's modules that has been used, by its asset path.
static PARSED: LazyLock<Mutex<Parsed>> = LazyLock::new(Mutex::default);

/// The declarations of a shader that are kept, with all that they use.
#[derive(Clone, Copy)]
pub(super) enum Roots {
    EntryPoints,
    AllDeclarations,
}

/// A module and the name of an item in it.
type Item = (ModulePath, String);

struct Linker<'a> {
    roots: Roots,
    main_path: &'a ModulePath,
    imports: &'a Imports,
    files: HashMap<&'a ModulePath, &'a SourceFile>,
    features: Features,
    /// The text of the `constants` module.
    constants: String,
    /// The modules that have been loaded, in order.
    loaded: Vec<ModulePath>,
    /// The item that each used name stands for, where a module only imports that name.
    reexports: RefCell<HashMap<Item, Item>>,
    /// Our own error. The `wesl` crate is stopped with one of its type, which says nothing.
    failure: RefCell<Option<Diagnostic>>,
}

/// Gives one variant of a shader as WGSL text.
pub(super) fn link<'a>(
    roots: Roots,
    imports: &'a Imports,
    defs: &Defs,
) -> Result<Printed<'a>, Diagnostic> {
    let of_modules = imports.modules.iter().flat_map(|module| module.defs.clone()).collect();
    let (mut features, mut constants) = (Features::default(), String::new());
    for (name, value) in super::with_module_defs(defs.clone(), of_modules) {
        match value {
            _ if name.starts_with(CONSTANT_PREFIX) => {}
            DefValue::Bool(is_set) => features.set(name, is_set),
            DefValue::Int(_) | DefValue::UInt(_) => {
                constants += &format!("const {name} = {value};\n");
                features.set(name, true);
            }
            DefValue::Text(_) => return Err(text_def_error(&imports.root.path, &name, &value)),
        }
    }
    let mut linker = Linker {
        roots,
        main_path: &imports.details.paths[0],
        imports,
        files: imports.details.paths.iter().zip(imports.files()).collect(),
        features,
        constants,
        loaded: Vec::new(),
        reexports: RefCell::default(),
        failure: RefCell::default(),
    };
    let linked = linker.compile().map_err(|error| {
        linker.failure.take().unwrap_or_else(|| errors::of_usage(&error, imports, &linker.loaded))
    })?;

    let mut modules = linked.modules;
    // They were found in the order of a hash map, and a pack must be the same in every run.
    modules[1..].sort_by_cached_key(|module| module.path.to_string());
    let mut printed = Printed::new(&imports.root);
    for module in &modules {
        printed.add_directives(linker.files.get(&module.path).copied(), &module.syntax);
    }
    for module in &mut modules[1..] {
        let declarations = module.syntax.global_declarations.iter();
        let names = declarations.filter_map(|found| name_of(found));
        let names: Vec<_> = names.map(|name| (name.clone(), name.to_string())).collect();
        pass::mangle(&mut module.syntax, &module.path, &EscapeMangler);
        let renamed = names.into_iter().map(|(mangled, written)| (mangled.to_string(), written));
        printed.written_names.extend(renamed);
    }
    for module in modules {
        let file = linker.files.get(&module.path).copied();
        printed.add(file, pass::link(&[module], Some(&linked.used_items)));
    }
    Ok(printed)
}

impl Linker<'_> {
    fn fail(&self, error: Diagnostic) -> Error {
        self.failure.replace(Some(error));
        Error::Custom(String::new())
    }

    /// A file's syntax tree without the branches that are not taken, and with its names resolved.
    fn translate(&self, file: &SourceFile) -> Result<TranslationUnit, Error> {
        let is_bevys = engine::is_engine_file(&file.path);
        let mut module = if is_bevys { parsed_once(file)? } else { file.text.parse()? };
        pass::condcomp(&mut module, &self.features)?;
        if is_bevys {
            unshare_names(&mut module);
        }
        pass::retarget_idents(&mut module);
        if !is_bevys {
            pass::validate_wesl(&module)?;
        }
        Ok(module)
    }

    /// The `wesl` crate would follow a ring of modules that import a name from each other for ever.
    fn refuse_ring(&self, module: &Module, name: &str) -> Result<(), Error> {
        let Some((_, item)) = module.imports.iter().find(|(ident, _)| *ident.name() == name) else {
            return Ok(());
        };
        let first = (module.path.clone(), name.to_owned());
        let target = (module_paths::canonical(&item.path), item.ident.to_string());
        let mut reexports = self.reexports.borrow_mut();
        if std::iter::successors(Some(&target), |item| reexports.get(item)).any(|to| *to == first) {
            let file = self.files.get(&module.path).copied().unwrap_or(&self.imports.root);
            let message = format!("modules import `{name}` from each other, and none declares it");
            let error = Diagnostic::error(Code::Cycle, &file.path, message);
            return Err(self.fail(error.at(errors::span_of_word(file, name, 0))));
        }
        reexports.insert(first, target);
        Ok(())
    }
}

impl CompilerDriver for Linker<'_> {
    fn main_path(&self) -> &ModulePath {
        self.main_path
    }

    fn canonical_path(&self, path: &ModulePath) -> ModulePath {
        module_paths::canonical(path)
    }

    fn main_entry_points(&self, main: &TranslationUnit) -> Result<HashSet<Ident>, Error> {
        Ok(match self.roots {
            Roots::EntryPoints => pass::main_entry_points(main),
            Roots::AllDeclarations => main
                .global_declarations
                .iter()
                .filter_map(|found| name_of(found))
                .cloned()
                .collect(),
        })
    }

    // Bevy ignores `private` and `public`, which is the last argument of these two passes.
    fn module_usage_analysis(
        &self,
        module: &Module,
        used: &mut UsedItems,
        pending: &mut UsedItems,
    ) -> Result<(), Error> {
        Ok(pass::module_usage_analysis(module, used, pending, true)?)
    }

    fn usage_analysis(
        &self,
        module: &Module,
        name: &str,
        visibility: Visibility,
        used: &mut UsedItems,
        pending: &mut UsedItems,
    ) -> Result<(), Error> {
        self.refuse_ring(module, name)?;
        Ok(pass::usage_analysis(module, name, visibility, used, pending, true)?)
    }

    fn load_module(&mut self, path: &ModulePath) -> Result<TranslationUnit, Error> {
        let module = match self.files.get(path) {
            _ if path.to_string() == CONSTANTS => self.constants.parse()?,
            Some(file) => {
                self.translate(file).map_err(|error| self.fail(errors::in_file(error, file)))?
            }
            None => return Err(ResolveError::ModuleNotFound(path.clone(), String::new()).into()),
        };
        self.loaded.push(path.clone());
        Ok(module)
    }

    /// This only resolves the names between modules. [`link`] joins them, noting where each part is from.
    fn link(&self, modules: &mut Vec<Module>, used: &UsedItems) -> Result<TranslationUnit, Error> {
        pass::retarget_modules(modules, used, &CanonicalPaths);
        Ok(TranslationUnit::default())
    }
}

/// The resolver for a pass that reads no module, and only asks for canonical paths.
struct CanonicalPaths;

impl Resolver for CanonicalPaths {
    fn resolve_source(&self, path: &ModulePath) -> Result<std::borrow::Cow<'_, str>, ResolveError> {
        Err(ResolveError::ModuleNotFound(path.clone(), String::new()))
    }

    fn canonical_path(&self, path: &ModulePath) -> ModulePath {
        module_paths::canonical(path)
    }
}

fn name_of(declaration: &GlobalDeclaration) -> Option<&Ident> {
    match declaration {
        GlobalDeclaration::Declaration(found) => Some(&found.ident),
        GlobalDeclaration::TypeAlias(found) => Some(&found.ident),
        GlobalDeclaration::Struct(found) => Some(&found.ident),
        GlobalDeclaration::Function(found) => Some(&found.ident),
        _ => None,
    }
}

fn parsed_once(file: &SourceFile) -> Result<TranslationUnit, Error> {
    let parsed = || PARSED.lock().unwrap_or_else(PoisonError::into_inner);
    let known = parsed().get(&file.path).filter(|(text, _)| *text == file.text).cloned();
    let tree = match known {
        Some((_, tree)) => tree,
        None => {
            let tree = Arc::new(file.text.parse::<TranslationUnit>()?);
            parsed().insert(file.path.clone(), (file.text.clone(), tree.clone()));
            tree
        }
    };
    Ok(TranslationUnit::clone(&tree))
}

/// A copy of a syntax tree shares its names with the original. This gives it its own for all that
/// linking may rename.
fn unshare_names(module: &mut TranslationUnit) {
    fn unshare(name: &mut Ident) {
        *name = Ident::new(name.to_string());
    }
    fn unshare_imported(content: &mut ImportContent) {
        match content {
            ImportContent::Item(item) => unshare(item.rename.as_mut().unwrap_or(&mut item.ident)),
            ImportContent::Collection(all) => {
                all.iter_mut().for_each(|import| unshare_imported(&mut import.content))
            }
        }
    }
    module.imports.iter_mut().for_each(|import| unshare_imported(&mut import.content));
    for declaration in &mut module.global_declarations {
        match declaration.node_mut() {
            GlobalDeclaration::Declaration(found) => unshare(&mut found.ident),
            GlobalDeclaration::TypeAlias(found) => unshare(&mut found.ident),
            GlobalDeclaration::Struct(found) => unshare(&mut found.ident),
            GlobalDeclaration::Function(found) => unshare(&mut found.ident),
            _ => {}
        }
    }
}

/// Frees what is kept of WESL modules between shaders. The next compile builds it again.
#[cfg(feature = "unstable")]
pub fn forget_composers() {
    let parsed = std::mem::take(&mut *PARSED.lock().unwrap_or_else(PoisonError::into_inner));
    drop(parsed);
}
