//! The first complete frame, a material that is first shown in mid-game, and an idle frame.

use std::time::{Duration, Instant};

use bevy::prelude::*;
use kiln_tests::{Game, Launch, Project, View};

use crate::{forget_earlier_games, median, play_until, print_ratio};

const ROUNDS: usize = 7;
const MATERIALS: u16 = 1000;

/// A material of the game's that uses Bevy's lights. `colour` is a WGSL expression.
fn lit_shader(colour: &str) -> String {
    format!(
        "#import bevy_pbr::{{forward_io::VertexOutput, pbr_fragment, pbr_functions}}
        @fragment fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {{
            var surface = pbr_fragment::pbr_input_from_vertex_output(in, true, false);
            surface.material.base_color = vec4({colour}, 1.0);
            return pbr_functions::apply_pbr_lighting(surface);
        }}"
    )
}

fn project() -> Project {
    let unlit = "#import bevy_pbr::forward_io::VertexOutput
        @fragment fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
            return vec4(fract(in.uv * 3.0), 0.5, 1.0);
        }";
    Project::new()
        .with("stripes.wgsl", lit_shader("vec3(step(0.5, fract(in.uv.x * 4.0)), 0.5, 0.2)"))
        .with("rings.wgsl", lit_shader("vec3(0.2, fract(length(in.uv - 0.5) * 5.0), 0.8)"))
        .with("tiles.wgsl", unlit)
        .with("late.wgsl", lit_shader("vec3(in.uv, 0.1)"))
}

/// Shows a small square at one of four places along the bottom of the frame.
fn show_own_material(game: &mut Game, shader: &str, place: u8) {
    let square = game.show(game.fragment(shader));
    let at = Transform::from_xyz(f32::from(place) * 0.5 - 0.75, -0.88, 0.0);
    game.world().entity_mut(square).insert(at.with_scale(Vec3::splat(0.1)));
}

/// Bevy's PBR materials, and three of the game's own.
fn show_first_scene(game: &mut Game) {
    game.show_pbr(View::Forward);
    for (place, shader) in (0..).zip(["stripes.wgsl", "rings.wgsl", "tiles.wgsl"]) {
        show_own_material(game, shader, place);
    }
}

/// The driver's own cache is warm in every run.
pub fn start() {
    let project = project();
    let mut game = project.launch().start();
    show_first_scene(&mut game);
    let complete = game.picture();
    drop(game);
    let measure = |launch: Launch| {
        forget_earlier_games();
        let start = Instant::now();
        let mut game = launch.start();
        show_first_scene(&mut game);
        play_until(&mut game, |game| game.last_frame() == complete);
        let wait = start.elapsed();
        game.go_quiet();
        wait
    };
    measure(project.launch().stock());
    let [mut stock, mut cold, mut warm] = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        let _ = std::fs::remove_dir_all(project.cache());
        stock.push(measure(project.launch().stock()));
        cold.push(measure(project.launch()));
        warm.push(measure(project.launch()));
    }
    let [stock, cold, warm] = [stock, cold, warm].map(median);
    print_ratio("first_frame_cold_vs_stock", stock, cold);
    print_ratio("first_frame_warm_vs_stock", stock, warm);
}

/// From loading and spawning a material that an earlier run has used to the frame that shows it.
pub fn mid_game() {
    let project = project();
    let play = |launch: Launch| {
        forget_earlier_games();
        let mut game = launch.start();
        show_first_scene(&mut game);
        game.go_quiet();
        let start = Instant::now();
        show_own_material(&mut game, "late.wgsl", 3);
        (game, start)
    };
    let complete = play(project.launch()).0.picture();
    let measure = |launch: Launch| {
        let (mut game, start) = play(launch);
        play_until(&mut game, |game| game.last_frame() == complete);
        start.elapsed()
    };
    measure(project.launch().stock());
    let rounds =
        (0..ROUNDS).map(|_| (measure(project.launch().stock()), measure(project.launch())));
    let (stock, ours) = rounds.unzip();
    print_ratio("mid_game_vs_stock", median(stock), median(ours));
}

/// The difference between two whole frames is lost in their noise, so this times the plugin's own steps.
pub fn idle() {
    let project = Project::new();
    let mut game = project.start();
    game.show_pbr(View::Forward);
    let mesh = Mesh3d(game.add(Rectangle::new(0.01, 0.01)));
    for number in 0..MATERIALS {
        let material = game.add::<StandardMaterial>(Color::hsl(f32::from(number), 1.0, 0.5));
        game.world().spawn((mesh.clone(), MeshMaterial3d(material)));
    }
    game.settle();
    let clock = bevy_shader_kiln::bench::time_in_frames;
    let frames = (0..200).map(|_| {
        let before = clock();
        game.update();
        clock() - before
    });
    let idle: Duration = median(frames.collect());
    eprintln!("an idle frame with {MATERIALS} materials spends {idle:.1?} in the plugin");
}
