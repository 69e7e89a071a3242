//! Generated shaders compute the same as their compiler wrote them, legalized, cached and packed.

use std::fs;

use bevy::render::{render_resource::PipelineCache, renderer::RenderQueue};
use proptest::{
    prelude::*,
    strategy::ValueTree,
    test_runner::{RngAlgorithm, TestRng, TestRunner},
};
use shader_kiln::{Bake, Compiler, Folder, Request};
use wgpu::util::DeviceExt;

use crate::harness::{Game, Project, read_back, storage_entry};

const SHADERS: usize = 12;
const RESULTS: usize = 8;

/// Each takes two `uint`s and gives one, by way of something that the legalizer rewrites.
const FUNCTIONS: &[&str] = &[
    "uint high, low; umulExtended(a, b, high, low); return high ^ low;",
    "int high, low; imulExtended(int(a), int(b), high, low); return uint(high - low);",
    "uint carry, sum = uaddCarry(a, b, carry); return sum + carry * 77u;",
    "uint borrow, rest = usubBorrow(a, b, borrow); return rest ^ borrow;",
    "return uint(bitfieldExtract(int(a), int(b % 16u), int(b % 17u)));",
    "return bitfieldInsert(a, b, int(a % 16u), int(b % 17u));",
    "return uint(max(int(a), int(b)) >> (b % 32u)) + uint(findMSB(int(a)));",
    "float whole, part = modf(float(a % 4096u) / 16.0 - float(b % 300u), whole); return uint(int(whole * 7.0 + part * 16.0));",
    "int power; float part = frexp(float(a % 65536u) * float(b % 4u), power); return uint(part * 65536.0) + uint(power);",
    "return uint(isnan(uintBitsToFloat(a | 0x7f800000u))) + uint(isinf(uintBitsToFloat(b & 0xff800000u))) * 2u + b;",
    "switch (a % 5u) { case 1: b += 3u; default: b *= 5u; case 3: b ^= a; break; case 4: b--; } return b;",
    "return floatBitsToUint(turns[a % 2u][b % 2u].y) ^ floatBitsToUint(rows[b % 2u][a % 3u]) ^ a;",
    "return uint(outerProduct(vec2(a % 9u, 2), vec2(3, b % 9u))[1].x) + b * uint(SCALED);",
];

fn shader() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![
        (0..8).prop_map(|n| format!("given[{n}]")),
        any::<u32>().prop_map(|n| format!("{n}u"))
    ];
    let call = leaf.prop_recursive(4, 12, 2, |inner| {
        (0..FUNCTIONS.len(), inner.clone(), inner).prop_map(|(n, a, b)| format!("f{n}({a}, {b})"))
    });
    proptest::collection::vec(call, RESULTS).prop_map(|calls| {
        let functions = String::from_iter(FUNCTIONS.iter().enumerate().map(|(n, body)| format!("uint f{n}(uint a, uint b) {{ {body} }}\n")));
        let body = String::from_iter(calls.iter().enumerate().map(|(n, call)| format!("found[{n}] = {call};\n")));
        format!(
            "#version 450
            layout(constant_id = 0) const int BASE = 3;
            const int SCALED = BASE * 2 + 1;
            layout(binding = 0, std140) buffer B {{ uint found[{RESULTS}], given[8]; mat2 turns[2]; layout(row_major) mat2x3 rows; }};
            {functions}void main() {{\n{body}}}"
        )
    })
}

/// Runs SPIR-V that neither naga nor the legalizer has seen.
#[expect(unsafe_code, reason = "wgpu cannot check such a module")]
fn run_on_the_driver(game: &Game, spirv: &[u32], input: &[u32]) -> Vec<u32> {
    let (bevys, queue) = (game.device(), game.render_world().resource::<RenderQueue>());
    let device = bevys.wgpu_device();
    let source = wgpu::ShaderModuleDescriptorPassthrough {
        spirv: Some(spirv.into()),
        #[cfg(bevy_0_20)]
        entry_points: vec![wgpu::PassthroughShaderEntryPoint {
            name: "main".into(),
            workgroup_size: (0, 0, 0),
        }]
        .into(),
        ..Default::default()
    };
    // SAFETY: glslang wrote it, for the layout below.
    let module = unsafe { device.create_shader_module_passthrough(source) };
    let group = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &[storage_entry(0)],
    });
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(&group)],
        ..Default::default()
    });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: Some(&layout),
        module: &module,
        entry_point: Some("main"),
        compilation_options: Default::default(),
        cache: None,
    });
    let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
    let buffer = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents: bytemuck::cast_slice(input),
        usage,
    });
    let entries = [wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }];
    let bound = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &group,
        entries: &entries,
    });
    bytemuck::pod_collect_to_vec(&read_back(&bevys, queue, buffer.size(), |encoder, to| {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &bound, &[]);
        pass.dispatch_workgroups(1, 1, 1);
        drop(pass);
        encoder.copy_buffer_to_buffer(&buffer, 0, to, 0, None);
    }))
}

#[test]
fn generated_shaders_compute_the_same_by_every_route() {
    let mut runner = TestRunner::new_with_rng(
        Default::default(),
        TestRng::from_seed(RngAlgorithm::ChaCha, &[3; 32]),
    );
    let paths = Vec::from_iter((0..SHADERS).map(|n| format!("{n}.comp")));
    let project = paths.iter().fold(Project::warm(), |it, path| {
        it.with(path, shader().new_tree(&mut runner).unwrap().current())
    });
    let input = Vec::from_iter((0..96).map(|_| runner.rng().next_u32()));

    let (game, files) =
        (project.launch().stock().with_passthrough().start(), Folder::new(project.assets()));
    let expected = Vec::from_iter(paths.iter().map(|path| {
        run_on_the_driver(
            &game,
            &Compiler::default().spirv_as_written(&Request::new(path), &files).unwrap(),
            &input,
        )
    }));
    assert!(expected.iter().all(|output| *output != input));
    let agrees = |mut game: Game| {
        let queue = |path: &String| {
            game.render_world()
                .resource::<PipelineCache>()
                .queue_compute_pipeline(game.compute_descriptor(path, &[storage_entry(0)]))
        };
        let pipelines = Vec::from_iter(paths.iter().map(queue));
        game.update();
        game.settle();
        for ((pipeline, expected), path) in pipelines.into_iter().zip(&expected).zip(&paths) {
            assert_eq!(
                game.run(pipeline, &input),
                *expected,
                "{}",
                fs::read_to_string(project.file(path)).unwrap()
            );
        }
        game.counters()
    };
    assert!(agrees(project.start()).compiled >= SHADERS);
    assert!(agrees(project.start()).cache_hits >= SHADERS);

    let (pack, empty) = (project.root().join("a.pack"), Project::warm());
    Bake::new(project.assets()).write(&pack).unwrap();
    assert_eq!(agrees(empty.launch().with_pack(&pack).start()).pack_hits, SHADERS);
}
