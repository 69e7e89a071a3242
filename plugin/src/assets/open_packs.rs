//! The game's packs, which open in the background while it starts.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, Ordering},
};

use bevy::prelude::*;
use shader_kiln::{Diagnostic, Language, pack::Pack};

/// The packs, shared with the asset reader and the workers.
#[derive(Resource, Clone, Default)]
pub(crate) struct SharedPacks(Arc<Opening>);

struct Opening {
    /// Whether the game has a `ShaderPacksPlugin`.
    is_expected: AtomicBool,
    packs: OnceLock<OpenPacks>,
    /// Nothing is ever sent. Closing the channel wakes every task that waits for the packs.
    opened: (async_channel::Sender<()>, async_channel::Receiver<()>),
}

/// The packs that could be opened, and how the game wants them used.
#[derive(Default)]
pub(crate) struct OpenPacks {
    pub packs: Vec<Pack>,
    /// Why the others could not be opened.
    pub errors: Vec<Diagnostic>,
    pub is_strict: bool,
    pub warms_up: bool,
}

impl Default for Opening {
    fn default() -> Self {
        Self {
            is_expected: AtomicBool::new(false),
            packs: OnceLock::new(),
            opened: async_channel::bounded(1),
        }
    }
}

impl SharedPacks {
    /// Makes shaders wait until [`Self::set`] is called.
    pub fn expect(&self) {
        self.0.is_expected.store(true, Ordering::Relaxed);
    }

    pub fn set(&self, packs: OpenPacks) {
        self.0.packs.get_or_init(|| packs);
        self.0.opened.0.close();
    }

    pub fn get(&self) -> Option<&OpenPacks> {
        self.0.packs.get()
    }

    pub fn all(&self) -> &[Pack] {
        self.get().map_or(&[], |open| &open.packs)
    }

    pub fn are_opening(&self) -> bool {
        self.0.is_expected.load(Ordering::Relaxed) && self.get().is_none()
    }

    /// Waits for the packs to open, and says whether one has the shader at this path.
    pub async fn has(&self, path: &str) -> bool {
        // A pack may itself be an asset, and must not wait for the packs.
        if self.are_opening() && Language::of_path(path).is_some() {
            let _ = self.0.opened.1.recv().await;
        }
        self.all().iter().any(|pack| pack.has(path))
    }
}
