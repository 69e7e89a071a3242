//! `shader-kiln check`.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::PathBuf,
};

use rayon::prelude::*;
use shader_kiln::{Code, Diagnostic, Folder, Request, Target};

use crate::{
    Trouble, Verdict,
    args::CheckArgs,
    project::{Project, split_at_root},
    report::{self, Checked, Status},
    targets,
};

pub fn run(args: &CheckArgs) -> Result<Verdict, Trouble> {
    let targets: Vec<Target> =
        args.targets.iter().map(|name| targets::named(name)).collect::<Result<_, _>>()?;
    let projects: Vec<(Project, BTreeSet<String>)> = shaders_by_root(&args.paths)?
        .into_iter()
        .map(|(root, shaders)| Ok((Project::open(&root, &args.common)?, shaders)))
        .collect::<Result<_, Trouble>>()?;

    let checked: Vec<Checked> = projects
        .par_iter()
        .flat_map(|(project, shaders)| shaders.par_iter().map(move |shader| (project, shader)))
        .map(|(project, shader)| {
            let (status, diagnostics) = check(project, &args.common.request(shader), &targets)
                .unwrap_or_else(|errors| (Status::Error, errors));
            Checked {
                path: project.display_path(shader),
                status,
                diagnostics: diagnostics.into_iter().map(|found| project.localize(found)).collect(),
            }
        })
        .collect();

    report::write(&mut io::stdout().lock(), args.format, &checked)?;
    Ok(match checked.iter().all(|shader| shader.status == Status::Ok) {
        true => Verdict::AllWell,
        false => Verdict::ShaderAtFault,
    })
}

fn shaders_by_root(paths: &[PathBuf]) -> Result<BTreeMap<PathBuf, BTreeSet<String>>, Trouble> {
    let mut roots = BTreeMap::<_, BTreeSet<_>>::new();
    for path in paths {
        if path.is_dir() {
            let shaders = Folder::new(path).shaders();
            if shaders.is_empty() {
                eprintln!("warning: there are no shaders in {}", path.display());
            }
            roots.entry(path.clone()).or_default().extend(shaders);
        } else {
            let (root, shader) = split_at_root(path)?;
            roots.entry(root).or_default().insert(shader);
        }
    }
    Ok(roots)
}

fn check(
    project: &Project,
    request: &Request,
    targets: &[Target],
) -> Result<(Status, Vec<Diagnostic>), Vec<Diagnostic>> {
    let outline = project.compiler.outline(request, &project.folder).0?;
    let wgsl = outline.wgsl.as_ref();
    let unknown = wgsl.map_or(&[][..], |wgsl| &wgsl.unknown_modules);
    if let Some(module) = unknown.first()
        && unknown.iter().all(|name| name.starts_with("bevy_"))
    {
        let message =
            format!("not checked: it imports `{module}`, which only the running game has");
        return Ok((
            Status::Ok,
            vec![Diagnostic::warning(Code::Unchecked, request.path(), message)],
        ));
    }
    if outline.is_library {
        // A module that tests defs has its meaning, and is checked, in the shaders that import it.
        if !unknown.is_empty() || wgsl.is_none_or(|wgsl| !wgsl.needs_pipeline) {
            project.compiler.check_library(request, &project.folder)?;
        }
        return Ok((Status::Ok, Vec::new()));
    }

    let module = project.compile(request)?;
    let mut diagnostics = module.warnings().to_vec();
    let mut status = Status::Ok;
    for refusal in targets.iter().flat_map(|target| target.check(&module)) {
        status = Status::Unsupported;
        if !diagnostics.contains(&refusal) {
            diagnostics.push(refusal);
        }
    }
    Ok((status, diagnostics))
}
