//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use shader_kiln::{DefValue, Language, Request, Stage, cache::DEFAULT_CACHE_LIMIT, check_def};

/// Compiles, inspects, checks and bakes WGSL, WESL, GLSL, HLSL and SPIR-V for Bevy and wgpu.
#[derive(Parser)]
#[command(
    name = "shader-kiln",
    version,
    after_help = "Exit status: 0 all well, 1 a shader or a pack is at fault, 2 the command could not run."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compile one shader to SPIR-V that wgpu accepts, or to what one of its back ends is given
    Compile(CompileArgs),
    /// Show a shader's capabilities, entry points and bindings
    Inspect(InspectArgs),
    /// Check that shaders compile, and that the targets can run them
    Check(CheckArgs),
    /// Compile an asset folder's shaders into one pack, for release
    Bake(BakeArgs),
    /// Rewrite WGSL that has `#import` or `#ifdef` as WESL, for Bevy 0.20
    Migrate(MigrateArgs),
    /// Look into a pack
    #[command(subcommand)]
    Pack(PackCommand),
    /// Show or trim what a game has recorded
    #[command(subcommand)]
    Variants(VariantsCommand),
    /// Serve an editor as a language server, over standard input and output
    Lsp(LspArgs),
    /// Measure or empty the cache of compiled shaders
    #[command(subcommand)]
    Cache(CacheCommand),
    /// Print this machine's GPU as a RON profile, for `--target`
    Profile(ProfileArgs),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Subcommand)]
pub enum PackCommand {
    /// Show every variant in it
    List {
        /// The pack
        pack: PathBuf,
    },
    /// Read all of it, and check every checksum
    Verify(Box<VerifyArgs>),
}

#[derive(Args)]
pub struct VerifyArgs {
    /// The pack
    pub pack: PathBuf,
    /// Fail too if the pack is out of date with this asset folder. Repeat the options of `bake`
    #[arg(long, value_name = "ASSETS")]
    pub against: Option<PathBuf>,
    #[command(flatten)]
    pub scope: ScopeArgs,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Subcommand)]
pub enum VariantsCommand {
    /// Show each recorded variant, with a number for `emit`
    List {
        /// The recording
        recording: PathBuf,
        /// Show Bevy's own shaders too
        #[arg(long)]
        all: bool,
    },
    /// Remove the pipelines whose shaders are gone or no longer fit them
    Prune(PruneArgs),
    /// Write the code of one recorded variant
    Emit(EmitArgs),
}

#[derive(Args)]
pub struct PruneArgs {
    /// The recording, which is rewritten
    pub recording: PathBuf,
    /// The asset root
    #[arg(long, value_name = "ASSETS", default_value = "assets")]
    pub against: PathBuf,
    /// Also remove every pipeline of the shader at this asset path. Repeatable
    #[arg(long = "shader", value_name = "PATH")]
    pub shaders: Vec<String>,
    /// Only say what would be removed
    #[arg(long)]
    pub dry_run: bool,
    /// The targets that the game is baked for. Repeatable
    #[arg(long = "target", value_name = "TARGET", default_value = "desktop")]
    pub targets: Vec<String>,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct EmitArgs {
    /// The recording
    pub recording: PathBuf,
    /// The variant's number in `variants list`
    pub number: usize,
    /// The asset root
    #[arg(long, value_name = "ASSETS", default_value = "assets")]
    pub against: PathBuf,
    /// Where to write the result, in place of standard output
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum, value_name = "FORMAT", default_value = "wgsl")]
    pub emit: Emit,
    /// The target whose defs, fallbacks and back end are used
    #[arg(long, value_name = "TARGET", default_value = "max")]
    pub target: String,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct LspArgs {
    /// Accepted because some editors pass it. There is no other transport
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    pub scope: ScopeArgs,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Subcommand)]
pub enum CacheCommand {
    /// Show where it is and how much it holds
    Stats(CacheFolder),
    /// Delete its entries. Other files in the folder stay
    Clean(CacheFolder),
}

#[derive(Args)]
pub struct CacheFolder {
    /// Keep compiled shaders here, not in the platform's cache folder
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

impl CacheFolder {
    pub fn path(&self) -> Option<PathBuf> {
        self.cache_dir.clone().or_else(shader_kiln::default_cache_dir)
    }
}

#[derive(Args)]
pub struct BakeArgs {
    /// The asset root
    pub assets: PathBuf,
    /// Where to write the pack
    #[arg(short, long, value_name = "PACK")]
    pub output: PathBuf,
    #[command(flatten)]
    pub scope: ScopeArgs,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct MigrateArgs {
    /// WGSL files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Write each .wesl file and remove its .wgsl file, in place of showing a diff
    #[arg(long)]
    pub write: bool,
}

#[derive(Args)]
pub struct ScopeArgs {
    /// max, desktop, desktop-dxc, mobile, webgpu, webgl2, adapter (this machine's GPU), or a RON profile.
    /// Repeatable. Those in kiln.ron's `targets` give warnings besides
    #[arg(long = "target", value_name = "TARGET", default_value = "desktop")]
    pub targets: Vec<String>,
    /// The variants that the game has recorded. Repeatable
    #[arg(long, value_name = "FILE")]
    pub variants: Vec<PathBuf>,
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
    /// Where to write the result
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// What to write
    #[arg(long, value_enum, value_name = "FORMAT", default_value = "spirv")]
    pub emit: Emit,
    /// Compile for this target, with its defs and fallbacks. Without one, anything that wgpu can
    /// run is accepted, and the GPU_ defs are those of `desktop`
    #[arg(long, value_name = "TARGET")]
    pub target: Option<String>,
    /// Write the files that were read here, as a rule for make or ninja
    #[arg(long, value_name = "FILE.d")]
    pub depfile: Option<PathBuf>,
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
    #[command(flatten)]
    pub scope: ScopeArgs,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    pub format: CheckFormat,
    /// Exit with 1 if there are warnings
    #[arg(long)]
    pub deny_warnings: bool,
    /// Check again whenever a file is saved, until interrupted
    #[arg(long)]
    pub watch: bool,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Emit {
    /// The SPIR-V that wgpu is given
    Spirv,
    /// What a browser's WebGPU is given
    Wgsl,
    /// What Metal is given
    Msl,
    /// What DX12 is given
    Hlsl,
    /// What WebGL 2 is given, or OpenGL ES 3.1 where the target and the shader need more
    Glsl,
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
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = def)]
    pub defs: Vec<(String, DefValue)>,
    /// Also look for includes in this folder, and on Bevy 0.19 for WGSL modules
    #[arg(short = 'I', value_name = "DIR")]
    pub include_dirs: Vec<PathBuf>,
    /// The stage: vertex, fragment or compute
    #[arg(long)]
    pub stage: Option<Stage>,
    /// The entry point
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// The language, whatever the extension says: wgsl, wesl, glsl, hlsl, spirv, slang or dxbc
    #[arg(long)]
    pub lang: Option<Language>,
    #[command(flatten)]
    pub cache: CacheFolder,
    /// How much the cache may hold. What was used least recently goes first
    #[arg(long, value_name = "MiB", default_value_t = (DEFAULT_CACHE_LIMIT >> 20) as u32)]
    pub cache_limit: u32,
    /// Neither read nor write the cache
    #[arg(long)]
    pub no_cache: bool,
    /// Also look in a team's store: s3://BUCKET/FOLDER, a WebDAV folder's URL, or a folder. The default
    /// is $SHADER_KILN_TEAM_CACHE. It needs the `team_cache` cargo feature
    #[arg(long, value_name = "URL")]
    pub team_cache: Option<String>,
    /// Add to that store what it lacks, as CI should
    #[arg(long)]
    pub fill_team_cache: bool,
}

fn def(text: &str) -> Result<(String, DefValue), String> {
    let (name, value) = text.split_once('=').unwrap_or((text, "true"));
    let value = DefValue::from(value);
    check_def(name, &value)?;
    Ok((name.to_owned(), value))
}

impl CommonArgs {
    /// The request for the shader at an asset path.
    pub fn request(&self, path: &str) -> Request {
        let mut request = Request::new(path);
        for (name, value) in &self.defs {
            request = request.with_def(name, value.clone());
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
