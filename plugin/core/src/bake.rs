//! Makes a pack of a project's shaders.

mod verify;

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use crate::{
    Code, Compiler, Diagnostic, Folder, Request, Severity, Target,
    check::{Checker, Project},
    material::MaterialFile,
    pack::PackWriter,
    recording::{Recording, request_of_recorded},
};

/// Compiles every shader of an asset folder into one pack, as `shader-kiln bake` does.
///
/// ```no_run
/// // build.rs
/// use shader_kiln::{Bake, Target};
///
/// let pack = std::path::Path::new(&std::env::var("OUT_DIR")?).join("shaders.pack");
/// Bake::new("assets")
///     .with_target(Target::built_in("mobile").unwrap())
///     .with_recording("variants.ron")
///     .write(pack)?
///     .tell_cargo();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Bake {
    project: Project,
    compiler: Compiler,
    targets: Vec<Target>,
    profiles: Vec<PathBuf>,
    recordings: Vec<PathBuf>,
}

/// What went into a pack.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Baked {
    /// How many files it stands in for, with Bevy's own that were recorded.
    pub shaders: usize,
    /// How many variants it has.
    pub variants: usize,
    /// Its size.
    pub bytes: u64,
    /// How many modules were compiled.
    pub compiled: usize,
    /// How many were in the compiler's cache.
    pub cache_hits: usize,
    /// What the shaders' authors should know.
    pub warnings: Vec<Diagnostic>,
    /// The files and folders that it was made from: the assets, the recordings, the targets' profiles,
    /// the WGSL of other crates with the lock file that chose them, and the external compilers.
    pub inputs: Vec<PathBuf>,
}

impl Baked {
    /// In a build script, prints the warnings, and has cargo run the script again when an input changes.
    pub fn tell_cargo(&self) {
        for input in &self.inputs {
            // A line break would end the instruction. Cargo reruns for a path that it cannot find.
            println!(
                "cargo::rerun-if-changed={}",
                input.display().to_string().replace(['\n', '\r'], "?")
            );
        }
        for warning in &self.warnings {
            warning.to_string().lines().for_each(|line| println!("cargo::warning={line}"));
        }
    }
}

/// Why no pack was written. Any old one is as it was.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum BakeError {
    /// Shaders do not compile, or have no form for a target. Their warnings are here too.
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n\n"))]
    Shaders(Vec<Diagnostic>),
    /// The settings or a recording are wrong, or a file cannot be read or written.
    #[error(transparent)]
    Setup(Box<Diagnostic>),
}

/// A build script that ends in `?` prints this.
impl std::fmt::Debug for BakeError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the shaders could not be baked:\n{self}")
    }
}

impl From<Diagnostic> for BakeError {
    fn from(error: Diagnostic) -> Self {
        Self::Setup(Box::new(error))
    }
}

impl Bake {
    /// Bakes the shaders under an asset root.
    pub fn new(assets: impl Into<PathBuf>) -> Self {
        Self::of_project(Project::new(Folder::new(assets)))
    }

    /// Bakes the shaders of a project, which may have named sources besides its asset root.
    pub fn of_project(project: Project) -> Self {
        let (targets, profiles, recordings) = Default::default();
        Self { project, compiler: Compiler::default(), targets, profiles, recordings }
    }

    /// Adds a target on which every shader, or a fallback, must run. With none, it is `desktop`.
    #[must_use]
    pub fn with_target(mut self, target: Target) -> Self {
        self.targets.push(target);
        self
    }

    /// Adds a target from a RON profile, which then counts among the [inputs](Baked::inputs).
    #[must_use]
    pub fn with_profile(mut self, file: impl Into<PathBuf>) -> Self {
        self.profiles.push(file.into());
        self
    }

    /// Adds a file of the variants that the game has recorded.
    #[must_use]
    pub fn with_recording(mut self, file: impl Into<PathBuf>) -> Self {
        self.recordings.push(file.into());
        self
    }

    /// Uses a compiler that has a cache folder, or settings made in code. The default has neither.
    #[must_use]
    pub fn with_compiler(self, compiler: Compiler) -> Self {
        Self { compiler, ..self }
    }

    /// The project that is baked. It knows where the files in diagnostics are on disk.
    pub fn project(&self) -> &Project {
        &self.project
    }

    fn recording(&self) -> Result<Recording, Diagnostic> {
        let mut recording = Recording::default();
        for file in &self.recordings {
            recording.merge(Recording::read(file)?);
        }
        Ok(recording)
    }

    fn targets(&self) -> Result<Vec<Target>, Diagnostic> {
        let named = self.targets.iter().cloned().map(Ok);
        let mut targets: Vec<_> =
            named.chain(self.profiles.iter().map(Target::from_file)).collect::<Result<_, _>>()?;
        if targets.is_empty() {
            targets.extend(Target::built_in("desktop"));
        }
        Ok(targets)
    }

    /// The shaders in the asset folder, with any that a material names in a hidden folder or another source.
    fn own_shaders(&self) -> Vec<String> {
        let (mut own, project) = (self.project.shaders(), &self.project);
        let materials =
            project.manifests().into_iter().filter(|path| MaterialFile::is_named_by(path));
        let named = materials.filter_map(|path| project.shader_of_material(&path));
        own.extend(named.filter(|shader| project.has_file(shader)));
        own.sort();
        own.dedup();
        own
    }

    /// Bakes, on every core, and replaces the file in one step.
    pub fn write(&self, pack: impl AsRef<Path>) -> Result<Baked, BakeError> {
        self.write_with(pack.as_ref(), &|path| Request::new(path), &|_| {})
    }

    /// Does as [`Bake::write`] does. `request` makes the request for the shader at an asset path,
    /// and `progress` is called after each shader with how many there are in all.
    pub fn write_with(
        &self,
        pack: &Path,
        request: &(dyn Fn(&str) -> Request + Sync),
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<Baked, BakeError> {
        let Self { project, compiler, .. } = self;
        let io_error = |path: &Path, what: &str, error: io::Error| {
            Diagnostic::error(
                Code::Unreadable,
                &path.display().to_string(),
                format!("cannot {what}: {error}"),
            )
        };
        let root = project.locate("").unwrap_or_default();
        fs::read_dir(&root).map_err(|error| io_error(&root, "read the asset folder", error))?;
        let (recording, targets) = (self.recording()?, self.targets()?);
        let mut checker = Checker::new(compiler, project, &recording, &targets)?;
        checker.is_baking = true;

        let (own, manifests) = (self.own_shaders(), project.manifests());
        let mut others = checker.recorded();
        for path in &own {
            others.remove(path.as_str());
        }
        others.retain(|path| project.has_file(path));
        let requests: Vec<_> = own
            .iter()
            .map(|path| request(path))
            .chain(others.into_iter().map(request_of_recorded))
            .collect();
        let check = |request| {
            let findings = checker.check(request);
            progress(requests.len());
            findings
        };
        let findings: Vec<_> = requests.par_iter().map(check).collect();

        let mut diagnostics = checker.missing_shaders();
        diagnostics
            .extend(manifests.iter().flat_map(|path| checker.check(&request(path)).diagnostics));
        let (mut writer, mut inputs) = (PackWriter::default(), self.recordings.clone());
        for (asked, findings) in requests.iter().zip(findings) {
            // A game falls back on Bevy's own composition of what is not its own.
            let severity = |found: &Diagnostic| {
                if asked.is_foreign { Severity::Warning } else { found.severity }
            };
            diagnostics.extend(
                findings
                    .diagnostics
                    .into_iter()
                    .map(|found| Diagnostic { severity: severity(&found), ..found }),
            );
            if let Ok(sources) = compiler.sources(asked, project.context()) {
                writer.add_shader(&sources, asked);
                inputs.extend(
                    sources.tool.iter().flat_map(|tool| tool.program("")).map(Path::to_owned),
                );
            }
            for (variant, module) in findings.modules {
                let sources = compiler.sources(&variant, project.context())?;
                if !writer.has_shader(variant.path()) {
                    writer.add_shader(&sources, &request(variant.path()));
                }
                writer.add_variant(&sources, &variant, module);
            }
        }
        let mut seen = HashSet::new();
        diagnostics.retain(|diagnostic| seen.insert(diagnostic.clone()));
        if diagnostics.iter().any(|found| found.severity == Severity::Error) {
            return Err(BakeError::Shaders(diagnostics));
        }
        diagnostics.extend(checker.cache_trouble().cloned());

        let (shaders, variants) = writer.counts();
        let bytes = writer.finish(&recording, &pack.display().to_string())?;
        replace(pack, &bytes).map_err(|error| io_error(pack, "write the pack", error))?;
        inputs.extend(project.inputs());
        inputs.extend(self.profiles.iter().cloned());
        inputs.sort();
        inputs.dedup();
        Ok(Baked {
            inputs,
            shaders,
            variants,
            bytes: bytes.len() as u64,
            compiled: checker.compiled(),
            cache_hits: checker.cache_hits(),
            warnings: diagnostics,
        })
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = std::path::absolute(path)?.with_file_name("");
    fs::create_dir_all(&folder)?;
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    // On Windows this can replace a pack that a game has open, and `persist` cannot.
    let (_, unfinished) = file.into_parts();
    fs::rename(&unfinished, path)
}
