//! Builds pipelines before the game asks for them: those of its last runs, and those of its packs.
//!
//! A prebuilt pipeline is only ever found by its link key, which the real request must come to by
//! itself. So a wrong prediction costs time, and cannot change what is drawn.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use bevy::log::{error, info_span, warn_once};
use serde::{Deserialize, Serialize};
use shader_kiln::{
    Defs,
    recording::{RecordedStage, Recording},
};

use super::{JobContext, Priority, tally::Demand};
use crate::{
    assets::ShaderSource,
    gpu::{Gpu, LinkKey, LinkStage, LinkedPipeline},
    pipeline::Pipeline,
    platform::IS_WEB,
    snapshot::Snapshot,
    sync::lock,
};

/// The pipelines that the game is likely to ask for, each list with the most urgent first.
#[derive(Default)]
pub(crate) struct Predictions {
    pub remembered: Vec<RememberedPipeline>,
    pub recorded: Vec<RecordedPrediction>,
}

/// A pipeline of an earlier run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RememberedPipeline {
    pub key: LinkKey,
    pub label: Option<String>,
    pub priority: Priority,
    /// How many runs in a row have gone without it.
    pub unused_runs: u8,
}

/// A pipeline of a pack's recording.
#[derive(Clone)]
pub(crate) struct RecordedPrediction {
    pipeline: Arc<Pipeline>,
    pub stages: Vec<RecordedStage>,
    /// How many shaders were known when it was last tried.
    pub tried_with: Option<usize>,
}

/// The snapshots that recorded pipelines share, by path and defs.
///
/// They are read without loading any asset, since the first load of a path decides its settings for
/// all later ones.
#[derive(Default)]
pub(crate) struct RecordedSnapshots(Mutex<HashMap<(String, Defs), Arc<Snapshot>>>);

fn list_name(gpu: &Gpu) -> String {
    format!("pipelines of {}", gpu.identity())
}

impl JobContext {
    pub(super) fn predict(&self) -> Predictions {
        let remembered = if IS_WEB { None } else { self.remembered_pipelines() };
        Predictions {
            remembered: remembered.unwrap_or_default(),
            recorded: self.recorded_pipelines(),
        }
    }

    fn remembered_pipelines(&self) -> Option<Vec<RememberedPipeline>> {
        let list = self.toolchain.compiler.load_blob(&list_name(self.gpu.as_ref()?))?;
        postcard::from_bytes(&list).ok()
    }

    pub(super) fn remember(&self, pipelines: &[RememberedPipeline]) {
        let (Some(gpu), Ok(list)) = (&self.gpu, postcard::to_stdvec(pipelines)) else { return };
        let compiler = &self.toolchain.compiler;
        let stored = compiler.store_blob(&list_name(gpu), &list);
        if let Err(warning) = stored.and_then(|()| gpu.store_driver_cache(compiler)) {
            warn_once!("{warning}");
        }
    }

    /// This reads no source file, so it can start before any asset has loaded.
    pub(super) fn prebuild_remembered(
        &self,
        pipeline: &RememberedPipeline,
    ) -> Option<Arc<LinkedPipeline>> {
        let _span = info_span!("shader_kiln.prebuild", label = pipeline.label).entered();
        let compiler = &self.toolchain.compiler;
        let find = |stage: &LinkStage| {
            let start = bevy::platform::time::Instant::now();
            let (module, origin) = compiler.cached_module(stage.module, self.files.packs.all())?;
            self.toolchain.tally.count(stage.module, origin, start.elapsed(), Demand::Prediction);
            Some(module)
        };
        let modules = pipeline.key.stages.iter().map(find).collect::<Option<_>>()?;
        self.gpu
            .as_ref()?
            .link(pipeline.key.clone(), pipeline.label.as_deref(), modules, compiler)
            .ok()
    }

    /// The pipelines of the packs' recordings whose shaders are all in a pack.
    fn recorded_pipelines(&self) -> Vec<RecordedPrediction> {
        let packs = self.files.packs.all();
        let mut all = Recording::default();
        for pack in packs {
            match pack.recording() {
                Ok(recording) => all.merge(recording),
                Err(error) => error!("\n{error}"),
            }
        }
        let is_baked = |stage: &RecordedStage| packs.iter().any(|pack| pack.has(&stage.shader));
        let usable = all.pipelines().filter(|recorded| recorded.other_bevy().is_none());
        let predictions = usable.filter_map(|recorded| {
            let stages: Vec<_> = recorded.stages().map(|(_, stage)| stage.clone()).collect();
            let pipeline = Arc::new(Pipeline::of_recorded(recorded, &all)?);
            stages.iter().all(is_baked).then_some(RecordedPrediction {
                pipeline,
                stages,
                tried_with: None,
            })
        });
        predictions.collect()
    }

    /// A snapshot of each source, or `None` while one imports a module that has not loaded.
    pub(super) fn read_recorded(
        &self,
        sources: &[ShaderSource],
        shared: &RecordedSnapshots,
    ) -> Option<Vec<Arc<Snapshot>>> {
        let snapshot = |source: &ShaderSource| {
            let name = (source.path().to_owned(), source.defs().clone());
            if let Some(known) = lock(&shared.0).get(&name) {
                return Some(known.clone());
            }
            let read = Some(self.read(source.clone())).filter(|read| !read.misses_a_module())?;
            Some(lock(&shared.0).entry(name).or_insert(read).clone())
        };
        sources.iter().map(snapshot).collect()
    }

    /// A pipeline that was recorded on another kind of GPU may fail here, and is never asked for.
    pub(super) fn prebuild_recorded(
        &self,
        prediction: &RecordedPrediction,
        snapshots: &[Arc<Snapshot>],
    ) -> Option<Arc<LinkedPipeline>> {
        let _span = info_span!("shader_kiln.warm_up").entered();
        // A game that asks for a warm-up needs these modules now, so they are counted now.
        let is_awaited = self.files.packs.get().is_some_and(|packs| packs.warms_up);
        let demand = if is_awaited {
            Demand::of(&prediction.pipeline, snapshots)
        } else {
            Demand::Prediction
        };
        self.compile_and_link(self.gpu.as_ref()?, &prediction.pipeline, snapshots, demand).1
    }
}
