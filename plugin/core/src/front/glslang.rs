//! GLSL and HLSL, through glslang.

mod ffi;
mod includer;
mod log;

use std::{fmt::Write, sync::LazyLock};

use regex::Regex;
use rspirv::{dr, spirv::Op};

use super::Translation;
use crate::{Code, DefValue, Diagnostic, Language, Stage, source::Includes, spirv, unit::Unit};
use includer::Includer;

/// Lets GLSL use `#include` without asking, and `#line` name a file.
const INCLUDE_EXTENSION: &str = "#extension GL_GOOGLE_include_directive : enable\n";

static STAGE_PRAGMA: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^\s*#\s*pragma\s+shader_stage\s*\(\s*(\w+)\s*\)").unwrap());
static MAIN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w\s+main\s*\(").unwrap());

pub(super) fn translate(unit: &Unit, includes: &Includes) -> Result<Translation, Vec<Diagnostic>> {
    let language = unit.options.language;
    let extension = if language == Language::Glsl { INCLUDE_EXTENSION } else { "" };
    let job = ffi::Job {
        language,
        stage: stage(unit, includes).ok_or_else(|| unknown_stage(unit))?,
        entry_point: unit.options.entry_point.as_deref().unwrap_or("main"),
    };

    let mut includer = Includer::new(includes);
    let preamble = extension.to_owned() + &macros(unit);
    let preprocessed =
        job.preprocess(&includes.root().text, &preamble, &mut |from, name, depth| {
            includer.include(from, name, depth)
        });
    let mut diagnostics = log::parse(&preprocessed.log, includes, None);
    let Some(text) = preprocessed.output else {
        return Err(log::failure(includer.explain(diagnostics), &preprocessed.log, unit));
    };
    // The preprocessor echoes the preamble's directive, which would then stand before `#version`.
    let text = text.strip_prefix(extension).unwrap_or(&text);

    let compiled = job.compile(text, extension);
    diagnostics.extend(log::parse(&compiled.log, includes, Some(text)));
    if let Some(missing) =
        diagnostics.iter().find(|found| found.message.contains("Entry point not found"))
    {
        let message = format!("the shader has no entry point named `{}`", job.entry_point);
        return Err(Diagnostic::error(Code::EntryPoint, &missing.file, message)
            .with_help("set `entry_point` for this file in kiln.ron, or pass --entry")
            .into());
    }
    let Some(words) = compiled.output else {
        return Err(log::failure(diagnostics, &compiled.log, unit));
    };
    let mut module = spirv::parse(&unit.path, bytemuck::cast_slice(&words))?;
    name_files(&mut module, includes);
    Ok(Translation { module, warnings: diagnostics, wgsl: None })
}

/// Whether a file is only there to be included.
pub(super) fn is_header(unit: &Unit, includes: &Includes) -> bool {
    stage(unit, includes).is_none() && !MAIN.is_match(&includes.root().text)
}

fn stage(unit: &Unit, includes: &Includes) -> Option<Stage> {
    let pragma = || STAGE_PRAGMA.captures(&includes.root().text)?[1].parse().ok();
    unit.options.stage.or_else(pragma).or_else(|| Stage::of_path(&unit.path))
}

fn unknown_stage(unit: &Unit) -> Diagnostic {
    Diagnostic::error(Code::Stage, &unit.path, "nothing says which stage this shader is for").with_help(format!(
        "name it like `a.frag.{}`, add `#pragma shader_stage(fragment)`, or set `stage` for it in kiln.ron",
        unit.options.language
    ))
}

fn macros(unit: &Unit) -> String {
    let mut lines = String::new();
    for (name, value) in &unit.options.defs {
        let _ = match value {
            DefValue::Bool(on) => writeln!(lines, "#define {name} {}", u8::from(*on)),
            _ => writeln!(lines, "#define {name} {value}"),
        };
    }
    lines
}

/// glslang knows files by their numbers; the rest of the compiler knows them by their paths.
fn name_files(module: &mut dr::Module, includes: &Includes) {
    let strings =
        module.debug_string_source.iter_mut().filter(|line| line.class.opcode == Op::String);
    for string in strings {
        if let Some(dr::Operand::LiteralString(name)) = string.operands.first_mut()
            && let Some(file) = includes.files.get(includer::file_index(name))
        {
            name.clone_from(&file.path);
        }
    }
}
