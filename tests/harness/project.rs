//! An asset folder and a cache folder that last as long as a test.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{LazyLock, Mutex},
};

use bevy::shader::Shader;
use shader_kiln::Bake;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::{
    Game, Launch,
    dialect::{self, Modules},
    in_dialect,
};

pub struct Project {
    folder: TempDir,
    modules: Mutex<Modules>,
}

/// The folder `tests/cases`.
pub const CASES: &str = if cfg!(bevy_0_20) {
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/cases")
} else {
    concat!(env!("CARGO_MANIFEST_DIR"), "/cases")
};

/// A file of `tests/cases`.
pub fn case(name: &str) -> Vec<u8> {
    fs::read(Path::new(CASES).join(name)).unwrap()
}

/// The files that a game with nothing but a camera leaves in its cache.
static ENGINE_CACHE: LazyLock<Vec<(PathBuf, Vec<u8>)>> = LazyLock::new(|| {
    let project = Project::new();
    let mut game = project.start();
    game.camera_3d();
    game.go_quiet();
    drop(game);
    let entries = WalkDir::new(project.cache()).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file()).map(|file| {
        let path = file.path().strip_prefix(project.cache()).unwrap();
        (path.to_owned(), fs::read(file.path()).unwrap())
    });
    files.collect()
});

impl Default for Project {
    fn default() -> Self {
        Self::new()
    }
}

impl Project {
    pub fn new() -> Self {
        let project = Self { folder: TempDir::new().unwrap(), modules: Mutex::default() };
        fs::create_dir(project.assets()).unwrap();
        project
    }

    /// A project whose cache already has the shaders that Bevy needs at every start, which saves a
    /// test seconds. It has none of the project's own.
    pub fn warm() -> Self {
        let project = Self::new();
        for (path, bytes) in &*ENGINE_CACHE {
            let file = project.cache().join(path);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, bytes).unwrap();
        }
        project
    }

    pub fn with(self, path: &str, contents: impl AsRef<[u8]>) -> Self {
        self.write(path, contents);
        self
    }

    pub fn with_cases(self, names: &[&str]) -> Self {
        names.iter().fold(self, |project, name| project.with(name, case(name)))
    }

    /// Saves a file under the asset root, in place, and [in this Bevy's dialect](super::in_dialect).
    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        self.write_as_is(&in_dialect(path), self.contents_of(path, contents));
    }

    /// What [`Project::write`] saves.
    pub fn contents_of(&self, path: &str, contents: impl AsRef<[u8]>) -> Vec<u8> {
        dialect::contents(path, contents.as_ref(), &mut self.modules.lock().unwrap())
    }

    /// A shader that is made in code, in this Bevy's dialect. It may import the project's modules.
    pub fn shader(&self, text: &str, path: &str) -> Shader {
        dialect::shader(text, path, &mut self.modules.lock().unwrap())
    }

    /// Where [`Project::write`] saves a file.
    pub fn file(&self, path: &str) -> PathBuf {
        self.assets().join(in_dialect(path))
    }

    pub fn write_as_is(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.assets().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// The folder that holds the other two.
    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn assets(&self) -> PathBuf {
        self.root().join("assets")
    }

    pub fn cache(&self) -> PathBuf {
        self.root().join("cache")
    }

    /// Bakes the asset folder, with any options that `configure` adds, and gives the pack's path.
    pub fn bake(&self, configure: impl FnOnce(Bake) -> Bake) -> PathBuf {
        let pack = self.root().join("shaders.pack");
        configure(Bake::new(self.assets())).write(&pack).unwrap();
        pack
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
