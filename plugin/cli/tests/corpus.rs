//! `inspect` against glslang's own test shaders, which are not in this repository.
//!
//! `KILN_GLSLANG_CORPUS` names a folder of them with a `capabilities.tsv`: on each line a file, a
//! tab, and its capabilities. Run it with `cargo test --workspace --test corpus`.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use shader_kiln::{Compiler, Folder, Request};

const OP_CAPABILITY: u32 = 17;

/// Those that must be found from use alone.
#[rustfmt::skip]
const INFERRED: [&str; 16] = [
    "SampledBuffer", "ImageBuffer", "Sampled1D", "Image1D", "SampledCubeArray", "ImageCubeArray",
    "SampledRect", "ImageRect", "InputAttachment", "ImageMSArray", "StorageImageMultisample",
    "Int64", "Float64", "Int16", "Float16", "Int8",
];

/// Declared and not used. By the specification `Int8` is for an `OpTypeInt` of 8 bits, and this
/// shader has none: glslang declares it for any store of that width, even a float's.
const NEEDLESS: (&str, &str) = ("spv.floatmxint8.const.comp", "Int8");

type Names = BTreeSet<String>;

fn corpus() -> (PathBuf, Vec<(String, Names)>) {
    let folder = env::var_os("KILN_GLSLANG_CORPUS").expect("set KILN_GLSLANG_CORPUS to the corpus");
    let table = fs::read_to_string(Path::new(&folder).join("capabilities.tsv")).unwrap();
    let rows: Vec<_> = table
        .lines()
        .map(|line| {
            let (file, names) = line.split_once('\t').unwrap();
            (file.to_owned(), names.split_whitespace().map(str::to_owned).collect())
        })
        .collect();
    assert!(!rows.is_empty());
    (folder.into(), rows)
}

fn run(command: &str, path: &Path, cache: &Path) -> Output {
    let mut kiln = Command::new(env!("CARGO_BIN_EXE_shader-kiln"));
    kiln.args([command, "--format", "json", "--cache-dir"]).args([cache, path]).output().unwrap()
}

fn inspect(path: &Path, cache: &Path) -> Result<Names, String> {
    let output = run("inspect", path, cache);
    let report: serde_json::Value = serde_json::from_slice(&output.stdout)
        .map_err(|_| String::from_utf8_lossy(&output.stderr).lines().take(1).collect::<String>())?;
    Ok(serde_json::from_value(report["capabilities"].clone()).unwrap())
}

fn difference(file: &str, expected: &Names, found: Result<Names, String>) -> Option<String> {
    match found {
        Ok(found) if found == *expected => None,
        Ok(found) => {
            Some(format!("{file}: lacks {:?}, adds {:?}", expected - &found, &found - expected))
        }
        Err(error) => Some(format!("{file}: {error}")),
    }
}

#[test]
fn inspect_lists_each_shaders_capabilities() {
    let ((folder, rows), cache) = (corpus(), tempfile::tempdir().unwrap());
    // One process fills the cache, so that glslang starts once and not for every file.
    run("check", &folder, cache.path());
    let wrong: Vec<_> = rows
        .iter()
        .filter_map(|(file, expected)| {
            difference(file, expected, inspect(&folder.join(file), cache.path()))
        })
        .collect();
    assert!(wrong.is_empty(), "{} of {} differ:\n{}", wrong.len(), rows.len(), wrong.join("\n"));
}

#[test]
fn image_and_number_capabilities_are_found_when_none_is_declared() {
    let ((folder, rows), scratch) = (corpus(), tempfile::tempdir().unwrap());
    let (files, stripped) = (Folder::new(&folder), scratch.path().join("stripped.spv"));
    let inferable = Names::from(INFERRED.map(str::to_owned));
    let wrong: Vec<_> = rows
        .iter()
        .filter_map(|(file, expected)| {
            let written = Compiler::default().spirv_as_written(&Request::new(file), &files);
            let found = written.map_err(|errors| errors[0].message.clone()).and_then(|words| {
                fs::write(&stripped, without_capabilities(&words)).unwrap();
                inspect(&stripped, scratch.path())
            });
            let mut used = expected & &inferable;
            used.retain(|name| (&**file, &**name) != NEEDLESS);
            difference(file, &used, found.map(|found| &found & &inferable))
        })
        .collect();
    assert!(wrong.is_empty(), "{} of {} differ:\n{}", wrong.len(), rows.len(), wrong.join("\n"));
}

fn without_capabilities(words: &[u32]) -> Vec<u8> {
    let (header, mut rest) = words.split_at(5);
    while rest[0] & 0xffff == OP_CAPABILITY {
        rest = &rest[2..];
    }
    header.iter().chain(rest).flat_map(|word| word.to_le_bytes()).collect()
}
