//! `shader-kiln check`.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    io,
    path::PathBuf,
    sync::Arc,
};

use rayon::prelude::*;
use shader_kiln::{Code, Diagnostic, Folder, Module, Request, Target};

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
    let mut projects = Vec::new();
    for (root, shaders) in shaders_by_root(&args.paths)? {
        let project = Project::open(&root, &args.common)?;
        let ship_to = project.ship_targets()?;
        projects.push((project, ship_to, shaders));
    }

    let checked: Vec<Checked> = projects
        .par_iter()
        .flat_map(|all| all.2.par_iter().map(move |shader| (&all.0, &all.1, shader)))
        .map(|(project, ship_to, shader)| {
            let (status, diagnostics) =
                check(project, &args.common.request(shader), &targets, ship_to);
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

/// One shader against every target. Those that the project only ships to give warnings.
fn check(
    project: &Project,
    request: &Request,
    targets: &[Target],
    ship_to: &[Target],
) -> (Status, Vec<Diagnostic>) {
    let Project { compiler, folder } = project;
    let (mut found, mut status) = (Vec::new(), Status::Ok);
    // Holding the modules lets targets whose defs make no difference share one compile.
    let mut modules = Vec::new();
    for target in targets {
        let fit = compiler.first_fit(request, target, folder, |request| {
            let Some(module) = compile(project, request, &mut found)? else { return Ok(()) };
            let refusals = target.check(&module);
            modules.push(module);
            if refusals.is_empty() { Ok(()) } else { Err(refusals) }
        });
        match fit {
            Ok(fit) => found.extend(fit.warning),
            Err(errors) => {
                status = status.max(Status::of_errors(&errors));
                found.extend(errors);
            }
        }
    }
    if status == Status::Ok && !modules.is_empty() {
        let compile = |request: &Request| project.compile(request);
        found.extend(compiler.ship_warnings(request, ship_to, folder, compile));
    }
    let mut seen = HashSet::new();
    found.retain(|diagnostic| seen.insert(diagnostic.clone()));
    (status, found)
}

/// A shader's module, or `None` for a file that has none of its own.
fn compile(
    project: &Project,
    request: &Request,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Option<Arc<Module>>, Vec<Diagnostic>> {
    let outline = project.compiler.outline(request, &project.folder).0?;
    let wgsl = outline.wgsl.as_ref();
    let unknown = wgsl.map_or(&[][..], |wgsl| &wgsl.unknown_modules);
    if let Some(module) = unknown.first()
        && unknown.iter().all(|name| name.starts_with("bevy_"))
    {
        let message =
            format!("not checked: it imports `{module}`, which only the running game has");
        warnings.push(Diagnostic::warning(Code::Unchecked, request.path(), message));
        return Ok(None);
    }
    if outline.is_library {
        // A module that tests defs has its meaning, and is checked, in the shaders that import it.
        if !unknown.is_empty() || wgsl.is_none_or(|wgsl| !wgsl.needs_pipeline) {
            project.compiler.check_library(request, &project.folder)?;
        }
        return Ok(None);
    }
    let module = project.compile(request)?;
    warnings.extend_from_slice(module.warnings());
    Ok(Some(module))
}
