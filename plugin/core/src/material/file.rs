//! `*.material.ron`. `docs/formats.md` describes it.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Assignment, SourceLine, Value};
use crate::{
    Code, Diagnostic, limits,
    settings::{check_version, error_at, parse_ron, span_of_string},
    source::{SourceFile, path},
};

/// How the name of a material file ends.
pub const MATERIAL_SUFFIX: &str = ".material.ron";

const VERSION: u32 = 1;

/// A material as its file has it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MaterialFile {
    /// The asset path of its shader.
    pub shader: String,
    /// Where the file names that.
    pub shader_line: SourceLine,
    /// The parameters that it sets, by name.
    pub assignments: Vec<Assignment>,
    /// What becomes of the shader's alpha.
    pub alpha_mode: AlphaMode,
    /// Whether back faces are drawn too.
    pub double_sided: bool,
}

/// Bevy's `AlphaMode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[expect(missing_docs, reason = "Bevy documents each")]
#[non_exhaustive]
pub enum AlphaMode {
    #[default]
    Opaque,
    Mask(f32),
    Blend,
    Premultiplied,
    AlphaToCoverage,
    Add,
    Multiply,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(default, rename = "version")]
    _version: u32,
    shader: String,
    #[serde(default)]
    params: BTreeMap<String, Value>,
    #[serde(default)]
    alpha_mode: AlphaMode,
    #[serde(default)]
    double_sided: bool,
}

impl MaterialFile {
    /// Whether a path is that of a material file, in either case.
    pub fn is_named_by(path: &str) -> bool {
        path.to_ascii_lowercase().ends_with(MATERIAL_SUFFIX)
    }

    /// Reads the file at an asset path.
    pub fn parse(asset_path: &str, bytes: &[u8]) -> Result<Self, Diagnostic> {
        let too_large = |message| Diagnostic::error(Code::Limit, asset_path, message);
        if bytes.len() > limits::MATERIAL_FILE_SIZE {
            return Err(too_large(format!(
                "the file is larger than {} KiB",
                limits::MATERIAL_FILE_SIZE >> 10
            )));
        }
        let file = SourceFile::decode(asset_path, bytes)?;
        check_version(&file, VERSION)?;
        let Written { shader, params, alpha_mode, double_sided, .. } = parse_ron(&file)?;
        if params.len() > limits::PARAMETERS {
            return Err(too_large(format!(
                "the file sets more than {} parameters",
                limits::PARAMETERS
            )));
        }
        let line_of = |string: &str| SourceLine {
            file: file.path.clone(),
            span: span_of_string(&file, string),
        };
        let inside = |written: &str| {
            let clean = path::join("", written).filter(|clean| !clean.is_empty());
            clean.ok_or_else(|| {
                error_at(&file, written, format!("`{written}` names no file under the asset root"))
            })
        };
        let assign = |(name, mut value): (String, Value)| {
            if let Value::Texture { path, .. } = &mut value {
                *path = inside(path)?;
            }
            Ok(Assignment { line: line_of(&name), name, value })
        };
        let assignments = params.into_iter().map(assign).collect::<Result<_, Diagnostic>>()?;
        Ok(Self {
            shader_line: line_of(&shader),
            shader: inside(&shader)?,
            assignments,
            alpha_mode,
            double_sided,
        })
    }
}
