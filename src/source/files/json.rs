//! Finds the objects in JSON text without building a tree of it.
//!
//! One pass checks the syntax and finds where each item of a list begins and ends. Then the items
//! are opened in parallel, each only as far as its type and name.

use std::fmt;
use std::sync::Arc;

use compact_str::CompactString;
use rayon::prelude::*;
use serde::de::{self, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::halves;
use crate::api::{Object, ObjectType};

/// Bounds the index of a file that is all tiny items.
const MAX_ITEMS: usize = 10_000_000;
const MAX_LISTS_IN_LISTS: usize = 8;
/// Items opened by one thread at a time.
const BATCH: usize = 1024;
/// The bytes from which a text is worth a second thread.
const LONG: usize = 1 << 20;

/// What a text holds.
#[derive(Default)]
pub struct Index {
    pub objects: Vec<Object>,
    /// Where each document or item without an `apiVersion` and a `kind` begins, in bytes.
    pub skipped: Vec<usize>,
    /// Whether a list says that the server had more pages of it.
    pub partial: bool,
}

/// Indexes one or more documents, each an object or a list.
pub fn index(text: &Arc<String>) -> serde_json::Result<Index> {
    if text.len() >= LONG
        && let Some(index) = index_in_halves(text)
    {
        return Ok(index);
    }
    let mut indexer = Indexer::new(text);
    let mut documents = serde_json::Deserializer::from_str(text).into_iter::<Head>();
    let mut start = 0;
    while let Some(head) = documents.next() {
        let end = documents.byte_offset();
        let json = text.get(start..end).unwrap_or_default().trim_start();
        indexer.add(json, &head?, None, 0);
        start = end;
    }
    Ok(indexer.index)
}

/// A quicker way to the same index, if the text is one well-formed list.
fn index_in_halves(text: &Arc<String>) -> Option<Index> {
    let halves::Parts { frame, hole, items } = halves::split(text, MAX_ITEMS)?;
    let head: Head = serde_json::from_str(&frame).ok()?;
    let [stand_in] = head.items.as_deref()? else { return None };
    (stand_in.get().as_ptr() == frame.get(hole..)?.as_ptr()).then(|| {
        let mut indexer = Indexer::new(text);
        indexer.add(text.trim(), &Head { items: Some(items), ..head }, None, 0);
        indexer.index
    })
}

struct Indexer<'a> {
    text: &'a Arc<String>,
    /// The latest few, which spares most objects a type of their own.
    types: Vec<Arc<ObjectType>>,
    index: Index,
}

impl<'a> Indexer<'a> {
    fn new(text: &'a Arc<String>) -> Self {
        Self { text, types: Vec::new(), index: Index::default() }
    }

    fn add(&mut self, json: &str, head: &Head, implied: Option<(&str, &str)>, depth: usize) {
        let start = json.as_ptr().addr() - self.text.as_ptr().addr();
        let (own_version, own_kind) = (string(head.api_version), string(head.kind));
        let (implied_version, implied_kind) = implied.filter(|_| head.is_map).unwrap_or_default();
        let api_version = own_version.as_deref().unwrap_or(implied_version);
        let kind = own_kind.as_deref().unwrap_or(implied_kind);
        let metadata = head.metadata.and_then(|raw| serde_json::from_str(raw.get()).ok());
        let Metadata { namespace, name, next_page } = metadata.unwrap_or_default();
        let item_kind = if head.is_map { kind.strip_suffix("List") } else { Some("") };
        match item_kind.zip(head.items.as_deref()) {
            Some((item_kind, items)) if depth < MAX_LISTS_IN_LISTS => {
                self.index.partial |= string(next_page).is_some();
                let implied = Some((api_version, item_kind)).filter(|_| !item_kind.is_empty());
                self.add_items(items, implied, depth + 1);
            }
            None if !api_version.is_empty() && !kind.is_empty() => {
                let [namespace, name] = [namespace, name].map(|n| string(n).unwrap_or_default());
                let (of_type, span) = (self.shared(api_version, kind), start..start + json.len());
                let object = Object::new(of_type, namespace, name, Arc::clone(self.text), span);
                self.index.objects.push(object);
            }
            _ => self.index.skipped.push(start),
        }
    }

    fn add_items(&mut self, items: &[&RawValue], implied: Option<(&str, &str)>, depth: usize) {
        let open = |batch: &[&RawValue]| {
            let mut indexer = Self::new(self.text);
            for item in batch {
                indexer.add(item.get(), &Head::peek(item), implied, depth);
            }
            indexer.index
        };
        let batches = if items.len() <= BATCH {
            vec![open(items)]
        } else {
            items.par_chunks(BATCH).map(open).collect()
        };
        self.index.objects.reserve(items.len());
        for batch in batches {
            self.index.objects.extend(batch.objects);
            self.index.skipped.extend(batch.skipped);
            self.index.partial |= batch.partial;
        }
    }

    fn shared(&mut self, api_version: &str, kind: &str) -> Arc<ObjectType> {
        const REMEMBERED: usize = 32;
        let mut latest = self.types.iter().rev().take(REMEMBERED);
        if let Some(known) = latest.find(|t| t.kind.kind == kind && t.api_version == api_version) {
            return Arc::clone(known);
        }
        let new = ObjectType::new(api_version, kind);
        self.types.push(Arc::clone(&new));
        new
    }
}

/// `None` for anything but a string with something in it.
fn string(raw: Option<&RawValue>) -> Option<CompactString> {
    serde_json::from_str(raw?.get()).ok().filter(|text: &CompactString| !text.is_empty())
}

#[derive(Default, Deserialize)]
struct Metadata<'a> {
    #[serde(borrow)]
    namespace: Option<&'a RawValue>,
    #[serde(borrow)]
    name: Option<&'a RawValue>,
    #[serde(borrow, rename = "continue")]
    next_page: Option<&'a RawValue>,
}

/// The top of any JSON value. No shape is an error, so no message can quote a Secret's value.
#[derive(Default)]
struct Head<'a> {
    is_map: bool,
    api_version: Option<&'a RawValue>,
    kind: Option<&'a RawValue>,
    metadata: Option<&'a RawValue>,
    /// The elements of an array, or of a map's `items`. Null is an empty array.
    items: Option<Vec<&'a RawValue>>,
}

impl<'a> Head<'a> {
    /// Reads no further than it must, since the syntax has been checked.
    fn peek(json: &'a RawValue) -> Self {
        let mut head = Self::default();
        let reader = HeadReader { head: &mut head, stop_early: true };
        let finished = serde_json::Deserializer::from_str(json.get()).deserialize_any(reader);
        // Stopping early is an error to the parser. After any other, the item counts as skipped.
        if finished.is_ok() || head.names_an_object() { head } else { Self::default() }
    }

    fn names_an_object(&self) -> bool {
        let is_single = self.kind.is_some_and(|kind| !kind.get().ends_with("List\""));
        is_single && self.api_version.is_some() && self.metadata.is_some()
    }
}

impl<'de> Deserialize<'de> for Head<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut head = Self::default();
        let reader = HeadReader { head: &mut head, stop_early: false };
        deserializer.deserialize_any(reader)?;
        Ok(head)
    }
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "camelCase")]
enum Key {
    ApiVersion,
    Kind,
    Metadata,
    Items,
    #[serde(other)]
    Other,
}

struct HeadReader<'h, 'a> {
    head: &'h mut Head<'a>,
    stop_early: bool,
}

macro_rules! ignore_scalars {
    ($($method:ident($type:ty)),*) => {$(
        fn $method<E>(self, _: $type) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for HeadReader<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    ignore_scalars!(
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_unit<E>(self) -> Result<(), E> {
        self.head.items = Some(Vec::new());
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<(), A::Error> {
        let items = self.head.items.insert(Vec::new());
        while let Some(item) = array.next_element()? {
            if items.len() == MAX_ITEMS {
                return Err(de::Error::custom(format!("a list has more than {MAX_ITEMS} items")));
            }
            items.push(item);
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let head = self.head;
        head.is_map = true;
        while !(self.stop_early && head.names_an_object())
            && let Some(key) = map.next_key()?
        {
            match key {
                Key::ApiVersion => head.api_version = Some(map.next_value()?),
                Key::Kind => head.kind = Some(map.next_value()?),
                Key::Metadata => head.metadata = Some(map.next_value()?),
                Key::Items => {
                    let items: Head = map.next_value()?;
                    head.items = items.items.filter(|_| !items.is_map);
                }
                Key::Other => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}
