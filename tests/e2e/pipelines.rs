//! A shader that does not fit its GPU or its pipeline is refused, and the game runs on.

use bevy::{
    core_pipeline::fullscreen_material::FullscreenMaterialPlugin,
    prelude::*,
    render::{
        error_handler::{RenderErrorHandler, RenderErrorPolicy},
        render_resource::{AsBindGroup, ShaderType},
        settings::WgpuSettings,
        storage::ShaderBuffer,
    },
    shader::{ShaderDefVal, ShaderRef},
};
use bevy_shader_kiln::{Code, ErrorLook, Settings, Severity, ShaderState, Target};

use crate::harness::{
    Effect, GREEN, Game, Project, RED, Shaders, case, flat_wgsl, in_dialect, logged, storage_entry,
};

const MISFITS: [(&str, &[&str]); 4] = [
    ("layout_binding_missing.wgsl", &["`rim`", "binding 7", ":3:"]),
    ("layout_old_material_group.wgsl", &["`tint`", "group 2"]),
    ("layout_struct_too_big.wgsl", &["`look`", "32", "16"]),
    ("layout_varying_mismatch.wgsl", &["`wetness`", "12"]),
];

#[track_caller]
fn assert_rejected(game: &Game, path: &str, words: &[&str]) {
    let text = game.diagnostics(path);
    assert_eq!(game.status(path).state, ShaderState::Rejected, "{path}: {text}");
    assert!(words.iter().all(|word| text.contains(word)), "{text} lacks one of {words:?}");
}

#[test]
fn a_misfit_is_refused_on_first_load_and_on_reload() {
    let project =
        Project::warm().with_cases(&MISFITS.map(|(path, _)| path)).with("a.wgsl", flat_wgsl(GREEN));
    let mut game = project.start();
    for (path, words) in MISFITS {
        assert!(game.paint(game.fragment(path)).is_error_look(), "{path}");
        assert_rejected(&game, path, words);
    }
    assert!(game.take_changes().iter().any(|status| status.state == ShaderState::Rejected));
    assert_eq!(game.counters().rejected, MISFITS.len());

    game.show(game.fragment("a.wgsl"));
    game.settle();
    for (path, words) in MISFITS {
        assert!(game.edit("a.wgsl", || project.write("a.wgsl", case(path))).in_use);
        assert_rejected(&game, "a.wgsl", words);
        game.picture().assert_centre(GREEN);
    }
}

#[test]
fn a_misfit_is_refused_in_2d_ui_and_compute() {
    let misfit = "@group(#{MATERIAL_BIND_GROUP}) @binding(1) var<uniform> rim: vec4<f32>;
        @fragment fn fragment() -> @location(0) vec4<f32> { return rim; }";
    let add = |binding| {
        format!(
            "#version 450\nlayout(binding = {binding}) buffer B {{ uint cell; }};\nvoid main() {{ cell += 1; }}"
        )
    };
    let project =
        Project::warm().with("2d.wgsl", misfit).with("ui.wgsl", misfit).with("add.comp", add(4));
    let mut game = project.start();
    for path in ["2d.wgsl", "ui.wgsl"] {
        let shaders = game.fragment(path);
        let shown = if path == "2d.wgsl" { game.show_2d(shaders) } else { game.show_ui(shaders) };
        assert!(game.picture().is_error_look(), "{path}");
        assert_rejected(&game, path, &["`rim`", "texture"]);
        game.edit(path, || project.write(path, flat_wgsl(GREEN)));
        game.picture().assert_centre(GREEN);
        game.edit(path, || project.write(path, misfit));
        assert_rejected(&game, path, &["`rim`"]);
        game.snap(shown).assert_centre(GREEN);
    }

    let pipeline = game.queue_compute(game.compute_descriptor("add.comp", &[storage_entry(0)]));
    assert!(!game.is_built(pipeline));
    assert_rejected(&game, "add.comp", &["binding 4"]);
    game.edit("add.comp", || project.write("add.comp", add(0)));
    assert!(game.is_built(pipeline));
    game.edit("add.comp", || project.write("add.comp", add(5)));
    assert_rejected(&game, "add.comp", &["binding 5"]);
    assert_eq!(game.run(pipeline, &[1u32]), [2]);
}

#[test]
fn a_misfit_effect_leaves_the_picture_alone() {
    let effect = |binding| {
        format!(
            "#version 450
            layout(set = 0, binding = {binding}) uniform Effect {{ vec4 tint; }};
            layout(location = 0) out vec4 pixel;
            void main() {{ pixel = tint; }}"
        )
    };
    let project = Project::warm().with("effect.frag", effect(3)).with("a.wgsl", flat_wgsl(GREEN));
    let mut game = project
        .launch()
        .start_with(|app| _ = app.add_plugins(FullscreenMaterialPlugin::<Effect>::default()));
    let camera = game.camera_3d();
    game.world().entity_mut(camera).insert(Effect { tint: Vec3::from(RED).extend(1.0) });
    game.show(game.fragment("a.wgsl"));
    game.picture().assert_centre(GREEN);
    assert_rejected(&game, "effect.frag", &["binding 3"]);
    for binding in [2, 3] {
        game.edit("effect.frag", || project.write("effect.frag", effect(binding)));
        game.picture().assert_centre(RED);
    }
}

#[test]
fn a_later_pipeline_that_does_not_fit_a_shader_in_use_does_not_quit_the_game() {
    let project = Project::warm().with_cases(&["glsl_compute_minimal.comp"]);
    let path = "glsl_compute_minimal.comp";
    let mut game = project.start();
    assert_eq!(game.compute(path, &[1f32; 32]), [2.0; 32]);

    // With variants it is checked before it is created, and the first pipeline keeps its shader.
    let mut descriptor = game.compute_descriptor(path, &[storage_entry(1)]);
    bevy_shader_kiln::use_variants(&mut descriptor);
    let pipeline = game.queue_compute(descriptor);
    assert!(!game.is_built(pipeline) && game.status(path).in_use);

    let pipeline = game.queue_compute(game.compute_descriptor(path, &[storage_entry(2)]));
    assert!(!game.is_built(pipeline));
    assert_rejected(&game, path, &["binding 0"]);
}

#[derive(Asset, TypePath, AsBindGroup, Clone)]
struct Stored {
    #[storage(0, read_only)]
    colours: Handle<ShaderBuffer>,
}

impl Material for Stored {
    fn fragment_shader() -> ShaderRef {
        bevy::asset::AssetPath::from(in_dialect("stored.wgsl")).into()
    }
}

#[derive(Resource, Default)]
struct GameErrors(Vec<String>);

#[test]
fn an_error_at_draw_time_rolls_back_and_other_errors_reach_the_game() {
    let reads = |count: u32| {
        format!(
            "@group(3) @binding(0) var<storage> colours: array<vec4<f32>, {count}>;
            @fragment fn fragment() -> @location(0) vec4<f32> {{ return colours[{count} - 1]; }}"
        )
    };
    let project = Project::warm().with("stored.wgsl", reads(3));
    let mut game = project.launch().start_with(|app| {
        app.add_plugins(MaterialPlugin::<Stored>::default()).init_resource::<GameErrors>();
        app.insert_resource(RenderErrorHandler(|error, world, _| {
            world.resource_mut::<GameErrors>().0.push(error.description.clone());
            RenderErrorPolicy::Ignore
        }));
    });
    // Bevy's light clustering does not always survive an error in a camera's first frames.
    game.camera_3d();
    game.settle();
    let colours = game.add(ShaderBuffer::from(
        [RED, GREEN].map(|colour| Vec3::from(colour).extend(1.0)).to_vec(),
    ));
    let parts = (
        Mesh3d(game.add(Rectangle::new(2.0, 2.0))),
        MeshMaterial3d::<Stored>(game.add(Stored { colours })),
    );
    game.world().spawn(parts);
    assert!(game.picture().is_error_look());
    assert_rejected(&game, "stored.wgsl", &["`colours`", "48", "32"]);

    game.edit("stored.wgsl", || project.write("stored.wgsl", reads(2)));
    game.picture().assert_centre(GREEN);
    game.edit("stored.wgsl", || project.write("stored.wgsl", reads(4)));
    game.picture().assert_centre(GREEN);
    assert_rejected(&game, "stored.wgsl", &["`colours`", "64", "32"]);
    game.edit("stored.wgsl", || project.write("stored.wgsl", reads(1)));
    game.picture().assert_centre(RED);
    assert_eq!(game.world().resource::<GameErrors>().0, [""; 0]);

    let usage = wgpu::BufferUsages::empty();
    game.device().create_buffer(&wgpu::BufferDescriptor {
        label: Some("not ours"),
        size: 4,
        usage,
        mapped_at_creation: false,
    });
    game.settle();
    let errors = &game.world().resource::<GameErrors>().0;
    assert!(errors.len() == 1 && errors[0].contains("not ours"), "{errors:?}");
}

#[test]
fn an_error_at_draw_time_rolls_back_every_pipeline_that_shares_the_shader() {
    let adds = |count: u32| {
        format!(
            "@group(0) @binding(0) var<storage, read_write> cells: array<u32, {count}>;
            @compute @workgroup_size(1) fn main() {{ cells[{count} - 1] += #{{AMOUNT}}; }}"
        )
    };
    let project = Project::warm().with("add.wgsl", adds(1));
    let mut game = project.start();
    let pipelines = Vec::from_iter((1..=8).map(|amount| {
        let mut descriptor = game.compute_descriptor("add.wgsl", &[storage_entry(0)]);
        descriptor.shader_defs.push(ShaderDefVal::UInt("AMOUNT".into(), amount));
        game.queue_compute(descriptor)
    }));
    game.edit("add.wgsl", || project.write("add.wgsl", adds(2)));

    // The game goes on using whatever Bevy has, in every frame of the rollback.
    game.until("all have rolled back", |game| {
        let built = pipelines.iter().filter(|pipeline| game.is_built(**pipeline));
        built.map(|pipeline| game.run(*pipeline, &[0u32])[0]).sum::<u32>() == (1..=8).sum::<u32>()
    });
    game.settle();
    assert_rejected(&game, "add.wgsl", &["`cells`", "8 bytes"]);
}

#[derive(ShaderType, Reflect)]
struct Look {
    tint: Vec4,
    rim: Vec4,
}

#[test]
fn the_opt_in_check_names_fields_that_differ_from_the_rust_type() {
    let path = "layout_fields_swapped.wgsl";
    let project = Project::warm().with_cases(&[path]);
    let mut game = project
        .launch()
        .plugin(|plugin| plugin.with_struct_check::<Look>(&in_dialect(path), "look"))
        .start();
    let _shader = game.load::<Shader>(path);
    game.settle();
    assert_rejected(&game, path, &["`rim`", "`tint`", "`Look`"]);

    let fixed = String::from_utf8(case(path))
        .unwrap()
        .replace("rim: vec4<f32>, tint", "tint: vec4<f32>, rim");
    assert_eq!(game.edit(path, || project.write(path, &fixed)).diagnostics, []);
    game.edit(path, || project.write(path, fixed.replace("look", "style")));
    assert!(game.diagnostics(path).contains("no buffer named `look`"));
}

const DOUBLES: &str = "#version 450
layout(set = MATERIAL_BIND_GROUP, binding = 0) uniform Look { vec4 tint; };
layout(location = 0) out vec4 pixel;
void main() {
#ifdef PLAIN
    pixel = vec4(0.0, 1.0, 0.0, 1.0);
#else
    pixel = vec4(double(tint.r) * 0.5lf + 0.5lf, 0.0, 0.0, 1.0);
#endif
}";

const ASKS_THE_GPU: &str = "@fragment fn fragment() -> @location(0) vec4<f32> {
#ifdef GPU_HAS_SHADER_F64
    return vec4(1.0, 0.0, 0.0, 1.0);
#else
    return vec4(0.0, 1.0, 0.0, 1.0);
#endif
}";

fn with_fallbacks() -> Project {
    let settings = r#"(shaders: {
        "by_def.frag": (fallbacks: [(path: "none.frag"), (defs: {"PLAIN": true}), (path: "red.wgsl")]),
        "by_file.frag": (fallbacks: [(path: "green.wgsl")]),
    })"#;
    let project = Project::warm().with("kiln.ron", settings).with("asks.wgsl", ASKS_THE_GPU);
    let project = project.with("green.wgsl", flat_wgsl(GREEN)).with("red.wgsl", flat_wgsl(RED));
    ["by_def.frag", "by_file.frag", "none.frag"]
        .into_iter()
        .fold(project, |project, path| project.with(path, DOUBLES))
}

#[test]
fn the_first_fallback_that_fits_is_drawn() {
    let project = with_fallbacks();
    let look = ErrorLook::Checkerboard(Color::WHITE, Color::WHITE);
    let webgpu = Target::built_in("webgpu").unwrap();
    let mut game =
        project.launch().plugin(|plugin| plugin.narrowed_to(webgpu).with_error_look(look)).start();
    for path in ["by_def.frag", "by_file.frag"] {
        game.draw(path).assert_centre(GREEN);
        let status = game.status(path);
        assert_eq!(
            (status.state, status.diagnostics[0].code),
            (ShaderState::Ready, Code::Fallback)
        );
    }
    game.draw("asks.wgsl").assert_centre(GREEN);
    game.paint(game.fragment("none.frag")).assert_centre([1.0; 3]);
    assert_rejected(&game, "none.frag", &["SHADER_F64", "webgpu", "none.frag:8"]);

    game.show(game.fragment("by_file.frag"));
    game.edit("by_file.frag", || project.write("green.wgsl", flat_wgsl([0.0, 0.0, 1.0])));
    game.picture().assert_centre([0.0, 0.0, 1.0]);
}

#[test]
fn shaders_are_checked_again_when_the_renderer_recovers_on_a_weaker_device() {
    let project = with_fallbacks();
    let ships = Settings::default().with_target("webgpu");
    let mut game = project.launch().plugin(|plugin| plugin.with_settings(ships)).start();
    game.world().insert_resource(RenderErrorHandler(|_, _, _| {
        let weaker = WgpuSettings {
            disabled_features: Some(
                wgpu::Features::SHADER_F64 | wgpu::Features::PASSTHROUGH_SHADERS,
            ),
            ..default()
        };
        RenderErrorPolicy::Recover(weaker.into())
    }));
    let paths = ["by_def.frag", "asks.wgsl", "none.frag"];
    for (place, path) in paths.into_iter().enumerate() {
        let shown = game.show_2d(Shaders { use_variants: place == 0, ..game.fragment(path) });
        game.world().entity_mut(shown).insert(Transform::from_xyz(
            16.0 * place as f32,
            0.0,
            place as f32,
        ));
    }
    let picture = game.picture();
    [8, 24, 36].into_iter().for_each(|x| picture.assert_at(x, 36, RED));
    // Only the one with no fallback would fail on the target that the game ships to.
    let warnings = paths.map(|path| game.status(path).diagnostics);
    assert_eq!(warnings.each_ref().map(Vec::len), [0, 0, 1]);
    assert!(
        warnings[2][0].severity == Severity::Warning && warnings[2][0].message.contains("webgpu")
    );

    game.device().wgpu_device().destroy();
    // wgpu tells of the loss once it has seen the device go idle.
    let _ = game.device().poll(wgpu::PollType::wait_indefinitely());
    game.until("it is refused", |game| game.status("none.frag").state == ShaderState::Rejected);
    let picture = game.picture();
    picture.assert_at(8, 36, GREEN);
    picture.assert_at(24, 36, GREEN);
    picture.assert_at(36, 36, [1.0, 0.0, 1.0]);
    assert!(logged("SHADER_F64") > 0);
}

#[derive(Resource)]
struct Found(RenderErrorHandler);

#[test]
fn a_handler_that_passes_errors_on_to_the_one_that_it_found_reaches_the_one_before() {
    let project = Project::warm();
    let mut game = project.launch().start_with(|app| {
        app.init_resource::<GameErrors>().insert_resource(RenderErrorHandler(|_, world, _| {
            world.resource_mut::<GameErrors>().0.push("first".to_owned());
            RenderErrorPolicy::Ignore
        }));
    });
    let found = Found(RenderErrorHandler(game.world().resource::<RenderErrorHandler>().0));
    game.world().insert_resource(found);
    game.world().insert_resource(RenderErrorHandler(|error, world, render_world| {
        world.resource_mut::<GameErrors>().0.push("second".to_owned());
        world.resource::<Found>().0.0(error, world, render_world)
    }));
    game.update();
    let usage = wgpu::BufferUsages::empty();
    game.device().create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage,
        mapped_at_creation: false,
    });
    game.settle();
    assert_eq!(game.world().resource::<GameErrors>().0, ["second", "first"]);
}
