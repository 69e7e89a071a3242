//! Turns files into drafts.

use std::sync::Arc;

use super::{Id, Queue, State, slots};
use crate::{draft::Draft, job::CancelOnDrop, render::Gpu};

impl State {
    pub(super) fn start_reads(&mut self) {
        let is_free = |id: &Id| self.entries.get(id).is_none_or(|entry| !entry.is_reading);
        let due: Vec<Id> = self.unread.extract_if(.., is_free).collect();
        for id in due {
            let is_unused = self.users(id).next().is_none();
            let Some(entry) = self.entries.get_mut(&id) else { continue };
            entry.is_reading = true;
            let (subject, known) = (entry.subject.clone(), entry.last_read().cloned());
            // Whether a first load has pipelines by now is a matter of timing, and every start must
            // ask for the same modules for the cache to hold them all.
            let alone = (is_unused || entry.newest().is_none()) && !subject.is_foreign();
            let gpu = self.workshop.gpu.clone();
            self.spawn_on(
                Queue::Reading,
                id,
                move |workshop| workshop.read(subject, known.as_deref()).map(Arc::new),
                move |state, draft| state.take_reading(id, draft, gpu, alone),
            );
        }
    }

    /// `draft` is `None` if nothing has changed. With `alone`, it is compiled before it is taken.
    fn take_reading(
        &mut self,
        id: Id,
        draft: Option<Arc<Draft>>,
        gpu: Option<Arc<Gpu>>,
        alone: bool,
    ) {
        let Some(entry) = self.entries.get_mut(&id) else { return };
        entry.is_reading = false;
        if gpu.as_ref().map(Arc::as_ptr) != self.workshop.gpu.as_ref().map(Arc::as_ptr) {
            return;
        }
        match draft {
            Some(draft) if alone => self.compile_alone(id, draft),
            None if entry.compiling.is_some() => {}
            draft => self.take_draft(id, draft),
        }
    }

    /// Compiles a draft for no pipeline, and cancels that for the draft before it.
    fn compile_alone(&mut self, id: Id, draft: Arc<Draft>) {
        let Some(entry) = self.entries.get_mut(&id) else { return };
        let guard = CancelOnDrop::default();
        let (cancellation, compiled) = (guard.0.clone(), draft.clone());
        entry.compiling = Some((draft.clone(), guard));
        let path = draft.path().to_owned();
        self.spawn(
            id,
            move |workshop| {
                workshop
                    .supervised(&path, cancellation, move |workshop| workshop.part_alone(&compiled))
            },
            move |state, part| {
                let compiling = state.entries.get(&id).and_then(|entry| entry.compiling.as_ref());
                if let Some(part) = part
                    && compiling.is_some_and(|(wanted, _)| Arc::ptr_eq(wanted, &draft))
                {
                    draft.alone.get_or_init(|| part);
                    state.take_draft(id, Some(draft));
                }
            },
        );
    }

    fn take_draft(&mut self, id: Id, draft: Option<Arc<Draft>>) {
        let Some(entry) = self.entries.get_mut(&id) else { return };
        entry.compiling = None;
        if let Some(draft) = draft {
            if !draft.files.has_libraries_of(&self.workshop.files) {
                self.unread.insert(id);
            }
            entry.unresolved = Some(draft.clone());
            self.shelve(id, &draft);
            if !draft.misses_a_module() {
                self.accept(id);
            }
        }
        self.answer_loaders(id);
        self.touched.insert(id);
        // Others may have been waiting to learn whether this one changes together with them.
        self.touched
            .extend(self.entries.iter().filter(|(_, entry)| entry.is_behind()).map(|(id, _)| id));
    }

    /// Stops waiting for modules once none can be on its way.
    pub fn give_up_on_modules(&mut self) {
        if self.may_get_modules() {
            return;
        }
        let waiting = self.entries.iter().filter(|(id, entry)| {
            entry.unresolved.is_some()
                && !entry.is_reading
                && entry.compiling.is_none()
                && !self.unread.contains(id)
        });
        for id in Vec::from_iter(waiting.map(|(id, _)| *id)) {
            self.accept(id);
        }
    }

    /// Makes the newest draft the saved one, and the live one too if there is nothing to protect.
    fn accept(&mut self, id: Id) {
        let is_in_use = self.is_in_use(id);
        let Some(entry) = self.entries.get_mut(&id) else { return };
        entry.saved = entry.unresolved.take();
        if !is_in_use {
            entry.go_live();
            entry.previous = None;
        }
        self.revisit(id);
    }

    /// A shader with errors loads all the same, as it does in stock Bevy. A failed asset would be
    /// loaded again by every material that names it, on every change to that material.
    fn answer_loaders(&mut self, id: Id) {
        let Some(entry) = self.entries.get_mut(&id) else { return };
        let Some(draft) = entry.live.as_ref().or(entry.newest()).cloned() else { return };
        let was_unreadable = self.workshop.files.server.load_state(id).is_failed();
        if entry.loaders.is_empty()
            && was_unreadable
            && entry.newest().is_some_and(|draft| draft.outlined().is_some())
        {
            return self.output.reloads.push(id);
        }
        self.waiting_loaders -= entry.loaders.len();
        for loader in std::mem::take(&mut entry.loaders) {
            let _ = loader.try_send(slots::asset(&entry.subject, Some(&draft), None));
        }
    }
}
