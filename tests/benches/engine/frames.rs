//! The first complete frame, and an idle one.

use std::time::{Duration, Instant};

use bevy::prelude::*;
use kiln_tests::{Launch, Project, View};

use crate::{median, print_ratio};

const ROUNDS: usize = 5;
const MATERIALS: u16 = 1000;

/// The driver's own cache is warm in every run.
pub fn start() {
    let project = Project::new();
    let mut game = project.launch().stock().start();
    game.show_pbr(View::Forward);
    let complete = game.picture();
    drop(game);
    let measure = |launch: Launch| {
        let start = Instant::now();
        let mut game = launch.start();
        game.show_pbr(View::Forward);
        game.update();
        game.until("the frame is complete", |game| game.last_frame() == complete);
        start.elapsed()
    };
    measure(project.launch());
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
