//! How pipelines reach Bevy. Most of these fail if Bevy stops behaving as the plugin relies on.

use bevy::{
    asset::uuid_handle,
    prelude::*,
    render::{
        RenderApp, RenderStartup,
        render_resource::{
            CachedComputePipelineId, CachedPipelineState, ComputePipelineDescriptor, PipelineCache,
        },
    },
    shader::ShaderDefVal,
};
use bevy_shader_kiln::{Target, prelude::*};
use shader_kiln::{Compiler, MemoryFiles, Request};

use crate::harness::{
    BLUE, GREEN, Game, Launch, Project, RED, Shaders, flat_glsl, flat_wgsl, logged, storage_entry,
};

const ADDS: &str = "#version 450
layout(binding = 0) buffer B { uint cell; };
void main() {
#if AMOUNT == 13
    unlucky();
#endif
    cell += AMOUNT;
}";

/// These descriptors differ only in a def, so wgpu's descriptors for them are all the same.
fn adding(game: &Game, amount: u32) -> ComputePipelineDescriptor {
    let mut descriptor = game.compute_descriptor("add.comp", &[storage_entry(0)]);
    descriptor.shader_defs.push(ShaderDefVal::UInt("AMOUNT".into(), amount));
    descriptor
}

fn queue(game: &Game, descriptor: ComputePipelineDescriptor) -> CachedComputePipelineId {
    game.render_world().resource::<PipelineCache>().queue_compute_pipeline(descriptor)
}

fn spirv(path: &str, source: &str) -> Shader {
    let files = MemoryFiles::default().with(path, source);
    let module = Compiler::default().compile(&Request::new(path), &files).result.unwrap();
    Shader::from_spirv(module.spirv().to_vec(), path)
}

#[test]
fn pipelines_that_share_a_shader_each_get_their_own_defs_without_use_variants() {
    let project = Project::new().with("add.comp", ADDS);
    let mut game = project.start();
    let mut pipelines = Vec::new();
    // Each later batch has the earlier ones handed over again, and one pipeline does not compile.
    for batch in [1..12, 12..30, 30..31] {
        pipelines.extend(batch.map(|amount| (amount, queue(&game, adding(&game, amount)))));
        game.settle();
        for (amount, pipeline) in &pipelines {
            match amount {
                13 => assert!(!game.is_built(*pipeline)),
                _ => assert_eq!(game.run(*pipeline, &[100u32]), [100 + amount]),
            }
        }
    }
    assert_eq!(game.kiln().progress().failed, 2);
}

#[test]
fn a_misfit_takes_nothing_from_the_pipelines_that_share_its_shader() {
    let project = Project::new().with("add.comp", ADDS);
    let mut game = project.start();
    let good = game.queue_compute(adding(&game, 1));
    let layout = game.compute_descriptor("add.comp", &[storage_entry(2)]).layout;
    let misfit = game.queue_compute(ComputePipelineDescriptor { layout, ..adding(&game, 1) });
    assert!(!game.is_built(misfit));
    assert_eq!(game.run(good, &[1u32]), [2]);

    let later = game.queue_compute(adding(&game, 2));
    assert_eq!([good, later].map(|pipeline| game.run(pipeline, &[1u32])), [[2], [3]]);
    assert_eq!(game.status("add.comp").state, ShaderState::Rejected);
}

/// Bevy's own compute example panics on any error but a shader that is not loaded.
#[test]
fn a_pipeline_that_waits_is_only_ever_seen_as_queued() {
    let project = Project::new().with("add.comp", ADDS);
    let mut game = project.start();
    for amount in 1..4 {
        let pipeline = queue(&game, adding(&game, amount));
        // Bevy gives its cache one more turn in a camera's first frame.
        if amount == 3 {
            game.camera_2d();
        }
        game.until("it is built", |game| {
            let cache = game.render_world().resource::<PipelineCache>();
            let state = cache.get_compute_pipeline_state(pipeline);
            assert!(!matches!(state, CachedPipelineState::Err(_)), "{state:?}");
            game.is_built(pipeline)
        });
    }
}

#[test]
fn under_synchronous_compilation_a_pipeline_is_ready_in_the_frame_that_asks_for_it() {
    let project = Project::new().with("add.comp", ADDS);
    let mut game = Launch { is_synchronous: true, ..project.launch() }.start();
    let _shader = game.load::<Shader>("add.comp");
    game.settle();
    for amount in 1..4 {
        let pipeline = queue(&game, adding(&game, amount));
        game.update();
        assert_eq!(game.run(pipeline, &[100u32]), [100 + amount]);
    }
}

#[test]
fn a_cameras_first_frame_reaches_its_target_as_in_stock_bevy() {
    let project = Project::new();
    for launch in [project.launch().stock(), project.launch()] {
        let mut game = launch.start();
        game.settle();
        game.world().insert_resource(ClearColor(LinearRgba::GREEN.into()));
        game.camera_2d();
        game.update();
        game.last_frame().assert_centre(GREEN);
    }
}

#[test]
fn a_shader_that_another_crate_puts_in_bevys_cache_is_compiled_with_bevys_modules() {
    const SHADER: Handle<Shader> = uuid_handle!("5d1c0f6e-8a44-4d0b-9a55-3f0a7c1e2b90");
    let project = Project::new().with("add.comp", ADDS);
    let text = "#import bevy_render::maths::PI
            @group(0) @binding(0) var<storage, read_write> cell: u32;
            @compute @workgroup_size(1) fn main() { cell += u32(PI); }";
    let shader = project.shader(text, "no asset");
    let put_in_cache =
        move |mut cache: ResMut<PipelineCache>| cache.set_shader(SHADER.id(), shader.clone());
    let mut game = project.launch().start_with(|app| {
        app.sub_app_mut(RenderApp).add_systems(RenderStartup, put_in_cache);
    });
    game.settle();
    let pipeline =
        game.queue_compute(ComputePipelineDescriptor { shader: SHADER, ..adding(&game, 1) });
    assert_eq!(game.run(pipeline, &[1u32]), [4]);
}

#[test]
fn spirv_made_in_code_is_left_to_bevy_beside_a_stage_of_ours_and_is_named() {
    let project = Project::new().with("a.wgsl", flat_wgsl(BLUE));
    let mut game = project.start();
    let show = |fragment: Handle<Shader>, game: &mut Game, x: f32| {
        let shown = game.show_2d(Shaders { fragment: Some(fragment), ..default() });
        let place = Transform::from_xyz(x, 0.0, 0.0).with_scale(Vec3::new(0.25, 1.0, 1.0));
        game.world().entity_mut(shown).insert(place);
    };
    let in_code = game.add(spirv("made_in_code.frag", &flat_glsl(RED)));
    let broken = game.add(Shader::from_wgsl("@fragment fn broken(", "broken_in_code.wgsl"));
    show(in_code.clone(), &mut game, -24.0);
    show(broken, &mut game, -8.0);
    game.picture().assert_at(8, 32, RED);
    assert_eq!((game.counters().left_to_bevy, game.kiln().progress().failed), (1, 1));
    assert_eq!(logged("Only Bevy can compile made_in_code.frag"), 1);

    // This has the vertex shader that all three share handed over again.
    show(game.load("a.wgsl"), &mut game, 8.0);
    let picture = game.picture();
    [(8, RED), (24, [0.0; 3]), (40, BLUE)]
        .into_iter()
        .for_each(|(x, colour)| picture.assert_at(x, 32, colour));

    let green = spirv("made_in_code.frag", &flat_glsl(GREEN));
    game.world().resource_mut::<Assets<Shader>>().insert(&in_code, green).unwrap();
    game.picture().assert_at(8, 32, GREEN);
}

#[test]
fn wgsl_that_only_bevy_can_compose_gets_the_games_modules_as_they_change() {
    let module = |amount| {
        format!("#define_import_path game::amounts\nfn amount() -> u32 {{ return {amount}u; }}")
    };
    let project = Project::new().with("amounts.wgsl", module(1));
    let mut game = project.start();
    let _module = game.load::<Shader>("amounts.wgsl");
    let text = "#import game::amounts::amount
        @group(0) @binding(0) var<storage, read_write> cell: u32;
        @compute @workgroup_size(1) fn main() { cell += amount(); }";
    let mut shader = project.shader(text, "has more imports");
    #[cfg(not(bevy_0_20))]
    {
        shader.additional_imports.push(default());
        shader.additional_imports[0].import = "game::amounts".to_owned();
    }
    #[cfg(bevy_0_20)]
    {
        shader.import_path = bevy::shader::ShaderImport::AssetPath("/not/its/path".to_owned());
    }
    let descriptor = game.compute_descriptor("amounts.wgsl", &[storage_entry(0)]);
    let descriptor = ComputePipelineDescriptor { shader: game.add(shader), ..descriptor };
    let pipeline = game.queue_compute(descriptor);
    assert_eq!((game.run(pipeline, &[1u32]), game.counters().left_to_bevy), (vec![2], 1));

    game.edit("amounts.wgsl", || project.write("amounts.wgsl", module(5)));
    assert_eq!(game.run(pipeline, &[1u32]), [6]);
}

#[test]
fn a_wgsl_asset_keeps_its_source_and_imports_for_other_crates() {
    let text = |colour| {
        format!(
            "#import \"lib/a.wgsl\"::one\n#import bevy_render::maths::PI\nfn both() -> f32 {{ return one() * PI; }}\n{}",
            flat_wgsl(colour)
        )
    };
    let project = Project::new()
        .with("a.wgsl", text(RED))
        .with("lib/a.wgsl", "fn one() -> f32 { return 1.0; }");
    let mut game = project.start();
    let handle = game.load::<Shader>("a.wgsl");
    game.settle();
    for colour in [RED, GREEN] {
        if colour != RED {
            game.edit("a.wgsl", || project.write("a.wgsl", text(colour)));
        }
        let assets = game.app.world().resource::<Assets<Shader>>();
        let (ours, stock) = (assets.get(&handle).unwrap(), project.shader(&text(colour), "a.wgsl"));
        assert_eq!(
            (ours.source.as_str(), &ours.import_path),
            (stock.source.as_str(), &stock.import_path)
        );
        assert!(
            ours.imports.len() == stock.imports.len()
                && stock.imports.iter().all(|import| ours.imports.contains(import))
        );
        let imported = assets.get(&ours.file_dependencies[0]).unwrap();
        assert_eq!(imported.import_path, project.shader("", "lib/a.wgsl").import_path);
        assert!(imported.source.as_str().contains("fn one()"));
    }
}

#[test]
fn a_status_is_found_by_handle_and_through_reflection() {
    let project = Project::new().with("a.frag", flat_glsl(GREEN));
    let profile = project.root().join("small gpu.ron");
    std::fs::write(&profile, Target::built_in("webgpu").unwrap().to_profile()).unwrap();
    let narrow_to = Some(Target::from_file(profile).unwrap());
    let mut game =
        project.launch().plugin(|plugin| ShaderKilnPlugin { narrow_to, ..plugin }).start();
    game.draw("a.frag").assert_centre(GREEN);
    let handle = game.load::<Shader>("a.frag");
    assert_eq!(game.kiln().status_of(&handle), Some(&game.status("a.frag")));
    assert_eq!(game.kiln().status_of(&Handle::default()), None);
    assert_eq!(game.kiln().path::<usize>("counters.compiled"), Ok(&game.counters().compiled));
    let registry = game.world().resource::<AppTypeRegistry>().read();
    assert!(registry.get_with_short_type_path("ShaderStatus").is_some());
}
