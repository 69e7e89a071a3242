//! With passthrough, which hands SPIR-V to the driver unread.

use bevy::{prelude::*, render::render_resource::AsBindGroup, shader::ShaderRef};

use crate::harness::{GREEN, Game, Paint2d, Project, RED, flat_glsl, storage_entry};

/// How many of the cache's entries are not modules. The forms that the driver was given are among them.
fn other_entries(project: &Project, game: &mut Game) -> usize {
    game.go_quiet();
    let modules = game.counters().compiled + game.counters().engine_compiled;
    project.cache().read_dir().unwrap().count().saturating_sub(modules)
}

#[derive(Asset, TypePath, AsBindGroup, Clone)]
struct Sparse {
    #[uniform(7)]
    unused: Vec4,
    #[uniform(100)]
    first: Vec4,
    #[uniform(105)]
    second: Vec4,
}

impl Material for Sparse {
    fn fragment_shader() -> ShaderRef {
        "spirv_sparse_bindings.spv".into()
    }
}

#[test]
fn a_shader_whose_buffer_may_be_too_short_is_left_for_wgpu_to_check() {
    let source = "#version 450\nlayout(binding = 0) buffer B { uint cells[4]; };\nvoid main() { cells[3] = 7; }";
    for (min_binding_size, goes_to_driver) in [(None, false), (wgpu::BufferSize::new(16), true)] {
        let project = Project::new().with("a.comp", source);
        let mut game = project.launch().with_passthrough().start();
        let before = other_entries(&project, &mut game);
        let ty = wgpu::BufferBindingType::Storage { read_only: false };
        let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size };
        let mut descriptor = game
            .compute_descriptor("a.comp", &[wgpu::BindGroupLayoutEntry { ty, ..storage_entry(0) }]);
        descriptor.entry_point = Some("main".into());
        bevy_shader_kiln::use_variants(&mut descriptor);
        let pipeline = game.queue_compute(descriptor);
        assert_eq!(game.run(pipeline, &[0u32; 4]), [0, 0, 0, 7]);
        assert_eq!(other_entries(&project, &mut game) > before, goes_to_driver);
    }
}

#[test]
fn every_kind_of_pipeline_draws_the_same_however_bevy_treats_spirv() {
    let textured = "#version 450
        layout(set = MATERIAL_BIND_GROUP, binding = 1) uniform sampler2D paint;
        layout(location = 2) in vec2 uv;
        layout(location = 0) out vec4 pixel;
        void main() { pixel = texture(paint, uv); }";
    let add =
        "#version 450\nlayout(binding = 9) buffer B { uint cell; };\nvoid main() { cell += 1; }";
    // `None` is a game that has not turned Bevy's feature on, and `false` one that has without ours.
    for ours in [None, Some(true), Some(false)] {
        let project = Project::new()
            .with_cases(&["spirv_sparse_bindings.spv", "layout_binding_missing.wgsl"])
            .with("named.wgsl", "@fragment fn shade2() -> @location(0) vec4<f32> { return vec4(0.0, 1.0, 0.0, 1.0); }")
            .with("edited.frag", flat_glsl(RED))
            .with("textured.frag", textured)
            .with("add.comp", add);
        let launch = || match ours {
            Some(ours) => {
                project.launch().with_passthrough().plugin(|it| it.with_passthrough(ours))
            }
            None => project.launch(),
        };
        let mut game =
            launch().start_with(|app| _ = app.add_plugins(MaterialPlugin::<Sparse>::default()));
        game.camera_3d();
        let before = other_entries(&project, &mut game);
        let sparse = Sparse {
            unused: Vec4::ZERO,
            first: Vec4::new(1.0, 0.5, 0.5, 1.0),
            second: Vec4::new(0.25, 1.0, 0.5, 1.0),
        };
        let parts = (
            Mesh3d(game.add(Rectangle::new(2.0, 2.0))),
            MeshMaterial3d::<Sparse>(game.add(sparse)),
        );
        let square = game.world().spawn(parts).id();
        game.snap(square).assert_centre([0.25, 0.5, 0.25]);
        // The cache holds what the driver was given, besides the modules.
        assert_eq!(other_entries(&project, &mut game) > before, ours == Some(true), "{ours:?}");

        game.draw("named.wgsl").assert_centre(GREEN);
        assert!(game.paint(game.fragment("layout_binding_missing.wgsl")).is_error_look());
        game.show(game.fragment("edited.frag"));
        game.picture().assert_centre(RED);
        game.edit("edited.frag", || project.write("edited.frag", flat_glsl(GREEN)));
        game.picture().assert_centre(GREEN);

        for use_variants in [false, true] {
            let mut descriptor = game.compute_descriptor("add.comp", &[storage_entry(9)]);
            descriptor.entry_point = Some("main".into());
            if use_variants {
                bevy_shader_kiln::use_variants(&mut descriptor);
            }
            let (pipeline, mut cell) = (game.queue_compute(descriptor), 41u32.to_ne_bytes());
            game.dispatch(pipeline, &mut [(0, 9, crate::harness::Bound::Buffer(&mut cell))]);
            assert_eq!(u32::from_ne_bytes(cell), 42);
        }
        drop(game);

        let mut game = launch().start();
        let texture = Some(game.quadrants());
        game.show_2d(Paint2d { texture, ..game.fragment("textured.frag").into() });
        let picture = game.picture();
        picture.assert_at(8, 8, RED);
        picture.assert_at(56, 8, GREEN);
    }
}
