//! An asset folder and a cache folder that last as long as a test.

use std::{
    fs,
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use super::{Game, Launch};

pub struct Project(TempDir);

/// A file of `tests/cases`.
pub fn case(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("cases").join(name)).unwrap()
}

impl Default for Project {
    fn default() -> Self {
        Self::new()
    }
}

impl Project {
    pub fn new() -> Self {
        let project = Self(TempDir::new().unwrap());
        fs::create_dir(project.assets()).unwrap();
        project
    }

    pub fn with(self, path: &str, contents: impl AsRef<[u8]>) -> Self {
        self.write(path, contents);
        self
    }

    pub fn with_cases(self, names: &[&str]) -> Self {
        names.iter().fold(self, |project, name| project.with(name, case(name)))
    }

    /// Saves a file under the asset root, in place.
    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.assets().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// The folder that holds the other two.
    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn assets(&self) -> PathBuf {
        self.root().join("assets")
    }

    pub fn cache(&self) -> PathBuf {
        self.root().join("cache")
    }

    /// Starts a game with the default set-up.
    pub fn start(&self) -> Game {
        self.launch().start()
    }

    /// A game to set up before it starts.
    pub fn launch(&self) -> Launch {
        Launch::new(self)
    }
}
