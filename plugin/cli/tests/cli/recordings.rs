//! Recordings that have fallen behind their game, and `variants`.

use std::fs;

use shader_kiln::recording::Recording;
use tempfile::TempDir;

use crate::support::{ROOT, baked_shaders, expect, glsl, json, kiln, project, write};

const CHECK: &str = "check assets --variants variants.ron --cache-dir cache";
const BAKE: &str = "bake assets -o a.pack --variants variants.ron --cache-dir cache";
const PRUNE: &str = "variants prune variants.ron --cache-dir cache";

fn case(name: &str) -> String {
    fs::read_to_string(format!("{ROOT}/tests/cases/{name}")).unwrap()
}

/// A recording of pipelines that have one stage each, and no bindings.
pub fn recording(stages: &[&str]) -> String {
    let pipelines: Vec<_> = stages.iter().map(|stage| format!("({stage})")).collect();
    format!("(version: 1, pipelines: [{}])", pipelines.join(", "))
}

/// A material that has gained a field and a texture. One of its three pipelines was recorded since.
fn game_with_a_stale_recording() -> TempDir {
    project(&[
        ("assets/shaders/plain.frag", &case("recordings/plain.frag")),
        ("assets/shaders/lib/noise.glsl", &case("recordings/noise.glsl")),
        ("variants.ron", &case("recordings/stale.ron")),
    ])
}

#[test]
fn an_entry_point_with_a_macro_in_its_parameters_is_checked_and_baked() {
    let shader = case("recordings/entry_point_with_macro.hlsl");
    let game = project(&[("assets/a.hlsl", &shader)]);
    expect(&game, "bake assets -o a.pack --no-cache", 0, &[]);
    assert_eq!(baked_shaders(&game), ["a.hlsl"]);
    write(&game, "assets/a.hlsl", shader.replace("return o;", "return rubbish;"));
    expect(&game, "check assets --no-cache", 1, &["rubbish", "a.hlsl:4"]);
}

#[test]
fn a_library_is_reported_as_one() {
    let game = project(&[
        ("assets/a.frag", &glsl("", "1")),
        ("assets/noise.hlsl", "float noise(float x) { return frac(x); }"),
    ]);
    let summary = "1 ok, 0 with errors, 0 unsupported, 1 passed over as libraries";
    expect(&game, "check assets --no-cache", 0, &["noise.hlsl: a library", summary]);
    assert_eq!(json(&game, "check assets --no-cache")["shaders"][1]["status"], "library");
}

#[test]
fn what_a_recording_names_is_baked_or_the_bake_fails() {
    let stage = r#"compute: (shader: ".hidden/a.hlsl", entry_point: "fill")"#;
    let game =
        project(&[("assets/b.frag", &glsl("", "1")), ("variants.ron", &recording(&[stage]))]);
    expect(&game, BAKE, 1, &["variants.ron has recorded this shader", "variants prune"]);
    for text in ["float fill(float x) { return x; }", "[numthreads(1, 1, 1)] void other() {}"] {
        write(&game, "assets/.hidden/a.hlsl", text);
        expect(&game, BAKE, 1, &["a.hlsl"]);
    }
    assert!(!game.path().join("a.pack").exists());
    write(&game, "assets/.hidden/a.hlsl", "[numthreads(1, 1, 1)] void fill() {}");
    expect(&game, BAKE, 0, &[]);
    assert_eq!(baked_shaders(&game), [".hidden/a.hlsl", "b.frag"]);
}

#[test]
#[cfg_attr(bevy_0_20, ignore = "the recording is of Bevy 0.19")]
fn recording_again_replaces_an_outdated_layout_and_keeps_the_other_variants() {
    let game = game_with_a_stale_recording();
    let file = game.path().join("variants.ron");
    for command in [CHECK, BAKE] {
        let words = ["that variants.ron has recorded", "record the game again", "variants prune"];
        expect(&game, command, 1, &words);
    }
    let stale = Recording::read(&file).unwrap();
    let mut again = stale.clone();
    again.retain(|pipeline| stale.groups(pipeline)[3].len() == 5);
    assert_eq!((stale.pipelines().count(), again.pipelines().count()), (3, 1));
    again.merge_into(&file).unwrap();

    expect(&game, "variants list variants.ron", 0, &["QUALITY=1", "in 2 pipelines"]);
    expect(&game, BAKE, 0, &[]);
    expect(&game, "pack list a.pack", 0, &["QUALITY=1"]);
}

#[test]
#[cfg_attr(bevy_0_20, ignore = "the recording is of Bevy 0.19")]
fn prune_removes_the_pipelines_that_no_longer_fit() {
    let game = game_with_a_stale_recording();
    let words = ["removed 2: shaders/plain.frag does not fit it", "1 of 3 pipelines are kept"];
    expect(&game, PRUNE, 0, &words);
    expect(&game, CHECK, 0, &[]);
}

#[test]
fn prune_keeps_all_that_may_still_be_of_use() {
    let stages = ["good.comp", "gone.comp", "broken.comp", "mods://theirs.wgsl"]
        .map(|shader| format!(r#"compute: (shader: "{shader}")"#));
    let game = project(&[
        ("assets/good.comp", "#version 450\nvoid main() {}"),
        ("assets/broken.comp", "#version 450\nvoid main() { half written }"),
        ("variants.ron", &recording(&stages.each_ref().map(String::as_str))),
    ]);
    let stored = || fs::read(game.path().join("variants.ron")).unwrap();
    let before = stored();
    expect(&game, &format!("{PRUNE} --against asets"), 2, &["asets"]);
    expect(&game, &format!("{PRUNE} --dry-run"), 0, &["would remove 1: gone.comp"]);
    assert_eq!(stored(), before);

    expect(&game, PRUNE, 0, &["removed 1: gone.comp is not among the files", "3 of 4"]);
    expect(&game, &format!("{PRUNE} --shader good.comp"), 0, &["good.comp was named", "2 of 3"]);
    expect(&game, "variants list variants.ron", 0, &["broken.comp", "mods://theirs.wgsl"]);
}

#[test]
fn list_numbers_the_variants_and_emit_writes_the_code_of_one() {
    let shader = "#version 450\nlayout(binding = 0) buffer B { int x; };\nvoid main() { x = N; }";
    let recording = recording(&[
        r#"compute: (shader: "embedded://bevy_pbr/theirs.wgsl")"#,
        r#"compute: (shader: "z.comp", defs: {"N": 4001})"#,
        r#"compute: (shader: "z.comp", defs: {"N": 4001, "FAST": true}, own_defs: {"N": 4002})"#,
    ]);
    let game = project(&[("assets/z.comp", shader), ("variants.ron", &recording)]);
    let list = "1  z.comp  compute, in 1 pipeline\n    N=4001\n\
        2  z.comp  compute, in 1 pipeline\n    N=4002 FAST\n";
    let summary = "3 variants in 3 pipelines; 1 are of Bevy's own shaders, which --all shows\n";
    assert_eq!(kiln(&game, "variants list variants.ron").1, format!("{list}{summary}"));
    expect(&game, "variants list variants.ron --all", 0, &[list, "3  embedded://bevy_pbr/"]);

    let emit = |rest: &str| format!("variants emit variants.ron --no-cache {rest}");
    expect(&game, &emit("1"), 0, &["@compute", "4001"]);
    expect(&game, &emit("2 --emit msl"), 0, &["kernel void", "4002"]);
    expect(&game, &emit("2 --emit spirv -o z.spv"), 0, &[]);
    expect(&game, "inspect z.spv --no-cache", 0, &["compute"]);
    for number in ["0", "4"] {
        expect(&game, &emit(number), 2, &["from 1 to 3"]);
    }
    write(&game, "assets/z.comp", shader.replace("x = N", "y = N"));
    expect(&game, &emit("1"), 1, &["z.comp:3"]);
}

#[test]
#[cfg_attr(bevy_0_20, ignore = "the recording is of Bevy 0.19")]
fn a_pipeline_error_names_the_pass_and_the_def_to_test() {
    let shader = case("normal_in_shadow_pass.hlsl").replace("binding(100,", "binding(0,");
    let game = project(&[
        ("assets/shaders/grass.hlsl", &shader),
        ("variants.ron", &case("recordings/shadow_pass.ron")),
    ]);
    expect(&game, CHECK, 1, &["the shadow pass", "`VERTEX_NORMALS`"]);
}

#[test]
fn a_block_with_no_binding_comes_before_the_textures_that_are_declared_first() {
    let game = project(&[("a.frag", &case("recordings/binding_order.frag"))]);
    let report = json(&game, "inspect a.frag --no-cache");
    let bindings = report["bindings"].as_array().unwrap().iter();
    let places: Vec<_> = bindings
        .map(|found| format!("{} {}", found["binding"], found["name"].as_str().unwrap()))
        .collect();
    assert_eq!(places, ["0 Third", "1 first", "2 first_sampler", "3 second", "4 second_sampler"]);
}
