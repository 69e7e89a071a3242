//! What is known about one shader asset.

use std::sync::Arc;

use bevy::{platform::time::Instant, shader::Shader};

use crate::{
    ShaderStatus,
    defs::SharedDefs,
    draft::{Draft, Subject},
    job::CancelOnDrop,
};

pub(super) struct Entry {
    pub subject: Subject,
    pub is_reading: bool,
    /// The draft that was read last, while it is compiled for no pipeline.
    pub compiling: Option<(Arc<Draft>, CancelOnDrop)>,
    /// Loads that wait for the first reading.
    pub loaders: Vec<async_channel::Sender<Shader>>,
    /// A load was answered before the shader had been read, and that answer is on its way.
    pub awaits_empty_asset: bool,
    /// It has arrived, and must be replaced.
    pub has_empty_asset: bool,

    /// Newer than `saved`, but it misses a module that may be about to load.
    pub unresolved: Option<Arc<Draft>>,
    /// The files as they were last saved.
    pub saved: Option<Arc<Draft>>,
    /// What pipelines are built from. It becomes `saved` when that is known to break none of them.
    pub live: Option<Arc<Draft>>,
    pub live_since: Instant,
    /// What `live` was before, to go back to after an error at draw time.
    pub previous: Option<Arc<Draft>>,
    /// The shader whose errors keep `saved` from going live, if it is another.
    pub held_by: Option<String>,

    /// The defs of the pipelines that look for it under its own id.
    pub shared_defs: Option<Arc<SharedDefs>>,
    /// The game's modules that Bevy composes it with.
    pub composed_with: Vec<String>,
    /// The name in its `#define_import_path`.
    pub module_name: Option<String>,

    /// What the game was last told.
    pub status: Option<ShaderStatus>,
    /// `live` has changed since.
    pub has_news: bool,
}

impl Entry {
    pub fn new(subject: Subject) -> Self {
        Self {
            subject,
            is_reading: false,
            compiling: None,
            loaders: Vec::new(),
            awaits_empty_asset: false,
            has_empty_asset: false,
            unresolved: None,
            saved: None,
            live: None,
            live_since: Instant::now(),
            previous: None,
            held_by: None,
            shared_defs: None,
            composed_with: Vec::new(),
            module_name: None,
            status: None,
            has_news: false,
        }
    }

    /// The draft that the files are compared with, to tell whether they have changed.
    pub fn last_read(&self) -> Option<&Arc<Draft>> {
        self.compiling.as_ref().map(|(draft, _)| draft).or(self.newest())
    }

    /// The newest draft that is not still being compiled.
    pub fn newest(&self) -> Option<&Arc<Draft>> {
        self.unresolved.as_ref().or(self.saved.as_ref())
    }

    /// Whether a save has not gone live.
    pub fn is_behind(&self) -> bool {
        self.saved.as_ref().map(Arc::as_ptr) != self.live.as_ref().map(Arc::as_ptr)
    }

    pub fn go_live(&mut self) {
        self.previous = std::mem::replace(&mut self.live, self.saved.clone());
        self.live_since = Instant::now();
        self.held_by = None;
        self.has_news = true;
    }
}
