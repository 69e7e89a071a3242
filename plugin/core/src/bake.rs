//! Makes a pack of a project's shaders.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use crate::{
    Code, Compiler, Diagnostic, Folder, Request, Severity, Target,
    check::{Checker, Project, request_of_recorded},
    pack::PackWriter,
    recording::Recording,
};

/// Compiles every shader of an asset folder into one pack, as `shader-kiln bake` does.
///
/// ```no_run
/// // build.rs
/// use shader_kiln::{Bake, Target};
///
/// println!("cargo::rerun-if-changed=assets");
/// let pack = std::path::Path::new(&std::env::var("OUT_DIR")?).join("shaders.pack");
/// Bake::new("assets")
///     .with_target(Target::built_in("mobile").unwrap())
///     .with_recording("variants.ron")
///     .write(pack)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Bake {
    project: Project,
    compiler: Compiler,
    targets: Vec<Target>,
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
        Self { project, compiler: Compiler::default(), targets: Vec::new(), recordings: Vec::new() }
    }

    /// Adds a target on which every shader, or a fallback, must run. With none, it is `desktop`.
    #[must_use]
    pub fn with_target(mut self, target: Target) -> Self {
        self.targets.push(target);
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
        let mut recording = Recording::default();
        for file in &self.recordings {
            recording.merge(Recording::read(file)?);
        }
        let by_default = Target::built_in("desktop").filter(|_| self.targets.is_empty());
        let targets: Vec<_> = self.targets.iter().cloned().chain(by_default).collect();
        let mut checker = Checker::new(compiler, project, &recording, &targets)?;
        checker.is_baking = true;

        let own = project.shaders();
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
        let mut writer = PackWriter::default();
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
        Ok(Baked {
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
