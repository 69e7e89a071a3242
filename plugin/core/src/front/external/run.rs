//! Runs an external compiler on a shader.

use std::fs;

use rspirv::{dr, spirv::Op};

use super::{log, snapshot::Snapshot};
use crate::front::{
    Translation,
    bindings::{Bindings, Resource, Wish, default_group},
    hlsl::{self, Entry, Program},
    macros,
    merge::merge,
    precompiled, text_with_entry_points, unknown_stage, unread_inputs,
};
use crate::{
    Code, Diagnostic, Language, Severity, Stage, limits,
    source::declarations,
    spirv::{self, Operands},
    tool::{Tool, process},
    unit::{Input, Unit},
};

const OUTPUT: &str = "output.spv";

/// Each stage as Slang and DXC call it.
const STAGES: &[(Stage, &str, &str)] = &[
    (Stage::Vertex, "vertex", "vs"),
    (Stage::Fragment, "fragment", "ps"),
    (Stage::Compute, "compute", "cs"),
    (Stage::Geometry, "geometry", "gs"),
    (Stage::TessellationControl, "hull", "hs"),
    (Stage::TessellationEvaluation, "domain", "ds"),
    (Stage::Task, "amplification", "as"),
    (Stage::Mesh, "mesh", "ms"),
];

pub(crate) fn translate(unit: &Unit, tool: &Tool) -> Result<Translation, Vec<Diagnostic>> {
    let program = tool.program(&unit.path)?;
    let tool_error =
        |what: String| Diagnostic::error(Code::Tool, &unit.path, format!("`{}` {what}", tool.name));
    let snapshot = Snapshot::of(unit)
        .map_err(|error| tool_error(format!("cannot be given its files: {error}")))?;
    let output = snapshot.folder().join(OUTPUT);

    let (mut modules, mut diagnostics) = (Vec::new(), Vec::<Diagnostic>::new());
    for entry in runs(unit, tool)? {
        let arguments = arguments(unit, tool, &snapshot, entry.as_ref());
        let finished = process::run(
            program,
            &arguments,
            snapshot.folder(),
            tool.timeout(),
            &unit.cancellation,
        )
        .map_err(|error| tool_error(format!("cannot be started: {error}")))?;
        unit.cancellation.check(&unit.path)?;
        let status = finished.status.ok_or_else(|| {
            tool_error(format!("was stopped after {} s", tool.timeout().as_secs()))
                .with_help("raise `timeout_seconds` for it under `compilers` in kiln.ron")
        })?;
        for found in log::parse(&finished.log, unit, &snapshot) {
            if !diagnostics.contains(&found) {
                diagnostics.push(found);
            }
        }
        let has_error = diagnostics.iter().any(|found| found.severity == Severity::Error);
        let size = fs::metadata(&output).map_or(0, |file| file.len());
        if !has_error && (!status.success() || size == 0) {
            let said = snapshot.without_folder(finished.log.trim());
            diagnostics.push(tool_error(
                format!("gave no SPIR-V ({status}): {said}")
                    .trim_end_matches([':', ' '])
                    .to_owned(),
            ));
        } else if size > limits::FILE_SIZE as u64 {
            diagnostics
                .push(tool_error(format!("wrote more than {} MiB", limits::FILE_SIZE >> 20)));
        }
        if diagnostics.iter().any(|found| found.severity == Severity::Error) {
            return Err(diagnostics);
        }
        let bytes = fs::read(&output).and_then(|bytes| fs::remove_file(&output).map(|()| bytes));
        let mut module = spirv::parse(
            &unit.path,
            &bytes.map_err(|error| tool_error(format!("gave no SPIR-V: {error}")))?,
        )?;
        name_files(&mut module, &snapshot);
        unread_inputs::remove(&mut module);
        modules.push(module);
    }

    let mut module = merge(modules);
    precompiled::keep_requested(unit, &mut module)?;
    if unit.options.language == Language::Dxbc {
        let group = default_group(&module, unit);
        Bindings::default()
            .assign(&mut module, |resource| Wish::Next { group, rank: register_rank(resource) });
    }
    Ok(Translation::new(module, diagnostics))
}

/// The entry point for each run of the tool. With none, the tool finds them itself.
fn runs(unit: &Unit, tool: &Tool) -> Result<Vec<Option<Entry>>, Diagnostic> {
    let Input::Text(includes) = &*unit.input else { return Ok(vec![None]) };
    if unit.options.language == Language::Glsl {
        let name = unit.options.entry_point.clone().unwrap_or_else(|| "main".to_owned());
        return Ok(vec![Some(Entry {
            name,
            stage: unit.stated_stage().ok_or_else(|| unknown_stage(unit))?,
        })]);
    }
    // The tool has macros of its own, so ours run only if they may be what hides an entry point.
    let mut text = hlsl::joined(includes);
    if Program::new(&declarations::parse(&text)).choose(unit).is_err() {
        text = text_with_entry_points(unit, includes);
    }
    let nodes = declarations::parse(&text);
    let program = Program::new(&nodes);
    let chosen = program.choose(unit);
    // The tool knows better than a scan which marked entry points the preprocessor leaves in.
    let has_marks = includes.root().text.contains("[shader(");
    let all_marked = chosen
        .as_ref()
        .map_or(has_marks, |entries| entries.iter().all(|entry| program.is_marked(&entry.name)));
    if tool.finds_entry_points && all_marked {
        return Ok(vec![None]);
    }
    Ok(chosen?.into_iter().map(Some).collect())
}

/// Fills in the tool's arguments. One that names what this run lacks is left out, with its option.
fn arguments(unit: &Unit, tool: &Tool, snapshot: &Snapshot, entry: Option<&Entry>) -> Vec<String> {
    let stage = entry.and_then(|entry| STAGES.iter().find(|(stage, ..)| *stage == entry.stage));
    let values = [
        ("{output}", Some(OUTPUT)),
        ("{entry}", entry.map(|entry| &*entry.name)),
        ("{stage}", stage.map(|(_, name, _)| *name)),
        ("{profile}", stage.map(|(.., profile)| *profile)),
        ("{input}", Some(&*snapshot.input)),
    ];
    let mut all: Vec<String> = Vec::new();
    for argument in &tool.args {
        match argument.as_str() {
            "{defs}" => all.extend(macros(unit).map(|(name, value)| format!("-D{name}={value}"))),
            "{includes}" => all.extend(
                snapshot
                    .include_folders
                    .iter()
                    .flat_map(|folder| ["-I".to_owned(), folder.clone()]),
            ),
            _ => {
                let mut present = values.iter().filter(|(mark, _)| argument.contains(mark));
                match present.try_fold(argument.clone(), |text, (mark, value)| {
                    Some(text.replace(mark, (*value)?))
                }) {
                    Some(filled) => all.push(filled),
                    None if argument.starts_with('-') => {}
                    None => drop(all.pop_if(|option| option.starts_with('-'))),
                }
            }
        }
    }
    all
}

/// vkd3d names resources by their registers. This orders them `t0`, `s0`, `t1`, `s1`, and `u` last.
fn register_rank(resource: &Resource) -> usize {
    let digits = resource.name.rsplit(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    let number = usize::from(digits.parse::<u16>().unwrap_or(0));
    match resource.name.as_bytes().first() {
        Some(b'u') => (1 << 17) + number,
        class => 2 * number + usize::from(class == Some(&b's')),
    }
}

/// Takes the temporary folder out of the module's lines.
fn name_files(module: &mut dr::Module, snapshot: &Snapshot) {
    for string in module.debug_string_source.iter_mut().filter(|line| line.op() == Op::String) {
        if let Some(path) = snapshot.asset_path(string.text(0)) {
            string.set(0, path);
        }
    }
}
