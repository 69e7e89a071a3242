//! The example game, as its README and `--help` describe it, and the assets of `examples/`.

mod support;

use std::{
    fs,
    io::{BufRead, BufReader},
    process::Stdio,
};

use shader_kiln::{
    Compiler, Folder, Request, Target,
    check::{Checker, Project},
    recording::Recording,
};
use support::{Copy, GAME, assert_jar_and_fern};

/// The middle of each piece of pottery.
const PIECES: [(u32, u32); 4] = [(150, 290), (370, 270), (545, 270), (810, 260)];

#[test]
fn a_second_start_compiles_nothing_and_a_weaker_gpu_gets_the_fallback() {
    let copy = Copy::new();
    let (first, cold) = copy.run(&mut copy.command(GAME, ""));
    assert!(
        cold["compiled"].as_u64() > Some(8) && cold["failed"] == 0 && cold["rejected"] == 0,
        "{cold}"
    );
    assert_jar_and_fern(&first);
    let (second, warm) = copy.run(&mut copy.command(GAME, ""));
    assert!(warm["compiled"] == 0 && warm["cache_hits"] == cold["compiled"], "{warm}");
    assert!(first == second);

    let (weaker, counters) = copy.run(&mut copy.command(GAME, "--target webgpu"));
    assert_eq!(counters["rejected"], 0);
    let differs =
        |(x, y): (u32, u32)| (0..30).any(|step| first[(x + step, y)] != weaker[(x + step, y)]);
    assert_eq!(PIECES.map(differs), [false, false, false, true]);
}

#[test]
fn a_preview_follows_an_include_and_outlasts_a_broken_save() {
    let copy = Copy::new();
    let save = |name: &str, text: &str| fs::write(copy.path("assets").join(name), text).unwrap();
    save(
        "a.frag",
        "#version 450\n#include \"tone.h\"\nout vec4 pixel;\nvoid main() { pixel = TONE; }",
    );
    save("tone.h", "#define TONE vec4(1, 0, 0, 1)");
    let mut command = copy.command(GAME, "--preview a.frag --screenshot screenshot.png --follow");
    let mut game = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(game.stdout.take().unwrap()).lines();
    let mut next = || {
        let counters: serde_json::Value = serde_json::from_str(&lines.next()?.ok()?).ok()?;
        Some((copy.picture()[(5, 530)].0, counters["failed"].as_u64()?))
    };
    let mut seen = vec![next()];
    for text in ["#define TONE vec4(0, 1, 0, 1)", "#define TONE typo"] {
        save("new", text);
        fs::rename(copy.path("assets/new"), copy.path("assets/tone.h")).unwrap();
        seen.push(next());
    }
    game.kill().unwrap();
    game.wait().unwrap();
    assert_eq!(seen, [Some(([255, 0, 0], 0)), Some(([0, 255, 0], 0)), Some(([0, 255, 0], 1))]);
}

#[test]
fn a_shadertoy_preview_fills_the_frame_the_right_way_up() {
    let copy = Copy::new();
    let shader =
        "void mainImage(out vec4 c, vec2 at) { c = vec4(at / iResolution.xy, iTime / 4.0, 1.0); }";
    fs::write(copy.path("assets/toy.glsl"), shader).unwrap();
    let (picture, _) = copy.run(&mut copy.command(GAME, "--preview toy.glsl"));
    for (at, colour) in [((0, 0), [0, 255, 128]), ((959, 539), [255, 0, 128])] {
        assert!(
            picture[at].0.iter().zip(colour).all(|(found, wanted)| found.abs_diff(wanted) <= 1),
            "{:?}",
            picture[at]
        );
    }
}

#[test]
fn a_surface_shader_and_its_material_file_are_previewed_on_a_lit_sphere() {
    let copy = Copy::new();
    let save = |name: &str, text: &str| fs::write(copy.path("assets").join(name), text).unwrap();
    save(
        "a.frag",
        "#include <bevy/surface.glsl>
        uniform vec4 tint; // @default(1, 0, 0, 1)
        void surface(in SurfaceInput i, inout Surface s) { s.base_color = tint; }",
    );
    save("a.material.ron", r#"(shader: "a.frag", params: {"tint": (0.0, 1.0, 0.0, 1.0)})"#);
    for (file, channel) in [("a.frag", 0), ("a.material.ron", 1)] {
        let (picture, _) = copy.run(&mut copy.command(GAME, &format!("--preview {file}")));
        let middle = picture[(480, 270)].0;
        assert!(middle[channel] > 150 && middle[1 - channel] < 80, "{file}: {middle:?}");
        let (in_shadow, in_sun) = (picture[(620, 375)].0, picture[(300, 400)].0);
        assert!(in_shadow[0] < in_sun[0] / 2, "{file}: {in_shadow:?} and {in_sun:?}");
    }
}

#[test]
fn a_shadertoy_project_is_previewed_at_the_size_of_the_frame() {
    let copy = Copy::new();
    let save = |name: &str, text: &str| fs::write(copy.path("assets").join(name), text).unwrap();
    save(
        "shadertoy.ron",
        r#"(buffer_a: (shader: "a.glsl"), image: (shader: "b.glsl", channels: {0: (source: Buffer(A))}))"#,
    );
    save(
        "a.glsl",
        "void mainImage(out vec4 c, vec2 at) { c = vec4(step(vec2(959, 539), at), 1, 1); }",
    );
    save(
        "b.glsl",
        "void mainImage(out vec4 c, vec2 at) { c = texelFetch(iChannel0, ivec2(at), 0); }",
    );
    let (picture, _) = copy.run(&mut copy.command(GAME, "--preview shadertoy.ron"));
    assert_eq!([picture[(959, 0)].0, picture[(958, 1)].0], [[255, 255, 255], [0, 0, 255]]);
}

#[test]
fn check_finds_nothing_wrong_with_the_assets_of_the_short_examples() {
    // The original lies in a project of Bevy 0.19, whichever version this is built for.
    let copy = Copy::of("examples/assets");
    let project = Project::new(Folder::new(copy.path("assets")));
    let (compiler, recording) = (Compiler::default(), Recording::default());
    let targets = [Target::built_in("desktop").unwrap()];
    let checker = Checker::new(&compiler, &project, &recording, &targets).unwrap();
    let files = [project.shaders(), project.manifests()].concat();
    assert!(files.len() >= 12, "{files:?}");
    let found = files.iter().flat_map(|file| checker.check(&Request::new(file)).diagnostics);
    let found: Vec<_> = found.chain(checker.missing_shaders()).map(|one| one.to_string()).collect();
    assert!(found.is_empty(), "{}", found.join("\n"));
}
