//! From material pipelines being queued in a running game to their being ready to draw with.

use std::{
    collections::HashSet,
    fs,
    time::{Duration, Instant},
};

use bevy::{
    prelude::*,
    render::render_resource::{PipelineCache, PipelineDescriptor, RenderPipelineDescriptor},
    shader::ShaderDefVal,
};
use bevy_shader_kiln::{bench::GameName, use_variants};
use kiln_tests::{Launch, Project, View};

use crate::{forget_earlier_games, median, play_until, print_ratio};

const ROUNDS: usize = 5;

/// The material pipelines that stock Bevy uses for the scene, less those that repeat a variant.
fn material_pipelines(project: &Project) -> Vec<RenderPipelineDescriptor> {
    let mut game = project.launch().stock().start();
    for (view, msaa) in [(View::Forward, Msaa::Sample4), (View::Deferred, Msaa::Off)] {
        game.show_pbr(view);
        let camera = game.camera_3d();
        game.world().entity_mut(camera).insert(msaa);
        game.settle();
    }
    let is_material = |def: &ShaderDefVal| matches!(def, ShaderDefVal::UInt(name, _) if name == "MATERIAL_BIND_GROUP");
    let mut seen = HashSet::new();
    let all = game.render_world().resource::<PipelineCache>().pipelines();
    let render = all.filter_map(|cached| match &cached.descriptor {
        PipelineDescriptor::RenderPipelineDescriptor(descriptor) => Some(&**descriptor),
        _ => None,
    });
    let distinct = render.filter(|RenderPipelineDescriptor { vertex, .. }| {
        vertex.shader_defs.iter().any(is_material)
            && seen.insert((vertex.shader.id(), vertex.shader_defs.clone()))
    });
    distinct.cloned().collect()
}

/// Starts a game, lets it come to rest, and times the pipelines from then on.
fn measure(launch: Launch, pipelines: &[RenderPipelineDescriptor]) -> Duration {
    let has_plugin = launch.plugin.is_some();
    let mut game = launch.start();
    let mut pipelines = pipelines.to_vec();
    for descriptor in &mut pipelines {
        let fragment = descriptor.fragment.as_mut().map(|fragment| &mut fragment.shader);
        for shader in [&mut descriptor.vertex.shader].into_iter().chain(fragment) {
            *shader = game.load(&shader.path().expect("Bevy's shaders have paths").to_string());
        }
        if has_plugin {
            use_variants(descriptor);
        }
    }
    game.go_quiet();
    forget_earlier_games();

    let (start, cache) = (Instant::now(), game.render_world().resource::<PipelineCache>());
    let ids: Vec<_> =
        pipelines.into_iter().map(|descriptor| cache.queue_render_pipeline(descriptor)).collect();
    play_until(&mut game, |game| {
        let cache = game.render_world().resource::<PipelineCache>();
        ids.iter().all(|id| cache.get_render_pipeline(*id).is_some())
    });
    start.elapsed()
}

pub fn run() {
    let project = Project::new();
    let pipelines = material_pipelines(&project);
    assert!(pipelines.len() >= 24, "{}", pipelines.len());
    eprintln!("{} pipelines", pipelines.len());
    // A game of another name shares the modules, but knows nothing of the other's pipelines.
    let ours = |mut launch: Launch, game: &str| {
        launch.app.insert_resource(GameName(game.to_owned()));
        measure(launch, &pipelines)
    };
    let mut times: [Vec<Duration>; 6] = default();
    for _ in 0..ROUNDS {
        let _ = fs::remove_dir_all(project.cache());
        times[0].push(measure(project.launch().stock(), &pipelines));
        times[1].push(ours(project.launch(), "first"));
        times[2].push(ours(project.launch(), "first"));
        times[3].push(ours(project.launch(), "second"));
        let _ = fs::remove_dir_all(project.cache());
        times[4].push(ours(project.launch().with_passthrough(), "first"));
        times[5].push(ours(project.launch().with_passthrough(), "second"));
    }
    let [stock, ours @ ..] = times.map(median);
    let names = ["cold", "warm", "warm_unforeseen", "passthrough_cold", "passthrough_unforeseen"];
    for (name, time) in names.into_iter().zip(ours) {
        print_ratio(&format!("{name}_vs_stock"), stock, time);
    }
}
