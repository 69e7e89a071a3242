//! `shader-kiln`: compiles, inspects, checks and bakes a Bevy game's shaders, with no GPU and no Bevy.

mod args;
mod bake;
mod cache;
mod check;
mod compile;
mod inspect;
mod lsp;
mod migrate;
mod pack;
mod progress;
mod report;
mod root;
mod targets;
mod team_cache;
mod variants;
mod watch;

use std::{
    fmt::Display,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::{CommandFactory, Parser};
use shader_kiln::Diagnostic;

use args::{Cli, Command};

/// How a command that could run ended.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Passed,
    ShaderFailed,
}

/// Why a command could not run.
#[derive(Debug, thiserror::Error)]
enum CliError {
    #[error("error: {}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("error: cannot write the output: {0}")]
    Output(#[from] io::Error),
    #[error("error: cannot start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error("{0}")]
    Settings(Box<Diagnostic>),
    #[error("error: {0}")]
    Usage(String),
}

impl From<Diagnostic> for CliError {
    fn from(error: Diagnostic) -> Self {
        Self::Settings(Box::new(error))
    }
}

impl CliError {
    fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        let path = path.into();
        |source| Self::File { path, source }
    }
}

/// Writes a line to standard error. `eprintln!` would panic once a pipe's reader has gone.
fn log(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

fn write_completions(shell: clap_complete::Shell) -> Result<Verdict, CliError> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "shader-kiln", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Verdict::Passed)
}

/// Gives rayon threads that can run compilers themselves.
fn start_compiler_threads() -> Result<(), CliError> {
    let spawn = |thread: rayon::ThreadBuilder| {
        shader_kiln::spawn_compiler_thread("shader compiler", || thread.run())
    };
    Ok(rayon::ThreadPoolBuilder::new().spawn_handler(spawn).build_global()?)
}

fn main() -> ExitCode {
    shader_kiln::isolate_glslang();
    let result = match Cli::parse().command {
        Command::Compile(args) => compile::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Check(args) => start_compiler_threads().and_then(|()| check::run(&args)),
        Command::Profile(args) => targets::write_profile(&args),
        Command::Bake(args) => start_compiler_threads().and_then(|()| bake::run(&args)),
        Command::Migrate(args) => migrate::run(&args),
        Command::Pack(command) => start_compiler_threads().and_then(|()| pack::run(&command)),
        Command::Variants(command) => {
            start_compiler_threads().and_then(|()| variants::run(&command))
        }
        Command::Lsp(args) => start_compiler_threads().and_then(|()| lsp::run(&args)),
        Command::Cache(command) => cache::run(&command),
        Command::Completions { shell } => write_completions(shell),
    };
    team_cache::finish();
    match result {
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(Verdict::ShaderFailed) => ExitCode::from(1),
        Err(error) => {
            log(error);
            ExitCode::from(2)
        }
    }
}
