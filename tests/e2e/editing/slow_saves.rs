//! A save whose compile never ends is followed by one that is corrected.
#![cfg(target_os = "linux")]

use std::{fs, path::Path};

use bevy_shader_kiln::ShaderState;
use shader_kiln::{Compiler, MemoryFiles, Request};

use super::assert_goes_straight;
use crate::harness::{BLUE, GREEN, Game, Project, RED, flat_glsl, logged};

const NEVER_ENDS: &str = "// stall\nvoid main() {}";

/// A project whose GLSL goes to a script. That copies the SPIR-V that a shader's comment names, and
/// for [`NEVER_ENDS`] it notes its process id and sleeps.
fn project() -> Project {
    let project = Project::warm();
    for (name, colour) in [("red", RED), ("green", GREEN), ("blue", BLUE)] {
        let files = MemoryFiles::default().with("a.frag", flat_glsl(colour));
        let module = Compiler::default().compile(&Request::new("a.frag"), &files).result.unwrap();
        fs::write(project.root().join(name), module.spirv()).unwrap();
    }
    let script = r#"read -r _ word < "$1"
        if [ "$word" = stall ]; then echo $$ >> "$0/stalled"; exec sleep 3600; fi
        cp "$0/$word" "$2""#;
    let settings = format!(
        r#"(compilers: {{"script": (
            program: "sh", args: ["-c", {script:?}, {:?}, "{{input}}", "{{output}}"],
            languages: [Glsl], timeout_seconds: 3600,
        )}})"#,
        project.root()
    );
    project.with("kiln.ron", settings)
}

fn shader(colour: &str) -> String {
    format!("// {colour}\nvoid main() {{}}")
}

/// How many of the compilers that stalled are still running.
fn stalled(project: &Project) -> usize {
    let ids = fs::read_to_string(project.root().join("stalled")).unwrap_or_default();
    ids.lines().filter(|id| Path::new("/proc").join(id).exists()).count()
}

fn stall(game: &mut Game, project: &Project, path: &str) {
    project.write(path, NEVER_ENDS);
    game.until("the compiler has stalled", |_| stalled(project) > 0);
}

#[test]
fn a_corrected_save_shows_while_the_one_before_it_never_ends() {
    // 3D materials get variants, and 2D ones share their shaders' ids.
    for (path, is_3d) in [("stalls_3d.frag", true), ("stalls_2d.frag", false)] {
        let project = project().with(path, shader("red"));
        let mut game = project.start();
        let shaders = game.fragment(path);
        _ = if is_3d { game.show(shaders) } else { game.show_2d(shaders) };
        game.picture().assert_centre(RED);

        stall(&mut game, &project, path);
        game.until("it is logged", |_| logged(&format!("Still compiling {path} after 2 s")) > 0);
        game.last_frame().assert_centre(RED);
        project.write(path, shader("green"));
        assert_goes_straight(&mut game, RED, GREEN);
        assert_eq!(game.status(path).state, ShaderState::Ready);
        game.until("the compiler has been killed", |_| stalled(&project) == 0);

        // An undo brings back the files that are live.
        stall(&mut game, &project, path);
        project.write(path, shader("green"));
        game.picture().assert_centre(GREEN);
        game.until("the compiler has been killed", |_| stalled(&project) == 0);

        stall(&mut game, &project, path);
        drop(game);
        assert_eq!(stalled(&project), 0);
    }
}

#[test]
fn a_first_load_that_never_ends_is_corrected_and_holds_up_no_other() {
    let project = project().with("a.frag", NEVER_ENDS).with("other.frag", shader("red"));
    let mut game = project.start();
    let stalling = game.fragment("a.frag");
    game.until("the compiler has stalled", |_| stalled(&project) > 0);
    let other = game.show(game.fragment("other.frag"));
    game.until("the other is drawn", |game| game.last_frame().is(32, 32, RED));

    game.world().despawn(other);
    game.show(stalling);
    project.write("a.frag", shader("blue"));
    game.until("it is drawn", |game| game.last_frame().is(32, 32, BLUE));
    game.picture().assert_centre(BLUE);
    game.until("the compiler has been killed", |_| stalled(&project) == 0);
}
