//! Sums up each shader for the game.

use shader_kiln::{Code, Diagnostic, Severity};

use super::{Id, State, slots};
use crate::{ShaderState, ShaderStatus, job::Part};

impl State {
    pub(super) fn announce_pending(&mut self, id: Id) {
        let Some(entry) = self.entries.get_mut(&id) else { return };
        let path = entry.subject.path().to_owned();
        let status = ShaderStatus {
            id,
            path,
            state: ShaderState::Pending,
            in_use: false,
            diagnostics: Vec::new(),
        };
        self.output.statuses.push(entry.status.insert(status).clone());
    }

    /// Tells the game about a shader, if there is anything new.
    pub(super) fn announce(&mut self, id: Id) {
        let Some(mut diagnostics) = self.diagnostics(id) else { return };
        let (state, in_use) = (state_of(&diagnostics), self.is_in_use(id));
        let shown =
            self.users(id).find_map(|record| record.parts_of(id, record.shown.as_ref()?).next());
        let module = shown.and_then(|(_, part)| part.module.clone());
        let Some(entry) = self.entries.get_mut(&id) else { return };
        let path = entry.subject.path().to_owned();

        // A foreign shader is listed only while a change to a module of the game's breaks it.
        if entry.subject.is_foreign() && (state == ShaderState::Ready || !entry.is_behind()) {
            self.output.gone.extend(entry.status.take().map(|_| id));
            return;
        }
        if entry.is_behind() && state == ShaderState::Ready {
            let Some(culprit) = &entry.held_by else { return };
            let message =
                format!("this save waits for {culprit}, which changed with it and has errors");
            diagnostics.push(Diagnostic::warning(Code::Pipeline, &path, message));
        }
        let status = ShaderStatus { id, path, state, in_use, diagnostics };
        let has_news = std::mem::take(&mut entry.has_news);
        let is_first = entry.status.as_ref().is_none_or(|old| old.state == ShaderState::Pending);
        let is_outdated = std::mem::take(&mut entry.has_empty_asset) || has_news && !is_first;
        if let Some(live) = entry.live.as_ref().filter(|_| is_outdated) {
            self.output.assets.push((id, slots::asset(&entry.subject, Some(live), module)));
        }
        if has_news || entry.status.as_ref() != Some(&status) {
            self.output.statuses.push(entry.status.insert(status).clone());
        }
    }

    /// What is wrong with a shader as it was last saved. `None` before it has been read.
    fn diagnostics(&self, id: Id) -> Option<Vec<Diagnostic>> {
        let saved = self.entries.get(&id)?.saved.as_ref()?;
        let built = self
            .users(id)
            .filter_map(|record| Some(record.parts_of(id, record.newest()?)))
            .flatten();
        let mut parts: Vec<&Part> = built.map(|(_, part)| part).collect();
        if parts.is_empty() {
            parts.extend(saved.alone.get());
        }
        let mut diagnostics = Vec::new();
        let unreadable = saved.outline.iter().filter_map(|outline| outline.as_ref().err());
        for found in unreadable.chain(parts.iter().flat_map(|part| &part.diagnostics)) {
            if !diagnostics.contains(found) {
                diagnostics.push(found.clone());
            }
        }
        Some(diagnostics)
    }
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
