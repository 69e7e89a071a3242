//! Refuses HLSL's system values that cannot reach wgpu.

use rspirv::dr::Module;

use super::semantics::declared_ports;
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
    for (_, signal) in declared_ports(module, program, entry) {
        let is_named = |name: &&&str| name.eq_ignore_ascii_case(&signal.semantic);
        if let Some(name) = UNKNOWN_VALUES.iter().find(is_named) {
            let place = Place::of_word(unit, name).unwrap_or_else(|| Place::of_unit(unit));
            let message = format!("the system value `{name}` cannot reach wgpu from HLSL");
            return Err(place
                .error(Code::WgpuLacks, message)
                .with_help("leave it out, or pass what it stands for in a uniform or a varying"));
        }
    }
    Ok(())
}
