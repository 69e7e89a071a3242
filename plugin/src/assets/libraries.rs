//! The WGSL modules that `#import` can reach.

use std::collections::HashMap;

use shader_kiln::Library;

/// How a module came to be known. Of two modules with one name, the earlier kind wins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LibraryOrigin {
    /// It is a file that the game loaded.
    Loaded,
    /// It is Bevy's, another crate's, or made in code. These come from their assets and not from
    /// their files, because they carry defs that are set in code.
    Foreign,
    /// It is a file in the asset folder that nothing loaded.
    Found,
}

/// Modules by the name that `#import` uses. A path has its quotes.
#[derive(Clone, Default)]
pub(crate) struct Libraries([HashMap<String, Library>; 3]);

impl Libraries {
    pub fn get(&self, name: &str) -> Option<&Library> {
        self.0.iter().find_map(|modules| modules.get(name))
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flat_map(HashMap::keys)
    }

    pub fn of_origin(&self, origin: LibraryOrigin) -> &HashMap<String, Library> {
        &self.0[origin as usize]
    }

    /// Adds or replaces a module, or removes it if `library` is `None`.
    pub fn set(&mut self, origin: LibraryOrigin, name: &str, library: Option<Library>) {
        let modules = &mut self.0[origin as usize];
        match library {
            Some(library) => modules.insert(name.to_owned(), library),
            None => modules.remove(name),
        };
    }
}
