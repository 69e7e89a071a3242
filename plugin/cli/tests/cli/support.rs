//! Runs the command in a folder.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
};

use serde_json::Value;

use crate::dialect::{self, as_written, in_dialect};

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
pub const KILN: &str = env!("CARGO_BIN_EXE_shader-kiln");

/// Arguments are split at spaces. Underscores in `{braces}` stand for spaces.
pub fn command(folder: impl AsRef<Path>, arguments: &str) -> Command {
    let word = |word: &str| match word.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        Some(inner) => inner.replace('_', " "),
        None => word.to_owned(),
    };
    let mut command = Command::new(KILN);
    command.current_dir(folder).args(in_dialect(arguments).split(' ').map(word));
    command
}

/// The exit status, standard output and standard error.
#[track_caller]
pub fn run(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let [out, err] =
        [output.stdout, output.stderr].map(|bytes| as_written(String::from_utf8(bytes).unwrap()));
    (output.status.code().unwrap_or_else(|| panic!("{}: {err}", output.status)), out, err)
}

#[track_caller]
pub fn kiln(folder: impl AsRef<Path>, arguments: &str) -> (i32, String, String) {
    run(&mut command(folder, arguments))
}

/// Runs the command, and requires an exit status and some words in its output. It gives all of that.
#[track_caller]
pub fn expect(folder: impl AsRef<Path>, arguments: &str, status: i32, words: &[&str]) -> String {
    let (found, out, err) = kiln(folder, arguments);
    let said = out + &err;
    assert_eq!(found, status, "{arguments}: {said}");
    for words in words {
        assert!(said.contains(words), "{arguments} does not say {words:?}: {said}");
    }
    said
}

/// The shaders of which `a.pack` has a variant.
pub fn baked_shaders(folder: impl AsRef<Path>) -> Vec<String> {
    let list = expect(folder, "pack list a.pack", 0, &[]);
    let lines = list.lines().filter(|line| !line.ends_with("no variants"));
    let mut paths: Vec<_> = lines.map(|line| line.split(' ').next().unwrap().to_owned()).collect();
    paths.dedup();
    paths
}

#[track_caller]
pub fn json(folder: impl AsRef<Path>, arguments: &str) -> Value {
    let (_, out, err) = kiln(folder, &format!("{arguments} --format json"));
    serde_json::from_str(&out).unwrap_or_else(|_| panic!("{arguments}: {err}"))
}

#[track_caller]
pub fn report(folder: impl AsRef<Path>, arguments: &str) -> Value {
    json(folder, &format!("{arguments} --no-cache"))
}

#[track_caller]
pub fn check(folder: impl AsRef<Path>, file: &str, target: &str) -> Value {
    report(folder, &format!("check {file} --target {target}"))["shaders"][0].take()
}

pub fn write(folder: impl AsRef<Path>, name: &str, contents: impl AsRef<[u8]>) {
    let path = folder.as_ref().join(in_dialect(name));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, dialect::contents(name, contents.as_ref())).unwrap();
}

pub fn project(files: &[(&str, &str)]) -> tempfile::TempDir {
    let files: Vec<_> = files.iter().map(|(name, text)| (*name, text.as_bytes())).collect();
    project_of(&files)
}

/// A copy of the shaders in `tests/cases`, without its folders.
pub fn cases() -> tempfile::TempDir {
    let entries = fs::read_dir(format!("{ROOT}/tests/cases")).unwrap().map(Result::unwrap);
    let read = |entry: fs::DirEntry| {
        Some((entry.file_name().into_string().ok()?, fs::read(entry.path()).ok()?))
    };
    project_of(&entries.filter_map(read).collect::<Vec<_>>())
}

pub fn project_of(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| dialect::note_module(name.as_ref(), bytes.as_ref()));
    for (name, text) in files {
        write(&folder, name.as_ref(), text);
    }
    folder
}

/// A GLSL fragment shader that draws an expression.
pub fn glsl(before: &str, colour: &str) -> String {
    format!(
        "#version 450\n{before}\nlayout(location = 0) out vec4 pixel;\nvoid main() {{ pixel = vec4({colour}); }}\n"
    )
}

/// A running `check --watch`.
pub struct Watching {
    pub child: Child,
    out: BufReader<ChildStdout>,
}

impl Watching {
    pub fn start(folder: impl AsRef<Path>, arguments: &str) -> Self {
        let mut child =
            command(folder, arguments).arg("--watch").stdout(Stdio::piped()).spawn().unwrap();
        Self { out: BufReader::new(child.stdout.take().unwrap()), child }
    }

    /// Waits for a run whose summary has these words.
    pub fn until(&mut self, summary: &str) {
        let mut lines = (&mut self.out).lines();
        assert!(lines.any(|line| line.unwrap().contains(summary)));
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}
