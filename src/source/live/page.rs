//! Finds the objects in an answer, without copying it or building a tree of it.

use std::sync::Arc;

use compact_str::CompactString;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::failure::Failure;
use crate::api::{Object, ObjectType};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Position {
    pub resource_version: String,
    /// Leads to the next page; the last has none.
    #[serde(rename = "continue")]
    pub next: Option<String>,
    /// Given only for a list without selectors.
    pub remaining_item_count: Option<i64>,
}

pub struct Page {
    pub objects: Vec<Object>,
    /// How many items were left out because they have no name.
    pub nameless: usize,
    pub position: Position,
}

impl Page {
    pub fn read(text: String, of_type: &Arc<ObjectType>) -> Result<Self, Failure> {
        #[derive(Deserialize)]
        struct List<'a> {
            #[serde(default)]
            metadata: Position,
            /// It may be null, but an answer without it is no list.
            #[serde(borrow, deserialize_with = "Option::deserialize")]
            items: Option<Vec<&'a RawValue>>,
        }

        let text = Arc::new(text);
        let List { metadata: position, items } = serde_json::from_str(&text)?;
        let items = items.unwrap_or_default();
        let found = items.iter().filter_map(|item| object_at(&text, item.get(), of_type).ok());
        let objects: Vec<_> = found.collect();
        Ok(Self { nameless: items.len() - objects.len(), objects, position })
    }
}

/// An answer that is one object.
pub fn object(text: String, of_type: &Arc<ObjectType>) -> Result<Object, Failure> {
    let text = Arc::new(text);
    Ok(object_at(&text, &text, of_type)?)
}

/// The object whose JSON is `part`, a slice of `text`.
fn object_at(
    text: &Arc<String>,
    part: &str,
    of_type: &Arc<ObjectType>,
) -> serde_json::Result<Object> {
    #[derive(Deserialize)]
    struct Header {
        metadata: Name,
    }
    #[derive(Deserialize)]
    struct Name {
        namespace: Option<CompactString>,
        name: CompactString,
    }

    let Header { metadata: Name { namespace, name } } = serde_json::from_str(part)?;
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    let (namespace, span) = (namespace.unwrap_or_default(), start..start + part.len());
    Ok(Object::new(Arc::clone(of_type), namespace, name, Arc::clone(text), span))
}
