//! Imports as Bevy 0.19 has them, where a module names itself and a cycle is an error.

use std::fs;

use bevy::prelude::*;
use bevy_shader_kiln::{Code, ShaderState};

use super::{assert_goes_straight, module};
use crate::harness::{BLUE, GREEN, Game, Project, RED, Shaders, case};

const DUSK: [f32; 3] = [0.3, 0.2, 0.5];
const EMBER: [f32; 3] = [0.9, 0.3, 0.1];

/// Testing a pipeline's def keeps a 2D shader from being served as SPIR-V.
const OPEN: &str = "\n#ifdef VERTEX_COLORS\n#endif\n";

fn open_case(name: &str) -> Vec<u8> {
    [&case(name), OPEN.as_bytes()].concat()
}

fn imports_work(show: fn(&mut Game, Shaders) -> Entity) {
    let project = Project::warm().with_cases(&[
        "lib_named_module.wgsl",
        "lib_palette.wgsl",
        "lib_bom_named_module.wgsl",
    ]);
    let project = project.with_cases(&["import_cycle_a.wgsl", "import_cycle_b.wgsl"]);
    let project = project.with("a.wgsl", open_case("import_named_module_never_loaded.wgsl"));
    let mut game = project.start();
    let shaders = game.fragment("a.wgsl");
    show(&mut game, shaders);
    game.picture().assert_centre(DUSK);
    let save = |game: &mut Game, path: &str, text: &[u8]| {
        game.edit("a.wgsl", || project.write(path, text))
    };

    project.write("lib_named_module.wgsl", module("studio::tones", RED));
    assert_goes_straight(&mut game, DUSK, RED);
    let status = save(
        &mut game,
        "lib_named_module.wgsl",
        module("studio::tones", RED).replace("return", "retrun").as_bytes(),
    );
    assert_eq!(
        (status.state, &*status.diagnostics[0].file),
        (ShaderState::Failed, "lib_named_module.wgsl")
    );
    game.picture().assert_centre(RED);

    // It moves to another file.
    project.write("deep/tones.wgsl", module("studio::tones", BLUE));
    fs::rename(project.file("lib_named_module.wgsl"), project.file("old.txt")).unwrap();
    assert_goes_straight(&mut game, RED, BLUE);

    project.write("lib_named_module.wgsl", module("studio::other", DUSK));
    save(&mut game, "a.wgsl", &open_case("import_named_module_by_path.wgsl"));
    game.picture().assert_centre(DUSK);
    let marked = "#import studio::marked::level\n@fragment fn fragment() -> @location(0) vec4<f32> { return vec4(level()); }";
    save(&mut game, "a.wgsl", marked.as_bytes());
    game.picture().assert_centre([0.5; 3]);

    save(&mut game, "a.wgsl", &open_case("reload_drop_import_before.wgsl"));
    game.picture().assert_centre(EMBER);
    project.write("a.wgsl", open_case("reload_drop_import_after.wgsl"));
    assert_goes_straight(&mut game, EMBER, GREEN);

    assert_eq!(
        save(&mut game, "a.wgsl", &open_case("import_cycle_root.wgsl")).diagnostics[0].code,
        Code::Cycle
    );
    assert!(
        game.diagnostics("a.wgsl")
            .contains("import_cycle_a.wgsl -> import_cycle_b.wgsl -> import_cycle_a.wgsl")
    );
    save(&mut game, "import_cycle_b.wgsl", b"fn from_b() -> f32 { return 0.75; }");
    game.picture().assert_centre([0.75; 3]);
    // The import turns round, which would be a loop in a graph that forgets nothing.
    project.write("import_cycle_a.wgsl", "fn base() -> f32 { return 0.125; }");
    project.write("import_cycle_b.wgsl", case("import_cycle_b.wgsl"));
    let root = String::from_utf8(open_case("import_cycle_root.wgsl")).unwrap();
    project.write("a.wgsl", root.replace("cycle_a", "cycle_b").replace("from_a", "from_b"));
    assert_goes_straight(&mut game, [0.75; 3], [0.25; 3]);
    project.write("import_cycle_a.wgsl", "fn base() -> f32 { return 0.5; }");
    assert_goes_straight(&mut game, [0.25; 3], [1.0; 3]);

    save(&mut game, "a.wgsl", &case("import_module_typo.wgsl"));
    let error = game.diagnostics("a.wgsl");
    assert!(
        error.contains("`bevy_pbr::forward_oi`")
            && error.contains("did you mean `bevy_pbr::forward_io`"),
        "{error}"
    );
    game.picture().assert_centre([1.0; 3]);
}

#[test]
fn imports_work_with_variants() {
    imports_work(|game, shaders| game.show(shaders));
}

#[test]
fn imports_work_where_bevy_composes() {
    imports_work(|game, shaders| game.show_2d(shaders));
}
