//! `shader-kiln check`.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::PathBuf,
};

use rayon::prelude::*;
use shader_kiln::{
    Folder, Severity, Target,
    check::{Project, Status},
};

use crate::{
    CliError, Verdict,
    args::CheckArgs,
    log, progress,
    report::{Report, ShaderReport},
    root::{Root, display_path, localize, print, read_recordings, split_at_root},
    targets,
    watch::Watch,
};

/// The roots of the last run. They know where Bevy's sources are, which is slow to find out.
type Roots = BTreeMap<PathBuf, Root>;

pub fn run(args: &CheckArgs) -> Result<Verdict, CliError> {
    let (targets, mut roots) = (targets::all(&args.scope)?, Roots::new());
    if !args.watch {
        return check(args, &targets, &mut roots);
    }
    let folders = shaders_by_root(&args.paths)?.into_keys().chain(args.common.include_dirs.clone());
    let watch = Watch::new(folders, &args.scope.variants)?;
    loop {
        match check(args, &targets, &mut roots) {
            Err(CliError::Output(error)) => return Err(error.into()),
            Err(error) => log(error),
            Ok(_) => {}
        }
        log("Waiting for a change.");
        watch.wait(|file| roots.values().any(|root| root.project.has_read(file)))?;
    }
}

fn check(args: &CheckArgs, targets: &[Target], roots: &mut Roots) -> Result<Verdict, CliError> {
    let recording = read_recordings(&args.scope.variants)?;
    let shaders = shaders_by_root(&args.paths)?;
    for path in shaders.keys() {
        let root = match roots.remove(path) {
            Some(Root { project, compiler }) => Root { project: project.reread(), compiler },
            None => Root::open(path, &args.common)?,
        };
        roots.insert(path.clone(), root);
    }
    let checkers = shaders.iter().map(|(path, shaders)| {
        Ok((&roots[path].project, roots[path].checker(&recording, targets)?, shaders))
    });
    let checkers: Vec<_> = checkers.collect::<Result<_, CliError>>()?;

    let bar = progress::bar(shaders.values().map(BTreeSet::len).sum());
    let all = checkers.par_iter().flat_map(|(project, checker, shaders)| {
        shaders.par_iter().map(move |shader| (*project, checker, shader))
    });
    let checked = all.map(|(project, checker, shader)| {
        let findings = checker.check(&args.common.request(shader));
        bar.inc(1);
        ShaderReport {
            path: display_path(project, shader),
            statuses: findings.statuses,
            diagnostics: findings
                .diagnostics
                .into_iter()
                .map(|found| localize(project, found))
                .collect(),
        }
    });
    let mut report = Report { targets, shaders: checked.collect(), compiled: 0, cache_hits: 0 };
    drop(bar);
    let mut has_other_faults = false;
    for (project, checker, _) in &checkers {
        let missing = checker.missing_shaders();
        has_other_faults |=
            missing.iter().any(|found| args.deny_warnings || found.severity == Severity::Error);
        print(project, &missing);
        report.compiled += checker.compiled();
        report.cache_hits += checker.cache_hits();
    }
    if let Some((project, checker, _)) =
        checkers.iter().find(|(_, checker, _)| checker.cache_trouble().is_some())
    {
        print(project, checker.cache_trouble());
    }

    report.write(&mut io::BufWriter::new(io::stdout().lock()), args.format)?;
    let passes = |shader: &ShaderReport| {
        shader.status() <= Status::Ok && (!args.deny_warnings || shader.diagnostics.is_empty())
    };
    Ok(if report.shaders.iter().all(passes) && !has_other_faults {
        Verdict::Passed
    } else {
        Verdict::ShaderFailed
    })
}

fn shaders_by_root(paths: &[PathBuf]) -> Result<BTreeMap<PathBuf, BTreeSet<String>>, CliError> {
    let mut roots = BTreeMap::<_, BTreeSet<_>>::new();
    for path in paths {
        if path.is_dir() {
            let project = Project::new(Folder::new(path));
            let shaders = [project.shaders(), project.manifests()].concat();
            if shaders.is_empty() {
                log(format_args!("warning: there are no shaders in {}", path.display()));
            }
            roots.entry(path.clone()).or_default().extend(shaders);
        } else {
            let (root, shader) = split_at_root(path)?;
            roots.entry(root).or_default().insert(shader);
        }
    }
    Ok(roots)
}
