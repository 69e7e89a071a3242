//! Where a compile reads from, and how it is stopped.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
};

use crate::{
    Cancellation, Files, Language, Request, Stage, cache::PendingWrites, pack::Pack,
    unit::LoadedSources,
};

/// A project's files, and whatever else one call to a [`Compiler`](crate::Compiler) may use.
///
/// ```
/// use shader_kiln::{Cancellation, Compiler, Context, MemoryFiles, Request};
///
/// let files = MemoryFiles::default().with("a.wgsl", "@compute @workgroup_size(1) fn main() {}");
/// let cancellation = Cancellation::default();
/// let context = Context::new(&files).with_cancellation(&cancellation);
///
/// cancellation.cancel();
/// assert!(Compiler::default().compile_with(&Request::new("a.wgsl"), context).result.is_err());
/// ```
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub(crate) files: &'a dyn Files,
    pub(crate) packs: &'a [Pack],
    pub(crate) source_cache: Option<&'a SourceCache>,
    pub(crate) cancellation: Option<&'a Cancellation>,
    pub(crate) pending_writes: Option<&'a PendingWrites>,
}

impl<'a> Context<'a> {
    /// Reads from these files and nothing else.
    pub fn new(files: &'a dyn Files) -> Self {
        Self { files, packs: &[], source_cache: None, cancellation: None, pending_writes: None }
    }

    /// Looks in packs for each module before compiling it, and for shaders whose files are missing.
    /// A later pack wins.
    #[must_use]
    pub fn with_packs(self, packs: &'a [Pack]) -> Self {
        Self { packs, ..self }
    }

    /// Reads and scans each shader only once for all its variants.
    #[must_use]
    pub fn with_source_cache(self, cache: &'a SourceCache) -> Self {
        Self { source_cache: Some(cache), ..self }
    }

    /// Ends a compile early, with an error, once another thread cancels it.
    #[must_use]
    pub fn with_cancellation(self, cancellation: &'a Cancellation) -> Self {
        Self { cancellation: Some(cancellation), ..self }
    }

    /// Queues each new result in `pending` instead of encoding it and writing it to the disk cache,
    /// so that the caller has its [`Outcome`](crate::Outcome) sooner.
    /// [`Compiler::write_pending`](crate::Compiler::write_pending) does that work later.
    #[must_use]
    pub fn with_deferred_writes(self, pending: &'a PendingWrites) -> Self {
        Self { pending_writes: Some(pending), ..self }
    }
}

impl<'a, F: Files> From<&'a F> for Context<'a> {
    fn from(files: &'a F) -> Self {
        Self::new(files)
    }
}

/// Keeps what was read of each shader, so that its next variant costs no reading or scanning.
///
/// It never notices a change. Use it with one compiler and one set of packs, and make a new one
/// when a file is saved.
#[derive(Debug, Default)]
pub struct SourceCache(Mutex<HashMap<SourceKey, LoadedSources>>);

/// The parts of a request that decide which files are read.
#[derive(Debug, PartialEq, Eq, Hash)]
struct SourceKey {
    path: String,
    language: Option<Language>,
    stage: Option<Stage>,
    is_foreign: bool,
}

impl SourceCache {
    pub(crate) fn get_or_read(
        &self,
        request: &Request,
        read: impl FnOnce() -> LoadedSources,
    ) -> LoadedSources {
        let Request { ref path, language, stage, is_foreign, .. } = *request;
        let key = SourceKey { path: path.clone(), language, stage, is_foreign };
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lock().get(&key) {
            return known.clone();
        }
        // The lock is not held while reading, so that threads can read different shaders at once.
        let loaded = read();
        lock().entry(key).or_insert(loaded).clone()
    }
}
