//! The WGSL modules that `#import` can reach.

use std::collections::{HashMap, HashSet};

use bevy::shader::{Shader, Source};
use shader_kiln::Library;

use crate::defs;

/// How a module came to be known. Of two with one name, the earlier kind wins.
#[derive(Clone, Copy)]
pub(crate) enum Shelf {
    /// A file that the game loaded.
    Loaded,
    /// Bevy's, another crate's, or made in code. These come from their assets, not from their
    /// files, because they carry defs that are set in code.
    Foreign,
    /// A file in the asset folder that nothing loaded.
    Found,
}

/// Modules by the name that `#import` uses. A path has its quotes.
#[derive(Clone, Default)]
pub(crate) struct Libraries([HashMap<String, Library>; 3]);

impl Libraries {
    pub fn get(&self, name: &str) -> Option<&Library> {
        self.0.iter().find_map(|shelf| shelf.get(name))
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flat_map(HashMap::keys)
    }

    pub fn shelf(&self, shelf: Shelf) -> &HashMap<String, Library> {
        &self.0[shelf as usize]
    }

    pub fn set(&mut self, shelf: Shelf, name: &str, library: Option<Library>) {
        let shelf = &mut self.0[shelf as usize];
        match library {
            Some(library) => shelf.insert(name.to_owned(), library),
            None => shelf.remove(name),
        };
    }

    /// Whether all that a foreign shader imports is known.
    pub fn satisfy(&self, shader: &Shader) -> bool {
        let (mut seen, mut open) = (HashSet::new(), imported_names(shader));
        while let Some(name) = open.pop() {
            let Some(library) = self.get(&name) else { return false };
            if let Some((_, imports)) = library.loaded.as_ref().filter(|_| seen.insert(name)) {
                open.extend_from_slice(imports);
            }
        }
        true
    }
}

/// A foreign shader as a module, if it is WGSL.
pub(crate) fn of_foreign(shader: &Shader) -> Option<Library> {
    let Source::Wgsl(text) = &shader.source else { return None };
    Some(Library {
        path: shader.path.clone(),
        loaded: Some((text.as_ref().into(), imported_names(shader))),
        defs: defs::from_bevy(&shader.shader_defs),
    })
}

fn imported_names(shader: &Shader) -> Vec<String> {
    shader.imports.iter().map(|import| import.module_name().into_owned()).collect()
}
