//! Files as people save them, and files that nobody should.

use std::fs;

use crate::support::{KILN, glsl, kiln, project, run, write};

#[test]
#[cfg(target_os = "linux")]
fn input_past_a_limit_is_refused_within_a_gibibyte() {
    let doubling: String = (0..40).map(|n| format!("#define M{} M{n} + M{n}\n", n + 1)).collect();
    let nested = format!("{}1.0{}", "(".repeat(20_000), ")".repeat(20_000));
    let sum = vec!["1.0"; 200_000].join(" + ");
    let wgsl = |value: &str| {
        format!("@fragment fn f() -> @location(0) vec4f {{ return vec4f({value}); }}")
    };
    let hlsl = |value: &str| format!("float4 main() : SV_Target {{ return {value}; }}");
    let folder = project(&[("twice.h", "#include \"twice.h\"\n#include \"twice.h\"\n")]);
    for (name, text) in [
        ("nested.frag", glsl("", &nested)),
        ("nested.wgsl", wgsl(&nested)),
        ("nested.hlsl", hlsl(&nested)),
        ("sum.frag", glsl("", &sum)),
        ("sum.wgsl", wgsl(&sum)),
        ("sum.hlsl", hlsl(&sum)),
        ("twice.frag", glsl("#include \"twice.h\"", "1")),
        ("doubling.frag", glsl(&format!("#define M0 1.0\n{doubling}"), "M40")),
        ("large.frag", glsl(&" ".repeat(17 << 20), "1")),
    ] {
        write(&folder, name, text);
        let mut shell = std::process::Command::new("sh");
        shell.current_dir(&folder).args([
            "-c",
            "export RAYON_NUM_THREADS=2; ulimit -v 1048576; exec \"$0\" check \"$1\" --no-cache",
            KILN,
            &crate::dialect::in_dialect(name),
        ]);
        let (status, out, err) = run(&mut shell);
        assert!(status == 1 && out.contains("error[limit]"), "{name}: {out}{err}");
    }
}

#[test]
fn an_include_or_import_cannot_leave_the_asset_root() {
    let folder =
        project(&[("secret.h", "#define TONE 1"), ("secret.wgsl", "const TONE: f32 = 1.0;")]);
    let absolute = folder.path().join("secret.h");
    for name in ["../secret.h", "lib/../../secret.h", "..\\secret.h", absolute.to_str().unwrap()] {
        write(&folder, "assets/a.frag", glsl(&format!("#include \"{name}\""), "TONE"));
        assert!(
            kiln(&folder, "check assets/a.frag --no-cache").1.contains("error[include]"),
            "{name}"
        );
    }
    // WESL's `super` stops at the root, as it does in Bevy.
    if cfg!(bevy_0_20) {
        write(&folder, "assets/a.wesl", "const X = super::super::secret::TONE;");
        let out = kiln(&folder, "check assets/a.wesl --no-cache").1;
        return assert!(out.contains("no module is named `package::secret`"), "{out}");
    }
    write(&folder, "assets/a.wgsl", "#import \"../secret.wgsl\"::TONE\nconst X = TONE;");
    assert!(kiln(&folder, "check assets/a.wgsl --no-cache").1.contains("outside the asset folder"));
}

#[test]
fn settings_and_shaders_give_one_module_however_they_were_saved() {
    let settings = "(\n    defs: {\"TONE\": 0.5}, // é\n)";
    let shader = glsl("// é", "TONE");
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(order).collect::<Vec<_>>()
    };
    type Saver<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let savers: [Saver<'_>; 6] = [
        &|text| text.into(),
        &|text| text.trim_end().into(),
        &|text| format!("\u{feff}{text}").into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| utf16(text, u16::to_le_bytes),
        &|text| utf16(text, u16::to_be_bytes),
    ];
    let modules = savers.map(|save| {
        let folder = project(&[]);
        write(&folder, "déjà vu/kiln.ron", save(settings));
        write(&folder, "déjà vu/A.FRAG", save(&shader));
        let (status, _, err) = kiln(&folder, "compile {déjà_vu/A.FRAG} -o a.spv --no-cache");
        assert_eq!(status, 0, "{err}");
        fs::read(folder.path().join("a.spv")).unwrap()
    });
    assert!(modules.iter().all(|module| *module == modules[0]));
}

#[test]
fn a_mistyped_setting_stops_the_command_with_its_line() {
    let folder = project(&[
        ("assets/a.frag", &glsl("", "1")),
        ("assets/kiln.ron", "(\n shaders: {\"a.frag\": (fallback: [])},\n)"),
    ]);
    for command in ["check assets", "bake assets -o a.pack", "compile assets/a.frag -o a.spv"] {
        let (status, _, err) = kiln(&folder, &format!("{command} --no-cache"));
        assert!(
            status == 2
                && err.contains("assets/kiln.ron:2:")
                && err.contains("did you mean `fallbacks`?"),
            "{err}"
        );
    }
}

#[test]
fn a_mistyped_value_is_shown_in_the_settings() {
    for (setting, words) in [
        (r#"targets: ["moblie"]"#, "`mobile`?"),
        (r#"include_paths: [".."]"#, "outside"),
        (r#"shaders: {"a.frag": (compiler: "slang")}"#, "`slangc`?"),
        (r#"shaders: {"a.frag": (link: "nope.vert")}"#, "nope.vert"),
        (r#"shaders: {"a.frag": (stage: "fragment")}"#, "no quotes"),
    ] {
        let settings = format!("(\n{setting})");
        let folder = project(&[("a.frag", &glsl("", "1")), ("kiln.ron", &settings)]);
        let mut check = std::process::Command::new(KILN);
        let (_, out, err) = run(check.current_dir(&folder).args(["check", ".", "--no-cache"]));
        let said = out + &err;
        assert!(said.contains("kiln.ron:2:") && said.contains(words), "{said}");
    }
}

#[test]
fn a_closed_pipe_is_no_crash() {
    let folder = project(&[("a.frag", &glsl("", "typo"))]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut compile = std::process::Command::new(KILN);
    compile.current_dir(&folder).args(["compile", "a.frag", "-o", "a.spv", "--no-cache"]);
    assert_eq!(compile.stderr(writer).status().unwrap().code(), Some(1));
}
