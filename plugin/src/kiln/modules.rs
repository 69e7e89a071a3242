//! Keeps the WGSL modules up to date: Bevy's, the loaded ones, and those only in the asset folder.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
    time::Duration,
};

use bevy::{platform::time::Instant, prelude::*};
use shader_kiln::{Library, WgslOutline};

use super::{Entry, Id, Queue, State};
use crate::{
    draft::{Draft, Subject},
    job::Workshop,
    libraries::{self, Shelf},
};

/// Bevy does not say which of its modules are still loading. One that is unknown is not an error
/// until none has arrived for this long.
const GRACE: Duration = Duration::from_secs(2);

/// The search of the asset folder, which starts only once a shader misses a module.
#[derive(Default)]
pub(super) struct ModuleIndex {
    /// Module names by path. `None` before the first search.
    found: Option<BTreeMap<String, String>>,
    /// Files and folders to look at again.
    unsearched: BTreeSet<String>,
    is_searching: bool,
    last_arrival: Option<Instant>,
}

impl ModuleIndex {
    #[cfg(feature = "hot_reload")]
    pub fn files_changed(&mut self, paths: &[String]) {
        if self.found.is_some() {
            self.unsearched.extend(paths.iter().cloned());
        }
    }
}

impl State {
    pub(super) fn may_get_modules(&self) -> bool {
        let ModuleIndex { unsearched, is_searching, last_arrival, .. } = &self.modules;
        let is_loading = |entry: &Entry| entry.newest().is_none() && !entry.subject.is_foreign();
        *is_searching
            || !unsearched.is_empty()
            || last_arrival.is_none_or(|time| time.elapsed() < GRACE)
            || self.entries.values().any(is_loading)
    }

    pub(super) fn start_search(&mut self) {
        if self.modules.is_searching || self.modules.unsearched.is_empty() {
            return;
        }
        self.modules.is_searching = true;
        let paths = std::mem::take(&mut self.modules.unsearched);
        self.spawn_on(
            Queue::Reading,
            Id::default(),
            |workshop| (search(workshop, &paths), paths),
            Self::take_search,
        );
    }

    fn take_search(&mut self, (news, searched): (Vec<(String, String)>, BTreeSet<String>)) {
        self.modules.is_searching = false;
        let found = self.modules.found.get_or_insert_default();
        found.retain(|path, _| !searched.iter().any(|root| Path::new(path).starts_with(root)));
        found.extend(news.clone());
        let mut by_name = BTreeMap::new();
        let new_names: BTreeSet<&String> = news.iter().map(|(_, name)| name).collect();
        for (path, name) in found.clone() {
            let first = by_name.entry(name.clone()).or_insert(path.clone());
            if *first != path && new_names.contains(&name) {
                warn!("{first} and {path} both define the module `{name}`. The first is used.");
            }
        }
        let known = self.workshop.files.libraries.shelf(Shelf::Found).keys();
        for name in BTreeSet::from_iter(known.chain(by_name.keys()).cloned()) {
            let library = by_name.remove(&name).map(|path| Library { path, ..default() });
            self.set_library(Shelf::Found, &name, library);
        }
    }

    pub(super) fn set_foreign(&mut self, id: Id, shader: Option<Arc<Shader>>) {
        if let Some(old) = self.foreign.remove(&id) {
            self.set_library(Shelf::Foreign, &old.import_path.module_name(), None);
        }
        let Some(shader) = shader else { return };
        self.modules.last_arrival = Some(Instant::now());
        self.set_library(
            Shelf::Foreign,
            &shader.import_path.module_name(),
            libraries::of_foreign(&shader),
        );
        self.foreign.insert(id, shader);
    }

    /// Lets other shaders import one of the game's files by its name, and with its defs.
    pub(super) fn shelve(&mut self, id: Id, draft: &Draft) {
        let Some(entry) = self.entries.get_mut(&id) else { return };
        if wants_search(entry) && self.modules.found.is_none() {
            self.modules.found = Some(BTreeMap::new());
            self.modules.unsearched.insert(String::new());
        }
        // A file that cannot be read keeps its name, so that its importers report the real fault.
        let (Subject::File { path, defs }, Some(wgsl)) = (&draft.subject, draft.wgsl()) else {
            return;
        };
        let library = Library { path: path.clone(), loaded: None, defs: defs.clone() };
        let old_name = std::mem::replace(&mut entry.module_name, wgsl.module_name.clone());
        if let Some(old_name) = old_name.filter(|name| Some(name) != wgsl.module_name.as_ref()) {
            self.set_library(Shelf::Loaded, &old_name, None);
        }
        if let Some(name) = &wgsl.module_name {
            self.set_library(Shelf::Loaded, name, Some(library.clone()));
        }
        self.set_library(
            Shelf::Loaded,
            &format!("\"{path}\""),
            (!defs.is_empty()).then_some(library),
        );
    }

    pub(super) fn unshelve(&mut self, entry: &Entry) {
        for name in entry.module_name.iter().chain([&format!("\"{}\"", entry.subject.path())]) {
            self.set_library(Shelf::Loaded, name, None);
        }
    }

    fn set_library(&mut self, shelf: Shelf, name: &str, library: Option<Library>) {
        let libraries = &mut self.workshop.files.libraries;
        if libraries.shelf(shelf).get(name) == library.as_ref() {
            return;
        }
        Arc::make_mut(libraries).set(shelf, name, library);
        let is_importer =
            |entry: &Entry| entry.last_read().is_some_and(|draft| draft.files.has_asked_for(name));
        self.unread
            .extend(self.entries.iter().filter(|(_, entry)| is_importer(entry)).map(|(id, _)| id));
    }
}

fn wants_search(entry: &Entry) -> bool {
    !entry.subject.is_foreign()
        && entry.unresolved.as_ref().is_some_and(|draft| draft.misses_a_module())
}

/// The path and name of each module at or under some paths.
fn search(workshop: &Workshop, paths: &BTreeSet<String>) -> Vec<(String, String)> {
    let files = paths.iter().flat_map(|path| workshop.files.wgsl_under(path));
    let named = |path: String| {
        let name = WgslOutline::module_name_in(&path, &workshop.files)?;
        Some((path, name))
    };
    files.filter_map(named).collect()
}
