//! No shader of a public collection passes `check` for a target and then fails that target's judge.
//!
//! `KILN_COLLECTION` names a folder of shaders. `KILN_COLLECTION_LANGUAGE` gives their language,
//! if their names do not.

mod judges;

use std::{env, fs, path::Path, process::Command};

use rayon::prelude::*;
use serde_json::Value;
use shader_kiln::Stage;

use judges::{browser, slang};

const TARGETS: [&str; 4] = ["max", "desktop", "webgpu", "webgl2"];

struct Collection {
    folder: String,
    scratch: tempfile::TempDir,
}

/// One entry point that passed `check`, as one back end is given it.
struct Emitted {
    label: String,
    stage: Stage,
    text: Result<String, String>,
}

impl Collection {
    fn kiln(&self, arguments: &[&str]) -> Result<Vec<u8>, String> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shader-kiln"));
        command.args(arguments).arg("--cache-dir").arg(self.scratch.path().join("cache"));
        command.args(["-I", &self.folder]);
        if let Ok(language) = env::var("KILN_COLLECTION_LANGUAGE") {
            command.args(["--lang", &language]);
        }
        let output = command.output().unwrap();
        if output.status.success() || arguments[0] == "check" {
            Ok(output.stdout)
        } else {
            Err(String::from_utf8_lossy(&output.stderr).into_owned())
        }
    }

    /// The name and stage of each entry point. A file that is only included or imported has none.
    fn entry_points(&self, path: &str) -> Vec<(String, Stage)> {
        let Ok(json) = self.kiln(&["inspect", path, "--format", "json"]) else { return Vec::new() };
        let report: Value = serde_json::from_slice(&json).unwrap();
        let describe = |entry: &Value| {
            Some((entry["name"].as_str()?.to_owned(), entry["stage"].as_str()?.parse().ok()?))
        };
        report["entry_points"].as_array().unwrap().iter().filter_map(describe).collect()
    }

    fn emit(&self, shaders: &[Shader], target: &str, format: &str) -> Vec<Emitted> {
        let passed = shaders.par_iter().filter(|shader| shader.passes(target));
        let entries =
            passed.flat_map_iter(|shader| shader.entries.iter().map(move |entry| (shader, entry)));
        let emit = |(shader, (name, stage)): (&Shader, &(String, Stage))| {
            let output = tempfile::NamedTempFile::new_in(&self.scratch).unwrap();
            let file = output.path().to_str().unwrap();
            let mut arguments =
                vec!["compile", shader.path(), "--target", target, "--emit", format, "-o", file];
            if shader.entries.len() > 1 {
                arguments.extend(["--entry", name]);
            }
            let text = self.kiln(&arguments).map(|_| fs::read_to_string(file).unwrap());
            Emitted { label: format!("{} ({name}, {format})", shader.path()), stage: *stage, text }
        };
        entries.map(emit).collect()
    }
}

struct Shader {
    verdict: Value,
    entries: Vec<(String, Stage)>,
}

impl Shader {
    fn path(&self) -> &str {
        self.verdict["path"].as_str().unwrap()
    }

    fn passes(&self, target: &str) -> bool {
        self.verdict["targets"][target] == "ok" && !self.entries.is_empty()
    }
}

#[test]
fn what_check_passes_is_taken_by_each_judge() {
    let folder = env::var("KILN_COLLECTION").expect("KILN_COLLECTION names a folder of shaders");
    assert!(Path::new(&folder).is_dir(), "{folder} is not a folder");
    let collection = Collection { folder: folder.clone(), scratch: tempfile::tempdir().unwrap() };
    let mut arguments = vec!["check", &folder, "--format", "json"];
    arguments.extend(TARGETS.iter().flat_map(|target| ["--target", target]));
    let report: Value = serde_json::from_slice(&collection.kiln(&arguments).unwrap()).unwrap();
    let shaders = report["shaders"].as_array().unwrap().par_iter().map(|verdict| Shader {
        entries: collection.entry_points(verdict["path"].as_str().unwrap()),
        verdict: verdict.clone(),
    });
    let shaders: Vec<_> = shaders.collect();
    for target in TARGETS {
        let count = shaders.iter().filter(|shader| shader.passes(target)).count();
        println!("{target}: {count} of {} pass", shaders.len());
        assert!(count > 0, "nothing passes for {target}");
    }

    let [msl, hlsl, wgsl, glsl] =
        [("desktop", "msl"), ("desktop", "hlsl"), ("webgpu", "wgsl"), ("webgl2", "glsl")]
            .map(|(target, format)| collection.emit(&shaders, target, format));
    let mut failures = Vec::new();
    for Emitted { label, text, .. } in [&msl, &hlsl, &wgsl, &glsl].into_iter().flatten() {
        failures.extend(text.as_ref().err().map(|refusal| format!("{label}: {refusal}")));
    }
    failures.par_extend(hlsl.par_iter().filter_map(|Emitted { label, stage, text }| {
        Some(format!("{label}: {}", slang::compile(text.as_ref().ok()?, *stage).err()?))
    }));
    let for_webgpu = wgsl.iter().filter_map(|Emitted { label, text, .. }| {
        Some((label, browser::Job::build_wgsl(text.as_ref().ok()?)))
    });
    let for_webgl = glsl.iter().filter_map(|Emitted { label, stage, text }| {
        Some((label, browser::Job::build_glsl(text.as_ref().ok()?, *stage == Stage::Vertex)))
    });
    let (labels, jobs): (Vec<_>, Vec<_>) = for_webgpu.chain(for_webgl).unzip();
    for (label, verdict) in labels.into_iter().zip(browser::judge(jobs)) {
        failures.extend(verdict.err().map(|complaint| format!("{label}: {complaint}")));
    }
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n\n"));
}
