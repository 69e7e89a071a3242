//! The modules that are in use.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError, Weak},
};

use super::CacheKey;
use crate::Module;

type Slot = Arc<Mutex<Weak<Module>>>;

/// Finds modules that someone still holds, and makes equal requests wait for one compile.
#[derive(Debug, Default)]
pub(crate) struct MemoryCache(Mutex<HashMap<CacheKey, Slot>>);

impl MemoryCache {
    /// The module that is held under a key, or else the one that `make` gives.
    pub fn get_or_make<E>(
        &self,
        key: CacheKey,
        make: impl FnOnce() -> Result<Arc<Module>, E>,
    ) -> Result<Arc<Module>, E> {
        let slot = self.slot(key);
        let mut held = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(module) = held.upgrade() {
            return Ok(module);
        }
        let module = make()?;
        *held = Arc::downgrade(&module);
        Ok(module)
    }

    fn slot(&self, key: CacheKey) -> Slot {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // Sweeping only when the table is about to grow keeps the cost constant per request.
        if slots.len() == slots.capacity() {
            slots.retain(|_, slot| {
                Arc::strong_count(slot) > 1 || slot.lock().is_ok_and(|held| held.strong_count() > 0)
            });
            let live = slots.len();
            slots.reserve(live);
        }
        slots.entry(key).or_default().clone()
    }
}
