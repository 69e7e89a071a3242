//! Runs the game on a copy of its assets.

use std::{
    fs,
    ops::Range,
    path::{Path, PathBuf},
    process::Command,
};

use image::RgbImage;
use serde_json::Value;

pub const GAME: &str = env!("CARGO_BIN_EXE_example_game");

const ROOT: &str = if cfg!(bevy_0_20) {
    concat!(env!("CARGO_MANIFEST_DIR"), "/../..")
} else {
    concat!(env!("CARGO_MANIFEST_DIR"), "/..")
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
        Self::of("assets")
    }

    /// Copies a folder of the repository to `assets`.
    pub fn of(assets: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        copy(&Path::new(ROOT).join(assets), &folder.path("assets"));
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

/// Asserts that the jar and the fern are drawn with their own shaders.
#[track_caller]
pub fn assert_jar_and_fern(picture: &RgbImage) {
    let count = |columns: Range<u32>, rows: Range<u32>, matches: fn([u8; 3]) -> bool| {
        let points = rows.flat_map(|y| columns.clone().map(move |x| (x, y)));
        points.filter(|at| matches(picture[*at].0)).count()
    };
    let china = count(210..310, 30..150, |[red, _, blue]| blue > 90 && red.abs_diff(blue) < 40);
    let embers = count(210..310, 30..150, |[red, _, blue]| red > 220 && blue < 150);
    assert!(china > 500 && embers > 100, "the jar has {china} pale pixels and {embers} glowing");
    // A frond reaches this far from the pot only if its joints have bent it.
    let leaves = count(730..800, 30..150, |[red, green, blue]| green > 50 && green > red.max(blue));
    assert!(leaves > 100, "the fern has {leaves} pixels at its side");
}
