//! Maps paths on the command line to asset roots and asset paths, and back.

use std::{
    env, fs, io,
    path::{self, Component, Path, PathBuf},
    sync::{Arc, Once},
};

use shader_kiln::{
    Compiler, Diagnostic, Folder, Module, Request, Settings, Target, default_cache_dir,
    internal::SETTINGS_FILE,
};

use crate::{Trouble, args::CommonArgs};

/// An asset root, with the compiler for its shaders.
pub struct Project {
    pub folder: Folder,
    pub compiler: Compiler,
}

impl Project {
    pub fn open(root: &Path, args: &CommonArgs) -> Result<Self, Trouble> {
        let mut folder = Folder::new(root);
        let mut settings = Settings::default();
        // Each `-I` folder is a numbered source, which keeps its real path out of cache keys.
        for (number, dir) in args.include_dirs.iter().enumerate() {
            fs::read_dir(dir).map_err(Trouble::file(dir))?;
            folder = folder.with_source(&format!("include{number}"), dir);
            settings = settings.with_include_path(format!("include{number}://"));
        }
        let mut compiler = Compiler::default().with_settings(settings);
        if !args.no_cache
            && let Some(dir) = args.cache_dir.clone().or_else(default_cache_dir)
        {
            compiler = compiler.with_cache_dir(dir);
        }
        let project = Self { folder, compiler };
        match Settings::of_project(&project.folder) {
            Ok(_) => Ok(project),
            Err(error) => Err(Trouble::Settings(Box::new(project.localize(error)))),
        }
    }

    /// The project that a file is in, and the request for that file.
    pub fn of_file(file: &Path, args: &CommonArgs) -> Result<(Self, Request), Trouble> {
        let (root, asset_path) = split_at_root(file)?;
        Ok((Self::open(&root, args)?, args.request(&asset_path)))
    }

    /// The targets in the project's `kiln.ron`.
    pub fn ship_targets(&self) -> Result<Vec<Target>, Trouble> {
        let targets = self.compiler.ship_targets(&self.folder).0;
        targets.map_err(|error| Trouble::Settings(Box::new(self.localize(error))))
    }

    /// Compiles a shader, saying once if the cache cannot be written.
    pub fn compile(&self, request: &Request) -> Result<Arc<Module>, Vec<Diagnostic>> {
        static WARNED: Once = Once::new();
        let outcome = self.compiler.compile(request, &self.folder);
        if let Some(warning) = outcome.cache_trouble {
            WARNED.call_once(|| eprintln!("{}\n", self.localize(warning)));
        }
        outcome.result
    }

    /// An asset path as the user would type it.
    pub fn display_path(&self, asset_path: &str) -> String {
        let Some(path) = self.folder.locate(asset_path) else {
            return asset_path.to_owned();
        };
        path.strip_prefix(".").unwrap_or(&path).display().to_string()
    }

    /// A diagnostic that names its file as the user would type it.
    pub fn localize(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.file = self.display_path(&diagnostic.file);
        diagnostic
    }

    /// Prints diagnostics to standard error.
    pub fn print(&self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            eprintln!("{}\n", self.localize(diagnostic.clone()));
        }
    }
}

/// A file's asset root and its path under it. The root is the nearest folder above the file that
/// has a `kiln.ron` or is named `assets`, otherwise the file's own folder.
pub fn split_at_root(file: &Path) -> Result<(PathBuf, String), Trouble> {
    let split = || {
        if fs::metadata(file)?.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let absolute = match file.components().any(|part| part == Component::ParentDir) {
            true => fs::canonicalize(file)?,
            false => path::absolute(file)?,
        };
        let mut above = absolute.ancestors().skip(1);
        let own_folder = above.clone().next().ok_or(io::ErrorKind::NotFound)?;
        let root = above
            .find(|folder| folder.ends_with("assets") || folder.join(SETTINGS_FILE).is_file())
            .unwrap_or(own_folder);
        let parts = absolute.iter().skip(root.iter().count());
        let asset_path = Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/");
        let here = env::current_dir()?;
        let root = match root.strip_prefix(here) {
            Ok(relative) if file.is_relative() => Path::new(".").join(relative),
            _ => root.to_owned(),
        };
        Ok((root, asset_path))
    };
    split().map_err(Trouble::file(file))
}
