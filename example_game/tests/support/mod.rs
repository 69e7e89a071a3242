//! Runs the game on a copy of its assets.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use image::RgbImage;
use serde_json::Value;

pub const GAME: &str = env!("CARGO_BIN_EXE_example_game");

const ASSETS: &str = if cfg!(bevy_0_20) {
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets")
} else {
    concat!(env!("CARGO_MANIFEST_DIR"), "/../assets")
};

pub struct Copy(tempfile::TempDir);

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

impl Copy {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        copy(Path::new(ASSETS), &folder.path("assets"));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, game: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(game.as_ref());
        command.current_dir(&self.0).env_remove("DISPLAY").args([
            "--assets",
            "assets",
            "--cache-dir",
            "cache",
        ]);
        command.args(arguments.split_whitespace());
        command
    }

    pub fn picture(&self) -> RgbImage {
        image::open(self.path("screenshot.png")).unwrap().into_rgb8()
    }

    /// The picture, and the counters on the last line.
    #[track_caller]
    pub fn run(&self, command: &mut Command) -> (RgbImage, Value) {
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        eprintln!("{err}");
        assert!(
            output.status.success() && out.starts_with("There is no display"),
            "{}: {out}",
            output.status
        );
        (self.picture(), serde_json::from_str(out.lines().last().unwrap()).unwrap())
    }
}
