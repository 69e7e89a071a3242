//! `shader-kiln`: compiles, inspects and checks a Bevy game's shaders, with no GPU and no Bevy.

mod args;
mod check;
mod compile;
mod inspect;
mod project;
mod report;
mod targets;

use std::{io, path::PathBuf, process::ExitCode};

use clap::Parser;
use shader_kiln::Diagnostic;

use args::{Cli, Command};

/// How a command that could run ended.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    AllWell,
    ShaderAtFault,
}

/// Why a command could not run.
#[derive(Debug, thiserror::Error)]
enum Trouble {
    #[error("error: {}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("error: cannot write the output: {0}")]
    Output(#[from] io::Error),
    #[error("{0}")]
    Settings(Box<Diagnostic>),
    #[error("error: {0}")]
    Usage(String),
}

impl Trouble {
    fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        let path = path.into();
        |source| Self::File { path, source }
    }
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Compile(args) => compile::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Profile(args) => targets::write_profile(&args),
    };
    match result {
        Ok(Verdict::AllWell) => ExitCode::SUCCESS,
        Ok(Verdict::ShaderAtFault) => ExitCode::from(1),
        Err(trouble) => {
            eprintln!("{trouble}");
            ExitCode::from(2)
        }
    }
}
