//! Sums up each shader for the game.

use std::collections::HashMap;

use shader_kiln::{Code, Diagnostic, Severity};

use super::Shaders;
use crate::{
    assets::ShaderId,
    status::{ShaderState, ShaderStatus},
    tracker::Tracker,
};

#[derive(Default)]
pub(super) struct Statuses {
    /// What the game was last told of each shader.
    told: HashMap<ShaderId, ShaderStatus>,
    news: Vec<(ShaderId, Option<ShaderStatus>)>,
}

impl Statuses {
    pub fn states(&self) -> impl Iterator<Item = (ShaderId, ShaderState)> {
        self.told.iter().map(|(id, status)| (*id, status.state))
    }

    pub fn take_news(&mut self) -> Vec<(ShaderId, Option<ShaderStatus>)> {
        std::mem::take(&mut self.news)
    }

    pub fn add_pending(&mut self, id: ShaderId, path: String) {
        let (state, diagnostics) = (ShaderState::Pending, Vec::new());
        self.tell(ShaderStatus { id, path, state, in_use: false, diagnostics });
    }

    pub fn remove(&mut self, id: ShaderId) {
        if self.told.remove(&id).is_some() {
            self.news.push((id, None));
        }
    }

    /// Tells the game about a shader, if there is anything new.
    pub fn announce(&mut self, id: ShaderId, has_new_version: bool, tracker: &Tracker<Shaders>) {
        let Some(saved) = tracker.saved(id) else { return };
        // A foreign shader is listed only while a change breaks it, and its last version is kept.
        if saved.source.is_foreign() && !tracker.is_behind(id) {
            return self.remove(id);
        }
        let mut diagnostics = diagnostics_of(id, tracker);
        let (state, path) = (state_of(&diagnostics), saved.path().to_owned());
        if state == ShaderState::Ready && tracker.is_behind(id) {
            if saved.source.is_foreign() {
                return self.remove(id);
            }
            let culprit = tracker.held_by(id).and_then(|culprit| tracker.saved(culprit));
            let Some(culprit) = culprit.map(|culprit| culprit.path()) else { return };
            let message =
                format!("this save waits for {culprit}, which changed with it and has errors");
            diagnostics.push(Diagnostic::warning(Code::Pipeline, &path, message));
        }
        let status = ShaderStatus { id, path, state, in_use: tracker.is_in_use(id), diagnostics };
        if has_new_version || self.told.get(&id) != Some(&status) {
            self.tell(status);
        }
    }

    fn tell(&mut self, status: ShaderStatus) {
        self.news.push((status.id, Some(status.clone())));
        self.told.insert(status.id, status);
    }
}

/// What is wrong with a shader as it was last saved.
fn diagnostics_of(id: ShaderId, tracker: &Tracker<Shaders>) -> Vec<Diagnostic> {
    let Some(saved) = tracker.saved(id) else { return Vec::new() };
    let mut compiled: Vec<_> =
        tracker.builds_of_save(id).map(|(build, stage)| &build.stages[stage]).collect();
    if compiled.is_empty() {
        compiled.extend(saved.alone.get());
    }
    let unreadable = saved.outline.iter().filter_map(|outline| outline.as_ref().err());
    let mut diagnostics = Vec::new();
    for found in unreadable.chain(compiled.iter().flat_map(|compiled| &compiled.diagnostics)) {
        if !diagnostics.contains(found) {
            diagnostics.push(found.clone());
        }
    }
    diagnostics
}

fn state_of(diagnostics: &[Diagnostic]) -> ShaderState {
    let is_refusal = |code| {
        matches!(code, Code::TargetLacks | Code::WgpuLacks | Code::NagaLacks | Code::Pipeline)
    };
    let mut errors =
        diagnostics.iter().filter(|found| found.severity == Severity::Error).peekable();
    if errors.peek().is_none() {
        ShaderState::Ready
    } else if errors.all(|error| is_refusal(error.code)) {
        ShaderState::Rejected
    } else {
        ShaderState::Failed
    }
}
