//! `shader-kiln compile`.

use std::{collections::BTreeSet, fs, path::Path};

use clap::ValueEnum;
use shader_kiln::{Diagnostic, Module, Target, output::TextFormat};

use crate::{
    CliError, Verdict,
    args::{CompileArgs, Emit},
    log,
    root::{Root, print},
    targets,
};

/// The extensions that promise each format.
const EXTENSIONS: &[(Emit, &[&str])] = &[
    (Emit::Spirv, &["spv", "spirv"]),
    (Emit::Wgsl, &["wgsl"]),
    (Emit::Msl, &["msl", "metal"]),
    (Emit::Hlsl, &["hlsl"]),
    (Emit::Glsl, &["glsl", "essl", "vert", "frag", "comp"]),
];

pub fn run(args: &CompileArgs) -> Result<Verdict, CliError> {
    let for_defs = targets::named(args.target.as_deref().unwrap_or("desktop"))?;
    let gate = if args.target.is_some() { for_defs.clone() } else { targets::named("max")? };
    let (Root { project, compiler }, request) =
        &Root::of_file(&args.file, &args.common, &for_defs)?;
    let mut read = BTreeSet::new();
    let fit = compiler.first_fit(request, &for_defs, project.context(), |request| {
        let outcome = compiler.compile_with(request, project.context());
        read.extend(outcome.dependencies);
        let module = outcome.result?;
        print(project, module.warnings().iter().chain(&outcome.cache_trouble));
        emit(&module, args.emit, &gate)
    });
    let fit = match fit {
        Ok(fit) => fit,
        Err(errors) => {
            print(project, &errors);
            return Ok(Verdict::ShaderFailed);
        }
    };
    print(project, &fit.warning);
    warn_of_misleading_name(&args.output, args.emit);
    fs::write(&args.output, fit.value).map_err(CliError::file(&args.output))?;
    if let Some(depfile) = &args.depfile {
        let files =
            read.iter().filter_map(|path| project.locate(path)).filter(|file| file.is_file());
        let rule: String = files.map(|file| format!(" \\\n  {}", for_make(&file))).collect();
        fs::write(depfile, format!("{}:{rule}\n", for_make(&args.output)))
            .map_err(CliError::file(depfile))?;
    }
    Ok(Verdict::Passed)
}

/// The output's bytes, or why the target cannot run the module in that form.
pub fn emit(module: &Module, format: Emit, target: &Target) -> Result<Vec<u8>, Vec<Diagnostic>> {
    let format = match format {
        Emit::Spirv => {
            let refusals = target.check(module);
            return if refusals.is_empty() { Ok(module.spirv().to_vec()) } else { Err(refusals) };
        }
        Emit::Wgsl => TextFormat::Wgsl,
        Emit::Msl => TextFormat::Msl,
        Emit::Hlsl => TextFormat::Hlsl,
        Emit::Glsl => TextFormat::Glsl,
    };
    module.emit(format, target).map(String::into_bytes)
}

fn warn_of_misleading_name(output: &Path, written: Emit) {
    let extension = output.extension().unwrap_or_default().to_ascii_lowercase();
    let promised =
        EXTENSIONS.iter().find(|(_, known)| known.iter().any(|known| extension == *known));
    if let Some(&(promised, _)) = promised
        && promised != written
        && let [Some(promised), Some(written)] =
            [promised, written].map(|format| format.to_possible_value())
    {
        let (promised, written) = (promised.get_name(), written.get_name());
        log(format_args!(
            "warning: {} is named as {promised}, but it holds {written}. Pass `--emit {promised}` for that",
            output.display()
        ));
    }
}

/// A path as one word of a make rule. No rule can hold a line break, so that becomes a wildcard.
fn for_make(path: &Path) -> String {
    let text = path.strip_prefix(".").unwrap_or(path).display().to_string();
    text.replace('$', "$$")
        .replace(' ', "\\ ")
        .replace('#', "\\#")
        .replace(['\n', '\r', '\t', ';'], "?")
}
