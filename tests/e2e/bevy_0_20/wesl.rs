//! WESL's imports as they are edited, and what Bevy 0.20 makes of `.wgsl` files and older packs.

use std::path::Path;

use bevy::prelude::*;
use bevy_shader_kiln::{Code, ShaderState};

use crate::{
    editing::assert_goes_straight,
    harness::{BLUE, CASES, GREEN, Game, Project, RED, Shaders, flat_wgsl, rgb},
};

fn tone(colour: [f32; 3]) -> String {
    format!("fn tone() -> vec3f {{\n    return vec3({});\n}}", rgb(colour))
}

fn using(import: &str, colour: &str) -> String {
    format!(
        "{import}\n@fragment fn fragment() -> @location(0) vec4f {{ return vec4({colour}, 1.0); }}"
    )
}

fn imports_reload(show: fn(&mut Game, Shaders) -> Entity) {
    let project = Project::new()
        .with("fx/a.wesl", using("import package::lib::palette::tone;", "tone()"))
        .with("lib/palette.wesl", "import super::deep::tone;")
        .with("lib/deep.wesl", tone(RED));
    let mut game = project.start();
    let shaders = game.fragment("fx/a.wesl");
    show(&mut game, shaders);
    game.picture().assert_centre(RED);
    let save = |game: &mut Game, path: &str, text: String| {
        game.edit("fx/a.wesl", || project.write(path, text))
    };

    project.write("lib/deep.wesl", tone(GREEN));
    assert_goes_straight(&mut game, RED, GREEN);
    let status = save(&mut game, "lib/deep.wesl", tone(RED).replace("vec3(", "vec2("));
    let error = &status.diagnostics[0];
    assert_eq!(
        (status.state, &*error.file, error.span.as_ref().unwrap().line),
        (ShaderState::Failed, "lib/deep.wesl", 2)
    );
    game.picture().assert_centre(GREEN);

    // A path in the code is an import too, and its file may come later.
    let status = save(&mut game, "fx/a.wesl", using("", "super::late::tone()"));
    assert_eq!(status.diagnostics[0].code, Code::UnknownModule);
    project.write("fx/late.wesl", tone(BLUE));
    assert_goes_straight(&mut game, GREEN, BLUE);

    // Modules may import each other, but a name must be declared somewhere.
    project.write("fx/late.wesl", "fn tone() -> vec3f { return super::a::OWN; }");
    project.write("fx/a.wesl", using("const OWN = vec3f(1, 0, 0);", "super::late::tone()"));
    assert_goes_straight(&mut game, BLUE, RED);
    project.write("lib/deep.wesl", "import super::palette::tone;");
    let status =
        save(&mut game, "fx/a.wesl", using("import package::lib::palette::tone;", "tone()"));
    assert_eq!(status.diagnostics[0].code, Code::Cycle);

    save(
        &mut game,
        "fx/a.wesl",
        using("import bevy_pbr::forward_io::VertexOutput;", "VertexOutput().world_normal"),
    );
    let error = game.diagnostics("fx/a.wesl");
    assert!(error.contains("did you mean `bevy_pbr::render::forward_io`"), "{error}");
    game.picture().assert_centre(RED);

    // Bevy never looks for a module that a variant does not use.
    project.write("fx/a.wesl", using("@if(NEVER) import nowhere::at_all::thing;", "0.0, 1.0, 0.0"));
    assert_goes_straight(&mut game, RED, GREEN);
}

#[test]
fn imports_reload_in_a_3d_material() {
    imports_reload(|game, shaders| game.show(shaders));
}

#[test]
fn imports_reload_in_a_2d_material() {
    imports_reload(|game, shaders| game.show_2d(shaders));
}

#[test]
fn plain_wgsl_draws_and_one_for_bevy_0_19_says_what_to_do() {
    let project = Project::new();
    project.write_as_is("a.wgsl", flat_wgsl(GREEN));
    let mut game = project.start();
    let fragment = Some(game.app.world().resource::<AssetServer>().load("a.wgsl"));
    game.show(Shaders { fragment, ..default() });
    game.picture().assert_centre(GREEN);
    for (line, advice) in [
        ("#import bevy_pbr::forward_io::VertexOutput", "shader-kiln migrate"),
        ("import bevy_render::maths::PI;", "rename the file to `.wesl`"),
        ("#ifdef A\n#endif", "shader-kiln migrate"),
    ] {
        project.write_as_is("a.wgsl", format!("// A comment.\n{line}\n{}", flat_wgsl(RED)));
        game.until("the advice is given", |game| {
            let errors = &game.kiln().status("a.wgsl").unwrap().diagnostics;
            errors.first().is_some_and(|error| {
                error.to_string().contains(advice) && error.span.as_ref().unwrap().line == 2
            })
        });
        game.picture().assert_centre(GREEN);
    }
}

#[test]
fn a_pack_of_bevy_0_19_opens_and_its_shaders_are_named_as_misses() {
    let sample = Path::new(CASES).join("../../plugin/core/tests/stored/version_1");
    let project = Project::new();
    let mut game = project.launch().with_pack(&sample.join("shaders.pack")).start();
    assert!(game.paint(game.fragment("wide.frag")).is_error_look());
    assert!(game.kiln().pack_errors().is_empty());
    let error = game.diagnostics("wide.frag");
    assert!(error.contains("baked for Bevy 0.19, and the game has Bevy 0.20"), "{error}");
}

#[test]
fn a_module_that_is_made_in_code_is_imported_by_the_name_that_it_was_given() {
    let project = Project::new().with("a.wesl", using("import my_crate::tones::tone;", "tone()"));
    let mut game = project.start();
    let import_path = bevy::shader::ShaderImport::Custom("my_crate::tones".to_owned());
    let _module =
        game.add::<Shader>(Shader { import_path, ..Shader::from_wesl(tone(BLUE), "in code") });
    game.draw("a.wesl").assert_centre(BLUE);
}
