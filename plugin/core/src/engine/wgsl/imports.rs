//! A WGSL shader with the modules that it imports, and the reading of those modules.

use std::iter;

use super::{constant_sizes, dialect::Details, type_sizes};
use crate::{
    Diagnostic,
    defs::Defs,
    engine::{self, headers},
    limits,
    source::{
        Library, Reader, SourceFile,
        size::{self, TokenBudget},
        tokens::tokens,
    },
};

/// A WGSL shader and all that it imports.
#[derive(Clone, Debug)]
pub(crate) struct Imports {
    pub root: SourceFile,
    /// The imported modules, each after those that it imports.
    pub modules: Vec<Imported>,
    /// Names that no module has, each with its error. A game may yet load them.
    pub unknown: Vec<(String, Diagnostic)>,
    pub(super) details: Details,
}

/// One imported module.
#[derive(Clone, Debug)]
pub(crate) struct Imported {
    /// The module's name as an import spells it: `a::b`, or for naga_oil a path in quotes.
    pub name: String,
    pub file: SourceFile,
    pub defs: Defs,
    /// Whether it is there only because the game has one of Bevy's optional cargo features.
    pub is_optional: bool,
}

impl Imported {
    /// Whether it is a file of the game's, and not one that Bevy or another crate brings along.
    #[cfg(feature = "bake")]
    pub fn is_the_games(&self) -> bool {
        let (source, _) = crate::source::path::split_source(&self.file.path);
        source.is_empty() || source != engine::EMBEDDED && !engine::is_bevy_name(&self.name)
    }

    /// Whether Bevy finds it by its asset path, and so loads it along with its importer.
    pub fn is_imported_by_path(&self) -> bool {
        self.name.starts_with('"') || cfg!(bevy_0_20) && self.name.starts_with("package::")
    }
}

/// The WGSL that packs hold, which stands in for the files that a project lacks.
pub(crate) trait PackedModules {
    /// The text of the file at an asset path.
    fn text(&self, path: &str) -> Option<&str>;

    /// The asset path of the module that an import knows by this name.
    fn path_of(&self, name: &str) -> Option<&str>;
}

impl Imports {
    /// Every file, the shader itself first.
    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        iter::once(&self.root).chain(self.modules.iter().map(|module| &module.file))
    }

    /// The game's files, each after those that it imports. If some import each other they come again
    /// and again, often enough for anything that doubles on each turn to pass its limit.
    pub(super) fn turns_of_own_files(
        &self,
    ) -> impl Iterator<Item = impl Iterator<Item = &SourceFile>> {
        let turns = if self.details.has_cycle() { limits::CONSTANT_COPIES.ilog2() + 1 } else { 1 };
        (0..turns).map(|_| {
            let files = self.modules.iter().map(|module| &module.file).chain([&self.root]);
            files.filter(|file| !engine::is_engine_file(&file.path))
        })
    }

    /// Refuses constants and types that would stall naga.
    pub(super) fn within_limits(self) -> Result<Self, Diagnostic> {
        constant_sizes::check(&self)?;
        type_sizes::check(&self)?;
        Ok(self)
    }
}

/// Reads the modules of one shader from a project or its packs, and adds up their size.
pub(super) struct ModuleReader<'a, 'f> {
    reader: &'a mut Reader<'f>,
    packs: &'a dyn PackedModules,
    budget: TokenBudget,
    functions: usize,
}

impl<'a, 'f> ModuleReader<'a, 'f> {
    pub fn new(reader: &'a mut Reader<'f>, packs: &'a dyn PackedModules) -> Self {
        Self { reader, packs, budget: TokenBudget::new(limits::TOKENS), functions: 0 }
    }

    /// A WGSL file's text, or else a pack's copy of it.
    pub fn read(&mut self, path: &str) -> Result<Option<SourceFile>, Diagnostic> {
        if let Some(file) = headers::at_path(path) {
            return Ok(Some(file));
        }
        if let Some(file) = self.reader.text(path)? {
            return Ok(Some(file));
        }
        let packed = self.packs.text(path);
        packed.map(|text| SourceFile::decode(path, text.as_bytes())).transpose()
    }

    /// The WGSL module of this name, among the project's or else in a pack.
    pub fn library(&self, name: &str) -> Option<Library> {
        if let Some(path) = headers::module_path(name) {
            return Some(Library { path, ..Library::default() });
        }
        self.reader.files.library(name).or_else(|| {
            let path = self.packs.path_of(name)?;
            Some(Library { path: path.to_owned(), ..Library::default() })
        })
    }

    /// The names of the project's modules, for suggestions.
    pub fn library_names(&self) -> Vec<String> {
        self.reader.files.library_names()
    }

    /// Counts a file towards the shader's size, and fails if that is now too large to compose.
    pub fn count(&mut self, file: &SourceFile) -> Result<(), Diagnostic> {
        if engine::is_engine_file(&file.path) {
            return Ok(());
        }
        size::check(&file.text).map_err(|found| size::refusal(file, found))?;
        self.budget.spend(file)?;
        for keyword in tokens(&file.text).filter(|token| token.text == "fn") {
            self.functions += 1;
            if self.functions > limits::FUNCTIONS {
                let message = format!("the shader has over {} functions", limits::FUNCTIONS);
                return Err(size::refusal(file, (keyword.offset, message)));
            }
        }
        Ok(())
    }
}
