//! `compile` and `inspect`.

use std::{fs, process::Command};

use serde_json::json;

use crate::support::{ROOT, cases, glsl, kiln, project, report, run, write};

#[test]
fn spirv_val_accepts_every_module_that_the_cases_and_the_example_give() {
    let out = project(&[]);
    // A copy of the example's assets, since they are in a project of Bevy 0.19.
    let (cases, copy) = (cases(), project(&[]));
    assert_eq!(
        run(Command::new("cp").arg("-r").arg(format!("{ROOT}/assets")).arg(copy.path())).0,
        0
    );
    let example = copy.path().join("assets/shaders");
    let mut judged = 0;
    for file in
        [cases.path(), &example].into_iter().flat_map(|folder| fs::read_dir(folder).unwrap())
    {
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
fn emit_writes_each_back_ends_language() {
    let folder = project(&[("a.frag", &glsl("", "1")), ("a.comp", "#version 450\nvoid main() {}")]);
    let emitted = |arguments: &str| {
        let (status, _, err) = kiln(&folder, &format!("compile {arguments} -o out --no-cache"));
        assert_eq!((status, &*err), (0, ""), "{arguments}");
        fs::read(folder.path().join("out")).unwrap()
    };
    assert_eq!(emitted("a.frag --emit spirv"), emitted("a.frag"));
    for (arguments, words) in [
        ("a.frag --emit wgsl", "@fragment"),
        ("a.frag --emit msl", "fragment main_Output main_("),
        ("a.frag --emit hlsl --target desktop", "SV_Target0"),
        ("a.frag --emit glsl", "#version 300 es"),
        ("a.comp --emit glsl", "#version 310 es"),
    ] {
        assert!(String::from_utf8(emitted(arguments)).unwrap().contains(words), "{arguments}");
    }
    assert_eq!(kiln(&folder, "compile a.comp --emit glsl --target webgl2 -o out --no-cache").0, 1);
}

#[test]
fn emit_refuses_what_its_back_end_cannot_run_and_tries_the_fallbacks() {
    let sized = "#version 450\nvoid main() {\n#ifndef SMALL\ngl_PointSize = 4.0;\n#endif\n}";
    let both = "@vertex fn first() -> @builtin(position) vec4f { return vec4f(); } @fragment fn second() {}";
    let folder = project(&[("a.vert", sized), ("both.wgsl", both)]);
    let emit = |arguments: &str| kiln(&folder, &format!("compile {arguments} -o out --no-cache"));
    let (status, _, err) = emit("a.vert --emit hlsl");
    assert!(status == 1 && err.contains("gl_PointSize") && !folder.path().join("out").exists());
    assert_eq!(emit("a.vert --emit msl").0, 0);
    assert!(emit("both.wgsl --emit glsl").2.contains("`first`, `second` with --entry"));
    assert_eq!(emit("both.wgsl --emit glsl --entry second").0, 0);

    write(&folder, "kiln.ron", r#"(shaders: {"a.vert": (fallbacks: [(defs: {"SMALL": true})])})"#);
    let (status, _, err) = emit("a.vert --emit hlsl");
    assert!(status == 0 && err.contains("using the fallback SMALL"), "{err}");
}

#[test]
fn an_output_name_that_contradicts_the_format_gets_a_warning() {
    let folder = project(&[("a.frag", &glsl("", "1"))]);
    for (arguments, advice) in [
        ("-o b.WGSL", Some("--emit wgsl")),
        ("-o b.METAL --emit hlsl", Some("--emit msl")),
        ("-o b.spv --emit glsl", Some("--emit spirv")),
        ("-o b.frag.spv", None),
        ("-o b.frag --emit glsl", None),
        ("-o b.txt --emit wgsl", None),
    ] {
        let (status, _, err) = kiln(&folder, &format!("compile a.frag --no-cache {arguments}"));
        assert_eq!((status, err.starts_with("warning")), (0, advice.is_some()), "{arguments}");
        assert!(err.contains(advice.unwrap_or_default()), "{err}");
    }
}

#[test]
fn completions_know_the_commands() {
    let (status, script, _) = kiln(cases().path(), "completions bash");
    assert!(status == 0 && script.contains("--deny-warnings") && script.contains("bake"));
}
