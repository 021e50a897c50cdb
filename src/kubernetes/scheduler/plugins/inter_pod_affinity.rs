//! InterPodAffinity: the pod's terms about others, and those of others about the pod.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::api::Labels;
use crate::kubernetes::cluster::Cluster;
use crate::kubernetes::objects::{NodeId, Pod, PodId, PodTerm, TermRole};
use crate::kubernetes::scheduler::differences::Differences;
use crate::kubernetes::scheduler::filter::{Filter, Prepared};
use crate::kubernetes::scheduler::rejection::{Rejection, Same};
use crate::kubernetes::scheduler::shortlist::Sample;
use crate::kubernetes::state::{Load, NodeRef, PodRef, State};
use crate::kubernetes::topology::DomainCounts;

/// Whether a term of the pod being scheduled is about `other`. In 1.34 its namespace selector is
/// also tried against no labels at all, so one made only of negations matches every namespace.
fn wants(cluster: &Cluster, term: &PodTerm, pod: &Pod, other: &Pod) -> bool {
    term.selects(pod, other, &Labels::default())
        || (term.namespace_selector.is_some() && concerns(cluster, term, pod, other))
}

/// Whether a term of `holder` is about `pod`.
fn concerns(cluster: &Cluster, term: &PodTerm, holder: &Pod, pod: &Pod) -> bool {
    // Few terms need the namespace, and finding it costs more than all the rest.
    match term.namespace_selector {
        Some(_) => term.selects(holder, pod, cluster.namespace_labels(&pod.namespace)),
        None => term.selects(holder, pod, &Labels::default()),
    }
}

/// The pods on nodes that a term of `pod` is about, each with its node.
fn wanted<'a>(state: &'a State, term: &PodTerm, pod: &Pod) -> Vec<(PodRef<'a>, NodeId)> {
    let namespace = term.scope(&pod.namespace);
    let pods = term.label_selector.iter().flat_map(|selector| state.may_match(namespace, selector));
    on_nodes(pods.filter(|other| wants(state.cluster, term, pod, other))).collect()
}

/// The terms about `pod` that pods on nodes have under one topology key, each by its node.
fn terms_about_by_node(state: &State, pod: &Pod, key: &str) -> Vec<(NodeId, TermRole)> {
    let held = state.terms_about(pod, key).filter_map(|(holder, term, role)| {
        let node = holder.status.occupies()?;
        concerns(state.cluster, term, &holder, pod).then_some((node, role))
    });
    held.collect()
}

fn on_nodes<'a>(
    pods: impl Iterator<Item = PodRef<'a>>,
) -> impl Iterator<Item = (PodRef<'a>, NodeId)> {
    pods.filter_map(|pod| Some((pod, pod.status.occupies()?)))
}

/// Whether where `other` is has any bearing on where `pod` may go.
pub fn has_required_term_with(cluster: &Cluster, pod: &Pod, other: &Pod) -> bool {
    let affinity = &pod.spec().affinity;
    let mut terms =
        affinity.pod_affinity.required.iter().chain(&affinity.pod_anti_affinity.required);
    let theirs = &other.spec().affinity.pod_anti_affinity.required;
    terms.any(|term| wants(cluster, term, pod, other))
        || theirs.iter().any(|term| concerns(cluster, term, other, pod))
}

pub fn note_differences<'a>(state: &'a State, pod: &'a Pod, differences: &mut Differences<'a>) {
    for term in pod.spec().affinity.pod_terms() {
        differences.count_by(&term.topology_key, || {
            wanted(state, term, pod).into_iter().map(|(_, node)| node)
        });
    }
    for key in state.keys_of_terms_about(pod) {
        differences.count_by(key, || {
            terms_about_by_node(state, pod, key).into_iter().map(|(node, _)| node)
        });
    }
}

struct Required<'a> {
    cluster: &'a Cluster,
    pod: &'a Pod,
    /// For each affinity term, the pods that match all of them.
    affinity_counts: Vec<(&'a PodTerm, DomainCounts<'a>)>,
    /// The sum of those counts.
    affinity_total: i64,
    /// The pod matches all its own affinity terms, so it may be the first of its group.
    matches_itself: bool,
    anti_affinity_counts: Vec<(&'a PodTerm, DomainCounts<'a>)>,
    /// Each distinct term that keeps the pod away, a pod that has it, and where all such pods are.
    existing_anti_affinity: Vec<(&'a PodTerm, PodId, DomainCounts<'a>)>,
}

pub fn filter<'a>(state: &'a State<'a>, pod: &'a Pod) -> Prepared<'a> {
    let (cluster, affinity) = (state.cluster, &pod.spec().affinity);
    let (near, away) = (&affinity.pod_affinity.required, &affinity.pod_anti_affinity.required);
    let counted =
        |term: &'a PodTerm| (term, DomainCounts::new(cluster.topology(&term.topology_key)));
    let mut filter = Required {
        cluster,
        pod,
        affinity_counts: near.iter().map(counted).collect(),
        affinity_total: 0,
        matches_itself: near.iter().all(|term| wants(cluster, term, pod, pod)),
        anti_affinity_counts: away.iter().map(counted).collect(),
        existing_anti_affinity: Vec::new(),
    };
    let sought = near.first().into_iter().chain(away).flat_map(|term| wanted(state, term, pod));
    let involved = sought.chain(on_nodes(state.may_repel(pod)));
    for (other, node) in involved.unique_by(|(other, _)| other.id) {
        filter.update_counts(other, node, 1);
    }
    Some(Box::new(filter))
}

impl<'a> Filter<'a> for Required<'a> {
    fn check(&self, node: NodeRef<'a>, _: &Load) -> Result<(), Rejection<'a>> {
        let is_first = self.matches_itself && self.affinity_total == 0;
        let unsatisfied = |counts: &DomainCounts| {
            counts.of_node(node.id).is_none_or(|count| count == 0 && !is_first)
        };
        let occupied =
            |counts: &DomainCounts| counts.of_node(node.id).is_some_and(|count| count > 0);
        if let Some((term, _)) = self.affinity_counts.iter().find(|(_, counts)| unsatisfied(counts))
        {
            return Err(Rejection::Affinity(Same(term)));
        }
        if let Some((term, _)) =
            self.anti_affinity_counts.iter().find(|(_, counts)| occupied(counts))
        {
            return Err(Rejection::AntiAffinity(Same(term)));
        }
        match self.existing_anti_affinity.iter().find(|(.., counts)| occupied(counts)) {
            Some(&(term, holder, _)) => {
                Err(Rejection::ExistingAntiAffinity { term: Same(term), holder })
            }
            None => Ok(()),
        }
    }

    fn update_counts(&mut self, other: PodRef<'a>, node: NodeId, change: i64) {
        let (cluster, pod) = (self.cluster, self.pod);
        if self.affinity_counts.iter().all(|(term, _)| wants(cluster, term, pod, &other)) {
            for (_, counts) in &mut self.affinity_counts {
                self.affinity_total += i64::from(counts.add(node, change)) * change;
            }
        }
        for (term, counts) in &mut self.anti_affinity_counts {
            if wants(cluster, term, pod, &other) {
                counts.add(node, change);
            }
        }
        let theirs = &other.pod.spec().affinity.pod_anti_affinity.required;
        for term in theirs.iter().filter(|term| concerns(cluster, term, &other, pod)) {
            let position = self
                .existing_anti_affinity
                .iter()
                .position(|(known, ..)| *known == term)
                .unwrap_or_else(|| {
                    self.existing_anti_affinity.push((
                        term,
                        other.id,
                        DomainCounts::new(cluster.topology(&term.topology_key)),
                    ));
                    self.existing_anti_affinity.len() - 1
                });
            self.existing_anti_affinity[position].2.add(node, change);
        }
    }
}

pub fn score(state: &State, pod: &Pod, nodes: &[Sample]) -> Option<Vec<i64>> {
    let mut weights: BTreeMap<&str, Vec<(NodeId, i64)>> = BTreeMap::new();
    for (term, role) in pod.spec().affinity.pod_terms_with_roles() {
        if let TermRole::Preferred(weight) = role {
            let nodes = wanted(state, term, pod).into_iter().map(|(_, node)| (node, weight));
            weights.entry(&term.topology_key).or_default().extend(nodes);
        }
    }
    for key in state.keys_of_terms_about(pod) {
        let weighted = |(node, role)| match role {
            TermRole::Preferred(weight) => Some((node, weight)),
            TermRole::RequiredAffinity => Some((node, 1)),
            TermRole::RequiredAntiAffinity => None,
        };
        let nodes = terms_about_by_node(state, pod, key).into_iter().filter_map(weighted);
        weights.entry(key).or_default().extend(nodes);
    }
    let (mut sums, mut is_any_in_a_domain) = (Vec::new(), false);
    for (key, weights) in weights.into_iter().filter(|(_, weights)| !weights.is_empty()) {
        let mut sum = DomainCounts::new(state.cluster.topology(key));
        for (node, weight) in weights {
            is_any_in_a_domain |= sum.add(node, weight);
        }
        sums.push(sum);
    }
    if !is_any_in_a_domain {
        return None;
    }
    let raw = |node: &Sample| sums.iter().filter_map(|sum| sum.of_node(node.id)).sum::<i64>();
    let raw = nodes.iter().map(raw).collect_vec();
    let (least, most) = raw.iter().copied().minmax().into_option()?;
    let range = (most - least).max(1) as f64;
    Some(raw.into_iter().map(|score| (100.0 * ((score - least) as f64 / range)) as i64).collect())
}
