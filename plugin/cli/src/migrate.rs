//! `shader-kiln migrate`.

mod assets;

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use shader_kiln::{Code, Diagnostic, Severity};
use similar::TextDiff;

use crate::{CliError, Verdict, args::MigrateArgs, log};
use assets::{Assets, Shader};

/// How many of the chosen files ended in each way.
#[derive(Default)]
struct Counts {
    converted: usize,
    unfinished: usize,
    skipped: usize,
    plain: usize,
}

pub fn run(args: &MigrateArgs) -> Result<Verdict, CliError> {
    let mut counts = Counts::default();
    // Every root is read before any file is replaced, since one root may lie inside another.
    for assets in Assets::open_all(&args.paths)? {
        for (path, shader) in assets.chosen() {
            let file = assets.locate(path);
            let diagnostics = match shader {
                Ok(shader) => migrate(&assets, path, shader, args.write, &mut counts)?,
                Err(error) => {
                    counts.skipped += 1;
                    vec![error.clone()]
                }
            };
            for mut diagnostic in diagnostics {
                diagnostic.file = file.display().to_string();
                log(format_args!("{diagnostic}\n"));
            }
        }
    }
    let Counts { converted, unfinished, skipped, plain } = counts;
    log(format_args!(
        "{converted} converted, {unfinished} to finish by hand, {skipped} skipped, {plain} left as plain WGSL"
    ));
    if converted + unfinished > 0 {
        if !args.write {
            log(
                "Nothing was changed. Add `--write` to replace each .wgsl file with its .wesl file.",
            );
        }
        log("The paths of these files in Rust code and in kiln.ron must change to .wesl too.");
        log("A def that is set to `false` passed `#ifdef`, and does not pass `@if`.");
    }
    Ok(if unfinished + skipped == 0 { Verdict::Passed } else { Verdict::ShaderFailed })
}

/// Shows or writes one file's WESL, and returns what there is to say about it.
fn migrate(
    assets: &Assets,
    path: &str,
    shader: &Shader,
    write: bool,
    counts: &mut Counts,
) -> Result<Vec<Diagnostic>, CliError> {
    let Shader { source, migration, .. } = shader;
    if migration.is_plain && assets.importers(path).next().is_none() {
        counts.plain += 1;
        return Ok(missing_enable(path, shader).into_iter().collect());
    }
    let old = assets.locate(path);
    let new = old.with_extension("wesl");
    if new.symlink_metadata().is_ok() {
        counts.skipped += 1;
        let message = format!("`{}` exists already, so this file is not converted", new.display());
        let help = "remove whichever of the two is out of date";
        return Ok(vec![Diagnostic::error(Code::Source, path, message).with_help(help)]);
    }
    if write {
        replace(&old, &new, &migration.text)?;
    } else {
        write_diff(&old, source, &new, &migration.text)?;
    }
    let diagnostics = [migration.diagnostics.clone(), assets.loose_ends(path, shader)].concat();
    if diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
        counts.unfinished += 1;
    } else {
        counts.converted += 1;
    }
    Ok(diagnostics)
}

/// The one thing that Bevy 0.20 asks of plain WGSL and Bevy 0.19 did not.
fn missing_enable(path: &str, shader: &Shader) -> Option<Diagnostic> {
    const DIRECTIVE: &str = "enable wgpu_binding_array;";
    let was_added = shader.migration.text.contains(DIRECTIVE) && !shader.source.contains(DIRECTIVE);
    was_added.then(|| {
        Diagnostic::warning(Code::Source, path, "this file can stay WGSL, but has a binding array")
            .with_help(format!("start it with `{DIRECTIVE}`"))
    })
}

fn write_diff(old: &Path, source: &str, new: &Path, wesl: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    // The names are written even if no line differs, because the file is still renamed.
    writeln!(out, "--- {}\n+++ {}", old.display(), new.display())?;
    TextDiff::from_lines(source, wesl).unified_diff().to_writer(out)
}

/// Removes the old file only once all of the new one is on the disk.
fn replace(old: &Path, new: &Path, wesl: &str) -> Result<(), CliError> {
    let mut file = fs::File::create_new(new).map_err(CliError::file(new))?;
    if let Err(error) = file.write_all(wesl.as_bytes()).and_then(|()| file.sync_all()) {
        drop(file);
        let _ = fs::remove_file(new);
        return Err(CliError::file(new)(error));
    }
    fs::remove_file(old).map_err(CliError::file(old))?;
    log(format_args!("{} -> {}", old.display(), new.display()));
    Ok(())
}
