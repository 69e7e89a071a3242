//! Keeps the WGSL modules up to date: Bevy's, the loaded ones, and those only in the asset folder.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::Path,
    sync::Arc,
    time::Duration,
};

use bevy::{log::warn, platform::time::Instant};
use shader_kiln::Library;

use crate::{
    assets::{ForeignShader, Libraries, LibraryOrigin, ShaderId, ShaderSource},
    snapshot::Snapshot,
};

/// Bevy does not say which of its modules are still loading. One that is unknown is not an error
/// until none has arrived for this long.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct ModuleIndex {
    pub libraries: Arc<Libraries>,
    /// The modules that each shader asset has given, by name.
    given: HashMap<ShaderId, (LibraryOrigin, Vec<(String, Library)>)>,
    /// The names whose module has changed since they were last taken.
    changed: BTreeSet<String>,
    /// The names of the modules in the asset folder, by path. The folder is searched only once a
    /// shader misses a module, and until then this is `None`.
    found: Option<BTreeMap<String, String>>,
    /// The files and folders to search again.
    unsearched: BTreeSet<String>,
    is_searching: bool,
    last_arrival: Option<Instant>,
}

impl ModuleIndex {
    /// Whether a module that is not known may yet be loaded or found.
    pub fn may_grow(&self) -> bool {
        self.is_searching
            || !self.unsearched.is_empty()
            || self.last_arrival.is_none_or(|time| time.elapsed() < GRACE)
    }

    pub fn is_searching(&self) -> bool {
        self.is_searching
    }

    pub fn add_foreign(&mut self, id: ShaderId, shader: &ForeignShader) {
        self.last_arrival = Some(Instant::now());
        let module = shader.as_library();
        self.set_given(id, LibraryOrigin::Foreign, module.into_iter().collect());
    }

    /// Lets other shaders import one of the game's files by its name, and with its defs.
    pub fn add_loaded(&mut self, id: ShaderId, snapshot: &Snapshot) {
        // A file that cannot be read keeps its name, so that its importers report the real fault.
        let (ShaderSource::File { path, defs }, Some(wgsl)) = (&snapshot.source, snapshot.wgsl())
        else {
            return;
        };
        if snapshot.misses_a_module() && self.found.is_none() {
            self.found = Some(BTreeMap::new());
            self.unsearched.insert(String::new());
        }
        let library = Library { path: path.clone(), loaded: None, defs: defs.clone() };
        let by_path = (!defs.is_empty()).then(|| format!("\"{path}\""));
        let names = wgsl.module_name.iter().cloned().chain(by_path);
        self.set_given(
            id,
            LibraryOrigin::Loaded,
            names.map(|name| (name, library.clone())).collect(),
        );
    }

    /// Takes away the modules that an asset gave.
    pub fn remove(&mut self, id: ShaderId) {
        let Some((origin, modules)) = self.given.remove(&id) else { return };
        for (name, _) in modules {
            // The same file may have been loaded again already, under a new id.
            let of_origin = self.given.values().filter(|(other, _)| *other == origin);
            let other =
                of_origin.flat_map(|(_, modules)| modules).find(|(other, _)| *other == name);
            self.set(origin, &name, other.map(|(_, library)| library.clone()));
        }
    }

    fn set_given(&mut self, id: ShaderId, origin: LibraryOrigin, modules: Vec<(String, Library)>) {
        if self.given.get(&id).is_some_and(|(_, given)| *given == modules) {
            return;
        }
        self.remove(id);
        for (name, library) in &modules {
            self.set(origin, name, Some(library.clone()));
        }
        self.given.insert(id, (origin, modules));
    }

    #[cfg(feature = "hot_reload")]
    pub fn files_changed(&mut self, paths: &[String]) {
        if self.found.is_some() {
            self.unsearched.extend(paths.iter().cloned());
        }
    }

    /// The paths to search now, if a search is due and none is running.
    pub fn start_search(&mut self) -> Option<BTreeSet<String>> {
        if self.is_searching || self.unsearched.is_empty() {
            return None;
        }
        self.is_searching = true;
        Some(std::mem::take(&mut self.unsearched))
    }

    /// Takes in the path and name of each module that a search of some paths has found.
    pub fn end_search(&mut self, searched: &BTreeSet<String>, modules: Vec<(String, String)>) {
        self.is_searching = false;
        let new_names: BTreeSet<String> = modules.iter().map(|(_, name)| name.clone()).collect();
        let found = self.found.get_or_insert_default();
        found.retain(|path, _| !searched.iter().any(|root| Path::new(path).starts_with(root)));
        found.extend(modules);

        let mut paths_by_name = BTreeMap::new();
        for (path, name) in found.clone() {
            let first = paths_by_name.entry(name.clone()).or_insert(path.clone());
            if *first != path && new_names.contains(&name) {
                warn!("{first} and {path} both define the module `{name}`. The first is used.");
            }
        }
        let known = self.libraries.of_origin(LibraryOrigin::Found).keys();
        let names: BTreeSet<String> = known.chain(paths_by_name.keys()).cloned().collect();
        for name in names {
            let library =
                paths_by_name.remove(&name).map(|path| Library { path, ..Library::default() });
            self.set(LibraryOrigin::Found, &name, library);
        }
    }

    pub fn take_changed(&mut self) -> BTreeSet<String> {
        std::mem::take(&mut self.changed)
    }

    fn set(&mut self, origin: LibraryOrigin, name: &str, library: Option<Library>) {
        if self.libraries.of_origin(origin).get(name) != library.as_ref() {
            Arc::make_mut(&mut self.libraries).set(origin, name, library);
            self.changed.insert(name.to_owned());
        }
    }
}
