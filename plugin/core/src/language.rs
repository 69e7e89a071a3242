//! Languages and stages, and what a file's name says about them.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// The language that a shader is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Language {
    /// WGSL. On Bevy 0.19 it may have `#import` and shader defs.
    Wgsl,
    /// GLSL.
    Glsl,
    /// HLSL.
    Hlsl,
    /// A SPIR-V binary.
    Spirv,
    /// Slang. It needs `slangc`.
    Slang,
    /// Direct3D bytecode of shader model 4 or 5. It needs `vkd3d-compiler`.
    Dxbc,
    /// WESL, which is WGSL with imports and `@if`. On Bevy 0.19 it is left to Bevy.
    Wesl,
}

/// The pipeline stage that an entry point runs in. wgpu runs the first three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Stage {
    /// A vertex shader.
    Vertex,
    /// A fragment (pixel) shader.
    Fragment,
    /// A compute shader.
    Compute,
    /// A geometry shader.
    Geometry,
    /// A tessellation control (hull) shader.
    TessellationControl,
    /// A tessellation evaluation (domain) shader.
    TessellationEvaluation,
    /// A task (amplification) shader.
    Task,
    /// A mesh shader.
    Mesh,
    /// Any other SPIR-V execution model: ray tracing stages and kernels.
    Other,
}

/// Each language's names. The first is the one we print.
const LANGUAGE_NAMES: &[(Language, &[&str])] = &[
    (Language::Wgsl, &["wgsl"]),
    (Language::Glsl, &["glsl"]),
    (Language::Hlsl, &["hlsl"]),
    (Language::Spirv, &["spirv", "spv"]),
    (Language::Slang, &["slang"]),
    (Language::Dxbc, &["dxbc"]),
    (Language::Wesl, &["wesl"]),
];

/// Each stage's names. The first is the one we print.
const STAGE_NAMES: &[(Stage, &[&str])] = &[
    (Stage::Vertex, &["vertex", "vert", "vs", "vsh"]),
    (Stage::Fragment, &["fragment", "frag", "pixel", "fs", "ps", "fsh"]),
    (Stage::Compute, &["compute", "comp", "cs"]),
    (Stage::Geometry, &["geometry", "geom", "gs"]),
    (Stage::TessellationControl, &["tesscontrol", "tesc", "hull", "hs"]),
    (Stage::TessellationEvaluation, &["tesseval", "tese", "domain", "ds"]),
    (Stage::Task, &["task", "amplification"]),
    (Stage::Mesh, &["mesh"]),
];

const EXTENSIONS: &[(&str, Language)] = &[
    ("wgsl", Language::Wgsl),
    #[cfg(bevy_0_20)]
    ("wesl", Language::Wesl),
    ("vert", Language::Glsl),
    ("frag", Language::Glsl),
    ("comp", Language::Glsl),
    ("vs", Language::Glsl),
    ("fs", Language::Glsl),
    ("vsh", Language::Glsl),
    ("fsh", Language::Glsl),
    ("geom", Language::Glsl),
    ("tesc", Language::Glsl),
    ("tese", Language::Glsl),
    ("glsl", Language::Glsl),
    ("hlsl", Language::Hlsl),
    ("spv", Language::Spirv),
    ("slang", Language::Slang),
    ("dxbc", Language::Dxbc),
];

/// The dot-separated parts of a file name after its stem, last first.
fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let after_stem = name.split_once('.').map(|(_, rest)| rest);
    after_stem.into_iter().flat_map(|rest| rest.rsplit('.'))
}

impl Language {
    /// The language that a file's extension stands for, in either case.
    pub fn of_path(path: &str) -> Option<Self> {
        let extension = suffixes(path).next()?;
        let (_, language) =
            EXTENSIONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(extension))?;
        Some(*language)
    }

    /// Every extension that [`Language::of_path`] knows, in lower case.
    pub fn extensions() -> impl Iterator<Item = &'static str> {
        EXTENSIONS.iter().map(|(extension, _)| *extension)
    }

    /// Whether it is WGSL, or WESL, which becomes WGSL.
    pub(crate) fn is_wgsl(self) -> bool {
        matches!(self, Self::Wgsl | Self::Wesl)
    }
}

impl Stage {
    pub(crate) fn of_naga(stage: naga::ShaderStage) -> Self {
        match stage {
            naga::ShaderStage::Vertex => Self::Vertex,
            naga::ShaderStage::Fragment => Self::Fragment,
            naga::ShaderStage::Compute => Self::Compute,
            naga::ShaderStage::Task => Self::Task,
            naga::ShaderStage::Mesh => Self::Mesh,
            _ => Self::Other,
        }
    }

    /// The stage in a name such as `a.frag` or `a.frag.hlsl`.
    pub(crate) fn of_path(path: &str) -> Option<Self> {
        suffixes(path).take(2).find_map(|part| part.parse().ok())
    }
}

/// A word that names no [`Language`] or [`Stage`].
#[derive(Debug, thiserror::Error)]
#[error("`{found}` is not one of: {expected}")]
pub struct UnknownName {
    found: String,
    expected: String,
}

fn named<T: Copy>(table: &[(T, &[&str])], word: &str) -> Result<T, UnknownName> {
    table
        .iter()
        .find(|(_, names)| names.iter().any(|name| name.eq_ignore_ascii_case(word)))
        .map(|(value, _)| *value)
        .ok_or_else(|| UnknownName {
            found: word.to_owned(),
            expected: table.iter().map(|(_, names)| names[0]).collect::<Vec<_>>().join(", "),
        })
}

fn name_of<T: PartialEq>(table: &[(T, &[&'static str])], value: &T) -> &'static str {
    let row = table.iter().find(|(known, _)| known == value);
    row.map_or("other", |(_, names)| names[0])
}

impl FromStr for Language {
    type Err = UnknownName;

    fn from_str(word: &str) -> Result<Self, UnknownName> {
        named(LANGUAGE_NAMES, word)
    }
}

impl FromStr for Stage {
    type Err = UnknownName;

    fn from_str(word: &str) -> Result<Self, UnknownName> {
        named(STAGE_NAMES, word)
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(name_of(LANGUAGE_NAMES, self))
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(name_of(STAGE_NAMES, self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_name_gives_language_and_stage() {
        for (path, language, stage) in [
            ("a.frag", Some(Language::Glsl), Some(Stage::Fragment)),
            ("dé jà/A.VERT", Some(Language::Glsl), Some(Stage::Vertex)),
            ("a.frag.hlsl", Some(Language::Hlsl), Some(Stage::Fragment)),
            ("frag.hlsl", Some(Language::Hlsl), None),
            ("x.comp/a.wgsl", Some(Language::Wgsl), None),
            ("wgsl", None, None),
        ] {
            assert_eq!(Language::of_path(path), language, "{path}");
            assert_eq!(Stage::of_path(path), stage, "{path}");
        }
    }
}
