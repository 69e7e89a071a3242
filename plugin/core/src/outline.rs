//! What can be told about a shader without compiling it.

use std::sync::Arc;

use crate::{
    Files, Request,
    defs::Defs,
    engine::wgsl,
    source::Reader,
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
    /// The defs from the settings and the request, which win over a pipeline's.
    pub own_defs: Defs,
    /// The defs that its WGSL modules bring along.
    pub module_defs: Defs,
    /// Its file is missing, and a pack stands in for it.
    pub is_packed: bool,
    /// More about the shader, if it is WGSL.
    pub wgsl: Option<WgslOutline>,
}

/// The part of an [`Outline`] that only WGSL has.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WgslOutline {
    /// Its text, decoded.
    pub text: Arc<str>,
    /// It imports a module by name, or tests a def that the settings leave open, so it has no
    /// single meaning until a pipeline uses it.
    pub needs_pipeline: bool,
    /// The name in its `#define_import_path`.
    pub module_name: Option<String>,
    /// The name and text of every module that it needs, each after those it imports.
    pub modules: Vec<(String, Arc<str>)>,
    /// Imported names that no known module has.
    pub unknown_modules: Vec<String>,
}

impl Outline {
    pub(crate) fn of(sources: &Sources, request: &Request) -> Self {
        let own_defs = sources.own_defs(request);
        let wgsl = match &*sources.input {
            Input::Wgsl(imports) => Some(WgslOutline {
                text: imports.root.text.clone(),
                needs_pipeline: wgsl::needs_pipeline(imports, &own_defs),
                module_name: wgsl::module_name(&imports.root.text),
                modules: imports
                    .modules
                    .iter()
                    .map(|found| (found.name.clone(), found.file.text.clone()))
                    .collect(),
                unknown_modules: imports.unknown.iter().map(|(name, _)| name.clone()).collect(),
            }),
            _ => None,
        };
        Self {
            is_library: sources.is_library(request),
            is_shadertoy: sources.scan.is_shadertoy,
            own_defs,
            module_defs: sources.module_defs(),
            is_packed: sources.is_packed,
            wgsl,
        }
    }
}

impl WgslOutline {
    /// The name in a file's `#define_import_path`, whatever else is wrong with it.
    pub fn module_name_in(path: &str, files: &dyn Files) -> Option<String> {
        wgsl::module_name(&Reader::new(files).text(path).ok()??.text)
    }
}
