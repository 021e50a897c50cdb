//! Where test objects live, and the in-memory store that becomes a snapshot file.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{Cli, Object, fnv, object, reference, uuid};

/// Objects are addressed by example: any value with the same type, namespace and name.
pub trait Store {
    fn get(&self, like: &Value) -> Option<Value>;

    /// Creates or replaces an object, status included, and returns it as stored.
    fn put(&self, object: Value) -> Value;

    /// Deletes an object at once, finalizers or not. A missing one is no error.
    fn remove(&self, like: &Value);

    /// The present time in RFC 3339.
    fn now(&self) -> String;

    /// Changes the stored object, which must exist.
    fn update(&self, like: &Value, change: impl FnOnce(Value) -> Value) -> Value {
        self.put(change(
            self.get(like).unwrap_or_else(|| panic!("no {} {}", like.kind(), like.name())),
        ))
    }

    /// Records an Event about `subject`; `severity` is `Normal` or `Warning`.
    fn record(
        &self,
        subject: &Value,
        severity: &str,
        reason: &str,
        source: &str,
        message: &str,
    ) -> Value {
        let namespace = Some(subject.namespace())
            .filter(|namespace| !namespace.is_empty())
            .unwrap_or("default");
        let name = format!(
            "{}.{:08x}",
            subject.name(),
            fnv(&format!("{} {reason} {message}", subject.kind()))
        );
        let first = object("v1", "Event", namespace, &name).merge(json!({
            "involvedObject": reference(subject), "type": severity, "reason": reason, "message": message,
            "source": {"component": source}, "firstTimestamp": self.now(), "count": 0,
        }));
        let event = self.get(&first).unwrap_or(first);
        let count = event["count"].as_u64().unwrap() + 1;
        self.put(event.merge(json!({"count": count, "lastTimestamp": self.now()})))
    }
}

/// A store in memory, with a clock that moves only when told to.
#[derive(Default)]
pub struct Snapshot {
    objects: RefCell<BTreeMap<[String; 4], Value>>,
    before_taken: Cell<SignedDuration>,
}

impl Snapshot {
    const TAKEN_AT: &str = "2026-11-17T09:30:00Z";

    pub fn of(objects: impl IntoIterator<Item = Value>) -> Self {
        let snapshot = Self::default();
        objects.into_iter().for_each(|object| drop(snapshot.put(object)));
        snapshot
    }

    /// Sets the clock to some time, such as `90s` or `48h`, before the snapshot is taken.
    pub fn rewind(&self, ago: &str) -> &Self {
        self.before_taken.set(ago.parse().unwrap());
        self
    }

    pub fn objects(&self) -> Vec<Value> {
        self.objects.borrow().values().cloned().collect()
    }

    /// A `v1` List with one item a line, the first of which records the snapshot's time.
    pub fn to_json(&self) -> String {
        let info = json!({
            "apiVersion": "kubectl-propagate/v1", "kind": "SnapshotInfo", "formatVersion": 1, "takenAt": Self::TAKEN_AT,
        });
        let items = std::iter::once(&info).chain(self.objects.borrow().values()).join(",\n");
        format!("{{\"apiVersion\":\"v1\",\"kind\":\"List\",\"items\":[\n{items}\n]}}\n")
    }

    /// The plugin, with `--snapshot` pointing at these objects in the folder `snapshot` of its home.
    pub fn cli(&self) -> Cli {
        let cli = Cli::new();
        cli.write("snapshot/karmada.json", self.to_json());
        cli.always(["--snapshot", "snapshot"])
    }
}

fn key(object: &Value) -> [String; 4] {
    [object.kind(), object.api_version(), object.namespace(), object.name()].map(String::from)
}

/// The generation that an API server would give `new`, for the kinds that have one.
fn generation(old: Option<&Value>, new: &Value) -> Option<u64> {
    if new.api_version() == "v1" || new.get("spec").is_none() {
        return None;
    }
    let Some(old) = old else { return Some(1) };
    let annotated = new.kind() == "Deployment"
        && old["metadata"]["annotations"] != new["metadata"]["annotations"];
    Some(
        old["metadata"]["generation"].as_u64()?
            + u64::from(annotated || old["spec"] != new["spec"]),
    )
}

impl Store for Snapshot {
    fn get(&self, like: &Value) -> Option<Value> {
        self.objects.borrow().get(&key(like)).cloned()
    }

    fn put(&self, object: Value) -> Value {
        let (key, old) = (key(&object), self.get(&object));
        let created = old
            .as_ref()
            .map_or_else(|| self.now(), |old| old.text("/metadata/creationTimestamp").into());
        let generation = json!({"metadata": {"generation": generation(old.as_ref(), &object)}});
        let defaults =
            json!({"metadata": {"uid": uuid(&key.join("/")), "creationTimestamp": created}});
        let object = defaults.merge(object).merge(generation);
        self.objects.borrow_mut().insert(key, object.clone());
        object
    }

    fn remove(&self, like: &Value) {
        self.objects.borrow_mut().remove(&key(like));
    }

    fn now(&self) -> String {
        (Self::TAKEN_AT.parse::<Timestamp>().unwrap() - self.before_taken.get()).to_string()
    }
}
