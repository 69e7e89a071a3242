//! Bevy's own materials, through the cache.

use bevy::{
    diagnostic::{DiagnosticPath, DiagnosticsStore},
    pbr::{ExtendedMaterial, MaterialExtension},
    prelude::*,
    render::render_resource::{AsBindGroup, ComputePipelineDescriptor, PipelineCache},
    shader::ShaderRef,
};

use crate::harness::{GREEN, Game, Launch, Project, RED, Shaders, View, flat_wgsl, in_dialect};

fn pixels_equal_stock_bevys(view: View) {
    let project = Project::new();
    let draw = |launch: Launch| {
        let mut game = launch.start();
        game.show_pbr(view);
        (game.picture(), game)
    };
    let (stock, _) = draw(project.launch().stock());
    assert!(stock.variety() > 300, "{:?}", stock.save("stock"));

    let (cold, game) = draw(project.launch());
    cold.assert_same(&stock, &format!("{view:?}, cold"));
    let made = game.counters();
    assert!(made.compiled >= 20, "{made:?}");
    assert_eq!((made.cache_hits, made.composed_by_bevy, game.kiln().progress().failed), (0, 0, 0));
    drop(game);

    for (name, launch) in
        [("warm", project.launch()), ("passed through", project.launch().with_passthrough())]
    {
        let (warm, game) = draw(launch);
        warm.assert_same(&stock, &format!("{view:?}, {name}"));
        assert_eq!((game.counters().compiled, game.counters().cache_hits), (0, made.compiled));
    }
}

#[test]
fn forward_pbr_has_stock_bevys_pixels() {
    pixels_equal_stock_bevys(View::Forward);
}

#[test]
fn deferred_pbr_has_stock_bevys_pixels() {
    pixels_equal_stock_bevys(View::Deferred);
}

#[derive(Asset, TypePath, AsBindGroup, Clone)]
struct Banded {
    #[uniform(100)]
    bands: Vec4,
}

impl MaterialExtension for Banded {
    fn fragment_shader() -> ShaderRef {
        bevy::asset::AssetPath::from(in_dialect("banded.wgsl")).into()
    }
}

const BANDED: &str = r#"
#import bevy_pbr::{forward_io::VertexOutput, pbr_fragment::pbr_input_from_standard_material, pbr_functions}
#import "lib/bands.wgsl"::band
@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<uniform> bands: vec4<f32>;
@fragment fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> @location(0) vec4<f32> {
    var colour = pbr_functions::apply_pbr_lighting(pbr_input_from_standard_material(in, is_front));
#ifdef VERTEX_UVS
    colour.b = in.uv.x;
#endif
    return band(colour, bands);
}"#;

#[test]
fn an_extended_material_has_stock_bevys_pixels_with_and_without_variants() {
    type Extended = ExtendedMaterial<StandardMaterial, Banded>;
    let project = Project::new().with("banded.wgsl", BANDED).with(
        "lib/bands.wgsl",
        "fn band(c: vec4<f32>, n: vec4<f32>) -> vec4<f32> { return ceil(c * n) / n; }",
    );
    let draw = |launch: Launch| {
        let mut game =
            launch.start_with(|app| _ = app.add_plugins(MaterialPlugin::<Extended>::default()));
        game.camera_3d();
        let material = Extended {
            base: Color::srgb(0.8, 0.4, 0.2).into(),
            extension: Banded { bands: Vec4::splat(9.0) },
        };
        let ball = (
            Mesh3d(game.add(Sphere::new(0.9).mesh().uv(16, 12))),
            MeshMaterial3d::<Extended>(game.add(material)),
        );
        game.world().spawn(ball);
        game.world()
            .spawn((DirectionalLight { illuminance: 3000.0, ..default() }, Transform::default()));
        game.picture()
    };
    let stock = draw(project.launch().stock());
    assert!(stock.variety() > 20);
    draw(project.launch()).assert_same(&stock, "extended");
    draw(project.launch().plugin(|it| it.with_material_variants(false)))
        .assert_same(&stock, "extended, in place");
}

#[test]
fn only_defs_that_a_source_tests_make_variants() {
    let glsl = "#version 450
        layout(location = 0) out vec4 pixel;
        void main() {
        #if defined(VERTEX_UVS) && defined(LIT)
            pixel = vec4(0.0, 1.0, 0.0, 1.0);
        #else
            pixel = vec4(1.0, 0.0, 0.0, 1.0);
        #endif
        }";
    let project = Project::new().with("a.frag", glsl);
    let mut game = project.start();
    let paint = |game: &mut Game, defs: &[&'static str]| {
        game.paint(Shaders {
            defs: defs.iter().map(|name| (*name).into()).collect(),
            ..game.fragment("a.frag")
        })
    };
    paint(&mut game, &[]).assert_centre(RED);
    let compiled = game.counters().compiled;
    paint(&mut game, &["NEVER_TESTED"]).assert_centre(RED);
    assert_eq!(game.counters().compiled, compiled);
    paint(&mut game, &["LIT"]).assert_centre(GREEN);
    paint(&mut game, &["ALSO_NEVER_TESTED", "LIT"]).assert_centre(GREEN);
    assert_eq!(game.counters().compiled, compiled + 1);
}

#[test]
fn what_naga_cannot_read_back_is_composed_by_bevy_and_counted() {
    // As SPIR-V, the uniform would come back 16 bytes long.
    let shader = "@group(3) @binding(0) var<uniform> tint: vec3<f32>;
        @fragment fn fragment() -> @location(0) vec4<f32> { return vec4(0.0, tint.g, 0.0, 1.0); }";
    let project = Project::new().with("a.wgsl", shader);
    let mut game = project.start();
    game.draw("a.wgsl").assert_centre(GREEN);
    assert_eq!(game.counters().composed_by_bevy, 1);
}

#[test]
fn a_pipeline_that_names_no_shader_is_not_a_failure() {
    let project = Project::new();
    let mut game = project.start();
    let pipelines = game.render_world().resource::<PipelineCache>();
    pipelines.queue_compute_pipeline(ComputePipelineDescriptor::default());
    game.update();
    game.settle();
    assert_eq!(game.kiln().progress().failed, 0);
}

#[test]
fn progress_ends_whatever_fails_and_reaches_bevys_diagnostics() {
    let project =
        Project::new().with_cases(&["import_module_typo.wgsl"]).with("good.wgsl", flat_wgsl(GREEN));
    let mut game = project.start();
    for path in ["good.wgsl", "missing.wgsl", "import_module_typo.wgsl"] {
        game.show_2d(game.fragment(path));
    }
    game.show_2d(Shaders {
        fragment: Some(bevy::asset::uuid::Uuid::from_u128(7).into()),
        ..default()
    });
    game.until("something is pending", |game| game.kiln().progress().pending > 1);
    game.settle();
    let progress = game.kiln().progress();
    // Two shaders, their pipelines, and the pipeline of the shader that nobody will ever add.
    assert_eq!((progress.pending, progress.failed), (0, 5));
    assert!(progress.ready >= 2);

    let compiled = game.counters().compiled as f64;
    let store = game.world().resource::<DiagnosticsStore>();
    let value = |name: &'static str| store.get(&DiagnosticPath::new(name)).unwrap().value();
    assert_eq!(
        [value("shader_kiln/compiled"), value("shader_kiln/failed")],
        [Some(compiled), Some(2.0)]
    );
}
