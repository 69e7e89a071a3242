//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use shader_kiln::{Language, Request, Stage};

/// Compiles, inspects and checks WGSL, GLSL, HLSL and SPIR-V for Bevy and wgpu.
#[derive(Parser)]
#[command(
    name = "shader-kiln",
    version,
    after_help = "Exit status: 0 all well, 1 a shader is at fault, 2 the command could not run."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compile one shader to SPIR-V that wgpu accepts
    Compile(CompileArgs),
    /// Show a shader's capabilities, entry points and bindings
    Inspect(InspectArgs),
    /// Check that shaders compile, and that the targets can run them
    Check(CheckArgs),
    /// Print this machine's GPU as a RON profile, for `--target`
    Profile(ProfileArgs),
}

#[derive(Args)]
pub struct ProfileArgs {
    /// Write the profile to this file
    #[arg(short, long, value_name = "FILE.ron")]
    pub output: Option<PathBuf>,
    /// Print another target in full, such as `mobile`
    #[arg(long, value_name = "TARGET", default_value = "adapter")]
    pub target: String,
}

#[derive(Args)]
pub struct CompileArgs {
    /// The shader
    pub file: PathBuf,
    /// Where to write the SPIR-V
    #[arg(short, long, value_name = "OUT.spv")]
    pub output: PathBuf,
    /// Compile for this target, with its defs and fallbacks. Without one, anything that wgpu can
    /// run is accepted, and the GPU_ defs are those of `desktop`
    #[arg(long, value_name = "TARGET")]
    pub target: Option<String>,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct InspectArgs {
    /// The shader
    pub file: PathBuf,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    pub format: InspectFormat,
    /// The target whose GPU_ defs the shader sees
    #[arg(long, value_name = "TARGET", default_value = "desktop")]
    pub target: String,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct CheckArgs {
    /// Shaders, or asset folders
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// max, desktop, mobile, webgpu, webgl2, adapter (this machine's GPU), or a RON profile.
    /// Repeatable. Those in kiln.ron's `targets` give warnings besides
    #[arg(long = "target", value_name = "TARGET", default_value = "desktop")]
    pub targets: Vec<String>,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    pub format: CheckFormat,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum InspectFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CheckFormat {
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(Args)]
pub struct CommonArgs {
    /// Set a shader def. With no value it is `true`
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defs: Vec<String>,
    /// Also look for includes and WGSL modules in this folder
    #[arg(short = 'I', value_name = "DIR")]
    pub include_dirs: Vec<PathBuf>,
    /// The stage: vertex, fragment or compute
    #[arg(long)]
    pub stage: Option<Stage>,
    /// The entry point
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// The language, whatever the extension says: wgsl, glsl, hlsl or spirv
    #[arg(long)]
    pub lang: Option<Language>,
    /// Keep compiled shaders here, not in the platform's cache folder
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
    /// Neither read nor write the cache
    #[arg(long)]
    pub no_cache: bool,
}

impl CommonArgs {
    /// The request for the shader at an asset path.
    pub fn request(&self, path: &str) -> Request {
        let mut request = Request::new(path);
        for def in &self.defs {
            let (name, value) = def.split_once('=').unwrap_or((def, "true"));
            request = request.with_def(name, value);
        }
        if let Some(stage) = self.stage {
            request = request.with_stage(stage);
        }
        if let Some(entry) = &self.entry {
            request = request.with_entry_point(entry);
        }
        if let Some(language) = self.lang {
            request = request.with_language(language);
        }
        request
    }
}
