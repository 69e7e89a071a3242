//! `check`, with no GPU and no recording.

use serde_json::json;

use crate::support::{Watching, cases, check, glsl, kiln, project, report, write};

fn wgsl(body: &str) -> String {
    format!("@fragment fn fragment() -> @location(0) vec4<f32> {{\n{body}\nreturn vec4(1.0);\n}}")
}

#[test]
fn each_case_gets_its_verdict() {
    let report = report(cases().path(), "check . --target max");
    let shaders = report["shaders"].as_array().unwrap().iter();
    let (libraries, at_fault): (Vec<_>, Vec<_>) = shaders
        .filter(|shader| shader["status"] != "ok")
        .partition(|shader| shader["status"] == "library");
    let libraries: Vec<_> = libraries.iter().map(|shader| &shader["path"]).collect();
    assert_eq!(libraries, ["lib_ramp.glsl"]);
    let found: Vec<_> = at_fault
        .into_iter()
        .map(|shader| {
            let error = shader["diagnostics"]
                .as_array()
                .unwrap()
                .iter()
                .find(|found| found["severity"] == "error")
                .unwrap();
            format!(
                "{} {} {}",
                shader["path"].as_str().unwrap(),
                error["code"].as_str().unwrap(),
                error["line"]
            )
        })
        .collect();
    let expected = [
        "engine_def_in_glsl.frag source 4",
        "error_validation_only.wgsl source 2",
        "import_cycle_a.wgsl cycle 1",
        "import_cycle_b.wgsl cycle 1",
        "import_cycle_root.wgsl cycle 1",
        "import_module_typo.wgsl unknown-module 2",
        "reload_empty_file.wgsl empty null",
        "reload_syntax_error.wgsl source 5",
        "spirv_draw_parameters.spv naga-lacks null",
        "spirv_draw_parameters.vert naga-lacks 3",
        "spirv_empty.spv empty null",
        "spirv_truncated.spv spirv null",
        "variant_broken_only_with_def.wgsl source 6",
    ];
    // WESL's modules may import each other, so those cases have no fault there.
    let is_compared = |line: &&str| !cfg!(bevy_0_20) || !line.starts_with("import_cycle");
    assert_eq!(found, expected.into_iter().filter(is_compared).collect::<Vec<_>>());
}

#[test]
fn a_project_of_the_other_bevy_is_told_which_command_it_needs() {
    let (version, package) = if cfg!(bevy_0_20) {
        ("0.19.1", "`shader_kiln_cli`")
    } else {
        ("0.20.1", "`shader_kiln_cli_0_20`")
    };
    let lock = format!("[[package]]\r\nname = \"bevy_render\"\r\nversion = \"{version}\"\r\n");
    let folder = project(&[("Cargo.lock", &lock), ("assets/a.frag", &glsl("", "1"))]);
    for command in ["check assets", "bake assets -o a.pack", "inspect assets/a.frag"] {
        let (status, _, err) = kiln(&folder, &format!("{command} --no-cache"));
        assert!(
            status == 2 && err.contains(&format!("has Bevy {version}")) && err.contains(package),
            "{err}"
        );
    }
    // It is the project of the assets that counts, and not the one that the command is run in.
    let own = lock.replace(version, &format!("{}.1", shader_kiln::BEVY_VERSION));
    let beside = project(&[("Cargo.lock", &own), ("game/Cargo.lock", &lock), ("game/a.frag", "")]);
    assert_eq!(kiln(&beside, "check game --no-cache").0, 2);
}

#[test]
#[cfg(bevy_0_20)]
fn a_name_that_other_defs_would_declare_is_a_warning_and_a_misspelt_one_is_an_error() {
    let library = "@if(A && B) const LEVEL = 1.0;";
    let folder = project(&[
        ("lib.wesl", library),
        ("a.wesl", &wgsl("_ = package::lib::LEVEL + package::other::X;")),
        ("other.wesl", "@if(C) const X = 1.0;"),
        ("b.wesl", &wgsl("_ = package::lib::LEVLE;")),
        // Neither another module's name nor another function's could ever be in scope.
        ("c.wesl", &format!("import package::lib;\n{}", wgsl("_ = LEVEL;"))),
        ("d.wesl", &format!("fn f() {{\n@if(A) let uv = 1.0;\n}}\n{}", wgsl("_ = uv;"))),
    ]);
    let found = check(&folder, "a.wesl", "desktop");
    assert_eq!([&found["status"], &found["diagnostics"][0]["code"]], ["ok", "unchecked"]);
    for misspelt in ["b.wesl", "c.wesl", "d.wesl"] {
        assert_eq!(check(&folder, misspelt, "desktop")["status"], "error", "{misspelt}");
    }
}

#[test]
#[cfg(bevy_0_20)]
fn an_override_with_no_default_is_tried_with_a_guess_wherever_it_stands() {
    let folder = project(&[
        ("lib.wesl", "override gain: f32;"),
        ("imported.wesl", &wgsl("_ = package::lib::gain;")),
        ("unused.wesl", &format!("override gain: f32;\n{}", wgsl(""))),
        (
            "branch.wesl",
            &format!("@if(FOG) @id(4) override gain: f32;\n{}", wgsl("@if(FOG) _ = gain;")),
        ),
    ]);
    for shader in report(&folder, "check .")["shaders"].as_array().unwrap() {
        let [warning] = &shader["diagnostics"].as_array().unwrap()[..] else { panic!("{shader}") };
        assert_eq!([&shader["status"], &warning["code"]], ["ok", "unchecked"], "{shader}");
    }
}

#[test]
fn a_branch_that_no_usual_mesh_enters_is_found_and_its_def_is_named() {
    let found = check(cases().path(), "variant_broken_only_with_def.wgsl", "desktop");
    let error = &found["diagnostics"][0];
    assert_eq!((&found["status"], &error["line"]), (&json!("error"), &json!(6)));
    assert!(error["message"].as_str().unwrap().ends_with("(with VERTEX_COLORS)"), "{error}");
}

#[test]
fn branches_that_need_each_other_or_bevys_passes_raise_no_false_error() {
    let pair = wgsl("#ifdef A\nlet a = 1;\n#endif\n#ifdef B\nlet b = a;\n#endif");
    let nested = wgsl("#ifdef A\n#ifndef B\n#else\ntypo();\n#endif\n#endif");
    let passes = "#ifdef PREPASS_PIPELINE
        #import bevy_pbr::prepass_io::{VertexOutput, FragmentOutput}
        #else
        #import bevy_pbr::forward_io::{VertexOutput, FragmentOutput}
        #endif
        @fragment fn fragment(in: VertexOutput) -> FragmentOutput {
            var out: FragmentOutput;
        #ifdef PREPASS_PIPELINE
            out.deferred_lighting_pass_id = u32(in.uv.x);
        #else
            out.color = in.uv.xyxy;
        #endif
            return out;
        }";
    let foreign =
        glsl("#ifdef METAL\nusing namespace metal;\n#endif\n#ifdef OLD\n#error no\n#endif", "1");
    let folder = project(&[
        ("pair.wgsl", &pair),
        ("nested.wgsl", &nested),
        ("passes.wgsl", passes),
        ("foreign.frag", &foreign),
    ]);
    for file in ["pair.wgsl", "passes.wgsl"] {
        assert_eq!(check(&folder, file, "desktop")["diagnostics"], json!([]), "{file}");
    }
    assert!(
        check(&folder, "nested.wgsl", "desktop")["diagnostics"][0]["message"]
            .as_str()
            .unwrap()
            .ends_with("(with A, B)")
    );
    let found = check(&folder, "foreign.frag", "desktop");
    assert_eq!(
        (&found["status"], found["diagnostics"].as_array().unwrap().len()),
        (&json!("ok"), 1)
    );
}

#[test]
fn a_def_that_only_the_game_knows_is_named_and_warnings_can_be_denied() {
    let folder = project(&[("a.wgsl", &wgsl("var taps: array<f32, #{TAPS}>;"))]);
    let (status, out, _) = kiln(&folder, "check . --no-cache");
    assert!(status == 0 && out.contains("needs `TAPS`"), "{out}");
    assert_eq!(kiln(&folder, "check . --no-cache --deny-warnings").0, 1);
    assert_eq!(kiln(&folder, "check . --no-cache --deny-warnings -D TAPS=4").0, 0);
    write(&folder, "a.wgsl", wgsl("var taps: array<f32, #{TAPS}>;\nlet = 1;"));
    assert_eq!(kiln(&folder, "check . --no-cache").0, 1);
}

#[test]
fn declared_variants_are_all_tried_and_too_many_are_refused_with_the_number() {
    let shader = wgsl("var taps: array<f32, #{TAPS}>;\n#ifdef FOG\ntaps[2] = 1.0;\n#endif");
    let axes = |axes: &str| format!(r#"(shaders: {{"a.wgsl": (variants: {{{axes}}})}})"#);
    let folder = project(&[
        ("a.wgsl", &shader),
        ("kiln.ron", &axes(r#""FOG": [false, true], "TAPS": [8, 4, 2]"#)),
    ]);
    let found = report(&folder, "check .");
    assert_eq!(found["compiled"], 5);
    assert!(
        found["shaders"][0]["diagnostics"][0]["message"]
            .as_str()
            .unwrap()
            .ends_with("(with FOG, TAPS=2)"),
        "{found}"
    );

    write(
        &folder,
        "kiln.ron",
        axes(&(0..40).map(|n| format!(r#""D{n}": [false, true],"#)).collect::<String>()),
    );
    let (status, out, _) = kiln(&folder, "check . --no-cache");
    assert!(
        status == 1 && out.contains("1099511627776 variants") && out.contains("65536"),
        "{out}"
    );
}

#[test]
fn several_targets_give_a_table() {
    let (status, out, _) = kiln(
        cases().path(),
        "check cap_f16.wgsl glsl_version_460.frag --target desktop-dxc --target webgl2 --no-cache",
    );
    let table = "shader                 desktop-dxc  webgl2\ncap_f16.wgsl           ok           unsupported\nglsl_version_460.frag  ok           ok\n";
    assert!(status == 1 && out.contains(table), "{out}");
}

#[test]
fn a_name_stays_text_in_an_annotation() {
    let folder = project(&[("a,b::c%\n::stop.frag", &glsl("", "typo"))]);
    let (status, out, _) = kiln(&folder, "check . --no-cache --format github");
    assert_eq!(status, 1);
    assert!(
        out.starts_with(
            "::error file=a%2Cb%3A%3Ac%25%0A%3A%3Astop.frag,line=4,col=28,title=source::"
        ),
        "{out}"
    );
    assert_eq!(out.lines().count(), 2);
}

#[test]
fn modules_come_from_the_projects_own_crates_or_from_a_named_folder() {
    let manifest = |name: &str, needs: &str| {
        format!(
            "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n[dependencies]\n{needs}"
        )
    };
    let folder = project(&[
        ("game/Cargo.toml", &manifest("game", "bevy_render = { path = \"../render\" }")),
        ("game/src/lib.rs", ""),
        (
            "game/assets/a.wgsl",
            &format!("#import bevy_render::view::ONLY_HERE\n{}", wgsl("let x = ONLY_HERE;")),
        ),
        (
            "loose/a.wgsl",
            &format!("#import bevy_render::view::ONLY_HERE\n{}", wgsl("let x = ONLY_HERE;")),
        ),
        ("render/Cargo.toml", &manifest("bevy_render", "")),
        ("render/src/lib.rs", ""),
        (
            "render/src/view.wgsl",
            "#define_import_path bevy_render::view\nconst ONLY_HERE: i32 = 1;",
        ),
    ]);
    if cfg!(bevy_0_20) {
        let text = wgsl("let x = bevy_render::view::ONLY_HERE;");
        ["game/assets/a.wesl", "loose/a.wesl"].iter().for_each(|path| write(&folder, path, &text));
    } else {
        assert_eq!(check(&folder, "loose -I render", "desktop")["diagnostics"], json!([]));
    }
    assert_eq!(check(&folder, "game/assets", "desktop")["diagnostics"], json!([]));
    assert_eq!(check(&folder, "loose", "desktop")["status"], "error");
}

#[test]
fn watch_checks_again_after_a_save() {
    let folder = project(&[("a.frag", &glsl("#include \"tone.h\"", "TONE"))]);
    let mut watching = Watching::start(&folder, "check . --no-cache");
    watching.until("1 with errors");
    write(&folder, "tone.h", "#define TONE 1");
    watching.until("1 checked: 1 ok");
    write(&folder, "new/b.wgsl", "broken");
    watching.until("2 checked: 1 ok");
}

#[test]
fn what_bevy_has_only_on_stronger_gpus_is_unsupported_on_the_others() {
    let decals =
        wgsl("let ranges = clustered_forward::unpack_clusterable_object_index_ranges(0u);");
    let decals = format!(
        "#import bevy_pbr::{{clustered_forward, decal::clustered}}\n{}",
        decals.replace("return", "var ranges2 = ranges;\nvar all = clustered::clustered_decal_iterator_new(vec3(0.0), &ranges2);\nreturn")
    );
    let folder = project(&[("a.wgsl", &decals)]);
    let found = check(&folder, "a.wgsl", "desktop --target webgpu");
    assert_eq!(found["targets"], json!({"desktop": "ok", "webgpu": "unsupported"}), "{found}");
}

#[test]
fn arrays_of_buffers_are_asked_of_a_target_only_where_bevy_would_ask() {
    let guarded = |def| {
        format!(
            "struct Tint {{ colour: vec4f }}
            #ifdef {def}
            @group(3) @binding(0) var<storage> tints: binding_array<Tint>;
            @fragment fn main() -> @location(0) vec4f {{ return tints[0].colour; }}
            #else
            @fragment fn main() -> @location(0) vec4f {{ return vec4f(); }}
            #endif"
        )
    };
    let folder = project(&[("a.wgsl", &guarded("BINDLESS")), ("b.wgsl", &guarded("SKINNED"))]);
    assert_eq!(check(&folder, "a.wgsl", "desktop")["status"], "ok");
    assert_eq!(check(&folder, "b.wgsl", "desktop")["status"], "unsupported");
}

#[test]
fn a_fallback_that_does_not_link_is_an_error() {
    let folder = project(&[
        ("main.frag", &glsl("", "1")),
        (
            "a.vert",
            "#version 330\nout float fade; void main() { fade = 1.0; gl_Position = vec4(0); }",
        ),
        (
            "a.frag",
            "#version 330\nin float fate; out vec4 pixel; void main() { pixel = vec4(fate); }",
        ),
        ("kiln.ron", r#"(shaders: {"main.frag": (fallbacks: [(path: "a.frag")])})"#),
    ]);
    assert_eq!(check(&folder, "main.frag", "desktop")["status"], "error");
}

#[test]
fn a_type_error_behind_a_def_that_nothing_sets_is_a_warning() {
    let folder = project(&[("a.wgsl", &wgsl("#ifdef WIDE\nlet x: f32 = vec2(1.0);\n#endif"))]);
    let found = check(&folder, "a.wgsl", "desktop");
    assert_eq!((&found["status"], &found["diagnostics"][0]["line"]), (&json!("ok"), &json!(3)));
    assert_eq!(check(&folder, "a.wgsl -D WIDE", "desktop")["status"], "error");
}

#[test]
fn check_and_bake_agree_on_faults_that_only_some_pipelines_meet() {
    let in_main =
        |code: &str| glsl("", "1").replace("pixel = vec4(1);", &format!("\n{code}\n#endif\n"));
    let fallback = r#"(shaders: {".\\a.frag": (fallbacks: [(path: "gone.frag")])})"#;
    for (files, words) in [
        (
            vec![(
                "a.frag",
                in_main("#ifdef VERTEX_UVS\npixel.x = float(double(pixel.y) * 0.1lf);"),
            )],
            "SHADER_F64 (with VERTEX_UVS)",
        ),
        (vec![("a.frag", in_main("#ifndef PREPASS_PIPELINE\npixel = typo;"))], "`typo`"),
        (vec![("a.wgsl", wgsl("let n = #{COUNT};\ntypo(n);"))], "`typo`"),
        (vec![("a.wgsl", wgsl("#ifndef MY_DEBUG\nlet x: f32 = vec2(1.0);\n#endif"))], "a.wgsl:3"),
        (vec![("a.frag", glsl("", "1")), ("kiln.ron", fallback.to_owned())], "gone.frag"),
        (
            vec![
                ("a.txt", "broken(".to_owned()),
                ("kiln.ron", r#"(shaders: {"a.txt": (language: Wgsl)})"#.to_owned()),
            ],
            "a.txt:1",
        ),
    ] {
        let folder = project(&[]);
        for (name, text) in files {
            write(&folder, name, text);
        }
        for command in ["check .", "bake . -o a.pack"] {
            let (status, out, err) = kiln(&folder, &format!("{command} --no-cache"));
            assert!(
                status == 1 && (out.clone() + &err).contains(words),
                "{command}, {words}: {out}{err}"
            );
        }
    }
}

#[test]
fn settings_for_no_file_and_a_malformed_def_are_told() {
    let folder = project(&[
        ("water.frag", &glsl("", "1")),
        ("kiln.ron", r#"(shaders: {"watre.frag": ()})"#),
    ]);
    let (status, _, err) = kiln(&folder, "check . --no-cache --deny-warnings");
    assert!(status == 1 && err.contains("did you mean `water.frag`?"), "{err}");
    assert_eq!(kiln(&folder, "check . --no-cache -D 1st").0, 2);
}

#[test]
fn the_built_in_headers_suit_webgl2() {
    let headers = glsl("#include <bevy/mesh3d_io.glsl>", "globals.time * get_tag(0)");
    let folder = project(&[
        ("a.frag", &headers),
        ("toy.glsl", "void mainImage(out vec4 c, vec2 at) { c = vec4(iTime); }"),
    ]);
    let (status, out, _) = kiln(&folder, "check . --target webgl2 --no-cache");
    assert_eq!(status, 0, "{out}");
}
