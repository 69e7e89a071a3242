//! `pack verify --against`.

use std::fs;

use tempfile::TempDir;

use crate::{
    recordings::recording,
    support::{expect, glsl, project, write},
};

const FILL: &str = "#version 450\nlayout(binding = 0) buffer B { int x; };\nvoid main() { x = N; }";
const RECORDED: &str = r#"compute: (shader: ".hidden/fill.comp", defs: {"N": 1})"#;

fn settings(levels: &str) -> String {
    format!(r#"(shaders: {{"a.frag": (variants: {{"LEVEL": {levels}}})}})"#)
}

fn game() -> TempDir {
    let wgsl = "#import lib::tone::TONE\n@fragment fn fragment() -> @location(0) vec4<f32> { return vec4(TONE); }";
    project(&[
        ("assets/a.frag", &glsl("#include \"tone.h\"", "TONE * LEVEL")),
        ("assets/tone.h", "#define TONE 0.5"),
        ("assets/b.wgsl", wgsl),
        ("assets/tone.wgsl", "#define_import_path lib::tone\nconst TONE: f32 = 0.5;"),
        ("assets/.hidden/fill.comp", FILL),
        ("assets/kiln.ron", &settings("[1, 2]")),
        ("variants.ron", &recording(&[RECORDED])),
    ])
}

#[test]
fn a_pack_is_out_of_date_once_anything_that_went_into_it_has_changed() {
    let bake = "bake assets -o a.pack --variants variants.ron --cache-dir cache";
    let verify = "pack verify a.pack --against assets --variants variants.ron --no-cache";
    let game = game();
    expect(&game, bake, 0, &[]);
    write(&game, "assets/notes.txt", "No shader reads this.");
    expect(&game, verify, 0, &["a.pack: ok"]);

    let module = "#define_import_path lib::tone\nconst TONE: f32 = 0.75;";
    let recorded_again = recording(&[RECORDED, &RECORDED.replace('1', "2")]);
    for (file, text, shader) in [
        ("assets/a.frag", glsl("#include \"tone.h\"", "TONE + LEVEL"), "a.frag"),
        ("assets/tone.h", "#define TONE 0.75".to_owned(), "a.frag"),
        ("assets/tone.wgsl", module.to_owned(), "b.wgsl"),
        ("assets/kiln.ron", settings("[1, 2, 3]"), "a.frag"),
        ("assets/new.frag", glsl("", "1"), "new.frag"),
        ("assets/.hidden/fill.comp", FILL.replace("= N", "= -N"), "fill.comp"),
        ("variants.ron", recorded_again, "fill.comp"),
    ] {
        write(&game, file, text);
        expect(&game, verify, 1, &[shader, "bake again", "a.pack is out of date with assets"]);
        expect(&game, bake, 0, &[]);
        expect(&game, verify, 0, &[]);
    }
    fs::remove_file(game.path().join("assets/new.frag")).unwrap();
    expect(&game, verify, 1, &["new.frag", "no longer have it"]);
    expect(&game, "pack verify a.pack --against asets", 2, &["asets"]);
}

#[test]
fn a_pack_is_out_of_date_for_other_defs_or_another_target() {
    let game = game();
    fs::remove_dir_all(game.path().join("assets/.hidden")).unwrap();
    write(&game, "assets/tone.h", "#define TONE GAIN * GPU_MAX_STORAGE_BUFFERS_PER_SHADER_STAGE");
    expect(&game, "bake assets -o a.pack --no-cache -D GAIN=1", 0, &[]);
    let verify =
        |options: &str| format!("pack verify a.pack --against assets --no-cache {options}");
    expect(&game, &verify("-D GAIN=1"), 0, &[]);
    expect(&game, &verify("-D GAIN=2"), 1, &["a.frag"]);
    expect(&game, &verify("-D GAIN=1 --target webgl2"), 1, &["a.frag"]);
}
