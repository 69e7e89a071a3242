//! Keeps a file of the pipelines that the game has used, for `shader-kiln check` and `bake`.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use bevy::log::error_once;
use shader_kiln::{
    Defs,
    material::LAYOUT_DEF,
    recording::{IN_CODE_DEF, RecordedStage, Recording},
};

use super::tally::Demand;
use crate::{
    pipeline::{Pipeline, PipelineStage},
    snapshot::Snapshot,
    sync::lock,
};

pub(crate) struct Recorder {
    /// The file's lock is held while it is being written.
    file: Mutex<PathBuf>,
    /// The defs that the plugin's settings give every shader of the game's.
    defs_in_code: Defs,
    recording: Mutex<Recording>,
    is_unsaved: AtomicBool,
}

impl Recorder {
    pub fn new(file: PathBuf, defs_in_code: Defs) -> Self {
        Self {
            file: Mutex::new(file),
            defs_in_code,
            recording: Mutex::default(),
            is_unsaved: AtomicBool::new(false),
        }
    }

    /// Adds a pipeline. `global_defs` are those that Bevy gives every shader.
    pub(super) fn add(&self, pipeline: &Pipeline, snapshots: &[Arc<Snapshot>], global_defs: &Defs) {
        // `bake` cannot find a shader that is made in code. The game's own pipelines are recorded
        // all the same, since their other stage can be baked.
        let is_in_code = |snapshot: &Arc<Snapshot>| !RecordedStage::is_foreign(snapshot.path());
        if Demand::of(pipeline, snapshots) == Demand::Engine && snapshots.iter().any(is_in_code) {
            return;
        }
        let stages = pipeline.stages.iter().zip(snapshots);
        let stages = stages.map(|(stage, snapshot)| self.stage(stage, snapshot, global_defs));
        if pipeline.record(stages.collect(), &mut lock(&self.recording)) {
            self.is_unsaved.store(true, Ordering::Relaxed);
        }
    }

    fn stage(
        &self,
        stage: &PipelineStage,
        snapshot: &Snapshot,
        global_defs: &Defs,
    ) -> RecordedStage {
        let (mut defs, mut own_defs) = (stage.defs.clone(), snapshot.game_defs());
        own_defs.extend(snapshot.source.defs().clone());
        defs.extend(global_defs.clone());
        // A pipeline stays the same one when its shader gains a parameter.
        defs.entry(LAYOUT_DEF.to_owned()).and_modify(|layout| *layout = true.into());
        if snapshot.source.is_foreign() && !RecordedStage::is_foreign(snapshot.path()) {
            defs.insert(IN_CODE_DEF.to_owned(), true.into());
        }
        if let Some(outline) = snapshot.outline() {
            defs = outline.with_module_defs(defs);
            // `bake` reads kiln.ron for itself. Where that wins over the code, so it must here.
            let settled = outline.own_defs.clone().into_iter();
            own_defs.extend(settled.filter(|(name, _)| self.defs_in_code.contains_key(name)));
        }
        let (shader, entry_point) = (snapshot.path().to_owned(), stage.entry_point.clone());
        RecordedStage { shader, entry_point, defs, own_defs }
    }

    pub(super) fn is_unsaved(&self) -> bool {
        self.is_unsaved.load(Ordering::Relaxed)
    }

    /// Adds the new pipelines to the file, if there are any.
    pub(super) fn save(&self) {
        let file = lock(&self.file);
        if !self.is_unsaved.swap(false, Ordering::Relaxed) {
            return;
        }
        let recording = lock(&self.recording).clone();
        if let Err(error) = store(&recording, &file) {
            error_once!("\n{error}");
        }
    }
}

#[cfg(not(target_arch = "wasm32"))]
fn store(recording: &Recording, file: &Path) -> Result<(), String> {
    recording.merge_into(file).map_err(|error| error.to_string())
}

/// A browser has no files, so the page's local storage holds the text under the file's name.
#[cfg(target_arch = "wasm32")]
fn store(recording: &Recording, file: &Path) -> Result<(), String> {
    let name = file.to_string_lossy();
    let refusal = || format!("Cannot record {name}: the browser's local storage is off or full.");
    let storage = web_sys::window().and_then(|window| window.local_storage().ok()?);
    let storage = storage.ok_or_else(refusal)?;
    let earlier = storage.get_item(&name).ok().flatten().unwrap_or_default();
    let text = recording.merged_into_text(&name, &earlier).map_err(|error| error.to_string())?;
    storage.set_item(&name, &text).map_err(|_| refusal())?;
    bevy::log::info_once!(
        "Pipelines are being recorded. To get them, run copy(localStorage[{name:?}]) in this console."
    );
    Ok(())
}
