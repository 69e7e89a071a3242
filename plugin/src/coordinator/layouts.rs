//! Keeps the layout of each material that has no Rust struct in step with its shader's live version.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use bevy::log::error;

use super::{Shaders, scheduler::Scheduler};
use crate::{
    assets::{ShaderId, ShaderSource},
    jobs::{Job, Priority},
    layouts::{Layout, LayoutKey},
    snapshot::Snapshot,
    tracker::Tracker,
};

#[derive(Default)]
pub(super) struct WantedLayouts {
    wanted: HashMap<LayoutKey, Wanted>,
    /// The layouts that the main world has not been told of. `None` is for a shader that is gone.
    news: Vec<(LayoutKey, Option<Arc<Layout>>)>,
}

#[derive(Default)]
struct Wanted {
    /// The version that was last asked for its layout.
    asked: Weak<Snapshot>,
    is_answered: bool,
}

impl WantedLayouts {
    pub fn want(&mut self, key: LayoutKey) {
        self.wanted.entry(key).or_default();
    }

    pub fn remove(&mut self, shader: ShaderId) {
        let gone = self.wanted.extract_if(|(id, _), _| *id == shader);
        self.news.extend(gone.map(|(key, _)| (key, None)));
    }

    /// Starts a job for each layout whose shader has a new live version.
    pub fn start_jobs(
        &mut self,
        sources: &HashMap<ShaderId, ShaderSource>,
        tracker: &Tracker<Shaders>,
        scheduler: &mut Scheduler,
    ) {
        for (&key @ (shader, _), wanted) in &mut self.wanted {
            let is_file = match sources.get(&shader) {
                Some(source) => !source.is_foreign(),
                None => scheduler.context.files.server.get_path(shader).is_some(),
            };
            if !is_file {
                if !std::mem::replace(&mut wanted.is_answered, true) {
                    error!(
                        "A material with no Rust struct needs a shader file of the game's, and {shader} is none."
                    );
                    self.news.push((key, Some(Arc::new(Layout::new(None)))));
                }
            } else if let Some(live) = tracker.live(shader)
                && !Weak::ptr_eq(&wanted.asked, &Arc::downgrade(live))
            {
                *wanted = Wanted { asked: Arc::downgrade(live), is_answered: false };
                scheduler
                    .add(Job::Reflect { key, snapshot: live.clone() }, Priority::NeededForMeshes);
            }
        }
    }

    pub fn end_job(&mut self, key: LayoutKey, snapshot: &Arc<Snapshot>, layout: Arc<Layout>) {
        if let Some(wanted) = self.wanted.get_mut(&key)
            && Weak::ptr_eq(&wanted.asked, &Arc::downgrade(snapshot))
        {
            wanted.is_answered = true;
            self.news.push((key, Some(layout)));
        }
    }

    pub fn is_working(&self) -> bool {
        !self.news.is_empty() || self.wanted.values().any(|wanted| !wanted.is_answered)
    }

    pub fn take_news(&mut self) -> Vec<(LayoutKey, Option<Arc<Layout>>)> {
        std::mem::take(&mut self.news)
    }
}
