//! WGSL, through naga_oil and naga. naga_oil appears nowhere outside this module.

mod errors;
mod imports;
mod round_trip;
mod scan;

use std::collections::HashMap;

use naga::{
    back::{pipeline_constants, spv},
    valid::{Capabilities, ModuleInfo, ValidationFlags, Validator},
};
use naga_oil::compose::{
    ComposableModuleDescriptor, Composer, NagaModuleDescriptor, ShaderDefValue,
};
use rspirv::dr;

pub(crate) use errors::unmangle;
pub(crate) use imports::Imports;
pub(crate) use scan::{has_entry_point, module_name, needs_pipeline, tested_defs};

use super::{Translation, select_entry_points};
use crate::{
    Code, DefValue, Diagnostic, Stage, defs::Defs, diagnostic::with_causes, spirv, unit::Unit,
};

/// A valid WGSL shader with its imports and defs resolved.
pub(crate) struct Composed {
    pub module: naga::Module,
    pub info: ModuleInfo,
}

pub(super) fn translate(unit: &Unit, imports: &Imports) -> Result<Translation, Diagnostic> {
    let mut module = compose(unit, imports)?;
    select_entry_points(unit, &mut module.entry_points, |entry| (&entry.name, stage(entry.stage)))?;
    let internal =
        |error: &dyn std::error::Error| Diagnostic::internal(&unit.path, with_causes(error));
    let info = Validator::new(ValidationFlags::all(), Capabilities::all())
        .validate(&module)
        .map_err(|error| internal(&error))?;

    // Bevy never sets pipeline constants, so an `override` always has its default.
    let (fixed, fixed_info) =
        pipeline_constants::process_overrides(&module, &info, None, &Default::default())
            .map_err(|error| Diagnostic::error(Code::Source, &unit.path, with_causes(&error)))?;
    let words = spv::write_vec(&fixed, &fixed_info, &writer_options(), None)
        .map_err(|error| internal(&error))?;
    Ok(Translation {
        module: spirv::parse(&unit.path, bytemuck::cast_slice(&words))?,
        warnings: Vec::new(),
        wgsl: Some(Composed { module, info }),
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

/// Resolves imports and defs as Bevy does, and validates the result for a GPU that has everything.
pub(super) fn compose(unit: &Unit, imports: &Imports) -> Result<naga::Module, Diagnostic> {
    if let Some((_, error)) = imports.unknown.first() {
        return Err(error.clone());
    }
    let mut composer = Composer::default().with_capabilities(Capabilities::all());
    for module in &imports.modules {
        let added = composer.add_composable_module(ComposableModuleDescriptor {
            source: &module.file.text,
            file_path: &module.file.path,
            as_name: Some(module.name.clone()),
            shader_defs: shader_defs(&unit.path, &module.defs)?,
            ..Default::default()
        });
        if let Err(error) = added.map(drop) {
            return Err(errors::explain(&error, &composer, imports));
        }
    }
    composer
        .make_naga_module(NagaModuleDescriptor {
            source: &imports.root.text,
            file_path: &imports.root.path,
            shader_defs: shader_defs(&unit.path, &unit.options.defs)?,
            ..Default::default()
        })
        .map_err(|error| errors::explain(&error, &composer, imports))
}

impl Composed {
    /// The WGSL to give wgpu, if it would not read `written` back as this same shader.
    pub fn fallback(
        &self,
        written: &dr::Module,
        unit: &Unit,
    ) -> Result<Option<String>, Diagnostic> {
        if spirv::read_back(written, unit)
            .is_ok_and(|read| round_trip::same_interface(&self.module, &read))
        {
            return Ok(None);
        }
        naga::back::wgsl::write_string(
            &self.module,
            &self.info,
            naga::back::wgsl::WriterFlags::EXPLICIT_TYPES,
        )
        .map(Some)
        .map_err(|error| Diagnostic::internal(&unit.path, error))
    }
}

fn shader_defs(path: &str, defs: &Defs) -> Result<HashMap<String, ShaderDefValue>, Diagnostic> {
    defs.iter()
        .map(|(name, value)| {
            let value = match *value {
                DefValue::Bool(value) => ShaderDefValue::Bool(value),
                DefValue::Int(value) => ShaderDefValue::Int(value),
                DefValue::UInt(value) => ShaderDefValue::UInt(value),
                DefValue::Text(_) => {
                    let message =
                        format!("`{name}` is `{value}`, but a WGSL def is a boolean or an integer");
                    return Err(Diagnostic::error(Code::Settings, path, message));
                }
            };
            Ok((name.clone(), value))
        })
        .collect()
}

fn stage(stage: naga::ShaderStage) -> Stage {
    match stage {
        naga::ShaderStage::Vertex => Stage::Vertex,
        naga::ShaderStage::Fragment => Stage::Fragment,
        naga::ShaderStage::Compute => Stage::Compute,
        naga::ShaderStage::Task => Stage::Task,
        naga::ShaderStage::Mesh => Stage::Mesh,
        _ => Stage::Other,
    }
}
