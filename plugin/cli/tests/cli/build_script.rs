//! The recipe for baking in a build script, run by cargo.

use std::{env, fs, path::Path, process::Command};

use shader_kiln::Bake;

use crate::{
    dialect::in_dialect,
    recordings::recording,
    support::{expect, project, run, write},
};

const SHADER: &str = "@compute @workgroup_size(1) fn main() {}";
const MANIFEST: &str = "[package]\nname = \"game\"\nedition = \"2024\"\n[workspace]";

/// Depending on `shader_kiln` would build it again, so the script has this test's program bake.
const SCRIPT: &str = r#"fn main() {
    let test = "build_script::cargo_bakes_again_when_any_input_changes_and_only_then";
    let mut baker = std::process::Command::new(env!("KILN_BAKER"));
    assert!(baker.args([test, "--exact", "--nocapture"]).status().unwrap().success());
}"#;

fn bake_as_the_build_script() {
    let pack = Path::new(&env::var("OUT_DIR").unwrap()).join("shaders.pack");
    let bake = Bake::new("assets").with_profile("console.ron").with_recording("variants.ron");
    // The test runner has left a line unfinished.
    println!();
    bake.write(pack).unwrap().tell_cargo();
    fs::write("has_baked", "").unwrap();
}

#[test]
fn cargo_bakes_again_when_any_input_changes_and_only_then() {
    if env::var_os("KILN_BAKER").is_some() {
        return bake_as_the_build_script();
    }
    let game = project(&[
        ("Cargo.toml", MANIFEST),
        ("build.rs", SCRIPT),
        ("src/lib.rs", ""),
        ("assets/deep/a.wgsl", SHADER),
        ("variants.ron", &recording(&[])),
    ]);
    expect(&game, "profile --target mobile -o console.ron", 0, &[]);
    let cargo = || {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(&game).args(["check", "--offline", "--target-dir", "target"]);
        cargo.env_remove("CARGO_BUILD_BUILD_DIR").env_remove("RUSTC_WORKSPACE_WRAPPER");
        run(cargo.env("KILN_BAKER", env::current_exe().unwrap()))
    };
    let bakes = || {
        let (status, _, err) = cargo();
        assert_eq!(status, 0, "{err}");
        fs::remove_file(game.path().join("has_baked")).is_ok()
    };
    assert!(bakes());
    write(&game, "src/lib.rs", "pub fn play() {}");
    assert!(!bakes());

    let profile = fs::read_to_string(game.path().join("console.ron")).unwrap();
    for (file, text) in [
        ("assets/deep/a.wgsl", &*SHADER.replace('1', "2")),
        ("assets/deep/new.wgsl", SHADER),
        ("assets/kiln.ron", "()"),
        ("variants.ron", &recording(&[r#"compute: (shader: "deep/new.wgsl")"#])),
        ("console.ron", &format!("{profile}\n")),
    ] {
        write(&game, file, text);
        assert!(bakes(), "{file}");
        assert!(!bakes(), "{file}");
    }
    fs::remove_file(game.path().join(in_dialect("assets/deep/new.wgsl"))).unwrap();
    let (status, _, err) = cargo();
    assert!(status != 0 && err.contains("variants.ron has recorded this shader"), "{err}");
}

#[test]
fn the_inputs_include_bevys_modules_and_the_lock_file_that_chose_them() {
    let shader =
        "#import bevy_render::maths::PI\n@compute @workgroup_size(1) fn main() { _ = PI; }";
    let game = project(&[("assets/a.wgsl", shader), ("Cargo.lock", "")]);
    let baked = Bake::new(game.path().join("assets")).write(game.path().join("a.pack")).unwrap();
    for name in ["assets", "maths", "Cargo"] {
        let is_named = |input: &std::path::PathBuf| input.file_stem().unwrap() == name;
        assert!(baked.inputs.iter().any(is_named), "{name}: {:?}", baked.inputs);
    }
}
