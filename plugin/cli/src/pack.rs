//! `shader-kiln pack`.

use std::{
    io::{self, Write},
    path::Path,
};

use shader_kiln::{
    Bake, Code, Diagnostic,
    pack::{ListedVariant, Pack},
};

use crate::{
    CliError, Verdict,
    args::{PackCommand, VerifyArgs},
    log,
    root::{Root, print},
    targets,
};

pub fn run(command: &PackCommand) -> Result<Verdict, CliError> {
    let result = match command {
        PackCommand::List { pack } => Pack::open(pack).map(|pack| list(&pack)),
        PackCommand::Verify(args) => open_whole(&args.pack).map(|pack| verify(&pack, args)),
    };
    match result {
        Ok(verdict) => verdict,
        Err(error) if error.code == Code::Unreadable => Err(error.into()),
        Err(error) => {
            log(error);
            Ok(Verdict::ShaderFailed)
        }
    }
}

fn open_whole(path: &Path) -> Result<Pack, Diagnostic> {
    let pack = Pack::open(path)?;
    pack.verify().map(|()| pack)
}

fn list(pack: &Pack) -> Result<Verdict, CliError> {
    let out = &mut io::BufWriter::new(io::stdout().lock());
    for ListedVariant { path, variant, bytes, .. } in pack.list() {
        match variant {
            Some(variant) => writeln!(out, "{path}  {bytes} bytes  {variant}")?,
            None => writeln!(out, "{path}  no variants")?,
        }
    }
    out.flush()?;
    Ok(Verdict::Passed)
}

fn verify(pack: &Pack, args: &VerifyArgs) -> Result<Verdict, CliError> {
    let name = args.pack.display();
    if let Some(assets) = &args.against {
        std::fs::read_dir(assets).map_err(CliError::file(assets))?;
        let root = Root::open(assets, &args.common)?;
        let bake = Bake::of_project(root.project).with_compiler(root.compiler);
        let bake = targets::all(&args.scope)?.into_iter().fold(bake, Bake::with_target);
        let bake = args.scope.variants.iter().fold(bake, Bake::with_recording);
        let faults = bake.compare(pack, &|path| args.common.request(path))?;
        if !faults.is_empty() {
            print(bake.project(), &faults);
            log(format_args!("error: {name} is out of date with {}", assets.display()));
            return Ok(Verdict::ShaderFailed);
        }
    }
    let variants = pack.list().iter().filter(|line| line.variant.is_some()).count();
    writeln!(io::stdout(), "{name}: ok, {variants} variants")?;
    Ok(Verdict::Passed)
}
