//! What must give the same answer on Linux, Windows and macOS. These need no other program.

use shader_kiln::pack::Pack;

use crate::support::{check, glsl, kiln, project, write};

#[test]
fn a_name_in_the_wrong_case_is_an_error_that_gives_the_spelling() {
    let import = "#import \"Lib/tone.wgsl\"::TONE
        @fragment fn f() -> @location(0) vec4f { return vec4(TONE); }";
    let game = project(&[
        ("kiln.ron", r#"(shaders: {"c.wgsl": (fallbacks: [(path: "Plain.wgsl")])})"#),
        ("a.frag", &glsl("#include \"lib/Tone.h\"", "TONE")),
        ("lib/tone.h", "#define TONE 0.5"),
        ("b.wgsl", import),
        ("lib/tone.wgsl", "const TONE: f32 = 0.5;"),
        ("c.wgsl", "@fragment fn f() {}"),
        ("plain.wgsl", "@fragment fn f() {}"),
    ]);
    for (shader, spelling) in
        [("a.frag", "lib/tone.h"), ("b.wgsl", "lib/tone.wgsl"), ("c.wgsl", "plain.wgsl")]
    {
        let found = check(&game, shader, "desktop");
        assert_eq!(found["status"], "error", "{found}");
        assert!(found.to_string().contains(&format!("the file is spelt `{spelling}`")), "{found}");
    }
}

#[test]
fn settings_in_the_wrong_case_are_warned_of() {
    let shader = glsl("", "1");
    let game = project(&[("assets/Kiln.ron", "()"), ("assets/a.frag", &shader)]);
    let (status, out, err) = kiln(&game, "check assets --no-cache --deny-warnings");
    assert!(status == 1 && format!("{out}{err}").contains("`Kiln.ron` is not read"), "{out}{err}");

    let settings = r#"(shaders: {"A.frag": (defs: {"FOG": true})})"#;
    let game = project(&[("assets/kiln.ron", settings), ("assets/a.frag", &shader)]);
    let (status, out, err) = kiln(&game, "check assets --no-cache --deny-warnings");
    assert!(status == 1 && format!("{out}{err}").contains("A.frag"), "{out}{err}");
}

#[test]
fn an_include_may_have_backslashes_but_no_drive() {
    let game = project(&[("kiln.ron", "()"), ("lib/tone.h", "#define TONE 0.5")]);
    for (name, status) in
        [(r"..\lib\tone.h", "ok"), (r"C:\lib\tone.h", "error"), (r"\\?\C:\lib\tone.h", "error")]
    {
        write(&game, "fx/a.frag", glsl(&format!("#include \"{name}\""), "TONE"));
        assert_eq!(check(&game, "fx/a.frag", "desktop")["status"], status, "{name}");
    }
}

#[test]
fn a_pack_that_a_game_has_open_can_be_baked_again() {
    let game = project(&[("assets/a.frag", &glsl("", "1"))]);
    let bake = || assert_eq!(kiln(&game, "bake assets -o a.pack --no-cache").0, 0);
    bake();
    let held = Pack::open(&game.path().join("a.pack")).unwrap();
    write(&game, "assets/b.frag", glsl("", "0.5"));
    bake();
    let fresh = Pack::open(&game.path().join("a.pack")).unwrap();
    assert!(held.has("a.frag") && !held.has("b.frag") && fresh.has("b.frag"));
}

/// The command calls `isolate_glslang`, so this takes the way that a game takes on Windows and macOS.
#[test]
fn a_shader_that_crashes_glslang_is_an_error_and_the_next_one_compiles() {
    let half_typed = "float4 main(float4 ) : SV_Target { return 1; }";
    let game = project(&[("assets/a.hlsl", half_typed), ("assets/b.frag", &glsl("", "1"))]);
    let (status, out, err) = kiln(&game, "check assets --no-cache");
    assert!(status == 1 && out.contains("1 ok, 1 with errors"), "{out}{err}");
    assert!(format!("{out}{err}").contains("glslang crashed"), "{out}{err}");
}
