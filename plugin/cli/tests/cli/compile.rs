//! `compile` and `inspect`.

use std::{fs, process::Command};

use serde_json::json;

use crate::support::{CASES, glsl, kiln, project, report, run, write};

#[test]
fn spirv_val_accepts_every_module_that_the_cases_and_the_example_give() {
    let out = project(&[]);
    let example = format!("{CASES}/../../assets/shaders");
    let mut judged = 0;
    for file in [CASES, &example].into_iter().flat_map(|folder| fs::read_dir(folder).unwrap()) {
        let (file, spirv) = (file.unwrap().path(), out.path().join("out.spv"));
        let mut compile = crate::support::command(&out, "compile --no-cache -o out.spv");
        if file.is_file() && run(compile.arg(&file)).0 == 0 {
            let (status, _, err) =
                run(Command::new("spirv-val").args(["--target-env", "vulkan1.2"]).arg(spirv));
            assert_eq!(status, 0, "{}: {err}", file.display());
            judged += 1;
        }
    }
    assert!(judged >= 48, "{judged}");
}

#[test]
fn flags_choose_the_language_stage_entry_point_defs_and_includes() {
    let hlsl = "#include <tone.h>\nfloat4 first() : SV_Target { return TONE; }\nfloat4 second() : SV_Target { return LEVEL; }";
    let folder = project(&[("fx/a.frag", hlsl), ("headers/tone.h", "#define TONE 0.5")]);
    let found = report(
        &folder,
        "inspect fx/a.frag --lang hlsl --stage fragment --entry second -D LEVEL=0.25 -I headers",
    );
    assert_eq!(found["entry_points"], json!([{"name": "second", "stage": "fragment"}]));
    assert_eq!(kiln(&folder, "compile fx/a.frag -o a.spv --no-cache --lang hlsl -I headers").0, 1);
    assert_eq!(kiln(&folder, "compile fx/none.frag -o a.spv --no-cache").0, 2);
    assert!(!folder.path().join("a.spv").exists());
}

#[test]
fn a_depfile_names_what_was_read_in_makes_spelling() {
    let folder = project(&[
        ("assets/my $fx.frag", &glsl("#include \"lib\\é#1.h\"", "1")),
        ("assets/kiln.ron", "()"),
    ]);
    write(&folder, "assets/lib/é#1.h", "");
    assert_eq!(
        kiln(&folder, "compile {assets/my_$fx.frag} -o a.spv --depfile a.d --no-cache").0,
        0
    );
    let rule = fs::read_to_string(folder.path().join("a.d")).unwrap();
    assert_eq!(
        rule,
        "a.spv: \\\n  assets/kiln.ron \\\n  assets/lib/é\\#1.h \\\n  assets/my\\ $$fx.frag\n"
    );
}

#[test]
fn completions_know_the_commands() {
    let (status, script, _) = kiln(CASES, "completions bash");
    assert!(status == 0 && script.contains("--deny-warnings") && script.contains("bake"));
}
