//! The scheduler's caches and indexes give what trying every node and every waiting pod gives.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::api::{Effect, Labels};
use crate::kubernetes::cluster::Cluster;
use crate::kubernetes::objects::{NodeId, PodId, TermRole};
use crate::kubernetes::scheduler::{
    Cache, Decision, Event, Plugin, Queue, Scheduler, Shortlist, decide,
};
use crate::kubernetes::state::State;
use crate::kubernetes::topology::{HOSTNAME, ZONE};

const NODES: usize = 150;
const APPS: usize = 6;
const OTHER_NAMESPACE: &str = "other";

/// Mostly alike, so that a class has more nodes than a shortlist keeps.
fn node(number: usize) -> impl Strategy<Value = Value> {
    let rare = || prop::bool::weighted(0.05);
    (select(&[2, 4, 4, 8][..]), rare(), rare(), rare(), rare()).prop_map(move |(cpu, unlabelled, tainted, deters, has_image)| {
        // A few share a hostname.
        let labels = json!({HOSTNAME: format!("n{}", number % (NODES - 4)), ZONE: format!("z{}", number % 2), "rack": format!("r{}", number % 3)});
        let effects = [tainted.then_some("NoSchedule"), deters.then_some("PreferNoSchedule")];
        let taints = effects.iter().flatten().map(|effect| json!({"key": "t", "effect": effect})).collect_vec();
        let images = has_image.then(|| json!({"names": ["big:1"], "sizeBytes": 9_000_000_000_u64}));
        json!({
            "metadata": {"labels": if unlabelled { json!({}) } else { labels }}, "spec": {"taints": taints},
            "status": {"allocatable": {"cpu": cpu, "memory": "8Gi", "pods": 110}, "images": Vec::from_iter(images)},
        })
    })
}

/// A part of a pod's spec.
fn rule() -> impl Strategy<Value = Value> {
    const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
    const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
    (0..APPS, select(&[HOSTNAME, ZONE, "rack"][..]), any::<[Index; 3]>()).prop_map(|(app, key, [choice, selector, scope])| {
        let name = format!("app{app}");
        let by_label = json!({"matchLabels": {"app": name}});
        let by_expression = |operator| json!({"matchExpressions": [{"key": "app", "operator": operator, "values": [name, "app0"]}]});
        let selectors = [by_label.clone(), by_label, by_expression("In"), by_expression("NotIn"), json!({})];
        let scopes = [json!({}), json!({}), json!({"namespaces": [OTHER_NAMESPACE]}), json!({"namespaceSelector": {}})];
        let term = merged(json!({"labelSelector": selector.get(&selectors), "topologyKey": key}), scope.get(&scopes));
        let weighted = json!({"weight": 1 + app, "podAffinityTerm": term});
        let spread = |more: Value| json!({"topologySpreadConstraints": [merged(merged(term.clone(), &json!({"maxSkew": 1})), &more)]});
        let in_rack = json!({"matchExpressions": [{"key": "rack", "operator": "In", "values": ["r1"]}]});
        let rules = [
            json!({"affinity": {"podAffinity": {REQUIRED: [term]}}}),
            json!({"affinity": {"podAntiAffinity": {REQUIRED: [term]}}}),
            json!({"affinity": {"podAffinity": {PREFERRED: [weighted]}}}),
            json!({"affinity": {"podAntiAffinity": {PREFERRED: [weighted]}}}),
            json!({"affinity": {"nodeAffinity": {PREFERRED: [{"weight": 5, "preference": in_rack}]}}}),
            spread(json!({})),
            spread(json!({"nodeTaintsPolicy": "Honor", "minDomains": 3})),
            spread(json!({"whenUnsatisfiable": "ScheduleAnyway"})),
            json!({"nodeSelector": {ZONE: "z1"}}),
            json!({"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": ["n3"]}]}]}}}}),
            json!({"tolerations": [{"operator": "Exists"}]}),
            json!({"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]}),
            json!({"volumes": [{"name": "v", "gcePersistentDisk": {"pdName": "disk"}}]}),
            json!({"priority": 5}),
        ];
        choice.get(&rules).clone()
    })
}

/// An app's spec, and the nodes of its pods.
fn app() -> impl Strategy<Value = (Value, Vec<usize>)> {
    let container =
        (select(&[0, 1, 3, 9][..]), select(&["big:1", "small:1"][..]), select(&[0, 0, 80][..]));
    (container, vec(rule(), 0..4), vec(0..NODES, 1..12)).prop_map(|((cpu, image, port), rules, nodes)| {
        let container = json!({"name": "c", "image": image, "ports": [{"hostPort": port}], "resources": {"requests": {"cpu": cpu}}});
        (rules.iter().fold(json!({"containers": [container]}), merged), nodes)
    })
}

fn cluster(nodes: &[Value], apps: &[(Value, Vec<usize>)]) -> Cluster {
    let mut objects = TestCluster::default()
        .add("PersistentVolumeClaim", "data", "spec: {volumeName: disk}")
        .add("PersistentVolume", "disk", &format!("metadata: {{labels: {{{ZONE}: z0}}}}"))
        .pod("nominee", "-", &format!("{}, priority: 9", cpu(2)))
        .patch("Pod", "nominee", "status: {nominatedNodeName: n7}");
    for (number, node) in nodes.iter().enumerate() {
        objects = objects.add_value("Node", &format!("n{number}"), node);
    }
    for (number, (spec, nodes)) in apps.iter().enumerate() {
        let app = format!("app{number}");
        objects = objects.service(&app);
        for (replica, node) in nodes.iter().enumerate() {
            let spec = merged(json!({"nodeName": format!("n{node}")}), spec);
            let namespace = if replica % 4 == 3 { OTHER_NAMESPACE } else { "ns" };
            objects = objects.add_value(
                "Pod",
                &format!("{app}-{replica}"),
                &json!({"metadata": {"namespace": namespace, "labels": {"app": app}}, "spec": spec}),
            );
        }
    }
    Cluster::new(&objects.store())
}

#[test]
fn like_nodes_make_a_short_list() {
    let node = json!({"status": {"allocatable": {"cpu": 4, "memory": "8Gi", "pods": 110}}});
    let cluster = cluster(&vec![node; NODES], &[(json!({"containers": [{"name": "c"}]}), vec![0])]);
    let mut state = State::new(&cluster);
    let new = state.create(state.pod(PodId(0)).pod.clone());
    assert!(
        Shortlist::new(&state, state.pod(new), &mut Cache::default()).samples.len() < NODES / 4
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, ..crate::seeded() })]

    #[test]
    fn a_shortlist_decides_as_all_nodes_do(
        nodes in (0..NODES).map(node).collect_vec(),
        apps in vec(app(), APPS),
        moves in vec((any::<Index>(), 0..NODES, 0..8), 30),
    ) {
        let cluster = cluster(&nodes, &apps);
        let (mut state, scheduler) = (State::new(&cluster), Scheduler::default());
        let mut earlier = state.clone();
        for (pod, node, event) in moves {
            match event {
                0 => _ = state.cordon(NodeId(node)),
                1 => _ = state.taint(NodeId(node), "t", Effect::NoSchedule),
                2 => std::mem::swap(&mut state, &mut earlier),
                3 => state.compact(),
                _ => {}
            }
            let old = PodId(pod.index(cluster.pods.len()));
            state.delete(old);
            let new = state.create(state.pod(old).pod.clone());
            let plain = decide(&state, state.pod(new), &Shortlist::every_node(&state));
            prop_assert_eq!(format!("{:?}", scheduler.schedule(&state, new)), format!("{plain:?}"));
            if let Decision::Bind(choice) = plain {
                state.bind(new, choice.node, true);
            }
        }
    }

    #[test]
    fn the_indexes_offer_every_term_and_pod_that_a_scan_finds(
        apps in vec(app(), APPS),
        moves in vec((any::<Index>(), 0..NODES, any::<bool>()), 10),
    ) {
        let cluster = cluster(&vec![json!({}); NODES], &apps);
        let mut state = State::new(&cluster);
        let mut ids = (0..cluster.pods.len()).map(PodId).collect_vec();
        for (pod, node, compacts) in moves {
            let id = pod.get_mut(&mut ids);
            state.delete(*id);
            *id = state.create(state.pod(*id).pod.clone());
            state.bind(*id, NodeId(node), true);
            if compacts {
                state.compact();
            }
        }
        let pods = ids.iter().map(|&id| state.pod(id)).collect_vec();
        for (holder, pod) in pods.iter().cartesian_product(&pods) {
            let terms = holder.spec().affinity.pod_terms_with_roles();
            for (term, role) in terms.filter(|(term, _)| term.selects(holder, pod, &Labels::default())) {
                let (key, selector) = (term.topology_key.as_str(), term.label_selector.as_ref().unwrap());
                prop_assert!(state.may_match(term.scope(&holder.namespace), selector).any(|found| found.id == pod.id));
                prop_assert!(state.keys_of_terms_about(pod).contains(key));
                prop_assert!(state.terms_about(pod, key).any(|(found, its, _)| found.id == holder.id && its == term));
                if matches!(role, TermRole::RequiredAntiAffinity) {
                    prop_assert!(state.may_repel(pod).any(|found| found.id == holder.id));
                }
            }
        }
    }

    #[test]
    fn an_event_reaches_every_waiting_pod_that_it_concerns(
        nodes in (0..NODES).map(node).collect_vec(),
        apps in vec(app(), APPS),
    ) {
        use Plugin::*;
        const PLUGINS: [Plugin; 9] = [
            NodePorts, NodeResourcesFit, VolumeRestrictions, NodeVolumeLimits, InterPodAffinity, PodTopologySpread,
            NodeUnschedulable, TaintToleration, NodeAffinity,
        ];
        let cluster = cluster(&nodes, &apps);
        let (mut state, mut queue) = (State::new(&cluster), Queue::default());
        cluster.node_ids().filter(|node| node.0 % 8 != 0).for_each(|node| _ = state.cordon(node));
        for (position, stored) in cluster.pods.iter().enumerate() {
            let Some(node) = stored.status.node else { continue };
            for event in [Event::Left(PodId(position), node), Event::Arrived(PodId(position))] {
                prop_assert_eq!(queue.overlooked(&state, event), []);
                queue.notify(&state, event);
            }
            let waiting = state.create(stored.pod.clone());
            let plugins = [PLUGINS[position % PLUGINS.len()]].into();
            match position % 2 {
                0 => queue.add_unschedulable(state.pod(waiting), plugins),
                _ => queue.add_pending(state.pod(waiting), plugins),
            }
        }
    }
}
