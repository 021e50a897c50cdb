//! Each rule by which a state is derived.

use super::*;

const OUTDATED: &str =
    "Propagating: old version in a: the Work differs from the template after overrides";

fn unscheduled(reason: &str) -> Value {
    json!({"status": {"conditions": [condition("Scheduled", "False", reason)]}})
}

#[test]
fn what_is_current_everywhere_is_complete() {
    [Scene::deployment(), Scene::config_map(), Scene::job("Complete")]
        .iter()
        .for_each(|scene| scene.is("Complete"));
}

#[test]
fn a_workload_scaled_to_zero_is_complete_with_no_clusters() {
    let empty =
        json!({"spec": {"replicas": 0, "clusters": []}, "status": {"aggregatedStatus": []}});
    Scene::deployment().template(json!({"spec": {"replicas": 0}})).binding(empty).is("Complete");
}

#[test]
fn a_binding_that_is_missing_dying_or_another_templates() {
    let dying = json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}});
    let unbound = Scene { binding: Value::Null, ..Scene::deployment() };
    unbound.is("Propagating: no binding yet");
    unbound.template(unclaimed()).is("Propagating: no binding yet");
    Scene::deployment().binding(dying.clone()).is("Propagating: being deleted");
    Scene::deployment().template(dying).is("Propagating: being deleted");
    Scene::deployment()
        .template(json!({"metadata": {"uid": "u2"}}))
        .is("Propagating: recreated; binding is the old one's");
}

#[test]
fn a_binding_that_lags_behind_its_policy_or_its_template() {
    const BEHIND: &str = "Propagating: policy change not taken up";
    let edited = Scene::deployment().policy(json!({"spec": {"conflictResolution": "Overwrite"}}));
    edited.is(BEHIND);
    Scene::deployment()
        .policy(json!({"metadata": {"labels": {marks::POLICY_ID: "p2"}}}))
        .is(BEHIND);
    (edited.clone().policy(json!({"spec": {"activationPreference": "Lazy"}})))
        .is(&format!("{BEHIND}: Lazy waits for the resource to change"));
    edited
        .policy(json!({"spec": {"dependentOverrides": ["mirror"]}}))
        .is(&format!("{BEHIND}: waits for dependentOverrides mirror"));

    let scaled = Scene::deployment().template(json!({"spec": {"replicas": 3}}));
    scaled.is("Propagating: scaling 2 to 3 not taken up");
    scaled
        .policy(json!({"spec": {"resourceSelectors": [{"apiVersion": "v1", "kind": "Service"}]}}))
        .is("Propagating: scaling 2 to 3 not taken up: the policy no longer matches it");
}

#[test]
fn failed_scheduling_counts_unless_it_is_left_over() {
    let left_over = Scene::deployment().binding(unscheduled("Unschedulable"));
    left_over.is("Complete");
    (left_over.clone().binding(json!({"metadata": {"generation": 3}})))
        .is("Failed: not enough room: said Karmada");
    left_over
        .binding(unscheduled("NoClusterFit"))
        .binding(json!({"spec": {"clusters": []}}))
        .is("Failed: no cluster fits: said Karmada");
}

#[test]
fn a_binding_that_the_scheduler_has_not_seen() {
    let unseen = Scene::deployment().binding(json!({"metadata": {"generation": 3}}));
    unseen.is("Propagating: waiting for the scheduler");
    unseen
        .binding(json!({"spec": {"suspension": {"scheduling": true}}}))
        .is("Paused: scheduling suspended");
    Scene::deployment()
        .binding(json!({"status": {"conditions": []}}))
        .is("Propagating: waiting for the scheduler");
}

#[test]
fn a_refusal_fails_and_so_does_the_newest_sync_event() {
    Scene::deployment()
        .report(json!({"applied": null, "appliedMessage": "denied"}))
        .is("Failed: apply failed in a: denied");
    let failed = Scene::deployment().synced(StatusEvaluator::SYNC_FAILED, "10:00:05");
    (failed.clone().synced(StatusEvaluator::SYNC_SUCCEEDED, "10:00:00"))
        .is("Failed: Works cannot be written: no");
    failed.synced(StatusEvaluator::SYNC_SUCCEEDED, "10:00:05").is("Complete");
}

#[test]
fn clusters_that_are_joining_or_leaving() {
    let scene = Scene::config_map;
    scene().report(json!({"applied": null})).is("Propagating: not applied yet in a");
    (scene().binding(json!({"status": {"aggregatedStatus": []}})))
        .is("Propagating: not applied yet in a");
    scene().binding(json!({"spec": {"clusters": []}})).is("Propagating: being removed in a");
    let task = json!({"fromCluster": "a", "purgeMode": "Directly"});
    let evicted = json!({
        "spec": {"clusters": [], "gracefulEvictionTasks": [task]}, "status": {"aggregatedStatus": []},
    });
    scene().binding(evicted).is("Propagating: being evicted in a");
}

#[test]
fn a_report_that_is_about_an_earlier_rollout() {
    let reporting = |status| Scene::deployment().report(json!({"status": status}));
    let edited = Scene::deployment().template(json!({"metadata": {"generation": 6}}));
    edited.is("Propagating: old version in a: generation 5, not 6");
    edited.down().is("Propagating: cluster not Ready, so not current in a [a is not Ready]");
    reporting(Value::Null).is("Propagating: no status yet in a");
    reporting(json!({"generation": 4})).is("Propagating: rollout not started in a");
    reporting(json!({"observedGeneration": null})).is("Propagating: rollout not started in a");

    let short = reporting(json!({"replicas": 1, "updatedReplicas": 1, "availableReplicas": 1}));
    short.is("Propagating: scaling in a: 1 replica, not 2");
    short
        .template(json!({"metadata": {"labels": {marks::RETAIN_REPLICAS: "true"}}}))
        .is("Complete");
}

#[test]
fn a_surge_is_not_called_scaling() {
    (Scene::deployment().report(json!({"status": {"replicas": 3, "updatedReplicas": 1}})))
        .is("Propagating: rollout unfinished in a: 1 of 2 replicas updated");
}

#[test]
fn a_divided_custom_workload_must_have_its_share() {
    let herd =
        with(object("example.com/v1", "Herd", "web"), json!({"metadata": {"generation": 1}}));
    let reporting = |status| Scene::of(herd.clone(), 2, status);
    let counted = |replicas| json!({"resourceTemplateGeneration": 1, "replicas": replicas});
    reporting(counted(5)).is("Propagating: scaling in a: 5 replicas, not 2");
    reporting(counted(2)).is("Complete");
    reporting(json!({"phase": "Grazing"})).is("Complete");
}

#[test]
fn labels_and_annotations_must_reach_the_work_though_they_raise_no_generation() {
    for field in ["labels", "annotations"] {
        let change = || json!({"metadata": {field: {"example.com/tier": "gold"}}});
        let edited = Scene::job("Complete").template(change());
        edited.is(OUTDATED);
        edited.work(MANIFEST, change()).is("Complete");
        let dropped = Scene::job("Complete").work(MANIFEST, change());
        dropped.is(OUTDATED);
        (dropped.hiding(kinds::OVERRIDE_POLICY))
            .is("Complete [not allowed to read OverridePolicy objects]");
    }
}

#[test]
fn other_kinds_are_proved_by_their_works() {
    Scene::config_map().template(json!({"data": {"mode": "slow"}})).is(OUTDATED);
    (Scene::job("Complete").template(json!({"metadata": {"generation": 2}})))
        .is("Propagating: old version in a: generation 1, not 2");
    let resumed = json!({"status": {"conditions": [condition("Dispatching", "False", "")]}});
    Scene::config_map().work("", resumed).is("Propagating: not applied yet in a");

    let overridden = Scene::deployment().overridden("/spec/replicas", 4.into());
    overridden.is(OUTDATED);
    let rewritten = overridden.work(MANIFEST, json!({"spec": {"replicas": 4}}));
    rewritten.is("Propagating: scaling in a: 2 replicas, not 4");
    rewritten.report(json!({"status": {"replicas": 4, "updatedReplicas": 4}})).is("Complete");
    let broken = Scene::deployment().overridden("/spec/nowhere/deep", 1.into());
    assert_eq!(broken.status(|status| status.state()), State::Failed);
}

#[test]
fn like_works_are_each_compared_with_what_their_own_cluster_should_get() {
    let report = |name| json!({"clusterName": name, "applied": true, "health": "Healthy"});
    let scene = Scene::config_map().binding(json!({
        "spec": {"clusters": [{"name": "a"}, {"name": "b"}]},
        "status": {"aggregatedStatus": [report("a"), report("b")]},
    }));
    let cluster = with(scene.cluster.clone(), json!({"metadata": {"name": "b"}}));
    let work = with(scene.work.clone(), json!({"metadata": {"namespace": "karmada-es-b"}}));
    let both = scene.and(cluster).and(work);
    let reason = |scene: &Scene| {
        let mut fleet = scene.fleet();
        // Abridged, they lack even their namespaces.
        let works = fleet.store.all(&kinds::WORK).to_vec();
        fleet.store.replace(works[1].with_json(works[0].json().to_owned()));
        PolicyList::of(&fleet, PolicyFilter::default()).items.remove(0).reason
    };
    assert_eq!(reason(&both), None);

    let overriders =
        json!({"plaintext": [{"path": "/data/mode", "operator": "replace", "value": "slow"}]});
    let rule = json!({"targetCluster": {"clusterNames": ["b"]}, "overriders": overriders});
    let in_b = object("policy.karmada.io/v1alpha1", "OverridePolicy", "o");
    let overridden = both.and(with(in_b, json!({"spec": {"overrideRules": [rule]}})));
    let outdated = Reason::InClusters(Lag::WorkOutdated, vec!["b".into()]);
    assert_eq!(reason(&overridden), Some(format!("ConfigMap shop/web: {outdated}")));
}

#[test]
fn a_pause_outranks_everything_and_says_whether_it_has_arrived() {
    let everywhere = json!({"suspension": {"dispatching": true}});
    (Scene::deployment().policy(json!({"spec": everywhere})))
        .is("Paused: paused in all clusters, not taken up yet");
    let in_a = json!({"suspension": {"dispatchingOnClusters": {"clusterNames": ["a"]}}});
    let held = Scene::deployment().taken_up(in_a).template(json!({"metadata": {"generation": 6}}));
    held.is("Paused: paused in a");
    assert_eq!(held.warnings(), ["a change is held back"]);
}

#[test]
fn an_idle_policy_says_why() {
    let unbound = || Scene { binding: Value::Null, ..Scene::deployment() }.template(unclaimed());
    Scene { template: Value::Null, ..unbound() }.is("Idle: nothing matches");
    let rival = json!({"metadata": {"name": "rival"}, "spec": {"priority": 1}});
    unbound().and(with(unbound().policy, rival)).is("Idle: matches held by pp/rival");
    let beta = json!({"apiVersion": "apps/v1beta1", "kind": "Deployment"});
    (unbound().policy(json!({"spec": {"resourceSelectors": [beta]}})))
        .is("Idle: selects apps/v1beta1, not apps/v1");
}

#[test]
fn without_its_template_or_its_binding_nothing_is_complete() {
    let unknown =
        |scene: Scene, doubt| scene.is(&format!("Propagating: unverified: {doubt} [{doubt}]"));
    let scene = Scene::deployment;
    unknown(scene().hiding(kinds::DEPLOYMENT), "not allowed to read Deployment objects");
    unknown(scene().hiding(kinds::BINDING), "not allowed to read ResourceBinding objects");
    unknown(Scene { template: Value::Null, ..scene() }, "its Deployment is missing");
    let malformed = || json!({"spec": {"replicas": "two"}});
    unknown(scene().template(malformed()), "Deployment shop/web cannot be read");
    unknown(scene().binding(malformed()), "ResourceBinding shop/web-deployment cannot be read");
    unknown(
        Scene { binding: Value::Null, ..scene() }.hiding(kinds::DEPLOYMENT),
        "not allowed to read Deployment objects",
    );
}

#[test]
fn what_cannot_be_checked_is_named() {
    let scene = Scene::config_map;
    scene().hiding(kinds::WORK).is("Complete [not allowed to read Work objects]");
    scene().hiding(kinds::CLUSTER).is("Complete [not allowed to read Cluster objects]");
    scene()
        .hiding(kinds::OVERRIDE_POLICY)
        .is("Complete [not allowed to read OverridePolicy objects]");
    Scene { work: Value::Null, ..scene() }.is("Complete [its Work is missing]");
    let blanked = json!({"metadata": {"annotations": {marks::REDACTED: "true"}}});
    scene().template(blanked).is("Complete [the snapshot blanked its content]");
    Scene::deployment().hiding(kinds::WORK).is("Complete");

    let down = scene().down();
    down.is("Complete [a is not Ready]");
    assert_eq!(down.status(|status| status.resources[0].copies[0].health), Health::Unknown);
}

#[test]
fn trouble_behind_healthy_is_flagged() {
    let stuck = Scene::deployment().report(json!({"status": {"replicas": 3}}));
    stuck.is("Complete");
    assert_eq!(stuck.warnings(), ["rollout stuck or slow in a"]);
    assert_eq!(Scene::job("Failed").warnings(), ["Job failed in a"]);
    assert_eq!(Scene::job("Complete").warnings(), [""; 0]);

    let named = json!({"replicaScheduling": null, "clusterAffinity": {"clusterNames": ["a", "b"]}});
    let half = Scene::config_map().taken_up(json!({"placement": named}));
    assert_eq!(half.warnings(), ["nothing placed in b"]);
}
