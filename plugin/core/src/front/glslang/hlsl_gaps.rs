//! HLSL that DXC takes and glslang does not: respelled where it can be, and otherwise refused by name.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use rspirv::{dr::Module, spirv::StorageClass};

use super::locations::ports;
use crate::{
    Code, Diagnostic,
    front::hlsl::{Entry, Program},
    source::{declarations, tokens::code},
    spirv::Place,
    unit::Unit,
};

/// `0.xxxx`, in which glslang reads the dot as a part of the number. An exponent is matched too,
/// so that its digits are passed over.
static SWIZZLED_INTEGER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9.][eE][+-][0-9]+|([^0-9A-Za-z_.])([0-9]+)\. ?([xr]{1,4})(?-u:\b)").unwrap()
});

/// System values that glslang would take for ordinary varyings.
const UNKNOWN_VALUES: &[&str] = &[
    "SV_Barycentrics",
    "SV_CullPrimitive",
    "SV_InnerCoverage",
    "SV_ShadingRate",
    "SV_StartInstanceLocation",
    "SV_StartVertexLocation",
];

pub(super) fn respell(text: &str) -> String {
    let bracket = |found: &Captures<'_>| match found.get(1) {
        Some(before) => format!("{}({}).{}", before.as_str(), &found[2], &found[3]),
        None => found[0].to_owned(),
    };
    SWIZZLED_INTEGER.replace_all(text, bracket).into_owned()
}

/// glslang takes Direct3D 9's sampling functions, and writes invalid SPIR-V for them.
pub(super) fn refuse_direct3d_9(text: &str, unit: &Unit) -> Result<(), Diagnostic> {
    let is_old = |word: &&str| {
        let ending = ["tex1D", "tex2D", "tex3D", "texCUBE"]
            .iter()
            .find_map(|start| word.strip_prefix(start));
        ending.is_some_and(|ending| ["", "bias", "grad", "lod", "proj"].contains(&ending))
    };
    let words = Vec::from_iter(code(text));
    let mut calls = words.windows(2).filter(|pair| pair[1] == "(").map(|pair| pair[0]);
    let Some(name) = calls.find(is_old).filter(|name| !declarations::defines(text, name)) else {
        return Ok(());
    };
    let place = Place::of_word(unit, name).unwrap_or_else(|| Place::of_unit(unit));
    Err(place
        .error(Code::Source, format!("`{name}` is Direct3D 9's, which glslang cannot compile"))
        .with_help(
            "use a `Texture2D` and a `SamplerState`, and call `texture.Sample(sampler, uv)`",
        ))
}

pub(super) fn refuse_unknown_values(
    module: &Module,
    program: &Program<'_>,
    entry: &Entry,
    unit: &Unit,
) -> Result<(), Diagnostic> {
    for (class, signals) in
        [StorageClass::Input, StorageClass::Output].into_iter().zip(program.signals(&entry.name))
    {
        let ports = ports(module, class);
        for signal in signals.iter().filter(|it| ports.iter().any(|port| port.name == it.path)) {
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
