//! Refuses HLSL's system values that cannot reach wgpu.

use rspirv::{dr::Module, spirv::StorageClass};

use super::locations::ports;
use crate::{
    Code, Diagnostic,
    front::hlsl::{Entry, Program},
    spirv::Place,
    unit::Unit,
};

/// System values that glslang would take for ordinary varyings.
const UNKNOWN_VALUES: &[&str] = &[
    "SV_Barycentrics",
    "SV_CullPrimitive",
    "SV_InnerCoverage",
    "SV_ShadingRate",
    "SV_StartInstanceLocation",
    "SV_StartVertexLocation",
];

pub(super) fn refuse_unknown(
    module: &Module,
    program: &Program<'_>,
    entry: &Entry,
    unit: &Unit,
) -> Result<(), Diagnostic> {
    for (class, signals) in
        [StorageClass::Input, StorageClass::Output].into_iter().zip(program.signals(&entry.name))
    {
        let ports = ports(module, class);
        for signal in
            signals.iter().filter(|signal| ports.iter().any(|port| port.name == signal.path))
        {
            let is_it = |name: &&&str| name.eq_ignore_ascii_case(&signal.semantic);
            if let Some(name) = UNKNOWN_VALUES.iter().find(is_it) {
                let place = Place::of_word(unit, name).unwrap_or_else(|| Place::of_unit(unit));
                let message = format!("the system value `{name}` cannot reach wgpu from HLSL");
                return Err(place.error(Code::WgpuLacks, message).with_help(
                    "leave it out, or pass what it stands for in a uniform or a varying",
                ));
            }
        }
    }
    Ok(())
}
