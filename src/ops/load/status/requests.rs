//! Turns many small needs into few requests, and never asks twice.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use crate::api::karmada::{Binding, Work, marks};
use crate::api::{GroupKind, LabelSelector, Operator, Requirement, kinds};
use crate::karmada::Fleet;
use crate::source::{Need, Source};

/// Up to this many requests for single things are cheaper than one for all of them.
const FEW: usize = 8;

/// So many UUIDs keep a URL within the 8 kB that proxies commonly allow, with a page's token too.
const IDS_AT_ONCE: usize = 180;

#[derive(Default)]
pub struct Requested {
    needs: HashMap<GroupKind, Vec<Need>>,
    /// The Works that have been asked for one by one, by binding id and cluster.
    works: HashSet<(String, String)>,
    /// The clusters whose Works have been asked for at once, and the binding ids that were left out.
    all_works_but: HashMap<String, HashSet<String>>,
    /// How many ids that may be.
    most_left_out: usize,
}

impl Requested {
    /// Only a server gains by leaving out unwanted Works. A watch must not: which are unwanted
    /// changes all the time, and each new request is listed afresh.
    pub fn for_one_load(source: &Source) -> Self {
        let most_left_out = if source.live().is_some() { IDS_AT_ONCE } else { 0 };
        Self { most_left_out, ..Self::default() }
    }

    #[cfg(test)]
    pub fn leaving_out_works() -> Self {
        Self { most_left_out: IDS_AT_ONCE, ..Self::default() }
    }

    pub fn covers(&self, need: &Need) -> bool {
        self.needs.get(&need.kind).is_some_and(|all| all.iter().any(|wider| includes(wider, need)))
    }

    /// The requests for what has not been asked for yet, which from now on has.
    pub fn new_requests(&mut self, mut needs: Vec<Need>) -> Vec<Need> {
        needs.retain(|need| !self.covers(need));
        let requests = merged(needs);
        for request in &requests {
            self.needs.entry(request.kind.clone()).or_default().push(request.clone());
        }
        requests
    }

    /// Never widened: a fleet has a Work for every binding and cluster. A server reads every Work in
    /// a request's reach to apply its selector, so each is kept to one cluster's namespace, unless
    /// a single request can stand for very many.
    pub fn works_of<'a>(&mut self, bindings: impl Iterator<Item = &'a Binding>) -> Vec<Need> {
        self.works_by_id(self.unrequested_works(bindings))
    }

    /// Likewise, but of a cluster whose Works are largely wanted it asks for all, except for as
    /// many unwanted ones as it may name. The server then reads them once, and not for each batch of ids.
    pub fn works_in<'a>(
        &mut self,
        fleet: &'a Fleet,
        bindings: impl Iterator<Item = &'a Binding>,
    ) -> Vec<Need> {
        let mut wanted = self.unrequested_works(bindings);
        let mut needs = Vec::new();
        if wanted.values().any(|ids| ids.len() > IDS_AT_ONCE)
            && self.covers(&Need::all(kinds::BINDING))
        {
            let all = ids_by_cluster(fleet.bindings.values().map(|binding| &**binding));
            for (&(_, cluster), ids) in &wanted {
                let there = |label| ids_in(&all, label, cluster);
                let count = there(marks::BINDING_ID).len() + there(marks::CLUSTER_BINDING_ID).len();
                if ids.len() > IDS_AT_ONCE.max(count / 3)
                    && !self.all_works_but.contains_key(cluster)
                {
                    let kept: HashSet<_> =
                        ids_in(&wanted, marks::BINDING_ID, cluster).iter().collect();
                    let unwanted = there(marks::BINDING_ID).iter().filter(|id| !kept.contains(id));
                    needs.push(self.works_without(cluster, unwanted.copied()));
                }
            }
            self.drop_requested(&mut wanted);
        }
        needs.extend(self.works_by_id(wanted));
        needs
    }

    fn works_without<'a>(&mut self, cluster: &str, ids: impl Iterator<Item = &'a str>) -> Need {
        let others =
            Requirement::new(marks::BINDING_ID, Operator::NotIn, ids.take(self.most_left_out));
        self.all_works_but.insert(cluster.into(), others.values.iter().cloned().collect());
        let all = works_of_cluster(cluster);
        if others.values.is_empty() { all } else { all.labelled(others) }
    }

    fn unrequested_works<'a>(
        &self,
        bindings: impl Iterator<Item = &'a Binding>,
    ) -> IdsByCluster<'a> {
        let mut by_cluster = ids_by_cluster(bindings);
        self.drop_requested(&mut by_cluster);
        by_cluster
    }

    fn drop_requested(&self, by_cluster: &mut IdsByCluster) {
        by_cluster.retain(|&(_, cluster), ids| {
            let left_out = self.all_works_but.get(cluster);
            ids.retain(|&id| {
                left_out.is_none_or(|left_out| left_out.contains(id))
                    && !self.works.contains(&(id.into(), cluster.into()))
            });
            !ids.is_empty()
        });
    }

    fn works_by_id(&mut self, by_cluster: IdsByCluster) -> Vec<Need> {
        for (&(_, cluster), ids) in &by_cluster {
            self.works.extend(ids.iter().map(|&id| (id.into(), cluster.into())));
        }
        let mut needs = Vec::new();
        for (label, places) in &by_cluster.iter().chunk_by(|((label, _), _)| *label) {
            let places = places.collect_vec();
            let ids = places.iter().flat_map(|(_, ids)| ids.iter().copied()).unique().collect_vec();
            if places.len() > FEW && ids.len() <= IDS_AT_ONCE {
                needs.extend(by_ids(&Need::all(kinds::WORK), label, &ids));
                continue;
            }
            for ((_, cluster), ids) in places {
                needs.extend(by_ids(&works_of_cluster(cluster), label, ids));
            }
        }
        needs
    }
}

/// The ids of bindings, by the label that holds them and by cluster.
type IdsByCluster<'a> = BTreeMap<(&'static str, &'a str), Vec<&'a str>>;

fn ids_by_cluster<'a>(bindings: impl Iterator<Item = &'a Binding>) -> IdsByCluster<'a> {
    let mut by_cluster = IdsByCluster::new();
    let identified = bindings.filter_map(|binding| Some((binding.id()?, binding)));
    for ((label, id), binding) in identified.unique_by(|(id, _)| *id) {
        for cluster in binding.clusters_with_works() {
            by_cluster.entry((label, cluster)).or_default().push(id);
        }
    }
    by_cluster
}

fn ids_in<'a, 'm>(
    by_cluster: &'m IdsByCluster<'a>,
    label: &'static str,
    cluster: &'a str,
) -> &'m [&'a str] {
    by_cluster.get(&(label, cluster)).map_or(&[], Vec::as_slice)
}

fn works_of_cluster(cluster: &str) -> Need {
    Need::all(kinds::WORK).within(Some(&Work::namespace_of(cluster)))
}

/// The objects whose `label` is one of `ids`, in batches.
pub fn by_ids(need: &Need, label: &str, ids: &[&str]) -> Vec<Need> {
    let among = |ids: &[&str]| Requirement::new(label, Operator::In, ids.iter().copied());
    ids.chunks(IDS_AT_ONCE).map(|ids| need.clone().labelled(among(ids))).collect()
}

fn includes(wide: &Need, narrow: &Need) -> bool {
    wide.kind == narrow.kind
        && (wide.namespace.is_none() || wide.namespace == narrow.namespace)
        && (wide.name.is_none() || wide.name == narrow.name)
        && (wide.labels.is_empty() || wide.labels == narrow.labels)
        && (wide.fields.is_empty() || wide.fields == narrow.fields)
        && (!wide.metadata_only || narrow.metadata_only)
}

/// Needs that cover these: many in one namespace become that namespace, and many namespaces all.
pub fn merged(needs: Vec<Need>) -> Vec<Need> {
    let mut families: BTreeMap<_, BTreeMap<_, Vec<Need>>> = BTreeMap::new();
    for need in needs.into_iter().unique() {
        let family = (need.kind.clone(), need.fields.clone(), need.metadata_only);
        families.entry(family).or_default().entry(need.namespace.clone()).or_default().push(need);
    }
    let widen = |need: &Need| Need { name: None, labels: LabelSelector::default(), ..need.clone() };
    let mut requests = Vec::new();
    for by_namespace in families.values() {
        let is_scattered = by_namespace.len() > FEW;
        let family = by_namespace.values().flat_map(|near| match near.first() {
            Some(first) if is_scattered => vec![widen(first).within(None)],
            Some(first) if near.len() > FEW => vec![widen(first)],
            _ => near.clone(),
        });
        let family = family.dedup().collect_vec();
        let is_spare =
            |need: &Need| family.iter().any(|wider| wider != need && includes(wider, need));
        requests.extend(family.iter().filter(|need| !is_spare(need)).cloned());
    }
    requests
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::ObjectKey;

    fn named(namespace: &str, name: &str) -> Need {
        Need::one(&ObjectKey::new(kinds::DEPLOYMENT, Some(namespace), name))
    }

    #[test]
    fn many_names_become_their_namespace_and_many_namespaces_all() {
        let all = Need::all(kinds::DEPLOYMENT);
        let crowded = (0..20).map(|n| named("shop", &format!("app{n}")));
        assert_eq!(
            merged(crowded.chain([named("billing", "ledger")]).collect()),
            [named("billing", "ledger"), all.clone().within(Some("shop"))]
        );
        assert_eq!(merged((0..20).map(|n| named(&format!("team{n}"), "web")).collect()), [all]);
    }

    #[test]
    fn nothing_is_asked_twice_but_metadata_does_not_stand_for_content() {
        let mut requested = Requested::default();
        requested.new_requests(vec![Need::all(kinds::DEPLOYMENT).metadata_only()]);
        assert_eq!(requested.new_requests(vec![named("shop", "web").metadata_only()]), []);
        assert_eq!(requested.new_requests(vec![named("shop", "web")]), [named("shop", "web")]);
        assert_eq!(requested.new_requests(vec![named("shop", "web")]), []);
    }
}
