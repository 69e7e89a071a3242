//! Runs each back end's writer as wgpu will, so that a cause which no rule names is a refusal too.

use std::collections::HashSet;

use naga::{ShaderStage, valid::Capabilities};

use super::{FaultFinder, FaultText};
use crate::{
    back,
    back_end::BackEnd::{self, Dx12Dxc, Dx12Fxc, Metal, WebGl2, WebGpu},
};

/// The two compilers of DX12 get the same text, apart from what features already gate. OpenGL is
/// not here, since what its writer takes depends on the driver's version.
const WRITERS: [&[BackEnd]; 4] = [&[Dx12Dxc, Dx12Fxc], &[Metal], &[WebGpu], &[WebGl2]];

/// Words that naga writes for GLSL ES 3.00 though it lacks them, with their spellings in the other
/// languages. naga gives no variable or function such a name.
const BEYOND_ES_300: &[(&str, &str)] = &[
    ("bitCount", "countOneBits countbits"),
    ("bitfieldExtract", "extractBits dot4* unpack4x*"),
    ("bitfieldInsert", "insertBits pack4x*"),
    ("bitfieldReverse", "reverseBits reversebits"),
    ("findLSB", "firstTrailingBit countTrailingZeros firstbitlow"),
    ("findMSB", "firstLeadingBit countLeadingZeros firstbithigh"),
    ("frexp", ""),
    ("ldexp", ""),
    ("GL_EXT_texture_shadow_lod", "textureOffset textureSampleCompare* SampleCmp*"),
];

/// naga's own complaints about GLSL ES 3.00, and what each means.
const COMPLAINTS: &[(&str, &str, &str)] = &[
    ("ARRAY_OF_ARRAYS", "an array of arrays", ""),
    ("packUnorm4x8", "`packUnorm4x8`", "packUnorm4x8 pack4x8unorm"),
    ("packSnorm4x8", "`packSnorm4x8`", "packSnorm4x8 pack4x8snorm"),
];

/// WebGL keeps names that start so for itself. naga makes the last of a block that is named `gl`.
const RESERVED_PREFIXES: &[&str] = &["webgl_", "_webgl_", "GL_", "gl_block_"];

const LOST_MATRIX_STORE: FaultText<'static> = [
    "the shader stores to a struct's matrix of two rows",
    "naga writes a store for that has no effect",
    "assign each column by a constant index",
];

pub(super) fn run(finder: &mut FaultFinder<'_, '_>, needed: Capabilities) {
    let FaultFinder { module, info, .. } = *finder;
    for back_ends in WRITERS.into_iter().filter(|back_ends| back::can_write(back_ends[0], needed)) {
        let back_end = back_ends[0];
        // One run over the whole module is far quicker than one for each of many entry points.
        let is_all_well = || {
            back::write(back_end, module, info, None).is_ok_and(|text| !loses_matrix_store(&text))
        };
        if matches!(back_end, Dx12Dxc | Metal) && module.entry_points.len() > 1 && is_all_well() {
            continue;
        }
        for (user, entry) in module.entry_points.iter().enumerate() {
            let is_written = match back_end {
                WebGpu => user == 0,
                WebGl2 => entry.stage != ShaderStage::Compute,
                _ => true,
            };
            if is_written && !finder.has(back_end, user) {
                write(finder, back_ends, user);
            }
        }
    }
}

/// Writes one entry point, or for WebGPU the whole module, and records what is wrong with the text.
fn write(finder: &mut FaultFinder<'_, '_>, back_ends: &[BackEnd], user: usize) {
    let (FaultFinder { module, info, locator, .. }, back_end) = (&*finder, back_ends[0]);
    let (locator, name) = (*locator, &module.entry_points[user].name);
    let written = back::write(back_end, module, info, (back_end != WebGpu).then_some(user));
    if back_end == Dx12Dxc && written.as_deref().is_ok_and(loses_matrix_store) {
        let place = locator.words("mat2* mat3x2* mat4x2* float2x*", None);
        return finder.add(back_ends, user, place, LOST_MATRIX_STORE);
    }
    let lacked = if back_end == WebGl2 { lacked_by_webgl(&written) } else { Vec::new() };
    if let (Err(complaint), []) = (written, &lacked[..]) {
        let what = format!("naga fails to translate `{name}` ({complaint})");
        let words = [&*what, "needs that translation", "write that part of the shader another way"];
        return finder.add(back_ends, user, locator.entry_point(name), words);
    }
    for (thing, spellings) in lacked {
        let what = format!("the shader needs {thing}");
        let words = [&*what, "has only GLSL ES 3.00", "do without it"];
        finder.add(back_ends, user, locator.words(&spellings, None), words);
    }
}

/// Whether naga's HLSL calls one of its setters, which change only a copy of the struct. The
/// legalizer avoids them in SPIR-V, except in workgroup memory.
fn loses_matrix_store(hlsl: &str) -> bool {
    let is_setter = |line: &str| {
        let Some((name, _)) = line.trim_start().split_once('(') else { return false };
        name.starts_with("SetMat") && name.contains("On") && !name.contains(' ')
            || name.starts_with("__set_")
    };
    hlsl.lines().any(is_setter)
}

/// What WebGL would refuse in naga's GLSL, each with the words that lead to it in the source.
fn lacked_by_webgl(written: &back::Written) -> Vec<(String, String)> {
    let text = match written {
        Ok(text) => text,
        Err(complaint) => {
            let known = COMPLAINTS.iter().filter(|(words, ..)| complaint.contains(words));
            return known
                .map(|(_, thing, spellings)| (thing.to_string(), spellings.to_string()))
                .collect();
        }
    };
    let words = || text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let used: HashSet<_> = words().collect();
    let lacked = BEYOND_ES_300.iter().filter(|(word, _)| used.contains(word));
    let lacked =
        lacked.map(|(word, spellings)| (format!("`{word}`"), format!("{word} {spellings}")));
    let is_reserved = |word: &&str| {
        RESERVED_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
            && BEYOND_ES_300.iter().all(|(known, _)| known != word)
    };
    let reserved = words()
        .find(is_reserved)
        .map(|word| (format!("the reserved name `{word}`"), "webgl_* _webgl_* GL_* gl".to_owned()));
    lacked.chain(reserved).collect()
}
