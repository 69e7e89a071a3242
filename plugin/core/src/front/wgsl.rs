//! WGSL: the engine composes it, and naga writes it as SPIR-V.

mod loop_variables;
mod overrides;
mod round_trip;
mod two_row_matrices;

use naga::{
    back::spv,
    valid::{Capabilities, ModuleInfo, ValidationFlags, Validator},
};

use super::{Translation, select_entry_points};
use crate::{
    Code, Diagnostic, Stage,
    diagnostic::with_causes,
    engine::wgsl::{Composed, Imports},
    module::LeftOut,
    spirv::{self, Place},
    unit::Unit,
};

/// The shader as wgpu should get it, and the entry points that had to be left out.
pub(super) fn compose(
    unit: &Unit,
    imports: &Imports,
) -> Result<(Composed, Vec<LeftOut>), Diagnostic> {
    let Composed { mut module, mut info, text } = loop_variables::compose_zeroed(unit, imports)?;
    let internal =
        |error: &dyn std::error::Error| Diagnostic::internal(&unit.path, with_causes(error));
    let count = module.entry_points.len();
    select_entry_points(unit, &mut module.entry_points, |entry| {
        (&entry.name, Stage::of_naga(entry.stage))
    })?;
    if module.entry_points.len() != count {
        info = Validator::new(ValidationFlags::all(), Capabilities::all())
            .validate(&module)
            .map_err(|error| internal(&error))?;
    }

    let is_external = |ty: &naga::Type| {
        matches!(ty.inner, naga::TypeInner::Image { class: naga::ImageClass::External, .. })
    };
    if module.types.iter().any(|(_, ty)| is_external(ty)) {
        let place =
            Place::of_word(unit, "texture_external").unwrap_or_else(|| Place::of_unit(unit));
        let error = place.error(Code::NagaLacks, "naga cannot write `texture_external` as SPIR-V");
        return Err(error.with_help("use `texture_2d<f32>`"));
    }

    overrides::apply(Composed { module, info, text }, unit)
}

pub(super) fn translate(unit: &Unit, imports: &Imports) -> Result<Translation, Diagnostic> {
    let (fixed, left_out) = compose(unit, imports)?;
    let internal =
        |error: &dyn std::error::Error| Diagnostic::internal(&unit.path, with_causes(error));
    let write = |module: &naga::Module, info: &ModuleInfo| {
        spv::write_vec(module, info, &writer_options(), None).map_err(|error| internal(&error))
    };
    let (words, uniforms_as_storage) = match two_row_matrices::as_storage(&fixed.module) {
        Some((module, info, bindings)) => (write(&module, &info)?, bindings),
        None => (write(&fixed.module, &fixed.info)?, Vec::new()),
    };
    let spirv = spirv::parse(&unit.path, bytemuck::cast_slice(&words))?;
    Ok(Translation {
        wgsl: Some(fixed),
        left_out,
        uniforms_as_storage,
        ..Translation::new(spirv, Vec::new())
    })
}

/// wgpu reads this SPIR-V and writes its own for the driver, adding what the device and the
/// pipeline call for. So nothing is added here: no Y flip, depth clamp, bounds check or zeroing.
fn writer_options() -> spv::Options<'static> {
    spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        ..Default::default()
    }
}
