//! Shadertoy projects that have several tabs.

use bevy::prelude::*;
use bevy_shader_kiln::shadertoy::{ShadertoyPlayer, ShadertoyPlugin};

use super::faultless_picture;
use crate::harness::{BLUE, GREEN, Game, Launch, Project, RED, SIZE};

const PROJECT: &str = r#"(
    common: "common.glsl",
    buffer_a: (shader: "a.glsl", channels: {0: (source: Buffer(A), nearest: true)}),
    buffer_b: (shader: "b.glsl", channels: {1: (source: Buffer(A))}),
    buffer_c: (shader: "c.glsl", channels: {0: (source: Buffer(B))}),
    buffer_d: (shader: "d.glsl", channels: {0: (source: Buffer(C))}),
    image: (shader: "image.glsl", channels: {
        0: (source: Buffer(D)),
        1: (source: Cube(["red.png", "red.png", "blue.png", "red.png", "red.png", "red.png"]), nearest: true),
        2: (source: Texture("tall.png"), nearest: true),
    }),
)"#;

/// It counts frames, far outside the range of a colour, and only its first frame sets it up.
const COUNTER: &str = "void mainImage(out vec4 c, in vec2 p) {
    c = iFrame == 0 ? vec4(START, p.y, 0, 0) : texelFetch(iChannel0, ivec2(p), 0) + vec4(1, 0, 0, 0);
}";

/// Each third of the picture shows one channel. The last is drawn only in the first frames.
const IMAGE: &str = "void mainImage(out vec4 c, in vec2 p) {
    vec2 uv = p / iResolution.xy;
    if (uv.x > 0.66 && iFrame > 2) discard;
    vec4 state = texture(iChannel0, uv);
    bool isRight = abs(state.x - START - float(iFrame) - 3.0) < 0.1 && abs(state.y - p.y) < 0.1;
    c = isRight && iFrame > 2 ? vec4(0, 1, 0, 1) : vec4(1, 0, 0, 1);
    if (uv.x > 0.33) c = texture(iChannel1, vec3(0, uv.y - 0.5, 0.01));
    if (uv.x > 0.66) c = texture(iChannel2, uv);
}";

pub(super) fn project() -> Project {
    let add_one = |channel: u8| {
        format!(
            "void mainImage(out vec4 c, in vec2 p) {{ c = plusOne(iChannel{channel}, p / iResolution.xy); }}"
        )
    };
    let common = "#define START -100.0
        vec4 plusOne(sampler2D from, vec2 uv) { return texture(from, uv) + vec4(1, 0, 0, 0); }";
    let project = Project::new()
        .with("toy/shadertoy.ron", PROJECT)
        .with("toy/common.glsl", common)
        .with("toy/a.glsl", COUNTER)
        .with("toy/b.glsl", add_one(1))
        .with("toy/c.glsl", add_one(0))
        .with("toy/d.glsl", add_one(0))
        .with("toy/image.glsl", IMAGE);
    add_images(&project);
    project
}

pub(super) fn add_images(project: &Project) {
    let folder = project.assets().join("toy");
    std::fs::create_dir_all(&folder).unwrap();
    let images: [(&str, &[u8]); 3] =
        [("red", &[255, 0, 0]), ("blue", &[0, 0, 255]), ("tall", &[0, 255, 0, 0, 0, 255])];
    for (name, texels) in images {
        let (file, height) = (folder.join(format!("{name}.png")), texels.len() as u32 / 3);
        image::save_buffer(file, texels, 1, height, image::ColorType::Rgb8).unwrap();
    }
}

/// Plays the project on a sprite, and judges the picture.
pub(super) fn play(launch: Launch) -> Game {
    let mut game = launch.start_with(|app| _ = app.add_plugins(ShadertoyPlugin::default()));
    game.camera_2d();
    let (project, world) = (game.load("toy/shadertoy.ron"), game.world());
    let player = ShadertoyPlayer::new(project, UVec2::splat(SIZE), &mut world.resource_mut());
    world.spawn((Sprite::from_image(player.image().clone()), player));
    let picture = faultless_picture(&mut game);
    let of_buffers = [(8, 8, GREEN), (8, 56, GREEN)];
    let of_images = [(32, 8, BLUE), (32, 56, RED), (56, 8, GREEN), (56, 56, BLUE)];
    for (x, y, colour) in of_buffers.into_iter().chain(of_images) {
        picture.assert_at(x, y, colour);
    }
    game
}

#[test]
fn a_project_with_a_common_tab_four_buffers_and_a_cube_runs_and_reloads() {
    let project = project();
    let mut game = play(project.launch());
    let edited = IMAGE.replace("vec4(0, 1, 0, 1)", "vec4(0, 0, 1, 1)");
    game.edit("toy/image.glsl", || project.write("toy/image.glsl", edited));
    faultless_picture(&mut game).assert_at(8, 8, BLUE);

    project.write("toy/shadertoy.ron", PROJECT.replace("blue.png", "red.png"));
    game.until("the cube has its new face", |game| game.last_frame().is(32, 8, RED));
}
