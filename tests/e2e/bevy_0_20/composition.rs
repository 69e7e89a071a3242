//! Our composition of WESL, judged by Bevy's own `ShaderCache`.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    io,
};

use bevy::{
    prelude::*,
    render::render_resource::{PipelineCache, PipelineDescriptor},
    shader::{ShaderCache, ShaderCacheSource, ShaderDefVal, ShaderImport, Source},
};
use shader_kiln::{Compiler, Context, Defs, Files, Library, Request};

use crate::harness::{Game, Project, Shaders, View};

/// A game's shader assets, as the core reads files.
struct Loaded<'a>(HashMap<&'a str, &'a Shader>);

impl Files for Loaded<'_> {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        Ok(self.0.get(path).ok_or(io::ErrorKind::NotFound)?.source.as_str().into())
    }

    fn library(&self, name: &str) -> Option<Library> {
        let name = ShaderImport::Custom(name.to_owned());
        let shader = self.0.values().find(|shader| shader.import_path == name)?;
        Some(Library { path: shader.path.clone(), loaded: None, defs: defs(&shader.shader_defs) })
    }
}

fn defs(bevys: &[ShaderDefVal]) -> Defs {
    let convert = |def: &ShaderDefVal| match def {
        ShaderDefVal::Bool(name, value) => (name.to_string(), (*value).into()),
        ShaderDefVal::Int(name, value) => (name.to_string(), (*value).into()),
        ShaderDefVal::UInt(name, value) => (name.to_string(), (*value).into()),
    };
    bevys.iter().map(convert).collect()
}

/// The shader and defs of every stage that a game has queued.
fn variants(game: &Game) -> HashSet<(AssetId<Shader>, Vec<ShaderDefVal>)> {
    let mut all = HashSet::new();
    for cached in game.render_world().resource::<PipelineCache>().pipelines() {
        match &cached.descriptor {
            PipelineDescriptor::RenderPipelineDescriptor(render) => {
                all.insert((render.vertex.shader.id(), render.vertex.shader_defs.clone()));
                let fragment = render.fragment.iter();
                all.extend(fragment.map(|stage| (stage.shader.id(), stage.shader_defs.clone())));
            }
            PipelineDescriptor::ComputePipelineDescriptor(compute) => {
                all.insert((compute.shader.id(), compute.shader_defs.clone()));
            }
            PipelineDescriptor::MeshPipelineDescriptor(_) => {}
        }
    }
    all
}

/// Bevy puts a text's directives and declarations in the order of a hash map.
fn parts(text: &str) -> BTreeSet<&str> {
    let start =
        text.lines().take_while(|line| line.starts_with("enable ")).map(|line| line.len() + 1);
    let (directives, declarations) = text.split_at(start.sum());
    directives
        .lines()
        .chain(declarations.split("\n\n").map(str::trim))
        .filter(|part| !part.is_empty())
        .collect()
}

#[test]
fn every_variant_of_a_scene_is_composed_to_the_text_that_bevy_makes() {
    let project = Project::new();
    project.write_as_is(
        "lib/tone.wesl",
        "import super::level::LEVEL; fn tone() -> f32 { return LEVEL; }",
    );
    project.write_as_is("lib/level.wesl", "@if(DARK) const LEVEL = 0.25; @else const LEVEL = 1.0;");
    project.write_as_is(
        "own.wesl",
        "import package::lib::tone as shades;
        @fragment fn fragment() -> @location(0) vec4f {
            return vec4(shades::tone(), f32(constants::STEPS), bevy_render::maths::PI, 1.0);
        }",
    );
    let mut game = project.launch().stock().start();
    let own = vec!["DARK".into(), ShaderDefVal::Int("STEPS".into(), -2)];
    game.show_pbr(View::Deferred);
    game.show(Shaders { defs: own, ..game.fragment("own.wesl") });
    game.settle();

    let assets = game.app.world().resource::<Assets<Shader>>();
    let mut bevys = ShaderCache::<String, ()>::new((), |(), source, _| match source {
        ShaderCacheSource::Wgsl(text) => Ok(text),
        ShaderCacheSource::SpirV(_) => panic!("no shader here is SPIR-V"),
    });
    for (id, shader) in assets.iter() {
        bevys.set_shader(id, shader.clone());
    }
    let files = Loaded(assets.iter().map(|(_, shader)| (shader.path.as_str(), shader)).collect());
    let global =
        ["AVAILABLE_STORAGE_BUFFER_BINDINGS__GE_3", "AVAILABLE_STORAGE_BUFFER_BINDINGS__GE_6"];
    let mut compared = Vec::new();
    for (id, mut of_pipeline) in variants(&game) {
        let shader = assets.get(id).unwrap();
        assert!(matches!(shader.source, Source::Wesl(_)), "{}", shader.path);
        of_pipeline.extend(global.map(ShaderDefVal::from));
        let expected = bevys.get(0, id, &of_pipeline).unwrap();
        let request = Request::foreign(&shader.path)
            .with_defs(&defs(&shader.shader_defs))
            .with_pipeline_defs(defs(&of_pipeline));
        let ours = Compiler::default().composed_text(&request, Context::new(&files)).unwrap();
        let differing: Vec<_> =
            parts(&ours).symmetric_difference(&parts(&expected)).copied().collect();
        assert!(differing.is_empty(), "{}: {differing:#?}", shader.path);
        compared.push(shader.path.as_str());
    }
    assert!(compared.len() > 40, "{compared:?}");
    assert!(
        compared.contains(&"own.wesl") && compared.contains(&"embedded://bevy_pbr/render/pbr.wesl")
    );
}
