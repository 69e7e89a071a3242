//! Keeps a file of the pipelines that the game has used, for `shader-kiln check` and `bake`.

use std::{
    path::PathBuf,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use bevy::log::error_once;
use shader_kiln::{
    Defs,
    recording::{RecordedStage, Recording},
};

use super::Recipe;
use crate::{lock, render::Pipeline};

pub(crate) struct Recorder {
    file: PathBuf,
    /// The defs that the plugin's settings give every shader of the game's.
    in_code: Defs,
    recording: Mutex<Recording>,
    has_news: AtomicBool,
    /// Held while the file is being written.
    pen: Mutex<()>,
}

impl Recorder {
    pub fn new(file: PathBuf, in_code: Defs) -> Self {
        Self {
            file,
            in_code,
            recording: Mutex::default(),
            has_news: AtomicBool::new(false),
            pen: Mutex::new(()),
        }
    }

    /// `global_defs` are those that Bevy gives every shader.
    pub fn add(&self, pipeline: &Pipeline, recipe: &Recipe, global_defs: &Defs) {
        let stages = pipeline.stages.iter().zip(recipe).map(|(stage, ingredient)| {
            let (draft, outline) = (&ingredient.draft, ingredient.draft.outlined());
            let mut defs = ingredient.defs(stage).clone();
            defs.extend(global_defs.clone());
            defs.extend(outline.iter().flat_map(|outline| outline.module_defs.clone()));
            // `bake` reads kiln.ron for itself. Where that wins over the code, so it must here.
            let mut own_defs = draft.subject.defs();
            let set = outline.iter().flat_map(|outline| outline.own_defs.clone());
            own_defs.extend(set.filter(|(name, _)| self.in_code.contains_key(name)));
            RecordedStage {
                shader: draft.path().to_owned(),
                entry_point: stage.entry_point.clone(),
                defs,
                own_defs,
            }
        });
        if pipeline.record(stages, &mut lock(&self.recording)) {
            self.has_news.store(true, Ordering::Relaxed);
        }
    }

    /// Whether there is something to save. Asking takes that on.
    pub fn take_news(&self) -> bool {
        self.has_news.swap(false, Ordering::Relaxed)
    }

    pub fn save(&self) {
        let _pen = lock(&self.pen);
        let recording = lock(&self.recording).clone();
        if let Err(error) = recording.merge_into(&self.file) {
            error_once!("\n{error}");
        }
    }
}
