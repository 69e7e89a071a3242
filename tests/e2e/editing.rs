//! Shaders are edited while the game runs.

mod cost;
mod imports;
mod overlay;
mod saving;
mod slow_saves;
mod soak;

use std::fs;

use bevy::prelude::*;
use bevy_shader_kiln::{Code, ShaderState};

use crate::harness::{
    BLUE, GREEN, Game, Project, RED, Shaders, case, flat_glsl, flat_wgsl, in_dialect, logged, rgb,
};

const USES_HEADER: &str = "#version 450
#include \"colour.glsl\"
layout(location = 0) out vec4 pixel;
void main() { pixel = vec4(COLOUR, 1.0); }";

fn header(colour: [f32; 3]) -> String {
    format!("#define COLOUR vec3({})\n", rgb(colour))
}

/// Runs frames until one shows `after`. Every frame until then must show `before`.
#[track_caller]
pub fn assert_goes_straight(game: &mut Game, before: [f32; 3], after: [f32; 3]) {
    game.until("the colour has changed", |game| {
        let frame = game.last_frame();
        assert!(frame.is(32, 32, before) || frame.is(32, 32, after), "{frame:?}");
        frame.is(32, 32, after)
    });
    game.picture().assert_centre(after);
}

#[test]
fn a_broken_save_keeps_the_last_good_look() {
    let project = Project::warm().with("kept.wgsl", flat_wgsl(RED));
    let mut game = project.start();
    game.show(game.fragment("kept.wgsl"));
    let mut colour = RED;
    game.picture().assert_centre(colour);
    let faults = [
        ("reload_syntax_error.wgsl", Code::Source),
        ("reload_empty_file.wgsl", Code::Empty),
        ("reload_entry_point_missing.wgsl", Code::EntryPoint),
        ("error_validation_only.wgsl", Code::Source),
        ("import_module_typo.wgsl", Code::UnknownModule),
    ];
    for (name, code) in faults {
        let status = game.edit("kept.wgsl", || project.write("kept.wgsl", case(name)));
        assert_eq!(
            (status.state, status.in_use, status.diagnostics[0].code),
            (ShaderState::Failed, true, code)
        );
        game.picture().assert_centre(colour);

        let before = colour;
        colour.rotate_right(1);
        project.write("kept.wgsl", flat_wgsl(colour));
        assert_goes_straight(&mut game, before, colour);
        assert_eq!(game.status("kept.wgsl").diagnostics, []);
    }
    assert_eq!(logged(&in_dialect("kept.wgsl:5:29")), 1);

    // A variant that is first needed while the file is broken is made from the last good save.
    game.edit("kept.wgsl", || project.write("kept.wgsl", "broken"));
    let front = game.show(Shaders { defs: vec!["LATE".into()], ..game.fragment("kept.wgsl") });
    game.world().entity_mut(front).insert(Transform::from_xyz(0.0, 0.0, 1.0));
    game.picture().assert_centre(colour);
}

#[test]
fn an_include_is_followed_through_its_whole_life() {
    let project = Project::warm()
        .with("fx/a.frag", USES_HEADER)
        .with("kiln.ron", r#"(include_paths: ["lib"])"#)
        .with("other.frag", flat_glsl(BLUE));
    let path = "fx/a.frag";
    let mut game = project.start();
    game.draw("other.frag").assert_centre(BLUE);
    game.show(game.fragment(path));
    assert!(game.picture().is_error_look());
    assert_eq!(game.status(path).diagnostics[0].code, Code::Include);

    game.edit(path, || project.write("lib/colour.glsl", header(RED)));
    game.picture().assert_centre(RED);
    let compiled = game.counters().compiled;
    project.write("lib/colour.glsl", header(GREEN));
    assert_goes_straight(&mut game, RED, GREEN);
    assert_eq!(game.counters().compiled, compiled + 1);

    // One beside the shader shadows it.
    game.edit(path, || project.write("fx/colour.glsl", header(BLUE)));
    game.picture().assert_centre(BLUE);
    game.edit(path, || project.write("fx/colour.glsl", "\nvec3 broken = ;\n"));
    assert!(game.diagnostics(path).contains("fx/colour.glsl:2:"), "{}", game.diagnostics(path));
    game.edit(path, || fs::remove_file(project.assets().join("fx/colour.glsl")).unwrap());
    game.picture().assert_centre(GREEN);

    let rename =
        |from, to| fs::rename(project.assets().join(from), project.assets().join(to)).unwrap();
    assert_eq!(game.edit(path, || rename("lib", "moved")).state, ShaderState::Failed);
    game.picture().assert_centre(GREEN);
    assert_eq!(
        game.edit(path, || project.write("kiln.ron", r#"(include_paths: ["moved"])"#)).state,
        ShaderState::Ready
    );
}

#[test]
fn defs_follow_the_settings_the_meta_file_and_the_asset() {
    let shader = "@fragment fn fragment() -> @location(0) vec4<f32> { return vec4(f32(#LEVEL) / 4.0, 0.0, 0.0, 1.0); }";
    let meta = |level: u32| {
        format!(
            r#"(meta_format_version: "1.0", asset: Load(loader: "bevy_shader::shader::ShaderLoader",
                settings: (shader_defs: [UInt("LEVEL", {level})])))"#
        )
    };
    let project =
        Project::warm().with("a.wgsl", shader).with("kiln.ron", r#"(defs: {"LEVEL": 1})"#);
    let mut game = project.start();
    let shaders = game.fragment("a.wgsl");
    game.show(shaders.clone());
    game.picture().assert_centre([0.25, 0.0, 0.0]);
    game.edit("a.wgsl", || project.write("kiln.ron", r#"(defs: {"LEVEL": 2})"#));
    game.picture().assert_centre([0.5, 0.0, 0.0]);
    for level in [3, 4] {
        game.edit("a.wgsl", || project.write("a.wgsl.meta", meta(level)));
        game.picture().assert_centre([level as f32 / 4.0, 0.0, 0.0]);
    }
    project.write("a.wgsl", shader.replace("0.0, 0.0", "1.0, 0.0"));
    assert_goes_straight(&mut game, RED, [1.0, 1.0, 0.0]);

    let mut assets = game.world().resource_mut::<Assets<Shader>>();
    assets.get_mut(&shaders.fragment.unwrap()).unwrap().shader_defs =
        vec![bevy::shader::ShaderDefVal::UInt("LEVEL".into(), 0)];
    assert_goes_straight(&mut game, [1.0, 1.0, 0.0], GREEN);
}

#[test]
fn stages_that_change_together_swap_together() {
    let header = |location: u32, colour| {
        format!("#define AT layout(location = {location})\n{}", header(colour))
    };
    let vertex = "#version 450\n#include \"colour.glsl\"
        layout(location = 0) in vec3 position;
        AT out vec3 colour;
        void main() { colour = COLOUR; gl_Position = vec4(clamp(position.xy, -1.0, 1.0), 0.5, 1.0); }";
    let fragment = "#version 450\n#include \"colour.glsl\"
        AT in vec3 colour;
        layout(location = 0) out vec4 pixel;
        void main() { pixel = vec4(colour * COLOUR, 1.0); }";
    // 3D materials get variants, and 2D ones share their shaders' ids.
    for is_3d in [true, false] {
        let project = Project::warm()
            .with("a.vert", vertex)
            .with("a.frag", fragment)
            .with("colour.glsl", header(0, RED));
        let mut game = project.start();
        let shaders = game.stages("a.vert", "a.frag");
        _ = if is_3d { game.show(shaders) } else { game.show_2d(shaders) };
        game.picture().assert_centre(RED);
        project.write("colour.glsl", header(3, GREEN));
        assert_goes_straight(&mut game, RED, GREEN);

        game.edit("a.frag", || project.write("a.frag", format!("{fragment} broken")));
        game.edit("a.vert", || project.write("colour.glsl", header(5, BLUE)));
        assert!(
            game.diagnostics("a.vert").contains("waits for a.frag"),
            "{}",
            game.diagnostics("a.vert")
        );
        game.picture().assert_centre(GREEN);
        project.write("a.frag", fragment);
        assert_goes_straight(&mut game, GREEN, BLUE);
        assert_eq!(game.status("a.vert").diagnostics, []);
    }
}

#[test]
fn a_save_goes_live_only_if_every_variant_in_use_compiles() {
    let shader = |colour, extra: &str| {
        format!(
            "@fragment fn fragment() -> @location(0) vec4<f32> {{
            #ifdef EXTRA
                {extra}
            #endif
                return vec4({}, 1.0);
            }}",
            rgb(colour)
        )
    };
    let project = Project::warm().with("a.wgsl", shader(RED, ""));
    let mut game = project.start();
    for use_variants in [false, true] {
        let shaders = Shaders { use_variants, ..game.fragment("a.wgsl") };
        for (x, defs) in [(-32.0, vec![]), (32.0, vec!["EXTRA".into()])] {
            let shown = game.show_2d(Shaders { defs, ..shaders.clone() });
            game.world().entity_mut(shown).insert(Transform::from_xyz(
                x,
                if use_variants { 32.0 } else { -32.0 },
                0.0,
            ));
        }
    }
    let assert_all = |game: &mut Game, colour| {
        let picture = game.picture();
        [(8, 8), (56, 8), (8, 56), (56, 56)]
            .into_iter()
            .for_each(|(x, y)| picture.assert_at(x, y, colour));
    };
    assert_all(&mut game, RED);
    assert_eq!(
        game.edit("a.wgsl", || project.write("a.wgsl", shader(GREEN, "typo();"))).state,
        ShaderState::Failed
    );
    assert_all(&mut game, RED);
    game.edit("a.wgsl", || project.write("a.wgsl", shader(BLUE, "")));
    assert_all(&mut game, BLUE);
}

#[test]
fn a_copy_of_a_loaded_shader_has_its_own_defs_and_reloads() {
    let shader =
        |copied| format!("#ifdef COPY\n{}\n#else\n{}\n#endif", flat_wgsl(copied), flat_wgsl(RED));
    let project = Project::warm().with("a.wgsl", shader(GREEN));
    let mut game = project.start();
    let original = game.load::<Shader>("a.wgsl");
    game.settle();
    let mut copy = game.world().resource::<Assets<Shader>>().get(&original).unwrap().clone();
    copy.shader_defs.push("COPY".into());
    let fragment = Some(game.add(copy));
    game.show(Shaders { fragment, ..default() });
    game.picture().assert_centre(GREEN);
    project.write("a.wgsl", shader(BLUE));
    assert_goes_straight(&mut game, GREEN, BLUE);
}

#[test]
#[cfg(unix)]
fn includes_behind_linked_folders_are_followed() {
    let project = Project::warm()
        .with("a.frag", USES_HEADER.replace("colour.glsl", "real/colour.glsl"))
        .with("real/colour.glsl", header(RED));
    let link = |to: &std::path::Path, name| {
        std::os::unix::fs::symlink(to, project.assets().join(name)).unwrap()
    };
    ["alias", "second_alias"].into_iter().for_each(|name| link("real".as_ref(), name));
    let mut game = project.start();
    game.show(game.fragment("a.frag"));
    game.picture().assert_centre(RED);
    project.write("real/colour.glsl", header(GREEN));
    assert_goes_straight(&mut game, RED, GREEN);

    let outside = Project::warm().with("colour.glsl", header(BLUE));
    link(&outside.assets(), "late");
    project.write("a.frag", USES_HEADER.replace("colour.glsl", "late/colour.glsl"));
    assert_goes_straight(&mut game, GREEN, BLUE);
    outside.write("colour.glsl", header(RED));
    assert_goes_straight(&mut game, BLUE, RED);
}

#[test]
fn more_loads_than_may_wait_all_end_with_their_shaders() {
    let paths = Vec::from_iter((0..150).map(|n| format!("{n}.wgsl")));
    let project = paths.iter().fold(Project::warm(), |it, path| it.with(path, flat_wgsl(GREEN)));
    let mut game = project.start();
    let handles = Vec::from_iter(paths.iter().map(|path| game.load::<Shader>(path)));
    game.until("all have their text", |game| {
        let assets = game.world().resource::<Assets<Shader>>();
        let has_text = |shader: &Shader| shader.source.as_str() == flat_wgsl(GREEN);
        handles.iter().all(|handle| assets.get(handle).is_some_and(has_text))
    });
    game.draw("149.wgsl").assert_centre(GREEN);
}
