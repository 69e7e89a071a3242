//! Loops, switches and early exits take the paths that their languages say.

use bevy::render::render_resource::{CachedComputePipelineId, PipelineCache};
use bevy_shader_kiln::use_variants;
use shader_kiln::{Bake, Stage};
use wgpu::{BindGroupLayoutEntry, BindingType, BufferBindingType, BufferSize};

use super::{
    assemble, buffer, counting,
    programs::{self, RESULTS, Shader},
};
use crate::harness::{GREEN, Game, Project, RED, case, flat_glsl, flat_wgsl, storage_entry};

/// A buffer whose size is stated, which a pipeline needs for its SPIR-V to be passed through.
fn sized_entry(binding: u32, ty: BufferBindingType, floats: usize) -> BindGroupLayoutEntry {
    let min_binding_size = BufferSize::new(4 * floats as u64);
    let ty = BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size };
    BindGroupLayoutEntry { ty, ..storage_entry(binding) }
}

/// Queues a pipeline that reads four floats at binding 0 and writes [`RESULTS`] at binding 1.
fn queue(game: &Game, path: &str, has_variants: bool) -> CachedComputePipelineId {
    let entries = [
        sized_entry(0, BufferBindingType::Uniform, 4),
        sized_entry(1, BufferBindingType::Storage { read_only: false }, RESULTS),
    ];
    let mut descriptor = game.compute_descriptor(path, &entries);
    descriptor.entry_point = Some("main".into());
    descriptor.shader_defs.push("FROM_THE_PIPELINE".into());
    if has_variants {
        use_variants(&mut descriptor);
    }
    game.render_world().resource::<PipelineCache>().queue_compute_pipeline(descriptor)
}

/// What each shader writes, in a pipeline with or without `use_variants`.
fn run(game: &mut Game, shaders: &[(&str, bool)]) -> Vec<Vec<f32>> {
    let pipelines: Vec<_> =
        shaders.iter().map(|&(path, has_variants)| queue(game, path, has_variants)).collect();
    game.update();
    game.settle();
    let results = |pipeline| {
        let (mut given, mut found) = (counting(4), vec![-1.0; RESULTS]);
        game.dispatch(pipeline, &mut [(0, 0, buffer(&mut given)), (0, 1, buffer(&mut found))]);
        found
    };
    pipelines.into_iter().map(results).collect()
}

fn project_of(shaders: &[Shader]) -> Project {
    shaders.iter().fold(Project::warm(), |all, shader| all.with(&shader.path, &shader.contents))
}

#[track_caller]
fn assert_right(game: &mut Game, shaders: &[Shader], has_variants: bool) {
    let wanted: Vec<_> = shaders.iter().map(|shader| (&*shader.path, has_variants)).collect();
    let wrong: Vec<_> = (shaders.iter().zip(run(game, &wanted)))
        .filter(|(shader, found)| *found != shader.expected)
        .collect();
    if let Some((Shader { source, expected, .. }, found)) = wrong.first() {
        let paths: Vec<_> = wrong.iter().map(|(shader, _)| &shader.path).collect();
        panic!("{source}\nwrong: {paths:?}\nThe first gave {found:?}, not {expected:?}");
    }
}

#[test]
fn generated_programs_give_what_the_cpu_does() {
    let shaders = programs::shaders(4, Stage::Compute);
    assert_right(&mut project_of(&shaders).start(), &shaders, false);
}

/// With `use_variants` the driver gets SPIR-V that we have written, and without it Bevy gets WGSL.
#[test]
fn generated_programs_give_the_same_with_passthrough() {
    let shaders = programs::shaders(1, Stage::Compute);
    let project = project_of(&shaders);
    let mut game = project.launch().with_passthrough().start();
    for has_variants in [false, true] {
        assert_right(&mut game, &shaders, has_variants);
    }
}

#[test]
fn what_naga_would_get_wrong_is_drawn_right_at_the_start_and_after_a_save() {
    let text = |name: &str| String::from_utf8(case(&format!("control_flow/{name}"))).unwrap();
    let switch = text("switch_pair_and_fall.frag");
    let shaders = [
        ("switch.frag", switch.clone().into_bytes()),
        ("return.spv", assemble(&text("return_in_switch_in_loop_inlined.spvasm"))),
        ("variable.wgsl", text("wgsl_loop_var_zero.wgsl").into_bytes()),
    ];
    let edits = [
        ("saved.frag", flat_glsl(RED), switch),
        ("saved.wgsl", flat_wgsl(RED), text("wgsl_loop_var_zero.wgsl")),
    ];
    let project = Project::warm();
    shaders.iter().for_each(|(path, contents)| project.write(path, contents));
    edits.iter().for_each(|(path, before, _)| project.write(path, before));

    let mut game = project.start();
    for (path, _) in shaders {
        game.draw(path).assert_centre(GREEN);
    }
    for (path, _, after) in edits {
        let shown = game.show(game.fragment(path));
        game.picture().assert_centre(RED);
        game.edit(path, || project.write(path, &after));
        game.snap(shown).assert_centre(GREEN);
    }
}

const SUMS: &str = "struct Pair { left: f32, right: array<f32, 2> }
    fn sums(turns: f32) -> vec3f {
        var sums: vec3f;
        var turn: f32;
        loop {
            var pair: Pair;
            pair.right[1] += 1.0;
            sums.x += pair.right[1];
            for (var inner: f32; inner < 2.0; inner += 1.0) { sums.y += 1.0; }
            continuing {
                var<function> late: vec2f;
                late += 3.0;
                sums.z += late.y;
                turn += 1.0;
                break if turn == turns;
            }
        }
        return sums;
    }";

const WRITES_SUMS: &str = "@group(0) @binding(0) var<uniform> given: vec4f;
    @group(0) @binding(1) var<storage, read_write> found: vec4f;
    @compute @workgroup_size(1) fn main() {
        var total: f32;
        while total < given.w { var part: Pair; part.left += 2.0; total += part.left; }
        found = vec4(sums(given.w), total);
    }";

#[test]
fn a_wgsl_variable_is_zero_on_each_turn_by_every_route() {
    // A pipeline with no `use_variants` leaves the second for Bevy to compose, and the third must
    // stay text, since it counts the layers of a texture.
    let imports = "#ifdef FROM_THE_PIPELINE\n#endif\n#import game::sums::{Pair, sums}";
    let layers =
        "fn layers(pages: texture_2d_array<f32>) -> u32 { return textureNumLayers(pages); }
        @group(1) @binding(0) var pages: texture_2d_array<f32>;
        @fragment fn shade() -> @location(0) vec4f { return vec4f(f32(layers(pages))); }";
    let project = Project::warm()
        .with("sums.wgsl", format!("#define_import_path game::sums\n{SUMS}"))
        .with("plain.wgsl", format!("{SUMS}\n{WRITES_SUMS}"))
        .with("composed.wgsl", format!("{imports}\n{WRITES_SUMS}"))
        .with("text.wgsl", format!("{SUMS}\n{WRITES_SUMS}\n{layers}"));
    let pipelines = ["plain.wgsl", "composed.wgsl", "text.wgsl"]
        .map(|path| [(path, false), (path, true)])
        .concat();
    let counters_if_right = |mut game: Game| {
        for (found, pipeline) in run(&mut game, &pipelines).iter().zip(&pipelines) {
            assert_eq!(found[..4], [3.0, 6.0, 9.0, 4.0], "{pipeline:?}");
        }
        game.counters()
    };
    let first = counters_if_right(project.start());
    assert!(first.compiled >= 3 && first.composed_by_bevy >= 1, "{first:?}");
    assert!(counters_if_right(project.launch().with_passthrough().start()).cache_hits >= 3);

    let (pack, empty) = (project.root().join("a.pack"), Project::warm());
    Bake::new(project.assets()).write(&pack).unwrap();
    assert!(counters_if_right(empty.launch().with_pack(&pack).start()).pack_hits >= 2);
}
