//! Shares values for as long as someone holds them.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Mutex, Weak},
};

use crate::sync::lock;

/// Finds values that someone still holds, and makes equal requests wait for one of them to be made.
pub(super) struct WeakCache<K, V>(Mutex<HashMap<K, Arc<Mutex<Weak<V>>>>>);

impl<K, V> Default for WeakCache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> WeakCache<K, V> {
    pub fn get_or_make<E>(&self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<Arc<V>, E> {
        let place = self.place_of(key);
        let mut held = lock(&place);
        if let Some(value) = held.upgrade() {
            return Ok(value);
        }
        let value = Arc::new(make()?);
        *held = Arc::downgrade(&value);
        Ok(value)
    }

    fn place_of(&self, key: K) -> Arc<Mutex<Weak<V>>> {
        let mut places = lock(&self.0);
        // Sweeping only when the table is about to grow keeps the cost of a request constant.
        if places.len() == places.capacity() {
            places
                .retain(|_, place| Arc::strong_count(place) > 1 || lock(place).strong_count() > 0);
            let held = places.len();
            places.reserve(held);
        }
        places.entry(key).or_default().clone()
    }
}

#[cfg(test)]
mod tests {
    use super::WeakCache;

    #[test]
    fn a_value_is_shared_while_it_is_held_and_a_failure_is_not_kept() {
        let cache = WeakCache::default();
        assert_eq!(cache.get_or_make("key", || Err("refused")), Err("refused"));
        let get = |value| cache.get_or_make("key", || Ok::<_, ()>(value)).unwrap();
        let first = get(1);
        assert_eq!(*get(2), 1);
        drop(first);
        assert_eq!(*get(3), 3);
    }
}
