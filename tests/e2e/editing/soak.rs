//! Random edits to a tree of shaders in a running game. `KILN_SOAK_EDITS` sets how many.

use std::{env, fs};

use bevy::{prelude::*, render::render_resource::PipelineCache};
use bevy_shader_kiln::ShaderState;
use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};

use crate::harness::{Game, Project, Shaders};

/// Each file, with `LEVEL` standing for a number from 0 to 1, and `SLOT` for a binding.
const TREE: [(&str, &str); 8] = [
    ("lib/base.glsl", "const float BASE = LEVEL;"),
    ("lib/base.wgsl", "fn base() -> f32 { return LEVEL; }"),
    ("lib/named.wgsl", "#define_import_path soak::named\n#import \"lib/base.wgsl\"::base\nfn named() -> f32 { return base() * LEVEL; }"),
    ("a.frag", "#version 450\n#include \"lib/base.glsl\"
        layout(set = MATERIAL_BIND_GROUP, binding = SLOT) uniform Look { vec4 tint; };
        layout(location = 0) out vec4 pixel;
        void main() { pixel = tint * vec4(BASE, LEVEL, 0.0, 1.0); }"),
    ("b.hlsl", "#include \"lib/base.glsl\"
        [[vk::binding(SLOT, MATERIAL_BIND_GROUP)]] cbuffer Look { float4 tint; };
        float4 main() : SV_Target { return tint * float4(0.0, LEVEL, 0.5, 1.0); }"),
    ("c.wgsl", "#import soak::named::named
        @group(#{MATERIAL_BIND_GROUP}) @binding(SLOT) var<uniform> tint: vec4<f32>;
        @fragment fn fragment() -> @location(0) vec4<f32> { return tint * vec4(named(), 0.0, LEVEL, 1.0); }"),
    ("d.wgsl", "#import \"lib/base.wgsl\"::base
        @group(#{MATERIAL_BIND_GROUP}) @binding(SLOT) var<uniform> tint: vec4<f32>;
        @fragment fn fragment() -> @location(0) vec4<f32> { return tint * vec4(LEVEL, base(), 1.0, 1.0); }"),
    ("d.vert", "#version 450\n#include \"lib/base.glsl\"
        layout(location = 0) in vec3 position;
        void main() { gl_Position = vec4(sign(position.xy) * (0.1 + 0.1 * BASE + 0.1 * LEVEL), 0.5, 1.0); }"),
];

fn good(text: &str, number: u32) -> String {
    text.replace("LEVEL", &format!("{:?}", (number % 1000) as f32 / 1000.0)).replace("SLOT", "0")
}

/// Each fragment shader twice: in place, and through variants. One more pair covers the middle.
fn start(project: &Project) -> Game {
    let mut game = project.start();
    for (column, path) in ["a.frag", "b.hlsl", "c.wgsl", "d.wgsl"].into_iter().enumerate() {
        for (y, use_variants) in [(-16.0, false), (16.0, true)] {
            let shown = game.show_2d(Shaders { use_variants, ..game.fragment(path) });
            let place = Transform::from_xyz(16.0 * column as f32 - 24.0, y, 0.0);
            game.world().entity_mut(shown).insert(place.with_scale(Vec3::new(0.25, 0.5, 1.0)));
        }
    }
    let middle = game.show_2d(game.stages("d.vert", "d.wgsl"));
    game.world().entity_mut(middle).insert(Transform::from_xyz(0.0, 0.0, 1.0));
    game.settle();
    game
}

fn edit(project: &Project, random: &mut TestRng) {
    let (path, text) = TREE[random.next_u32() as usize % TREE.len()];
    let (file, number) = (project.file(path), random.next_u32());
    match random.next_u32() % 10 {
        0 => project.write(path, &good(text, number)[..text.len() * 2 / 3]),
        1 => project.write(path, ""),
        2 => project.write(path, good(&text.replace("SLOT", "9"), number)),
        3 => drop(fs::remove_file(file)),
        4 => drop(fs::rename(&file, file.with_extension("away"))),
        _ => project.write(path, good(text, number)),
    }
}

/// Makes every file good, and waits for that to be seen.
fn mend(project: &Project, game: &mut Game, random: &mut TestRng) {
    game.edit("d.vert", || {
        TREE.iter().for_each(|(path, text)| project.write(path, good(text, random.next_u32())))
    });
    game.until("all are ready", |game| {
        game.kiln().is_settled()
            && game
                .kiln()
                .shaders()
                .all(|status| status.state == ShaderState::Ready && status.diagnostics.is_empty())
    });
    game.settle();
}

/// What must not grow: assets, pipelines, the modules that are held, and watched folders.
fn holdings(project: &Project, game: &mut Game) -> [usize; 4] {
    let pipelines = game.render_world().resource::<PipelineCache>().pipelines().count();
    let assets = game.world().resource::<Assets<Shader>>().len();
    [assets, pipelines, game.kiln().shaders().count(), watches(project)]
}

/// How many inotify watches this process has on the project's folders.
#[cfg(target_os = "linux")]
fn watches(project: &Project) -> usize {
    use std::os::unix::fs::MetadataExt;

    let root = format!(" ino:{:x} ", project.assets().metadata().unwrap().ino());
    let tables = fs::read_dir("/proc/self/fdinfo")
        .unwrap()
        .flatten()
        .flat_map(|file| fs::read_to_string(file.path()));
    tables
        .filter(|table| table.contains(&root))
        .map(|table| table.matches("inotify wd:").count())
        .sum()
}

#[cfg(not(target_os = "linux"))]
fn watches(_: &Project) -> usize {
    0
}

#[test]
fn random_edits_end_in_the_picture_of_a_fresh_start() {
    let edits: usize = env::var("KILN_SOAK_EDITS").map_or(100, |count| count.parse().unwrap());
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let project = TREE
        .iter()
        .fold(Project::new(), |project, (path, text)| project.with(path, good(text, 500)));
    let mut game = start(&project);
    let before = holdings(&project, &mut game);

    for done in 1..=edits {
        edit(&project, &mut random);
        for _ in 0..random.next_u32() % 4 {
            game.update();
            let frame = game.last_frame();
            let mut squares = [8, 24, 40, 56]
                .into_iter()
                .flat_map(|x| [frame.0[8 * 64 + x], frame.0[56 * 64 + x]]);
            assert!(
                squares.all(|pixel| pixel[..3] != [0; 3]),
                "an object is missing after edit {done}: {frame:?}"
            );
        }
        if done % 50 == 0 || done == edits {
            mend(&project, &mut game, &mut random);
            assert_eq!(holdings(&project, &mut game), before);
            let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
            println!(
                "{done} edits: {}",
                status.lines().find(|line| line.starts_with("RssAnon")).unwrap_or_default()
            );
        }
    }
    let last = game.picture();
    fs::remove_dir_all(project.cache()).unwrap();
    assert_eq!(last, start(&project).picture());
}
