//! What requeues a waiting pod. In each case `web` is evicted first and must wait, until a pod whose
//! name sorts later leaves or lands.

use super::volumes::mounting;
use super::*;

/// Asserts that `web-0` waited, and then got the node.
#[track_caller]
fn assert_woken(report: &NodeDrainReport, node: &str) {
    let web = &report.pods[0];
    assert_eq!(
        (web.target_node.as_deref(), web.retried),
        (Some(node), true),
        "{}",
        report.predictions()
    );
}

/// Adds a Job with a pod on `a` and one with `spec` on `b`, which goes when the first is evicted.
fn evicted_neighbour(cluster: TestCluster, spec: &str) -> TestCluster {
    let cluster =
        cluster.workload("Job", "zed", "a b", "").patch("Job", "zed", "spec: {backoffLimit: 0}");
    cluster.patch("Pod", "zed-1", &format!("spec: {{{spec}}}"))
}

#[test]
fn a_pod_that_frees_room_a_port_a_disk_or_an_attachment_requeues_those_that_lacked_it() {
    let port = "containers: [{name: c, ports: [{hostPort: 80}]}]";
    let disk = "volumes: [{name: v, gcePersistentDisk: {pdName: d}}]";
    let cluster = TestCluster::of("a b")
        .claim("one", "ReadWriteOncePod")
        .claim("two", "ReadWriteOnce")
        .attaches("b", 1);
    let (first, second) = (mounting("one"), mounting("two"));
    for (volumes, theirs) in
        [(&*cpu(3), &*cpu(3)), (port, port), (disk, disk), (&first, &first), (&first, &second)]
    {
        assert_woken(
            &evicted_neighbour(cluster.clone().replicas("web", "a", volumes), theirs).drain("a"),
            "b",
        );
    }
}

const SPREAD: &str = "topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, \
    nodeTaintsPolicy: Honor, labelSelector: {matchLabels: {tier: front}}}]";
const FRONT: &str = "metadata: {labels: {tier: front}}";

/// `b` has a pod that counts towards the spread of `web`, which cannot go to `c` in the other zone.
fn skewed(node: &str) -> TestCluster {
    let cluster = TestCluster::of("a b c")
        .label("a", "zone: z1")
        .label("b", "zone: z1")
        .label("c", "zone: z2");
    let cluster = cluster.pod("peer", "b", "").patch("Pod", "peer", FRONT);
    let cluster = cluster.label("b", "pool: web").replicas(
        "web",
        node,
        &format!("{SPREAD}, nodeSelector: {{pool: web}}"),
    );
    let ignoring = SPREAD.replace("maxSkew", "nodeAffinityPolicy: Ignore, maxSkew");
    let pod = format!("{FRONT}, spec: {{{ignoring}}}");
    cluster
        .patch("ReplicaSet", "web", &format!("spec: {{template: {{{pod}}}}}"))
        .patch("Pod", "web-0", &pod)
}

#[test]
fn a_peer_that_is_placed_requeues_a_pod_that_would_have_skewed_the_spread() {
    let template = format!("spec: {{template: {{{FRONT}}}}}");
    let cluster = skewed("a").replicas("zed", "a", "nodeSelector: {zone: z2}");
    assert_eq!(cluster.drain("a").predictions(), "web-0:Pending zed-0>c");
    assert_woken(&cluster.patch("ReplicaSet", "zed", &template).drain("a"), "b");
}

#[test]
fn the_cordon_requeues_a_pod_whose_spread_it_frees() {
    let cluster = skewed("-").replicas("zed", "c", &cpu(1));
    let report = cluster.patch("Pod", "web-0", &format!("spec: {{{}}}", cpu(4))).drain("c");
    // It took all of b, so the evicted pod has only a left.
    assert_eq!(report.predictions(), "zed-0>a");
    assert!(report.pods[0].scores.is_empty());
}

#[test]
fn a_pod_that_was_already_unscheduled_moves_when_woken_and_takes_the_room() {
    let cluster = evicted_neighbour(TestCluster::of("a b"), &cpu(3)).replicas("zoo", "a", &cpu(3));
    assert_eq!(cluster.drain("a").predictions(), "zed-0:NotRecreated zoo-0>b");
    assert_eq!(
        cluster.pod("early", "-", &cpu(3)).drain("a").predictions(),
        "zed-0:NotRecreated zoo-0:Pending"
    );
}

#[test]
fn a_pod_sleeps_through_a_change_that_its_plugins_do_not_watch() {
    let repels = required("podAntiAffinity", "web", BY_HOST);
    let cluster = evicted_neighbour(TestCluster::of("a b").replicas("web", "a", ""), &repels);
    assert_eq!(cluster.drain("a").predictions(), "web-0:Pending zed-0:NotRecreated");
    let avoids =
        TestCluster::of("a b").replicas("web", "a", &required("podAntiAffinity", "zed", BY_HOST));
    assert_woken(&evicted_neighbour(avoids, "").drain("a"), "b");
}

#[test]
fn a_pod_of_another_namespace_requeues_one_whose_term_reaches_there() {
    let near = required("podAffinity", "zed", &format!("{BY_HOST}, namespaces: [zone]"));
    let cluster = TestCluster::of("a b").replicas("web", "a", &near).replicas("zed", "a", "");
    let elsewhere = "metadata: {namespace: zone}";
    let cluster = cluster.patch("ReplicaSet", "zed", elsewhere).patch("Pod", "zed-0", elsewhere);
    assert_woken(&cluster.drain("a"), "b");
}

#[test]
fn the_room_of_a_nominee_that_went_elsewhere_is_found_at_the_next_requeue() {
    let beside_x = "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: \
        [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: x}}}]}}";
    let cluster = TestCluster::of("a b c")
        .label("b", "pool: web")
        .label("c", "pool: other")
        .replicas("web", "a", &format!("{}, nodeSelector: {{pool: web}}", cpu(3)))
        .replicas("x", "a", "nodeSelector: {pool: other}")
        .replicas("zed", "a", "nodeSelector: {pool: other}")
        .pod("nominee", "-", &format!("{}, {beside_x}", cpu(3)))
        .patch("Pod", "nominee", "status: {nominatedNodeName: b}");
    assert_woken(&cluster.drain("a"), "b");
}
