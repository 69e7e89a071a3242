//! What the benchmarks and tests need: the work behind a pipeline with no frames in between, a
//! clock, and the browser's route on any back end. It is not a public API.

use std::{
    collections::HashMap,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use bevy::{
    asset::AssetId, platform::time::Instant, prelude::*,
    render::render_resource::PipelineDescriptor,
};

use crate::{
    ShaderKilnPlugin,
    draft::{Draft, Subject},
    files::AssetFiles,
    job::{Content, Ingredient, Workshop},
    libraries::{self, Libraries, Shelf},
    render::{self, Gpu, Pipeline, SpirvPath},
};

pub use crate::render::BrowserTexts;

type Slot = (Arc<Shader>, OnceLock<Arc<Draft>>);

/// The plugin as it is at start-up, in an app that has Bevy's shaders loaded.
pub struct Start {
    workshop: Workshop,
    shaders: HashMap<AssetId<Shader>, Slot>,
}

impl Start {
    /// The worlds are those of an app that runs without the plugin.
    pub fn new(plugin: &ShaderKilnPlugin, main: &World, render: &World) -> Self {
        let (mut shelves, mut shaders) = (Libraries::default(), HashMap::new());
        for (id, shader) in main.resource::<Assets<Shader>>().iter() {
            shelves.set(
                Shelf::Foreign,
                &shader.import_path.module_name(),
                libraries::of_foreign(shader),
            );
            shaders.insert(id, (Arc::new(shader.clone()), OnceLock::new()));
        }
        let path = SpirvPath::of(render.resource(), render.resource(), plugin.passthrough);
        let workshop = Workshop {
            toolchain: Arc::new(plugin.toolchain()),
            files: AssetFiles {
                server: main.resource::<AssetServer>().clone(),
                libraries: Arc::new(shelves),
                packs: default(),
            },
            gpu: Some(Arc::new(Gpu::new(render.resource(), render.resource(), path, None))),
            cancellation: default(),
        };
        Self { workshop, shaders }
    }

    /// What Bevy's pipeline cache would be given for each stage of a 3D material's pipeline.
    pub fn shaders(&self, descriptor: &PipelineDescriptor) -> Option<Vec<Shader>> {
        let PipelineDescriptor::RenderPipelineDescriptor(descriptor) = descriptor else {
            return None;
        };
        let mut descriptor = descriptor.clone();
        if self.workshop.gpu.as_ref()?.spirv_path == SpirvPath::Driver {
            render::name_entry_points(&mut descriptor);
        }
        crate::use_variants(&mut *descriptor);
        let pipeline = Pipeline::new(0, &PipelineDescriptor::RenderPipelineDescriptor(descriptor));
        let ingredients = pipeline.stages.iter().map(|stage| {
            let (shader, draft) = self.shaders.get(&stage.shader)?;
            let read = || Arc::new(Draft::read(Subject::Foreign(shader.clone()), &self.workshop));
            Some(Ingredient { draft: draft.get_or_init(read).clone(), shared_defs: None })
        });
        let contents = self
            .workshop
            .build(&pipeline, &ingredients.collect::<Option<_>>()?, None)
            .contents()?;
        let shader = |content| match content {
            Content::Spirv(module) => Some(Shader::from_spirv(module.spirv().to_vec(), "")),
            Content::ForDriver(bytes) => Some(Shader::from_spirv(bytes.to_vec(), "")),
            Content::Stock(shader) => Some(Shader::clone(&shader)),
            Content::Source(_) => None,
        };
        contents.into_iter().map(shader).collect()
    }
}

static NANOSECONDS: AtomicU64 = AtomicU64::new(0);

/// How long the plugin's steps in all frames have taken, in all apps of this process.
pub fn time_in_frames() -> Duration {
    Duration::from_nanos(NANOSECONDS.load(Ordering::Relaxed))
}

/// Adds its lifetime to [`time_in_frames`].
pub(crate) struct Stopwatch(Instant);

impl Stopwatch {
    pub fn start() -> Self {
        Self(Instant::now())
    }
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        NANOSECONDS.fetch_add(self.0.elapsed().as_nanos() as u64, Ordering::Relaxed);
    }
}
