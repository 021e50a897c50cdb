//! Reading and changing Kubernetes objects held as JSON values.

use serde_json::{Value, json};

pub trait Object: Sized {
    /// The string at a JSON pointer, or "" if there is none.
    fn text(&self, pointer: &str) -> &str;

    /// The items of the array at a JSON pointer, or none.
    fn items(&self, pointer: &str) -> &[Value];

    /// Sets the value at a JSON pointer, making the maps on the way to it.
    fn with(self, pointer: &str, value: impl Into<Value>) -> Self;

    /// Applies a JSON merge patch, in which `null` removes a field.
    fn merge(self, patch: Value) -> Self;

    fn label(self, key: &str, value: &str) -> Self {
        self.merge(json!({"metadata": {"labels": {key: value}}}))
    }

    fn annotate(self, key: &str, value: &str) -> Self {
        self.merge(json!({"metadata": {"annotations": {key: value}}}))
    }

    fn api_version(&self) -> &str {
        self.text("/apiVersion")
    }

    fn kind(&self) -> &str {
        self.text("/kind")
    }

    fn namespace(&self) -> &str {
        self.text("/metadata/namespace")
    }

    fn name(&self) -> &str {
        self.text("/metadata/name")
    }

    fn uid(&self) -> &str {
        self.text("/metadata/uid")
    }
}

impl Object for Value {
    fn text(&self, pointer: &str) -> &str {
        self.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    fn items(&self, pointer: &str) -> &[Value] {
        self.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    fn with(mut self, pointer: &str, value: impl Into<Value>) -> Self {
        let slot = pointer.split('/').skip(1).fold(&mut self, |parent, step| match parent {
            Value::Array(items) => &mut items[step.parse::<usize>().unwrap()],
            _ => &mut parent[step.replace("~1", "/")],
        });
        *slot = value.into();
        self
    }

    fn merge(mut self, patch: Value) -> Self {
        json_patch::merge(&mut self, &patch);
        self
    }
}

/// An object with nothing but its identity. An empty namespace means cluster-scoped.
pub fn object(api_version: &str, kind: &str, namespace: &str, name: &str) -> Value {
    let namespace = Some(namespace).filter(|namespace| !namespace.is_empty());
    json!({"apiVersion": api_version, "kind": kind})
        .merge(json!({"metadata": {"namespace": namespace, "name": name}}))
}

/// How bindings, events and selectors point at an object.
pub fn reference(object: &Value) -> Value {
    json!({}).merge(json!({
        "apiVersion": object["apiVersion"],
        "kind": object["kind"],
        "namespace": object["metadata"]["namespace"],
        "name": object["metadata"]["name"],
        "uid": object["metadata"]["uid"],
    }))
}

/// Makes `owner` the controller of `object`.
pub fn owned_by(object: Value, owner: &Value) -> Value {
    let owner = reference(owner)
        .merge(json!({"namespace": null, "controller": true, "blockOwnerDeletion": true}));
    object.with("/metadata/ownerReferences", [owner])
}

/// The resource name of a kind.
pub fn plural(kind: &str) -> String {
    let kind = kind.to_lowercase();
    match kind.strip_suffix('y') {
        Some(stem) => format!("{stem}ies"),
        None if kind == "endpoints" => kind,
        None if kind.ends_with('s') => format!("{kind}es"),
        None => format!("{kind}s"),
    }
}

/// The path under which a server keeps one version of an API group.
pub fn api_root(api_version: &str) -> String {
    if api_version.contains('/') {
        format!("/apis/{api_version}")
    } else {
        format!("/api/{api_version}")
    }
}

/// The 32-bit FNV-1a hash, which Karmada uses for names.
pub fn fnv(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// The hash of `text` in the vowel-free alphabet of generated names.
pub fn name_suffix(text: &str) -> String {
    fnv(text)
        .to_string()
        .bytes()
        .map(|digit| char::from(b"456789bcdf"[usize::from(digit - b'0')]))
        .collect()
}

/// A UUID that depends on `seed` alone, so that generated files do not change between runs.
pub fn uuid(seed: &str) -> String {
    let hex: String =
        (0..4).map(|round| format!("{:08x}", fnv(&format!("{round}{seed}{round}")))).collect();
    format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}
