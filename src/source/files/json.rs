//! Finds the objects in JSON text without building a tree of it.

use std::sync::Arc;

use compact_str::CompactString;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::api::{Object, ObjectType};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Header<'a> {
    api_version: CompactString,
    kind: CompactString,
    metadata: Name,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Name {
    namespace: Option<CompactString>,
    name: CompactString,
}

/// The objects of one or more documents, each an object or a list.
pub fn objects(text: &Arc<String>) -> serde_json::Result<Vec<Object>> {
    let mut objects = Vec::new();
    let mut waiting: Vec<&RawValue> =
        serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>()?;
    waiting.reverse();
    while let Some(raw) = waiting.pop() {
        let header: Header = serde_json::from_str(raw.get())?;
        if let Some(items) = header.items.filter(|_| header.kind.ends_with("List")) {
            waiting.extend(items.into_iter().rev());
            continue;
        }
        let start = raw.get().as_ptr().addr() - text.as_ptr().addr();
        objects.push(Object::new(
            ObjectType::new(&header.api_version, &header.kind),
            header.metadata.namespace.unwrap_or_default(),
            header.metadata.name,
            Arc::clone(text),
            start..start + raw.get().len(),
        ));
    }
    Ok(objects)
}
