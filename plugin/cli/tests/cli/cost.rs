//! Input whose cost would grow faster than its size, and processes that must not be left behind.
#![cfg(target_os = "linux")]

#[path = "../../../../tests/harness/costly.rs"]
mod costly;

use std::{
    fs,
    os::unix::fs::symlink,
    path::Path,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use serde_json::Value;

use crate::support::{
    KILN, Watching, command, glsl, kiln, project, project_of, report, run, write,
};
use costly::{CostlyInput, Verdict, costly_inputs};

/// Checks a project, with a gibibyte for each process. The project is left on disk for
/// `scripts/measure-limits`.
fn check_within_a_gibibyte(input: &CostlyInput) -> Value {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("costly").join(&input.name);
    let _ = fs::remove_dir_all(&folder);
    input.write_to(&folder);
    // That folder is in a project of Bevy 0.19, and in its dialect.
    let converted = cfg!(bevy_0_20).then(|| project_of(&input.files));
    let folder = converted.as_ref().map_or(&*folder, |converted| converted.path());
    // Each thread reserves a deep stack, which counts towards the limit though it is not used.
    let script = "export RAYON_NUM_THREADS=2; ulimit -d 1048576; exec \"$0\" check . --no-cache --format json";
    let mut shell = Command::new("sh");
    // The stack of each compiler's thread counts towards that limit, used or not.
    shell.current_dir(folder).env("RAYON_NUM_THREADS", "2").args(["-c", script, KILN]);
    let (_, out, err) = run(&mut shell);
    serde_json::from_str(&out).unwrap_or_else(|_| panic!("{}: {err}", input.name))
}

/// The verdict on the worst shader of a report, or its error if that is of another kind.
fn verdict(report: &Value) -> Result<Verdict, String> {
    let shaders = report["shaders"].as_array().unwrap().iter();
    let mut diagnostics = shaders.flat_map(|shader| shader["diagnostics"].as_array().unwrap());
    let Some(error) = diagnostics.find(|found| found["severity"] == "error") else {
        return Ok(Verdict::Passes);
    };
    match (error["code"].as_str().unwrap(), error["line"].as_u64()) {
        ("limit", Some(line)) => Ok(Verdict::Limit(line as u32)),
        ("source", Some(line)) => Ok(Verdict::Source(line as u32)),
        _ => Err(error.to_string()),
    }
}

#[test]
fn costly_input_is_checked_or_refused_at_its_line() {
    let mismatch = |input: &CostlyInput| {
        let found = verdict(&check_within_a_gibibyte(input));
        let expected = match &*input.name {
            // WESL has no `override fn`, and drops the bindings that nothing uses.
            "import_layers_with_override.wgsl" if cfg!(bevy_0_20) => Verdict::Source(3),
            "many_bindings.wgsl" if cfg!(bevy_0_20) => Verdict::Passes,
            _ => input.verdict,
        };
        (found != Ok(expected)).then(|| format!("{}/{}: {found:?}", input.name, input.shader()))
    };
    // The other languages take the same path in both builds.
    let mut inputs = costly_inputs();
    inputs.retain(|input| !cfg!(bevy_0_20) || input.name.ends_with(".wgsl"));
    assert_eq!(inputs.iter().filter_map(mismatch).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_branch_is_tried_with_the_option_that_it_needs_among_many() {
    let option = |n| format!("#ifdef OPTION_{n}\nfloat option_{n} = OPTION_{n}(1.0);\n#endif\n");
    let library = (0..100).map(option).collect::<String>()
        + "#ifdef NOISE\nfloat noise() { return 0.5; }\n#endif\n"
        + "#ifdef GRAIN\nfloat grain() { return noise(); }\n#endif\n";
    let folder = project(&[("a.frag", &glsl(&library, "1"))]);
    let report = report(&folder, "check a.frag");
    let found = report["shaders"][0]["diagnostics"].as_array().unwrap();
    let lines: Vec<u64> = found.iter().map(|found| found["line"].as_u64().unwrap()).collect();
    // Each option has its warning, and `GRAIN` has none.
    assert_eq!(lines, (0..100).map(|n| 3 + 3 * n).collect::<Vec<_>>());
}

#[test]
fn links_that_lead_back_are_skipped_and_deep_modules_are_found() {
    let module = format!("{}x.wgsl", "deep/".repeat(40));
    let text = "#define_import_path my::x\nfn f() -> f32 { return 1.0; }";
    let folder = project(&[(&module, text), ("a.wgsl", "#import my::x::f\nfn g() { _ = f(); }")]);
    for name in ["deep/up", "deep/up_again"] {
        symlink("..", folder.path().join(name)).unwrap();
    }
    let (status, out, _) = kiln(&folder, "check . --no-cache");
    assert!(status == 0 && out.contains("2 checked: 2 ok"), "{out}");

    let mut watching = Watching::start(&folder, "check . --no-cache");
    watching.until("2 ok");
    write(&folder, &module, text.replace("fn f", "fn renamed"));
    watching.until("1 with errors");
}

/// Waits for something. Only a test that has hung gives up.
#[track_caller]
fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let found = (0..12_000).find_map(|_| {
        thread::sleep(Duration::from_millis(10));
        look()
    });
    found.expect("gave up waiting")
}

/// The ids of the running processes that were started in a folder, and have a word in their command.
fn processes(folder: &Path, word: &str) -> Vec<String> {
    let is_match = |process: &Path| {
        fs::read_link(process.join("cwd")).is_ok_and(|cwd| cwd.starts_with(folder))
            && fs::read_to_string(process.join("cmdline")).is_ok_and(|line| line.contains(word))
    };
    let all = fs::read_dir("/proc").unwrap().flatten();
    all.filter(|entry| is_match(&entry.path()))
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect()
}

/// Kills the command once it has started a process, and waits for that process to end.
fn assert_dies_with_the_command(folder: &Path, word: &str) {
    let folder = folder.canonicalize().unwrap();
    let mut check = command(&folder, "check . --no-cache");
    let mut child = check.env("TMPDIR", &folder).stdout(Stdio::null()).spawn().unwrap();
    eventually(|| processes(&folder, word).pop());
    child.kill().unwrap();
    child.wait().unwrap();
    eventually(|| processes(&folder, word).is_empty().then_some(()));
}

#[test]
fn glslang_does_not_outlive_a_killed_command() {
    let folder = project(&[]);
    CostlyInput::named("const_doubling.frag").write_to(folder.path());
    assert_dies_with_the_command(folder.path(), "shader-kiln-glslang");
}

#[test]
fn what_an_external_compiler_starts_does_not_outlive_a_killed_command() {
    let settings = r#"(compilers: {"slow": (
        program: "sh", args: ["-c", "sleep $((1000 + 234)) & wait"], languages: [Hlsl],
    )})"#;
    let shader = "float4 shade() : SV_Target { return 1; }";
    let folder = project(&[("a.hlsl", shader), ("kiln.ron", settings)]);
    assert_dies_with_the_command(folder.path(), "1234");
}
