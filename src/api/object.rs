//! An object kept as the JSON it came in, and decoded into slim types on demand.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use compact_str::CompactString;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{GroupKind, Labels, Meta};

/// What identifies an object. Sorts by namespace, then kind, then name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectKey {
    pub namespace: Option<CompactString>,
    pub kind: GroupKind,
    pub name: CompactString,
}

impl ObjectKey {
    pub fn new(kind: GroupKind, namespace: Option<&str>, name: &str) -> Self {
        let namespace = namespace.filter(|namespace| !namespace.is_empty()).map(Into::into);
        Self { namespace, kind, name: name.into() }
    }

    /// `TYPE/NAME`, and `-n NAMESPACE` if there is one, as a command line takes them.
    pub fn arguments(&self) -> Vec<String> {
        let reference = format!("{}/{}", self.kind.kind.to_lowercase(), self.name);
        let namespace = self.namespace.iter().flat_map(|name| ["-n".to_owned(), name.to_string()]);
        std::iter::once(reference).chain(namespace).collect()
    }
}

/// `Deployment shop/web`, or `ClusterRole viewer`.
impl fmt::Display for ObjectKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{} {namespace}/{}", self.kind, self.name),
            None => write!(f, "{} {}", self.kind, self.name),
        }
    }
}

/// An `apiVersion` and a `kind`, shared by all the objects that have them.
#[derive(Debug, PartialEq, Eq)]
pub struct ObjectType {
    pub api_version: String,
    pub kind: GroupKind,
}

impl ObjectType {
    pub fn new(api_version: &str, kind: &str) -> Arc<Self> {
        Arc::new(Self { api_version: api_version.into(), kind: GroupKind::of(api_version, kind) })
    }
}

/// An object that does not have the shape of its kind.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{key} cannot be read: {cause}")]
pub struct Unreadable {
    pub key: ObjectKey,
    pub cause: String,
}

/// A slice of a file or of a server's reply. Cloning it copies no JSON.
#[derive(Clone)]
pub struct Object {
    of_type: Arc<ObjectType>,
    namespace: CompactString,
    name: CompactString,
    text: Arc<String>,
    span: Range<usize>,
}

impl Object {
    /// The object at `span` of `text`. Its type is given apart because items of a list lack it.
    pub fn new(
        of_type: Arc<ObjectType>,
        namespace: CompactString,
        name: CompactString,
        text: Arc<String>,
        span: Range<usize>,
    ) -> Self {
        Self { of_type, namespace, name, text, span }
    }

    /// `None` without an `apiVersion` and a `kind`.
    pub fn from_value(value: &Value) -> Option<Self> {
        let of_type = ObjectType::new(value["apiVersion"].as_str()?, value["kind"].as_str()?);
        let field = |name| value["metadata"][name].as_str().unwrap_or_default().into();
        let text = value.to_string();
        let span = 0..text.len();
        Some(Self::new(of_type, field("namespace"), field("name"), Arc::new(text), span))
    }

    /// The same object with other JSON, and no hold on the text that it came in.
    #[must_use]
    pub fn with_json(&self, json: impl Into<Arc<String>>) -> Self {
        let text = json.into();
        Self { span: 0..text.len(), text, ..self.clone() }
    }

    pub fn api_version(&self) -> &str {
        &self.of_type.api_version
    }

    pub fn kind(&self) -> &GroupKind {
        &self.of_type.kind
    }

    pub fn namespace(&self) -> Option<&str> {
        Some(self.namespace.as_str()).filter(|namespace| !namespace.is_empty())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn key(&self) -> ObjectKey {
        ObjectKey::new(self.kind().clone(), self.namespace(), self.name())
    }

    pub fn json(&self) -> &str {
        self.text.get(self.span.clone()).unwrap_or_default()
    }

    /// Whether a server was asked for no more than its metadata.
    pub fn is_only_metadata(&self) -> bool {
        self.json().starts_with(r#"{"kind":"PartialObjectMetadata""#)
    }

    /// Reads the fields that `T` names. As on the server, a null field is an absent one.
    pub fn decode<T: DeserializeOwned>(&self) -> Result<T, Unreadable> {
        // Nulls are rare, so they and the path of a bad field are paid for only on failure.
        serde_json::from_str(self.json()).or_else(|_| {
            let mut value = self.to_value()?;
            drop_nulls(&mut value);
            serde_path_to_error::deserialize(value).map_err(|error| self.unreadable(error))
        })
    }

    pub fn meta(&self) -> Result<Meta, Unreadable> {
        self.decode::<WithMetadata<Meta>>().map(|object| object.metadata)
    }

    pub fn labels(&self) -> Result<Labels, Unreadable> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Labelled {
            labels: Labels,
        }
        self.decode::<WithMetadata<Labelled>>().map(|object| object.metadata.labels)
    }

    /// The whole object, with its `apiVersion` and `kind`.
    pub fn to_value(&self) -> Result<Value, Unreadable> {
        let mut fields: serde_json::Map<_, _> =
            serde_json::from_str(self.json()).map_err(|error| self.unreadable(error))?;
        fields.insert("apiVersion".into(), self.api_version().into());
        fields.insert("kind".into(), self.kind().kind.as_str().into());
        Ok(Value::Object(fields))
    }

    fn unreadable(&self, cause: impl fmt::Display) -> Unreadable {
        Unreadable { key: self.key(), cause: cause.to_string() }
    }
}

/// Only the key, so that no Secret's value can reach a log.
impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.key(), f)
    }
}

/// An object, or a template of one, of which only the metadata is read.
#[derive(Deserialize)]
pub struct WithMetadata<T: Default> {
    #[serde(default)]
    pub metadata: T,
}

/// Removes every field whose value is null, at any depth.
pub fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pod(metadata: &Value) -> Object {
        Object::from_value(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata}))
            .unwrap()
    }

    #[test]
    fn a_null_field_is_an_absent_one() {
        let meta = pod(&json!({"name": "a", "labels": null, "finalizers": null})).meta().unwrap();
        assert_eq!(meta, Meta { name: "a".into(), ..Meta::default() });
    }

    #[test]
    fn a_bad_field_is_named_with_its_object() {
        let error = pod(&json!({"name": "a", "namespace": "n", "generation": "x"})).meta();
        let message = error.unwrap_err().to_string();
        assert!(message.starts_with("Pod n/a cannot be read: metadata.generation:"), "{message}");
    }
}
