//! A pipeline's `constants`, which set WGSL's overrides and specialization constants.

use bevy::{
    prelude::*,
    render::render_resource::{CachedComputePipelineId, ComputePipelineDescriptor},
};
use bevy_shader_kiln::ShaderPacksPlugin;
use shader_kiln::Bake;

use crate::harness::{Game, Project, storage_entry};

const OVERRIDES: &str = "@group(0) @binding(0) var<storage, read_write> cell: f32;
override scale: f32 = 2.0;
@id(7) override negates: bool = false;
override offset: f32;
@compute @workgroup_size(1) fn scaled() { cell *= select(scale, -scale, negates); }
@compute @workgroup_size(1) fn moved() { cell += offset; }";

const SPECIALIZED: &str = "#version 450
layout(binding = 0) buffer B { float cell; };
layout(constant_id = 3) const float scale = 2.0;
layout(constant_id = 7) const bool negates = false;
void main() { cell *= negates ? -scale : scale; }";

type Constants = &'static [(&'static str, f64)];

fn project() -> Project {
    let project = Project::new().with("a.comp", SPECIALIZED);
    project.write_as_is("a.wesl", OVERRIDES);
    project
}

fn queue(
    game: &mut Game,
    path: &str,
    entry: &'static str,
    constants: Constants,
) -> CachedComputePipelineId {
    game.queue_compute(ComputePipelineDescriptor {
        entry_point: Some(entry.into()),
        constants: constants.iter().map(|(key, value)| ((*key).into(), *value)).collect(),
        ..game.compute_descriptor(path, &[storage_entry(0)])
    })
}

/// Runs each case on the number 10. Stock Bevy has no GLSL.
fn assert_results(game: &mut Game, has_glsl: bool) {
    let cases: [(&str, &str, Constants, f32); 7] = [
        ("a.wesl", "scaled", &[], 20.0),
        ("a.wesl", "scaled", &[("scale", 0.5)], 5.0),
        ("a.wesl", "scaled", &[("scale", 3.0), ("7", 1.0)], -30.0),
        ("a.wesl", "moved", &[("offset", -1.25)], 8.75),
        ("a.comp", "main", &[], 20.0),
        ("a.comp", "main", &[("3", 0.5)], 5.0),
        ("a.comp", "main", &[("scale", 3.0), ("7", 1.0)], -30.0),
    ];
    for (path, entry, constants, expected) in cases {
        if has_glsl || path != "a.comp" {
            let pipeline = queue(game, path, entry, constants);
            assert_eq!(game.run(pipeline, &[10.0f32]), [expected], "{path} {constants:?}");
        }
    }
}

#[test]
fn constants_give_what_they_give_in_stock_bevy_from_source_cache_and_pack() {
    let project = project();
    assert_results(&mut project.launch().stock().start(), false);

    let (recording, pack) = (project.root().join("variants.ron"), project.root().join("a.pack"));
    let mut cold = project.launch().plugin(|plugin| plugin.with_recording(&recording)).start();
    assert_results(&mut cold, true);
    cold.go_quiet();
    drop(cold);
    let mut warm = project.start();
    assert_results(&mut warm, true);
    assert_eq!(warm.counters().compiled, 0);

    Bake::new(project.assets()).with_recording(&recording).write(&pack).unwrap();
    let shipped = Project::new();
    let mut game =
        shipped.launch().with_packs(ShaderPacksPlugin::default().with_file(&pack)).start();
    assert_results(&mut game, true);
    assert_eq!(game.counters().pack_misses, 0);
}

#[test]
fn a_missing_or_unknown_constant_is_named_and_the_game_goes_on() {
    let project = project();
    let mut game = project.start();
    let cases: [(&str, Constants, &str); 3] = [
        ("moved", &[], "`offset` has no default, and the pipeline gives it no value"),
        ("scaled", &[("scael", 1.0)], "the pipeline sets the constant `scael`"),
        ("scaled", &[("scale", f64::NAN)], "needs to be finite"),
    ];
    for (entry, constants, expected) in cases {
        let pipeline = queue(&mut game, "a.wesl", entry, constants);
        assert!(!game.is_built(pipeline));
        let errors = game.diagnostics("a.wesl");
        assert!(errors.contains(expected), "{errors}");
    }
}

#[test]
fn a_shader_that_is_left_to_bevy_gets_its_constants() {
    let project = project();
    let mut game = project.start();
    let mut shader = Shader::from_wesl(OVERRIDES, "in code");
    shader.import_path = bevy::shader::ShaderImport::Custom("named::by_hand".to_owned());
    let descriptor = ComputePipelineDescriptor {
        shader: game.add(shader),
        entry_point: Some("moved".into()),
        constants: vec![("offset".into(), 4.0)],
        ..game.compute_descriptor("a.wesl", &[storage_entry(0)])
    };
    let pipeline = game.queue_compute(descriptor);
    assert_eq!((game.run(pipeline, &[10.0f32]), game.counters().left_to_bevy), (vec![14.0], 1));
}
