//! The files that a game in a browser has fetched for the shaders that no pack has.
//!
//! The core reads files as it goes, and a browser cannot wait for one. So the loader fetches all that
//! a shader will read before it hands the shader on.

use std::{
    collections::{BTreeSet, HashMap},
    io,
    sync::Mutex,
};

use bevy::asset::{AssetPath, LoadContext};
use shader_kiln::{Compiler, Context, Files, Language, Request};

use super::{PACKED_FILE, SharedPacks};
use crate::sync::lock;

/// Each file that was asked for, by its path. It is `None` if the host does not have it.
#[derive(Default)]
pub(crate) struct Downloads(Mutex<HashMap<String, Option<Vec<u8>>>>);

/// Reads the downloads, and notes the files that have not been asked for yet.
struct Probe<'a> {
    downloads: &'a Downloads,
    wanted: Mutex<BTreeSet<String>>,
}

/// Whether a host has sent its index page in place of a file. No shader starts with a tag.
pub(crate) fn is_web_page(bytes: &[u8]) -> bool {
    bytes.trim_ascii_start().starts_with(b"<")
}

impl Downloads {
    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        lock(&self.0).get(path).cloned().flatten().ok_or(io::ErrorKind::NotFound.into())
    }

    /// Keeps a shader's file, and fetches the settings, the imports and the fallbacks that it needs.
    pub async fn add_shader(
        &self,
        path: &str,
        bytes: Vec<u8>,
        packs: &SharedPacks,
        context: &mut LoadContext<'_>,
    ) {
        self.insert(path.to_owned(), Some(bytes));
        // Any other language is refused, whatever it includes.
        if !matches!(Language::of_path(path), Some(Language::Wgsl | Language::Wesl)) {
            return;
        }
        while let Some(wanted) = self.next_wanted(path, packs) {
            for file in wanted {
                let bytes = match AssetPath::try_parse(&file) {
                    Ok(asset) => context.read_asset_bytes(asset).await.ok(),
                    Err(_) => None,
                };
                self.insert(file, bytes);
            }
        }
    }

    fn insert(&self, path: String, bytes: Option<Vec<u8>>) {
        let bytes = bytes.filter(|bytes| !is_web_page(bytes) && bytes != PACKED_FILE);
        lock(&self.0).insert(path, bytes);
    }

    /// The files that reading a shader now would miss, if there are any.
    fn next_wanted(&self, path: &str, packs: &SharedPacks) -> Option<BTreeSet<String>> {
        let probe = Probe { downloads: self, wanted: Mutex::default() };
        let context = Context::new(&probe).with_packs(packs.all());
        let read = |path: &str| Compiler::for_browser().outline(&Request::new(path), context).ok();
        for fallback in read(path).into_iter().flat_map(|outline| outline.fallback_files) {
            read(&fallback);
        }
        let wanted = std::mem::take(&mut *lock(&probe.wanted));
        (!wanted.is_empty()).then_some(wanted)
    }
}

impl Files for Probe<'_> {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        if !lock(&self.downloads.0).contains_key(path) {
            lock(&self.wanted).insert(path.to_owned());
        }
        self.downloads.read(path)
    }
}
