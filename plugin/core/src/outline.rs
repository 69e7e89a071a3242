//! What can be told about a shader without compiling it.

use std::sync::Arc;

use crate::{
    Files, Language, Request,
    defs::Defs,
    engine::wgsl,
    source::{Reader, path},
    unit::{Input, Sources},
};

/// What kind of file a shader is, and so what can be done with it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outline {
    /// It has no entry point: it exists to be included or imported.
    pub is_library: bool,
    /// It is a Shadertoy image shader: GLSL with `mainImage` and no `main`.
    pub is_shadertoy: bool,
    /// It is a surface shader: it defines `surface`, and leaves its entry points to Bevy.
    pub is_surface: bool,
    /// It, or the code that calls its `surface`, imports a module that is not known.
    pub misses_a_module: bool,
    /// The defs from the settings and the request, which win over a pipeline's.
    pub own_defs: Defs,
    /// The defs that its WGSL modules bring along.
    pub module_defs: Defs,
    /// A pack stands in for its file, which is missing or is in a language that the compiler lacks.
    pub is_packed: bool,
    /// The asset paths of the other files that are its fallbacks.
    pub fallback_files: Vec<String>,
    /// More about the shader, if it is WGSL.
    pub wgsl: Option<WgslOutline>,
    sources: Arc<Sources>,
}

/// The part of an [`Outline`] that only WGSL and WESL have.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WgslOutline {
    /// WGSL or WESL.
    pub language: Language,
    /// Its text, decoded.
    pub text: Arc<str>,
    /// It imports a module by name, or tests a def that the settings leave open, so it has no
    /// single meaning until a pipeline uses it.
    pub needs_pipeline: bool,
    /// The name in its `#define_import_path`, or the name that its path gives a WESL module.
    pub module_name: Option<String>,
    /// The name and text of every module that it needs, each after those it imports.
    pub modules: Vec<(String, Arc<str>)>,
    /// The asset paths of those modules that are imported by their paths.
    pub imported_files: Vec<String>,
    /// Imported names that no known module has.
    pub unknown_modules: Vec<String>,
}

impl Outline {
    /// A pipeline's defs with [those of the modules](Self::module_defs), in Bevy's order of precedence.
    pub fn with_module_defs(&self, of_pipeline: Defs) -> Defs {
        wgsl::with_module_defs(of_pipeline, self.module_defs.clone())
    }

    /// The asset path and the text of every file that it is made of, itself first.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.sources.input.files().into_iter().map(|file| (file.path.as_str(), &*file.text))
    }

    /// The asset path of what one of its files includes or imports by a name. An include has its
    /// quotes or angle brackets, and a module's name may have an item's at its end.
    pub fn file_named(&self, from: &str, name: &str) -> Option<&str> {
        match &*self.sources.input {
            Input::Text(includes) => {
                let from = includes.files.iter().position(|file| file.path == from)?;
                Some(&includes.files[*includes.resolved.get(&(from, name.to_owned()))?].path)
            }
            Input::Wgsl(imports) => {
                let name = wgsl::absolute_name(from, name);
                let names = |module: &str| {
                    name.strip_prefix(module)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
                };
                let modules = imports.modules.iter().filter(|module| names(&module.name));
                Some(&modules.max_by_key(|module| module.name.len())?.file.path)
            }
            Input::Binary(_) | Input::Sealed => None,
        }
    }

    /// Whether a def of this name could make a difference to the shader or to one of its fallbacks.
    pub fn depends_on(&self, def: &str) -> bool {
        self.sources.mentions(def) || self.sources.scan.pastes || !self.fallback_files.is_empty()
    }

    pub(crate) fn of(sources: &Arc<Sources>, request: &Request) -> Self {
        let own_defs = sources.own_defs(request);
        let wgsl = match &*sources.input {
            Input::Wgsl(imports) => Some(WgslOutline {
                language: sources.language,
                text: imports.root.text.clone(),
                needs_pipeline: wgsl::needs_pipeline(imports, &own_defs),
                module_name: wgsl::module_name(&imports.root),
                modules: imports
                    .modules
                    .iter()
                    .map(|found| (found.name.clone(), found.file.text.clone()))
                    .collect(),
                imported_files: imports
                    .modules
                    .iter()
                    .filter(|found| found.is_imported_by_path())
                    .map(|found| found.file.path.clone())
                    .collect(),
                unknown_modules: imports.unknown.iter().map(|(name, _)| name.clone()).collect(),
            }),
            _ => None,
        };
        Self {
            is_library: sources.is_library(request),
            is_shadertoy: sources.scan.is_shadertoy,
            is_surface: sources.scan.is_surface(),
            misses_a_module: sources.imports().is_some_and(|imports| !imports.unknown.is_empty()),
            sources: sources.clone(),
            own_defs,
            module_defs: sources.module_defs(),
            is_packed: sources.is_packed,
            fallback_files: (sources.own.fallbacks.iter())
                .filter_map(|fallback| path::join("", fallback.path.as_deref()?))
                .collect(),
            wgsl,
        }
    }
}

impl WgslOutline {
    /// A file's [`module_name`](Self::module_name), whatever else is wrong with it.
    pub fn module_name_in(path: &str, files: &dyn Files) -> Option<String> {
        wgsl::module_name(&Reader::new(files).text(path).ok()??)
    }
}
