//! Where shaders come from: the game's files, its packs, and the assets of other crates.

mod downloads;
mod files;
mod libraries;
mod open_packs;

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    path::{MAIN_SEPARATOR, Path},
    sync::Arc,
};

use bevy::{asset::AssetPath, prelude::*};
use shader_kiln::{Defs, Language, Library, Module};

pub(crate) use downloads::{Downloads, is_web_page};
pub(crate) use files::{AssetFiles, PACKED_FILE, read};
pub(crate) use libraries::{Libraries, LibraryOrigin};
pub(crate) use open_packs::{OpenPacks, SharedPacks};

/// Names a shader asset.
pub(crate) type ShaderId = AssetId<Shader>;

/// Where a shader's text comes from.
#[derive(Clone, PartialEq)]
pub(crate) enum ShaderSource {
    /// One of the game's files, with the defs that it was loaded with.
    File {
        path: String,
        defs: Defs,
    },
    Foreign(Arc<ForeignShader>),
}

/// A shader asset that did not come through our loader: Bevy's, another crate's, or made in code.
#[derive(Default, PartialEq)]
pub(crate) struct ForeignShader {
    pub path: String,
    /// The name by which other shaders import it, if they can, and its text. A path has its quotes.
    pub module: Option<(String, Arc<str>)>,
    /// Its text and language, unless only Bevy can compile it.
    pub text: Option<(Arc<str>, Language)>,
    /// The names of the modules that it imports.
    pub imports: Vec<String>,
    pub defs: Defs,
    /// Whether it asks for wgpu's bounds checks at run time, which Bevy otherwise turns off.
    pub wants_runtime_checks: bool,
}

/// What `Assets<Shader>` holds for one of the game's files. It is there for the game and for other
/// crates to read, since pipelines are built from snapshots.
#[derive(Clone)]
pub(crate) struct ShaderAsset {
    pub path: String,
    pub defs: Defs,
    pub code: AssetCode,
}

#[derive(Clone)]
pub(crate) enum AssetCode {
    /// The shader has not been read yet, or it gives neither WGSL nor a module.
    Empty,
    /// The text, and the asset paths of the files that it imports, directly or not.
    Wgsl {
        text: Arc<str>,
        /// WGSL or WESL.
        language: Language,
        imported_files: Vec<String>,
    },
    Spirv(Arc<Module>),
}

/// A hash of an asset's path and code. It tells our own assets, and copies of them, from others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Fingerprint(u64);

impl Fingerprint {
    pub fn of(path: &str, code: &[u8]) -> Self {
        let mut hasher = DefaultHasher::new();
        (path, code).hash(&mut hasher);
        Self(hasher.finish())
    }
}

impl ShaderAsset {
    pub fn new(source: &ShaderSource, code: AssetCode) -> Self {
        Self { path: source.path().to_owned(), defs: source.defs().clone(), code }
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let code = match &self.code {
            AssetCode::Empty => &[],
            AssetCode::Wgsl { text, .. } => text.as_bytes(),
            AssetCode::Spirv(module) => module.spirv(),
        };
        Fingerprint::of(&self.path, code)
    }
}

impl ShaderSource {
    pub fn path(&self) -> &str {
        match self {
            Self::File { path, .. } => path,
            Self::Foreign(shader) => &shader.path,
        }
    }

    /// The shader's own defs, which win over a pipeline's.
    pub fn defs(&self) -> &Defs {
        match self {
            Self::File { defs, .. } => defs,
            Self::Foreign(shader) => &shader.defs,
        }
    }

    pub fn is_foreign(&self) -> bool {
        matches!(self, Self::Foreign(_))
    }

    pub fn wants_runtime_checks(&self) -> bool {
        matches!(self, Self::Foreign(shader) if shader.wants_runtime_checks)
    }
}

impl ForeignShader {
    /// The shader as a module, with its name, if others can import it.
    pub fn as_library(&self) -> Option<(String, Library)> {
        let (name, text) = self.module.clone()?;
        let loaded = Some((text, self.imports.clone()));
        Some((name, Library { path: self.path.clone(), loaded, defs: self.defs.clone() }))
    }
}

/// An asset path as the core and `#import` spell it.
pub(crate) fn path_text(path: &AssetPath<'_>) -> String {
    path.to_string().replace(MAIN_SEPARATOR, "/")
}

/// A path under an asset root as the core spells it, or `None` if it is not Unicode.
pub(crate) fn with_slashes(path: &Path) -> Option<String> {
    Some(path.to_str()?.replace(MAIN_SEPARATOR, "/"))
}
