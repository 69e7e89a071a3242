//! What this crate's own tests, fuzz targets and benchmarks need. Any release may change it.

use rspirv::binary::Assemble;

use crate::{
    Compiler, Context, Diagnostic, Files, Request, containment::contained, front, unit::Unit,
};
pub use crate::{
    cache::entry::{decode as decode_entry, encode as encode_entry},
    engine::wgsl::forget_composers,
};

impl Compiler {
    /// A shader's SPIR-V as its own compiler writes it, before it is legalized.
    ///
    /// This needs the `unstable` feature, and any release may change it.
    pub fn spirv_as_written(
        &self,
        request: &Request,
        files: &dyn Files,
    ) -> Result<Vec<u32>, Vec<Diagnostic>> {
        let unit = Unit::new(&*self.sources(request, Context::new(files))?, request)?;
        contained(&unit.path, || Ok(front::translate(&unit)?.module.assemble()))
    }

    /// The WGSL that a WESL shader is composed to.
    ///
    /// This needs the `unstable` feature, and any release may change it.
    #[cfg(bevy_0_20)]
    pub fn composed_text(
        &self,
        request: &Request,
        context: Context<'_>,
    ) -> Result<String, Vec<Diagnostic>> {
        let unit = Unit::new(&*self.sources(request, context)?, request)?;
        let crate::unit::Input::Wgsl(imports) = &*unit.input else {
            return Err(
                Diagnostic::error(crate::Code::Language, &unit.path, "this is not WESL").into()
            );
        };
        contained(&unit.path, || Ok(crate::engine::wgsl::linked_text(imports, &unit.options.defs)?))
    }
}
