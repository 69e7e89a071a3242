//! These need `scripts/install-compilers` to have run.

use std::path::Path;

use shader_kiln::{Code, Compiler, MemoryFiles, Origin, Request, Stage};

use crate::support::*;

/// A `kiln.ron` that finds `slangc` where the script puts it, or else on PATH.
fn with_slangc(tool: &str, rest: &str) -> String {
    let installed = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/tools/bin/slangc");
    let program = if installed.exists() { installed.to_str().unwrap() } else { "slangc" };
    format!(r#"(compilers: {{"slangc": (program: {program:?}, {tool})}}, {rest})"#)
}

const SLANG: &str = r#"#include <bevy/mesh3d_io.hlsl>
    #include "scale.h"
    import my_lib.dim;
    [shader("vertex")] float4 place(Vertex v) : SV_Position { return mesh_position_local_to_clip(v.position, v.instance_index); }
    [shader("fragment")] float4 shade() : SV_Target { int rounded = 1.5; return dim(SCALE * LEVEL) * rounded; }"#;

fn slang_project() -> MemoryFiles {
    files(&[
        ("dé jà/-a.slang", SLANG),
        ("dé jà/scale.h", "#define SCALE 2.0"),
        ("shared/my-lib/dim.slang", "float dim(float level) { return level * 0.5; }"),
        ("kiln.ron", &with_slangc("", r#"include_paths: ["shared"], defs: {"LEVEL": 0.5}"#)),
    ])
}

#[test]
fn slang_gets_includes_imports_and_defs_and_keeps_its_warnings() {
    let request = Request::new("dé jà/-a.slang");
    let module = build(&request, &slang_project());
    assert_eq!(entry_points(&module), "vertex place, fragment shade");
    let [warning] = module.warnings() else { panic!("{:#?}", module.warnings()) };
    assert_eq!((&*warning.file, warning.span.as_ref().unwrap().line), ("dé jà/-a.slang", 5));
    assert_eq!(
        entry_points(&build(&request.with_stage(Stage::Vertex), &slang_project())),
        "vertex place"
    );
}

#[test]
fn a_slang_error_points_into_the_imported_file() {
    let files = slang_project()
        .with("shared/my-lib/dim.slang", "\nfloat dim(float level) { return levle; }");
    let found = &attempt(&Request::new("dé jà/-a.slang"), &files).unwrap_err()[0];
    let span = found.span.as_ref().unwrap();
    assert_eq!((&*found.file, span.line, span.column), ("shared/my-lib/dim.slang", 2, 33));
    assert_eq!(found.help.as_deref(), Some("did you mean `level`?"));
}

#[test]
fn a_tool_cannot_include_what_the_key_does_not_hold() {
    let outside = tempfile::NamedTempFile::new().unwrap();
    let text =
        format!("#include \"{}\"\n[shader(\"fragment\")] void f() {{}}", outside.path().display());
    assert_eq!(
        error(&[("a.slang", &text), ("kiln.ron", &with_slangc("", ""))]).code,
        Code::Include
    );
}

#[test]
fn an_edit_to_an_import_misses_the_cache() {
    let cache = tempfile::tempdir().unwrap();
    let origin = |files: &MemoryFiles| {
        let outcome = Compiler::default()
            .with_cache_dir(cache.path())
            .compile(&Request::new("dé jà/-a.slang"), files);
        outcome.result.map(|_| outcome.origin).unwrap()
    };
    let edited =
        slang_project().with("shared/my-lib/dim.slang", "float dim(float level) { return level; }");
    assert_eq!(
        [&slang_project(), &slang_project(), &edited].map(origin),
        [Origin::Compiled, Origin::Cache, Origin::Compiled]
    );
}

#[test]
fn slangc_compiles_hlsl_by_choice() {
    // Only Slang has generics, and neither entry point is marked.
    let text = "T same<T>(T x) { return x; }
        cbuffer Look : register(b0, space3) { float4 tint; };
        float4 place() : SV_Position { return same(tint); }
        float4 shade() : SV_Target { return tint; }";
    for settings in [
        with_slangc("languages: [Hlsl]", ""),
        with_slangc("", r#"shaders: {"a.hlsl": (compiler: "slangc")}"#),
    ] {
        let module = compile(&[("a.hlsl", text), ("kiln.ron", &settings)]);
        assert_eq!(
            (&*entry_points(&module), &*bindings(&module)),
            ("vertex place, fragment shade", "Look 3.0")
        );
    }
    let opted_out =
        with_slangc("languages: [Hlsl]", r#"shaders: {"a.hlsl": (compiler: "glslang")}"#);
    assert_eq!(error(&[("a.hlsl", text), ("kiln.ron", &opted_out)]).code, Code::Source);
}

#[test]
fn damaged_dxbc_is_an_error_with_the_tools_reason() {
    let files = MemoryFiles::default().with("a.dxbc", &case("bitfields.dxbc")[..100]);
    let found = &attempt(&Request::new("a.dxbc"), &files).unwrap_err()[0];
    assert!(found.file == "a.dxbc" && found.message.contains("DXBC"), "{found}");
}

#[test]
fn a_missing_or_unknown_tool_says_what_to_do() {
    let missing = error(&[
        ("a.dxbc", "DXBC"),
        ("kiln.ron", r#"(compilers: {"vkd3d-compiler": (program: "not-installed")})"#),
    ]);
    assert_eq!(missing.code, Code::Tool);
    assert!(missing.help.unwrap().contains("apt install vkd3d-compiler"));

    let unknown =
        error(&[("a.hlsl", "x"), ("kiln.ron", r#"(shaders: {"a.hlsl": (compiler: "slang")})"#)]);
    assert_eq!(
        (unknown.code, unknown.help.as_deref()),
        (Code::Settings, Some("did you mean `slangc`?"))
    );
}

/// Scripts stand in for a compiler here.
#[cfg(unix)]
mod stand_in {
    use std::{fs, process::Command};

    use super::*;

    const SHADER: &str = "float4 shade() : SV_Target { return LEVEL; }";

    /// A project whose `dxc` prints the file `version`, or else runs `body` with `$0.spv` at hand.
    fn project(folder: &Path, body: &str) -> MemoryFiles {
        let program = folder.join("dxc");
        let script = format!(
            "#!/bin/sh\nif [ \"$1\" = --version ]; then echo x >> \"$0.asked\"; cat \"$0.version\"; exit; fi\n{body}\n"
        );
        // A file that this process had open for writing could not be run while another test forks.
        fs::write(folder.join("text"), script).unwrap();
        assert!(
            Command::new("install")
                .arg(folder.join("text"))
                .arg(&program)
                .status()
                .unwrap()
                .success()
        );
        fs::write(
            folder.join("dxc.spv"),
            compile(&[("a.hlsl", &SHADER.replace("LEVEL", "1"))]).spirv(),
        )
        .unwrap();
        let settings = format!(
            r#"(compilers: {{"dxc": (program: {program:?}, languages: [Hlsl], extra_args: ["-HV", "2021"], timeout_seconds: 2)}})"#
        );
        files(&[("a.hlsl", SHADER), ("kiln.ron", &settings)])
    }

    #[test]
    fn arguments_reach_the_program_with_no_shell_between() {
        let folder = tempfile::tempdir().unwrap();
        let files =
            project(folder.path(), r#"printf '%s\n' "$@" > "$0.args"; cp "$0.spv" output.spv"#);
        build(&Request::new("a.hlsl").with_def("LEVEL", "$(echo 1) * 2"), &files);
        let args = fs::read_to_string(folder.path().join("dxc.args")).unwrap();
        assert!(
            args.contains("\n-O0\n")
                && args.contains("-T\nps_6_0\n-E\nshade\n-DLEVEL=$(echo 1) * 2\n")
                && args.ends_with("-HV\n2021\n"),
            "{args}"
        );
    }

    /// dxc reads a header again under each spelling of its path. The C preprocessor is the judge.
    #[test]
    fn a_header_with_pragma_once_counts_once_even_if_it_is_read_twice() {
        let folder = tempfile::tempdir().unwrap();
        let body = r#"cat files*/tone.h files*/tone.h | c++ -E -P -x c++ - > "$0.seen"
            cp "$0.spv" output.spv"#;
        let files = project(folder.path(), body)
            .with("a.hlsl", format!("#include \"tone.h\"\n{SHADER}"))
            .with("tone.h", "#pragma once\nstatic int line = __LINE__;");
        build(&Request::new("a.hlsl"), &files);
        let seen = fs::read_to_string(folder.path().join("dxc.seen")).unwrap();
        assert_eq!(seen.trim(), "static int line = 2;");
    }

    #[test]
    fn the_version_is_in_the_key_and_is_asked_once() {
        let cache = tempfile::tempdir().unwrap();
        let origins = ["1.7", "1.7", "1.8"].map(|version| {
            let folder = tempfile::tempdir().unwrap();
            fs::write(folder.path().join("dxc.version"), version).unwrap();
            let files = project(folder.path(), r#"cp "$0.spv" output.spv"#);
            let start = || {
                Compiler::default()
                    .with_cache_dir(cache.path())
                    .compile(&Request::new("a.hlsl"), &files)
                    .origin
            };
            let (first, second) = (start(), start());
            assert_eq!(
                (second, &*fs::read_to_string(folder.path().join("dxc.asked")).unwrap()),
                (Origin::Cache, "x\n")
            );
            first
        });
        assert_eq!(origins, [Origin::Compiled, Origin::Cache, Origin::Compiled]);
    }

    #[test]
    fn each_way_to_fail_has_its_message() {
        for (body, code, words) in [
            ("exec sleep 600", Code::Tool, "stopped after 2 s"),
            ("echo out of luck; exit 3", Code::Tool, "out of luck"),
            ("true", Code::Tool, "gave no SPIR-V"),
            ("echo text > output.spv", Code::Spirv, "not SPIR-V"),
            (
                r#"echo "$(echo files*/a.hlsl):1:37: error: unknown name" >&2; exit 1"#,
                Code::Source,
                "a.hlsl:1:37",
            ),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let found =
                &attempt(&Request::new("a.hlsl"), &project(folder.path(), body)).unwrap_err()[0];
            assert!(found.code == code && found.to_string().contains(words), "{found}");
        }
    }
}
