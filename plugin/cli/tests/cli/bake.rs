//! `bake` and `pack`.

use std::fs;

use crate::support::{command, glsl, json, kiln, project, run, write};

fn game() -> tempfile::TempDir {
    let wgsl = "#import lib::tone::TONE\n@fragment fn fragment() -> @location(0) vec4<f32> { return vec4(TONE); }";
    project(&[
        ("assets/a.frag", &glsl("#include \"tone.h\"", "TONE * LEVEL")),
        ("assets/tone.h", "#define TONE 0.5"),
        ("assets/b.wgsl", wgsl),
        ("assets/tone.wgsl", "#define_import_path lib::tone\nconst TONE: f32 = 0.5;"),
        ("assets/kiln.ron", r#"(shaders: {"a.frag": (variants: {"LEVEL": [1, 2, 3]})})"#),
    ])
}

#[test]
fn the_same_inputs_give_the_same_bytes_and_only_changes_are_compiled() {
    let (first, second) = (game(), game());
    let bake = "bake assets -o out/a.pack --cache-dir cache";
    assert!(kiln(&first, bake).1.contains("4 variants of 3 files"));
    let bytes = fs::read(first.path().join("out/a.pack")).unwrap();
    assert!(kiln(&first, bake).1.contains("(0 compiled, 4 from the cache)"));
    assert_eq!(
        run(command(&second, "bake assets -o out/a.pack --no-cache").env("RAYON_NUM_THREADS", "7"))
            .0,
        0
    );
    for folder in [&first, &second] {
        assert!(fs::read(folder.path().join("out/a.pack")).unwrap() == bytes);
    }
    write(&first, "assets/tone.wgsl", "#define_import_path lib::tone\nconst TONE: f32 = 0.75;");
    assert!(kiln(&first, bake).1.contains("(1 compiled, 3 from the cache)"));

    let list = kiln(&first, "pack list out/a.pack").1;
    let ends: Vec<_> = list
        .lines()
        .map(|line| (line.split(' ').next().unwrap(), line.rsplit("  ").next().unwrap()))
        .collect();
    assert_eq!(
        ends,
        [
            ("a.frag", "LEVEL=1"),
            ("a.frag", "LEVEL=2"),
            ("a.frag", "LEVEL=3"),
            ("b.wgsl", "no defs"),
            ("tone.wgsl", "no variants")
        ]
    );
}

#[test]
fn a_shader_with_no_form_for_a_target_fails_the_bake_and_leaves_the_old_pack() {
    let folder = game();
    write(&folder, "a.pack", "old");
    write(&folder, "assets/wide.frag", glsl("", "double(gl_FragCoord.x) * 0.1lf"));
    let (status, _, err) =
        kiln(&folder, "bake assets -o a.pack --no-cache --target max --target mobile");
    assert!(
        status == 1 && err.contains("assets/wide.frag:4") && err.contains("`mobile` lacks"),
        "{err}"
    );
    assert_eq!(fs::read(folder.path().join("a.pack")).unwrap(), b"old");
    assert_eq!(kiln(&folder, "bake assets -o a.pack --no-cache --variants none.ron").0, 2);
    assert_eq!(kiln(&folder, "bake nowhere -o a.pack --no-cache").0, 2);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn verify_names_what_is_wrong() {
    let folder = game();
    assert_eq!(kiln(&folder, "bake assets -o a.pack --no-cache").0, 0);
    assert_eq!(kiln(&folder, "pack verify a.pack").1, "a.pack: ok, 4 variants\n");
    let good = fs::read(folder.path().join("a.pack")).unwrap();
    let changed = |at: usize, to: u8| [&good[..at], &[to], &good[at + 1..]].concat();
    for (bytes, words) in [
        (good[..good.len() - 1].to_vec(), "should have"),
        (Vec::new(), "it has 0 bytes"),
        (changed(0, b'P'), "not a shader pack"),
        (changed(8, 2), "format version 2"),
        (changed(19, 0xff), "index fails its checksum"),
        (changed(good.len() - 9, !good[good.len() - 9]), "fails its checksum"),
    ] {
        write(&folder, "bad.pack", bytes);
        let (status, _, err) = kiln(&folder, "pack verify bad.pack");
        assert!(status == 1 && err.contains(words) && err.contains("bad.pack"), "{err}");
    }
    assert_eq!(kiln(&folder, "pack verify none.pack").0, 2);
}

#[test]
fn a_recording_is_checked_with_its_defs_and_its_layout() {
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/../../plugin/core/tests/stored/version_1");
    let shader = fs::read_to_string(format!("{stored}/assets/fill.comp")).unwrap();
    let mut recording = fs::read_to_string(format!("{stored}/variants.ron")).unwrap();
    if cfg!(bevy_0_20) {
        let folder = project(&[("variants.ron", &recording), ("assets/fill.comp", &shader)]);
        let (_, _, err) = kiln(&folder, "check assets --variants variants.ron --no-cache");
        assert!(err.contains("recorded with Bevy 0.19") && err.contains("fill.comp"), "{err}");
        recording = recording.replace("BINDINGS\":", "BINDINGS__GE_3\":");
    }
    let folder = project(&[("variants.ron", &recording)]);
    for (text, status, words) in [
        (shader.clone(), 0, "1 ok"),
        (shader.replace("binding = 0", "binding = 5"), 1, "binding 5"),
        (shader.replace("* SCALE", "/ vec2(SCALE)"), 1, "(with SCALE=3)"),
    ] {
        write(&folder, "assets/fill.comp", text);
        let found = kiln(&folder, "check assets --variants variants.ron --no-cache");
        assert!(found.0 == status && found.1.contains(words), "{found:?}");
    }
}

#[test]
fn a_shader_can_be_left_out_of_a_target_that_cannot_have_it() {
    let game = project(&[
        ("assets/a.frag", &glsl("", "1")),
        ("assets/b.wgsl", "@compute @workgroup_size(1) fn main() {}"),
    ]);
    let skip = |name: &str| {
        let settings = format!(r#"(shaders: {{"b.wgsl": (skip_targets: ["{name}"])}})"#);
        write(&game, "assets/kiln.ron", settings);
    };
    let bake = |targets: &str| kiln(&game, &format!("bake assets -o a.pack --no-cache {targets}"));
    let packed = || kiln(&game, "pack list a.pack").1;

    skip("WebGL2");
    assert_eq!(bake("--target webgl2").0, 1);
    let (_, out, err) = kiln(&game, "check assets --no-cache --target webgl2");
    assert!(format!("{out}{err}").contains("did you mean `webgl2`?"), "{out}{err}");

    skip("webgl2");
    assert_eq!(bake("--target webgl2").0, 0);
    assert!(!packed().lines().any(|line| line.starts_with("b.wgsl") && line.ends_with("no defs")));
    assert_eq!(bake("--target webgl2 --target webgpu").0, 0);
    assert!(packed().lines().any(|line| line.starts_with("b.wgsl") && line.ends_with("no defs")));

    let checked = json(&game, "check assets --no-cache --target webgl2 --target webgpu");
    assert_eq!(checked["shaders"][1]["status"], "ok");
    assert_eq!(checked["shaders"][1]["targets"]["webgl2"], "skipped");
    let (status, out, _) = kiln(&game, "check assets --no-cache --target webgl2");
    assert!(status == 0 && out.contains("1 ok, 0 with errors, 0 unsupported, 1 skipped"), "{out}");
}

#[test]
fn one_pack_is_baked_from_the_recordings_of_both_web_apis() {
    let shader = "#version 450
        #if defined(USE_STORAGE) && GPU_MAX_STORAGE_BUFFERS_PER_SHADER_STAGE > 0
        layout(binding = 0) readonly buffer Cells { vec4 cell; };
        #elif defined(USE_STORAGE)
        #error the game sets this only on WebGPU
        #else
        layout(binding = 0) uniform Cells { vec4 cell; };
        #endif
        void main() { gl_Position = cell; }";
    let pipeline = |def: &str, group: &str| {
        format!(
            r#"(vertex: (shader: "a.vert", defs: {{"{def}": true}}), groups: ["{group}"],
                immediate_size: 0, zeroes_workgroup_memory: false)"#
        )
    };
    let layout = |kind: &str| {
        format!(
            r#"[(binding: 0, visibility: "VERTEX", count: None,
                ty: Buffer(ty: {kind}, has_dynamic_offset: false, min_binding_size: None))]"#
        )
    };
    let recording = format!(
        r#"(version: 1, pipelines: [{}, {}], layouts: {{"storage": {}, "uniform": {}}})"#,
        pipeline("USE_STORAGE", "storage"),
        pipeline("SIXTEEN_BYTE_ALIGNMENT", "uniform"),
        layout("Storage(read_only: true)"),
        layout("Uniform"),
    );
    let game = project(&[("assets/a.vert", shader), ("variants.ron", &recording)]);
    let bake = |targets: &str| {
        kiln(&game, &format!("bake assets -o a.pack --no-cache --variants variants.ron {targets}"))
    };
    for targets in ["--target webgl2 --target webgpu", "--target webgpu --target webgl2"] {
        let (status, out, err) = bake(targets);
        assert_eq!(status, 0, "{out}{err}");
    }

    write(&game, "assets/a.vert", shader.replace("binding = 0) uniform", "binding = 1) uniform"));
    let (status, out, err) = bake("--target webgl2 --target webgpu");
    assert!(status == 1 && format!("{out}{err}").contains("binding 1"), "{out}{err}");
}
