//! `check` and the game agree on every case, and a pipeline's error says which pass it is about.

use std::fs;

use bevy::{
    pbr::{ExtendedMaterial, MaterialExtension},
    prelude::*,
    render::render_resource::AsBindGroup,
    shader::ShaderRef,
};
use bevy_shader_kiln::{ShaderState, Target};
use shader_kiln::{
    Compiler, Folder, Request,
    check::{self, Checker, Status},
    recording::Recording,
};

use crate::harness::{CASES, Project, in_dialect};

#[test]
fn check_and_the_game_give_every_case_one_verdict() {
    let files = fs::read_dir(CASES).unwrap().map(Result::unwrap);
    let mut names = Vec::from_iter(
        files
            .filter(|file| file.path().is_file())
            .map(|file| file.file_name().into_string().unwrap()),
    );
    names.sort_by_key(|name| (!name.starts_with("lib_"), name.clone()));
    let project = Project::warm().with_cases(&Vec::from_iter(names.iter().map(String::as_str)));
    let targets = [Target::built_in("webgpu").unwrap()];
    let on_disk = check::Project::new(Folder::new(project.assets()));
    let (compiler, recording) = (Compiler::default(), Recording::default());
    let checker = Checker::new(&compiler, &on_disk, &recording, &targets).unwrap();

    let mut game = project.launch().plugin(|plugin| plugin.narrowed_to(targets[0].clone())).start();
    let shaders = on_disk.shaders();
    let _loaded = Vec::from_iter(shaders.iter().map(|path| game.load::<Shader>(path)));
    game.settle();
    // The game meets a def of Bevy's only in a pipeline.
    game.paint(game.fragment("engine_def_in_glsl.frag"));

    let mut disagreements = Vec::new();
    for path in &shaders {
        let by_check = checker.check(&Request::new(path)).statuses[0];
        let by_game = match game.status(path).state {
            ShaderState::Failed => Status::Error,
            ShaderState::Rejected => Status::Unsupported,
            _ => Status::Ok,
        };
        if by_check.max(Status::Ok) != by_game {
            disagreements.push((path.clone(), by_check, by_game));
        }
    }
    assert!(shaders.len() > 55, "{shaders:?}");
    // `check` also tries the branches that no pipeline of this game takes.
    let untaken = (in_dialect("variant_broken_only_with_def.wgsl"), Status::Error, Status::Ok);
    assert_eq!(disagreements, [untaken]);
}

#[derive(Asset, TypePath, AsBindGroup, Clone, Default)]
struct Grass {
    #[uniform(100)]
    wind: Vec4,
}

impl MaterialExtension for Grass {
    fn prepass_vertex_shader() -> ShaderRef {
        "normal_in_shadow_pass.hlsl".into()
    }
}

#[test]
fn an_error_in_the_shadow_pass_names_the_pass_and_the_def_to_test() {
    type Material = ExtendedMaterial<StandardMaterial, Grass>;
    let project = Project::warm().with_cases(&["normal_in_shadow_pass.hlsl"]);
    let mut game = project
        .launch()
        .start_with(|app| _ = app.add_plugins(MaterialPlugin::<Material>::default()));
    game.camera_3d();
    game.world().insert_resource(bevy::light::DirectionalLightShadowMap { size: 64 });
    let material = MeshMaterial3d::<Material>(game.add(Material::default()));
    let square = Mesh3d(game.add(Rectangle::new(1.0, 1.0)));
    game.world().spawn((square, material));
    game.world().spawn(DirectionalLight { shadow_maps_enabled: true, ..default() });
    game.settle();
    let error = game.diagnostics("normal_in_shadow_pass.hlsl");
    assert!(error.contains("the shadow pass") && error.contains("the def `"), "{error}");
}
