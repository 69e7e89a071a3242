//! Maps paths on the command line to asset roots and asset paths, and back.

use std::{
    env, fs, io,
    path::{self, Component, Path, PathBuf},
};

use shader_kiln::{
    BEVY_VERSION, Compiler, Diagnostic, Folder, Request, SETTINGS_FILE, Settings, Target,
    check::{Checker, Project},
    recording::Recording,
};

use crate::{CliError, args::CommonArgs, log, team_cache};

/// An asset root, with the compiler for its shaders.
pub struct Root {
    pub project: Project,
    pub compiler: Compiler,
}

impl Root {
    pub fn open(root: &Path, args: &CommonArgs) -> Result<Self, CliError> {
        let mut root = Self::open_alone(root, args)?;
        if let Some(store) = team_cache::open(args)? {
            root.compiler = root.compiler.with_shared_cache(store);
        }
        Ok(root)
    }

    /// Opens it with no team cache, which cannot have what an editor's user has only just typed.
    pub fn open_alone(root: &Path, args: &CommonArgs) -> Result<Self, CliError> {
        let mut folder = Folder::new(root);
        let mut settings = Settings::default();
        // Each `-I` folder is a numbered source, which keeps its real path out of cache keys.
        for (number, dir) in args.include_dirs.iter().enumerate() {
            fs::read_dir(dir).map_err(CliError::file(dir))?;
            folder = folder.with_source(&format!("include{number}"), dir);
            settings = settings.with_include_path(format!("include{number}://"));
        }
        let mut compiler = Compiler::default()
            .with_settings(settings)
            .with_cache_limit(u64::from(args.cache_limit) << 20);
        if !args.no_cache
            && let Some(cache) = args.cache.path()
        {
            compiler = compiler.with_cache_dir(cache);
        }
        let project = Project::new(folder);
        match project.other_bevy() {
            Some(version) => Err(wrong_bevy(&version)),
            None => Ok(Self { project, compiler }),
        }
    }

    /// The root that a file is under, and the request for it with the defs that Bevy would give it.
    pub fn of_file(
        file: &Path,
        args: &CommonArgs,
        target: &Target,
    ) -> Result<(Self, Request), CliError> {
        let (root, asset_path) = split_at_root(file)?;
        let root = Self::open(&root, args)?;
        let request = root
            .checker(&Recording::default(), &[])?
            .with_usual_defs(args.request(&asset_path), target);
        Ok((root, request))
    }

    pub fn checker<'a>(
        &'a self,
        recording: &'a Recording,
        targets: &'a [Target],
    ) -> Result<Checker<'a>, CliError> {
        let checker = Checker::new(&self.compiler, &self.project, recording, targets);
        Ok(checker.map_err(|error| localize(&self.project, error))?)
    }
}

/// The error for a project whose version of Bevy is not the one that this command was built for.
fn wrong_bevy(version: &str) -> CliError {
    let advice = match version.rsplit_once('.') {
        Some(("0.19", _)) => "Install the package `shader_kiln_cli` for it",
        Some(("0.20", _)) => "Install the package `shader_kiln_cli_0_20` for it",
        _ => "There are builds for Bevy 0.19 and 0.20",
    };
    CliError::Usage(format!(
        "this project has Bevy {version}, and this shader-kiln was built for Bevy {BEVY_VERSION}. {advice}."
    ))
}

/// Reads some recordings as one.
pub fn read_recordings(files: &[PathBuf]) -> Result<Recording, CliError> {
    let mut recording = Recording::default();
    for file in files {
        recording.merge(Recording::read(file)?);
    }
    Ok(recording)
}

/// An asset path as the user would type it.
pub fn display_path(project: &Project, asset_path: &str) -> String {
    let Some(path) = project.locate(asset_path) else {
        return asset_path.to_owned();
    };
    path.strip_prefix(".").unwrap_or(&path).display().to_string()
}

/// A diagnostic that names its file as the user would type it.
pub fn localize(project: &Project, mut diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.file = display_path(project, &diagnostic.file);
    diagnostic
}

/// Prints diagnostics to standard error.
pub fn print<'a>(project: &Project, diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
    for diagnostic in diagnostics {
        log(format_args!("{}\n", localize(project, diagnostic.clone())));
    }
}

/// A file's asset root and its path under it. The root is the nearest folder above the file that
/// has a `kiln.ron` or is named `assets`, otherwise the file's own folder.
pub fn split_at_root(file: &Path) -> Result<(PathBuf, String), CliError> {
    if fs::metadata(file).map_err(CliError::file(file))?.is_dir() {
        return Err(CliError::file(file)(io::ErrorKind::IsADirectory.into()));
    }
    split_new_file_at_root(file)
}

/// The same for a file that need not have been saved yet.
pub fn split_new_file_at_root(file: &Path) -> Result<(PathBuf, String), CliError> {
    let split = || -> io::Result<_> {
        let absolute = if file.components().any(|part| part == Component::ParentDir) {
            // On Windows, the standard library's would start with `\\?\`, which the working folder does not.
            dunce::canonicalize(file)?
        } else {
            path::absolute(file)?
        };
        let mut above = absolute.ancestors().skip(1);
        let own_folder = above.clone().next().ok_or(io::ErrorKind::NotFound)?;
        let root = above
            .find(|folder| folder.ends_with("assets") || folder.join(SETTINGS_FILE).is_file())
            .unwrap_or(own_folder);
        let parts = absolute.iter().skip(root.iter().count());
        let asset_path = parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
        let here = env::current_dir()?;
        let root = match root.strip_prefix(here) {
            Ok(relative) if file.is_relative() => Path::new(".").join(relative),
            _ => root.to_owned(),
        };
        Ok((root, asset_path))
    };
    split().map_err(CliError::file(file))
}
