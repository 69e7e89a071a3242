//! `shader-kiln compile`.

use std::{collections::BTreeSet, fs, path::Path};

use crate::{
    Trouble, Verdict,
    args::CompileArgs,
    root::{Root, print},
    targets,
};

pub fn run(args: &CompileArgs) -> Result<Verdict, Trouble> {
    let for_defs = targets::named(args.target.as_deref().unwrap_or("desktop"))?;
    let gate = if args.target.is_some() { for_defs.clone() } else { targets::named("max")? };
    let (Root { project, compiler }, request) =
        &Root::of_file(&args.file, &args.common, &for_defs)?;
    let mut read = BTreeSet::new();
    let fit = compiler.first_fit(request, &for_defs, project, |request| {
        let outcome = compiler.compile(request, project);
        read.extend(outcome.dependencies);
        let module = outcome.result?;
        print(project, module.warnings().iter().chain(&outcome.cache_trouble));
        let refusals = gate.check(&module);
        if refusals.is_empty() { Ok(module) } else { Err(refusals) }
    });
    let fit = match fit {
        Ok(fit) => fit,
        Err(errors) => {
            print(project, &errors);
            return Ok(Verdict::ShaderAtFault);
        }
    };
    print(project, &fit.warning);
    fs::write(&args.output, fit.value.spirv()).map_err(Trouble::file(&args.output))?;
    if let Some(depfile) = &args.depfile {
        let files =
            read.iter().filter_map(|path| project.locate(path)).filter(|file| file.is_file());
        let rule: String = files.map(|file| format!(" \\\n  {}", for_make(&file))).collect();
        fs::write(depfile, format!("{}:{rule}\n", for_make(&args.output)))
            .map_err(Trouble::file(depfile))?;
    }
    Ok(Verdict::AllWell)
}

/// A path as one word of a make rule. No rule can hold a line break, so that becomes a wildcard.
fn for_make(path: &Path) -> String {
    let text = path.strip_prefix(".").unwrap_or(path).display().to_string();
    text.replace('$', "$$")
        .replace(' ', "\\ ")
        .replace('#', "\\#")
        .replace(['\n', '\r', '\t', ';'], "?")
}
