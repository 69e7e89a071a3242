//! What the plugin gives Bevy for back ends other than Vulkan, run on the one that we have.

use bevy::{
    prelude::*,
    render::{RenderApp, render_resource::AsBindGroup},
    shader::ShaderRef,
};
use bevy_shader_kiln::{Code, Target, bench::BrowserTexts};
use shader_kiln::Bake;

use crate::harness::{Game, Launch, Project, RED, View, case, flat_glsl, in_dialect};

fn back_end_cases(names: &[&str]) -> Project {
    let add =
        |project: Project, name: &&str| project.with(name, case(&format!("back_ends/{name}")));
    names.iter().fold(Project::new(), add)
}

/// Starts a game whose shaders take the route that they take in a browser.
fn start_as_in_browser(launch: Launch) -> (Game, BrowserTexts) {
    let texts = BrowserTexts::default();
    let game =
        launch.start_with(|app| _ = app.sub_app_mut(RenderApp).insert_resource(texts.clone()));
    (game, texts)
}

fn was_written(texts: &BrowserTexts, words: &str) -> bool {
    texts.0.lock().unwrap().iter().any(|text| text.contains(words))
}

fn narrowed(launch: Launch, target: &str) -> Launch {
    launch.plugin(|plugin| plugin.narrowed_to(Target::built_in(target).unwrap()))
}

/// Its shader reads a float at byte 0 and another at byte 16.
#[derive(Asset, TypePath, AsBindGroup, Clone)]
struct Aligned {
    #[uniform(0)]
    floats: [Vec4; 2],
}

impl Material for Aligned {
    fn fragment_shader() -> ShaderRef {
        bevy::asset::AssetPath::from(in_dialect("aligned_member.wgsl")).into()
    }
}

#[test]
fn an_aligned_wgsl_member_is_read_as_in_stock_bevy_by_every_route() {
    let (project, empty) = (back_end_cases(&["aligned_member.wgsl"]), Project::new());
    let pack = project.root().join("a.pack");
    Bake::new(project.assets()).write(&pack).unwrap();
    let packed = || empty.launch().with_pack(&pack);
    for launch in [
        project.launch().stock(),
        project.launch(),
        project.launch(),
        project.launch().with_passthrough(),
        project.launch().with_passthrough().plugin(|plugin| plugin.with_passthrough(false)),
        packed(),
        packed().with_passthrough(),
    ] {
        let mut game =
            launch.start_with(|app| _ = app.add_plugins(MaterialPlugin::<Aligned>::default()));
        game.camera_3d();
        let material =
            Aligned { floats: [Vec4::new(0.25, 1.0, 1.0, 1.0), Vec4::new(0.5, 0.0, 0.0, 0.0)] };
        let mesh = Mesh3d(game.add(Rectangle::new(2.0, 2.0)));
        let material = MeshMaterial3d::<Aligned>(game.add(material));
        let square = game.world().spawn((mesh, material)).id();
        game.snap(square).assert_centre([0.25, 0.5, 0.0]);
    }
}

#[test]
fn a_narrow_varying_is_widened_where_the_back_end_wants_equal_types() {
    let narrow_wgsl = "struct In { @location(0) place: vec2f, @location(2) u: f32 }
        @fragment fn shade2(in: In) -> @location(0) vec4f { return vec4(in.place, in.u, 1.0); }";
    let project = back_end_cases(&["narrow_varying.frag"]).with("narrow.wgsl", narrow_wgsl);
    let mut on_vulkan = project.start();
    let (mut on_metal, texts) = start_as_in_browser(narrowed(project.launch(), "mobile"));
    for (shader, widened) in
        [("narrow_varying.frag", "@location(0) position"), ("narrow.wgsl", "@location(0) place")]
    {
        let expected = on_vulkan.draw(shader);
        assert!(expected.variety() > 100, "{:?}", expected.save(shader));
        on_metal.draw(shader).assert_same(&expected, shader);
        let texts = texts.0.lock().unwrap();
        let mut entries =
            texts.iter().filter_map(|text| text.split_once("@fragment")?.1.trim().lines().next());
        let entry = entries.rfind(|line| line.contains(widened));
        let input = entry.unwrap().split_once(": ").unwrap().1;
        assert!(input.starts_with("vec4<f32>"), "{entry:?}");
    }
}

#[test]
fn a_back_ends_refusal_leads_to_the_fallback_in_a_running_game() {
    let round = "#version 450\nlayout(location = 0) out vec4 pixel;\nvoid main() { pixel = gl_PointCoord.xyxy; }";
    let project = Project::new()
        .with("round.frag", round)
        .with("square.frag", flat_glsl(RED))
        .with("kiln.ron", r#"(shaders: {"round.frag": (fallbacks: [(path: "square.frag")])})"#);
    let mut game = narrowed(project.launch(), "desktop").start();
    game.draw("round.frag").assert_centre(RED);
    let warning = &game.status("round.frag").diagnostics[0];
    assert!(warning.code == Code::Fallback && warning.message.contains("DX12"), "{warning}");
}

#[test]
fn the_browsers_route_draws_pbr_with_stock_bevys_pixels() {
    let project = Project::new();
    let mut stock = project.launch().stock().start();
    let (mut game, texts) = start_as_in_browser(project.launch());
    stock.show_pbr(View::Forward);
    game.show_pbr(View::Forward);
    game.picture().assert_same(&stock.picture(), "the browser's route");
    assert!(was_written(&texts, "diagnostic(off, derivative_uniformity);"));
    assert!(was_written(&texts, "@compute"));
}
