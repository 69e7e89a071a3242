//! The dialect of Bevy 0.19, which has `#import` and `#ifdef`. naga_oil appears nowhere else.

mod composer;
mod errors;
mod imports;
mod layered;
pub(crate) mod scan;

pub(super) use composer::compose;
#[cfg(feature = "unstable")]
pub use composer::forget_composers;
pub(crate) use errors::unmangle;
pub(super) use imports::Details;
pub(crate) use imports::gather;
pub(crate) use scan::{def_uses, module_name, needs_pipeline};

use super::Imports;
use crate::{Defs, Diagnostic};

/// How advice to an author spells things in this dialect.
pub(crate) mod spelling {
    /// The language that has imports and defs.
    pub(crate) const NAME: &str = "WGSL";

    /// The condition that a def is set.
    pub(crate) fn test_of(def: &str) -> String {
        format!("#ifdef {def}")
    }

    /// The value of a def.
    pub(crate) fn value_of(def: &str) -> String {
        format!("#{{{def}}}")
    }
}

/// Finds the errors in a file that has no entry point.
pub(crate) fn check_library(imports: &Imports, defs: &Defs) -> Result<(), Diagnostic> {
    super::compose(imports, defs).map(drop)
}

/// Adds the defs that a shader's modules bring along, which win over all others.
pub(crate) fn with_module_defs(mut defs: Defs, of_modules: Defs) -> Defs {
    defs.extend(of_modules);
    defs
}

/// A module's name as every file would spell it. No name depends on its importer in this dialect.
pub(crate) fn absolute_name(_importer: &str, name: &str) -> String {
    name.to_owned()
}
