//! Results that wait to be written to the disk cache.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use super::CacheKey;
use crate::{Diagnostic, Module};

/// The results that a compiler has given out and has not yet written to its disk cache.
///
/// Threads may share it. It holds its modules, so the compiler finds them in memory until they are
/// written. Dropping it writes nothing, and the shaders then compile again at the next start.
///
/// ```
/// use shader_kiln::{Compiler, Context, MemoryFiles, PendingWrites, Request};
///
/// let files = MemoryFiles::default().with("a.wgsl", "@compute @workgroup_size(1) fn main() {}");
/// let (compiler, pending) = (Compiler::default(), PendingWrites::default());
/// let context = Context::new(&files).with_deferred_writes(&pending);
///
/// let module = compiler.compile_with(&Request::new("a.wgsl"), context).result.unwrap();
/// println!("serving {} bytes", module.spirv().len());
/// for warning in compiler.write_pending(&pending) {
///     eprintln!("{warning}");
/// }
/// ```
#[derive(Debug, Default)]
pub struct PendingWrites(Mutex<HashMap<CacheKey, PendingWrite>>);

/// One result, and the asset path of its shader.
#[derive(Debug)]
pub(crate) struct PendingWrite {
    pub path: String,
    pub result: Result<Arc<Module>, Vec<Diagnostic>>,
}

impl PendingWrites {
    /// Whether nothing waits to be written.
    pub fn is_empty(&self) -> bool {
        self.lock().is_empty()
    }

    pub(crate) fn insert(&self, key: CacheKey, write: PendingWrite) {
        self.lock().insert(key, write);
    }

    /// Empties the queue. Other threads can add to it while the caller writes what it held.
    pub(crate) fn take(&self) -> HashMap<CacheKey, PendingWrite> {
        std::mem::take(&mut self.lock())
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<CacheKey, PendingWrite>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
