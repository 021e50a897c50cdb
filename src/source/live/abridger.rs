//! Keeps less of each object than a server sends.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashSet;

use crate::api::{Object, kinds};

/// The JSON to keep of an object.
pub type Abridge = fn(&Object) -> Cow<'_, str>;

pub struct Abridger {
    abridge: Abridge,
    /// A binding's Works are often the same in all its clusters, and are then held once.
    texts: Mutex<FxHashSet<Arc<String>>>,
}

impl Abridger {
    pub fn new(abridge: Abridge) -> Self {
        Self { abridge, texts: Mutex::default() }
    }

    /// The result has no hold on the page that the object came in.
    pub fn abridge(&self, object: &Object) -> Object {
        // Copied, to drop the String's spare capacity.
        let text = Arc::new((self.abridge)(object).as_ref().to_owned());
        object.with_json(if *object.kind() == kinds::WORK { self.shared(text) } else { text })
    }

    fn shared(&self, text: Arc<String>) -> Arc<String> {
        let mut texts = self.texts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = texts.get(&text) {
            return Arc::clone(known);
        }
        // Or a watch would keep every version that it has seen.
        if texts.len() == texts.capacity() {
            texts.retain(|text| Arc::strong_count(text) > 1);
            let in_use = texts.len();
            texts.reserve(in_use);
        }
        texts.insert(Arc::clone(&text));
        text
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn work(name: &str) -> Object {
        let value = json!({"apiVersion": "work.karmada.io/v1alpha1", "kind": "Work", "metadata": {"name": name}});
        Object::from_value(&value).unwrap()
    }

    #[test]
    fn works_that_are_cut_to_the_same_text_share_it_and_keep_their_names() {
        let abridger = Abridger::new(|_| "{}".into());
        let [a, b] = ["a", "b"].map(|name| abridger.abridge(&work(name)));
        assert_eq!((a.name(), b.name(), a.json()), ("a", "b", "{}"));
        assert!(std::ptr::eq(a.json(), b.json()));
    }

    #[test]
    fn texts_that_no_object_holds_are_forgotten() {
        let abridger = Abridger::new(|object| object.json().into());
        let held = abridger.abridge(&work("held"));
        (0..1000).for_each(|version| drop(abridger.abridge(&work(&format!("v{version}")))));
        assert!(abridger.texts.lock().unwrap().len() < 20);
        assert!(std::ptr::eq(held.json(), abridger.abridge(&work("held")).json()));
    }
}
