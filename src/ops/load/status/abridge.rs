//! Cuts objects down to what a state is derived from, as they arrive. Nothing that is cut may be
//! shown, written back, or compared with a member's copy.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::api::karmada::marks;
use crate::api::{Object, kinds};

/// An object of an unexpected shape stays whole, for its reader to judge.
pub fn abridge(object: &Object) -> Cow<'_, str> {
    let cut = if *object.kind() == kinds::WORK {
        work_without_bookkeeping
    } else {
        without_managed_fields
    };
    cut(object.json()).map_or(object.json().into(), Cow::Owned)
}

fn without_managed_fields(json: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Stored<'a> {
        #[serde(borrow)]
        metadata: Metadata<'a>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Metadata<'a> {
        #[serde(borrow)]
        managed_fields: &'a RawValue,
    }
    let managed = serde_json::from_str::<Stored>(json).ok()?.metadata.managed_fields.get();
    let (before, rest) = json.split_at_checked(managed.as_ptr().addr() - json.as_ptr().addr())?;
    Some([before, "[]", rest.get(managed.len()..)?].concat())
}

type Fields<'a> = BTreeMap<&'a str, &'a RawValue>;

/// The fields that [`crate::api::karmada::Work`] reads.
#[derive(Serialize, Deserialize)]
struct Work<'a> {
    #[serde(borrow)]
    metadata: Marks<'a>,
    spec: Spec<'a>,
    #[serde(default)]
    status: Status<'a>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Marks<'a> {
    #[serde(borrow)]
    labels: Fields<'a>,
    annotations: Fields<'a>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec<'a> {
    #[serde(default)]
    suspend_dispatching: bool,
    #[serde(borrow)]
    workload: Workload<'a>,
}

#[derive(Serialize, Deserialize)]
struct Workload<'a> {
    #[serde(borrow)]
    manifests: Vec<BTreeMap<&'a str, Cow<'a, RawValue>>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Status<'a> {
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Condition<'a> {
    r#type: &'a str,
    status: &'a str,
}

fn work_without_bookkeeping(json: &str) -> Option<String> {
    let mut work: Work = serde_json::from_str(json).ok()?;
    drop_unread_marks(&mut work.metadata.labels, &[marks::BINDING_ID, marks::CLUSTER_BINDING_ID]);
    drop_unread_marks(&mut work.metadata.annotations, &[]);
    for manifest in &mut work.spec.workload.manifests {
        let metadata = manifest.get_mut("metadata")?;
        let mut fields: BTreeMap<&str, Box<RawValue>> =
            serde_json::from_str(metadata.get()).ok()?;
        for (_, entries) in
            fields.iter_mut().filter(|(name, _)| ["labels", "annotations"].contains(name))
        {
            let mut kept: Fields = serde_json::from_str(entries.get()).ok()?;
            drop_unread_marks(&mut kept, &[marks::RETAIN_REPLICAS, marks::TEMPLATE_GENERATION]);
            *entries = to_raw_value(&kept).ok()?;
        }
        *metadata = Cow::Owned(to_raw_value(&fields).ok()?);
    }
    serde_json::to_string(&work).ok()
}

fn drop_unread_marks(entries: &mut Fields, read: &[&str]) {
    entries.retain(|key, _| !key.contains("karmada.io/") || read.contains(key));
}
