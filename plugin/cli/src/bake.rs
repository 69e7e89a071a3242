//! `shader-kiln bake`.

use std::io::{self, Write};

use indicatif::HumanBytes;
use shader_kiln::{Bake, BakeError, Baked, recording::Recording};

use crate::{
    CliError, Verdict,
    args::BakeArgs,
    log, progress,
    root::{Root, print},
    targets,
};

pub fn run(args: &BakeArgs) -> Result<Verdict, CliError> {
    let root = Root::open(&args.assets, &args.common)?;
    // A mistake in the settings is told with the file's real path.
    root.checker(&Recording::default(), &[])?;
    let bake = Bake::of_project(root.project).with_compiler(root.compiler);
    let bake = targets::all(&args.scope)?.into_iter().fold(bake, Bake::with_target);
    let bake = args.scope.variants.iter().fold(bake, Bake::with_recording);

    let bar = progress::bar(0);
    let advance = |shaders| {
        bar.set_length(shaders as u64);
        bar.inc(1);
    };
    let baked = bake.write_with(&args.output, &|path| args.common.request(path), &advance);
    drop(bar);
    match baked {
        Ok(Baked { shaders, variants, bytes, compiled, cache_hits, warnings, .. }) => {
            print(bake.project(), &warnings);
            writeln!(
                io::stdout(),
                "{}: {variants} variants of {shaders} files in {} ({compiled} compiled, {cache_hits} from the cache)",
                args.output.display(),
                HumanBytes(bytes)
            )?;
            Ok(Verdict::Passed)
        }
        Err(BakeError::Shaders(diagnostics)) => {
            print(bake.project(), &diagnostics);
            log(format_args!("error: {} was not written", args.output.display()));
            Ok(Verdict::ShaderFailed)
        }
        Err(BakeError::Setup(error)) => Err(CliError::Settings(error)),
        Err(other) => Err(CliError::Usage(other.to_string())),
    }
}
