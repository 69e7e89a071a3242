//! Bevy's dialect of WGSL, which has `#import` and shader defs. naga_oil appears nowhere else.

mod composer;
mod constant_sizes;
mod errors;
mod imports;
mod layered;
pub(crate) mod scan;
mod type_sizes;

use naga::valid::ModuleInfo;

pub(crate) use composer::compose;
#[cfg(feature = "unstable")]
pub use composer::forget_composers;
pub(crate) use errors::unmangle;
pub(crate) use imports::{Imports, PackedModules};
pub(crate) use scan::{def_uses, has_entry_point, module_name, needs_pipeline};

/// A valid WGSL shader with its imports and defs resolved.
pub(crate) struct Composed {
    pub module: naga::Module,
    pub info: ModuleInfo,
}
