//! The quick ways beside the plain one, on the demo with some of its fields changed.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use super::*;
use crate::api::karmada::marks;
use crate::api::{Object, Operator};
use crate::karmada::status::report::{BindingList, ConditionList, FleetStatus, PolicyList};
use crate::karmada::status::{PolicyFilter, TrackedList};
use crate::source::{Snapshot, Source};

fn demo() -> Store {
    let source = Source::of_snapshot(Snapshot::demo().unwrap(), Default::default());
    let control_plane =
        ControlPlane::open(&source, crate::karmada::profile::Profile::default()).unwrap();
    load(&control_plane, &Focus::Fleet { namespace: None }).unwrap().store
}

fn list(store: &Store) -> PolicyList {
    PolicyList::of(&store.clone().into(), PolicyFilter::default())
}

fn leaves(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Object(fields) => fields.values_mut().flat_map(leaves).collect(),
        Value::Array(items) => items.iter_mut().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

/// A new version of one of the objects that change most, with another value in one field.
fn changed(store: &Store, (object, field): (Index, Index)) -> Object {
    let kinds = [kinds::BINDING, kinds::WORK, kinds::DEPLOYMENT, kinds::CONFIG_MAP, kinds::CLUSTER];
    let objects = kinds.iter().flat_map(|kind| store.all(kind)).collect_vec();
    let object = object.get(&objects);
    let mut value = object.to_value().unwrap();
    let mut leaves = leaves(&mut value);
    let leaf = field.get_mut(&mut leaves);
    **leaf = match &**leaf {
        Value::Bool(is_set) => json!(!is_set),
        Value::Number(number) => json!(number.as_i64().unwrap_or(0) + 1),
        // No server stores a time that is none.
        Value::String(text) if text.parse::<jiff::Timestamp>().is_ok() => {
            json!("2026-01-01T00:00:00Z")
        }
        other => json!(format!("{}1", other.as_str().unwrap_or_default())),
    };
    object.with_json(value.to_string())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, ..crate::seeded() })]

    #[test]
    fn a_tracked_list_is_the_list_made_anew(changes in prop::collection::vec(any::<(Index, Index)>(), 40)) {
        let mut store = demo();
        let track = |store: &Store| TrackedList::new(store.clone().into(), PolicyFilter::default());
        let (mut tracked, mut updates) = (track(&store), 0);
        for change in changes {
            let (object, before) = (changed(&store, change), tracked.list().items.clone());
            store.replace(object.clone());
            let Some(differences) = tracked.update(vec![object], |_, _| true) else {
                tracked = track(&store);
                continue;
            };
            let anew = list(&store);
            prop_assert_eq!(tracked.list(), &anew);
            let pairs = before.into_iter().zip(anew.items);
            prop_assert_eq!(differences, pairs.filter(|(old, new)| old != new).collect_vec());
            updates += 1;
        }
        prop_assert!(updates > 20, "only {updates} changes took the quick way");
    }

    #[test]
    fn abridged_objects_give_the_same_states(changes in prop::collection::vec(any::<(Index, Index)>(), 0..60)) {
        let mut store = demo();
        for change in changes {
            store.replace(changed(&store, change));
        }
        let mut abridged = store.clone();
        store.objects().for_each(|object| _ = abridged.replace(object.with_json(abridge(object).into_owned())));
        let reports = |fleet: &Fleet| {
            let statuses = StatusEvaluator::new(fleet).evaluate(&Focus::Fleet { namespace: None });
            json!([
                PolicyList::of(fleet, PolicyFilter::default()),
                BindingList::of(&statuses, fleet),
                ConditionList::of(&statuses, fleet),
                FleetStatus::of(&statuses, fleet, jiff::Timestamp::UNIX_EPOCH),
            ])
        };
        let mut fleet = Fleet::from(abridged.clone());
        fleet.store.keep_only_names(&kinds::BINDING);
        prop_assert_eq!(reports(&fleet), reports(&store.clone().into()));
        let size = |store: &Store| store.all(&kinds::WORK).iter().map(|work| work.json().len()).sum::<usize>();
        prop_assert!(size(&abridged) < size(&store) / 2);
    }
}

#[test]
fn abridging_empties_managed_fields_and_leaves_the_rest() {
    let stored = |managed| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"managedFields": managed, "name": "a"}, "data": {"managedFields": "é"}});
    let object = Object::from_value(&stored(json!([{"manager": "ci"}]))).unwrap();
    assert_eq!(abridge(&object).parse::<Value>().unwrap(), stored(json!([])));
}

fn binding(number: usize, namespace: Option<&str>) -> Object {
    let (kind, label, template) = match namespace {
        Some(_) => ("ResourceBinding", marks::BINDING_ID, "ConfigMap"),
        None => ("ClusterResourceBinding", marks::CLUSTER_BINDING_ID, "Namespace"),
    };
    let name = format!("app{number}");
    let binding = json!({
        "apiVersion": "work.karmada.io/v1alpha2", "kind": kind,
        "metadata": {"namespace": namespace, "name": name, "labels": {label: format!("id{number}")}},
        "spec": {"resource": {"apiVersion": "v1", "kind": template, "namespace": namespace, "name": name}, "clusters": [{"name": "a"}]},
    });
    Object::from_value(&binding).unwrap()
}

fn knowing_all(mut requested: Requested) -> Requested {
    requested.new_requests(vec![Need::all(kinds::BINDING)]);
    requested
}

#[test]
fn the_works_of_both_kinds_of_binding_count_towards_a_clusters_whole() {
    let bindings = (0..900).map(|number| binding(number, (number >= 200).then_some("shop")));
    let fleet = Fleet::from(bindings.collect::<Store>());
    let cluster_scoped = fleet.bindings_in(None).map(|(_, binding)| binding);
    let needs = knowing_all(Requested::leaving_out_works()).works_in(&fleet, cluster_scoped);
    let requirements = needs.iter().flat_map(|need| &need.labels.match_expressions);
    assert_eq!(requirements.map(|ids| ids.operator).collect_vec(), [Operator::In; 2]);
}

#[test]
fn all_works_of_a_cluster_are_asked_for_only_if_many_of_them_are_wanted() {
    let fleet =
        Fleet::from((0..900).map(|number| binding(number, Some("shop"))).collect::<Store>());
    let ask = |requested: &mut Requested, count| {
        requested.works_in(&fleet, fleet.bindings.values().take(count).map(|binding| &**binding))
    };
    let selected = |needs: &[Need]| {
        let is_selected = |binding: &&Arc<Binding>| {
            needs.iter().any(|need| need.labels.matches(&binding.metadata.labels))
        };
        fleet.bindings.values().positions(|binding| is_selected(&binding)).collect_vec()
    };

    let mut requested = knowing_all(Requested::leaving_out_works());
    let batches = ask(&mut requested, 200);
    assert_eq!((batches.len(), selected(&batches)), (2, (0..200).collect()));
    assert_eq!(ask(&mut requested, 200), []);

    let mut requested = knowing_all(Requested::leaving_out_works());
    let most = ask(&mut requested, 600);
    assert_eq!((most.len(), selected(&most)), (1, (0..600).chain(780..900).collect()));
    assert_eq!(selected(&ask(&mut requested, 900)), (600..780).collect_vec());
    assert_eq!(ask(&mut requested, 900), []);

    let all = [Need::all(kinds::WORK).within(Some("karmada-es-a"))];
    assert_eq!(ask(&mut knowing_all(Requested::leaving_out_works()), 900), all);
    assert_eq!(ask(&mut knowing_all(Requested::default()), 600), all, "as a watch asks");
}
