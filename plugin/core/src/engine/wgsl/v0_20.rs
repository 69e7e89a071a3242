//! The dialect of Bevy 0.20, which is WESL. A `.wgsl` file there is plain WGSL, with no imports or
//! defs. The `wesl` crate appears nowhere else.

mod errors;
mod imports;
mod linker;
mod module_paths;
mod plain;
mod printed;
pub(crate) mod scan;

use std::collections::{BTreeMap, BTreeSet};

pub(super) use imports::Details;
pub(crate) use imports::gather;
#[cfg(feature = "unstable")]
pub use linker::forget_composers;
pub(crate) use module_paths::module_name;

use super::{Composed, Imports};
use crate::{Code, Defs, Diagnostic, defs::CONSTANT_PREFIX};
use linker::Roots;

/// How advice to an author spells things in this dialect.
pub(crate) mod spelling {
    /// The language that has imports and defs.
    pub(crate) const NAME: &str = "WESL";

    /// The condition that a def is set.
    pub(crate) fn test_of(def: &str) -> String {
        format!("@if({def})")
    }

    /// The value of a def.
    pub(crate) fn value_of(def: &str) -> String {
        format!("constants::{def}")
    }
}

pub(super) fn compose(imports: &Imports, defs: &Defs) -> Result<Composed, Diagnostic> {
    compose_from(Roots::EntryPoints, imports, defs)
}

fn compose_from(roots: Roots, imports: &Imports, defs: &Defs) -> Result<Composed, Diagnostic> {
    if imports.details.is_wesl {
        linker::link(roots, imports, defs)?.compile()
    } else {
        plain::compile(&imports.root)
    }
}

/// The WGSL that a WESL shader becomes, which is what Bevy would hand to wgpu.
#[cfg(feature = "unstable")]
pub(crate) fn linked_text(imports: &Imports, defs: &Defs) -> Result<String, Diagnostic> {
    Ok(linker::link(Roots::EntryPoints, imports, defs)?.into_text())
}

/// Finds the errors in a file that has no entry point, or that imports an unknown module.
pub(crate) fn check_library(imports: &Imports, defs: &Defs) -> Result<(), Diagnostic> {
    match compose_from(Roots::AllDeclarations, imports, defs) {
        // An unknown module is no fault until it is used, and the rest is for a pipeline to find.
        Err(error) if !imports.unknown.is_empty() && error.code != Code::UnknownModule => Ok(()),
        result => result.map(drop),
    }
}

/// Adds the defs that a shader's modules bring along, which lose to all others.
pub(crate) fn with_module_defs(defs: Defs, mut of_modules: Defs) -> Defs {
    of_modules.extend(defs);
    of_modules
}

/// The defs that a shader's files mention. WESL compares none, so there are no steps.
pub(crate) fn def_uses(imports: &Imports) -> (BTreeSet<String>, BTreeMap<String, BTreeSet<u32>>) {
    let scans = &imports.details.scans;
    let names: BTreeSet<&str> = scans.iter().flat_map(|scan| scan.defs()).collect();
    let constants = scans.iter().any(|scan| scan.has_overrides).then_some(CONSTANT_PREFIX);
    (names.into_iter().chain(constants).map(str::to_owned).collect(), BTreeMap::new())
}

/// Whether the shader's meaning depends on a pipeline's defs or constants, or on the modules that a
/// game has.
pub(crate) fn needs_pipeline(imports: &Imports, own_defs: &Defs) -> bool {
    // Bevy compiles a mesh pipeline, so such a shader is never compiled alone.
    imports.details.scans[0].has_mesh_stage
        || !imports.unknown.is_empty()
        || imports.modules.iter().any(|module| !module.is_imported_by_path())
        || def_uses(imports).0.iter().any(|name| !own_defs.contains_key(name))
}

/// The names in a composed module are the authors' already.
pub(crate) fn unmangle(text: &str) -> String {
    text.to_owned()
}

/// A module's name as every file would spell it, with no `super` or `self`.
pub(crate) fn absolute_name(importer: &str, name: &str) -> String {
    let segments: Vec<_> = name.split("::").map(str::to_owned).collect();
    let resolved = module_paths::resolve(&module_paths::of_asset(importer), &segments);
    resolved.map_or_else(|| name.to_owned(), |module| module.to_string())
}
