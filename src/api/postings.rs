//! The building block of indexes. They only offer candidates: callers test each one.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

/// Lists filed under the hash of a key. A collision merely adds candidates, so no key is kept.
#[derive(Debug, Clone)]
pub struct Postings<T>(HashMap<u64, Vec<T>>);

impl<T> Default for Postings<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T: PartialEq> Postings<T> {
    fn hash(key: impl Hash) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(key)
    }

    pub fn file(&mut self, key: impl Hash, item: T) {
        let list = self.0.entry(Self::hash(key)).or_default();
        if list.last() != Some(&item) {
            list.push(item);
        }
    }

    pub fn get(&self, key: impl Hash) -> &[T] {
        self.0.get(&Self::hash(key)).map_or(&[], Vec::as_slice)
    }
}
