//! The test harness itself: a stand-in that lied would make every other test worthless.

use crate::support::*;

#[test]
fn the_controllers_leave_what_karmada_leaves() {
    let karmada = Karmada::shared();
    let [a, b] = karmada.clusters(["a", "b"]);
    let web = deployment(&karmada.namespace, "web", 3);
    let settings = config_map(&karmada.namespace, "settings", json!({"mode": "fast"}));
    let policy = policy(&karmada.namespace, "web", &[&web], weighted(&[(&a, 2), (&b, 1)]));
    let round = |outcomes| {
        Propagation::of(&policy, &web).to(outcomes).with_dependencies(&[&settings]).play(&karmada)
    };

    let first = round([on(&a, 2), on(&b, 1).conflicting(&web)]);
    assert_eq!(
        first.binding["status"]["schedulerObservedGeneration"],
        first.binding["metadata"]["generation"]
    );
    assert_eq!(first.binding["status"]["conditions"][1]["reason"], "FullyAppliedFailed");
    assert_eq!(first.works[1]["spec"]["workload"]["manifests"][0]["spec"]["replicas"], 1);

    karmada.update(&web, |web| web.with(IMAGE, "registry.example/web:2.0"));
    let second = round([on(&a, 2).pending(), on(&b, 1)]);
    let seen = second.binding.items("/status/aggregatedStatus").iter();
    assert_eq!(
        seen.map(|item| &item["status"]["resourceTemplateGeneration"]).collect::<Vec<_>>(),
        [2, 3]
    );
    karmada
        .cli()
        .kubectl("get rb -o name")
        .success()
        .stdout_has("web-deployment")
        .stdout_has("settings-configmap");
}

#[test]
fn works_have_the_names_that_karmada_gives_them() {
    let nginx = deployment("default", "nginx", 1);
    let policy = cluster_policy("all", &[&nginx], json!({}));
    let played = Propagation::of(&policy, &nginx).to([on("a", 1)]).play(&Snapshot::default());
    assert_eq!(played.works[0].name(), "nginx-687f7fb96f");
}

#[test]
fn the_server_refuses_an_unknown_policy_field() {
    let karmada = Karmada::shared();
    let web = deployment(&karmada.namespace, "web", 1);
    let cli = karmada.cli();
    cli.write(
        "p.json",
        policy(&karmada.namespace, "web", &[&web], json!({})).with("/spec/priorty", 1).to_string(),
    );
    cli.kubectl("create -f p.json").code(1).stderr_has(r#"unknown field "spec.priorty""#);
}

#[test]
fn an_exclusive_test_starts_with_an_empty_fleet() {
    Karmada::shared().clusters(["left-over"]);
    Karmada::exclusive()
        .cli()
        .kubectl("get clusters,pp,rb,deploy -A -o name")
        .success()
        .stdout_is("");
}

#[test]
fn the_proxy_serves_members_to_those_who_may_use_it() {
    let karmada = Karmada::shared();
    let proxy = karmada.proxy();
    proxy.member(
        "a",
        [
            pod("shop", "web-1", "web", "n1"),
            pod("shop", "web-2", "web", "n2"),
            pod("shop", "db", "db", "n1"),
        ],
    );
    let get_pods = |member: &str| {
        let server =
            format!("{}/apis/cluster.karmada.io/v1alpha1/clusters/{member}/proxy", proxy.url());
        format!(
            "get pods -s {server} -n shop -l 'app in (web,api)' --field-selector spec.nodeName=n1 -o name"
        )
    };
    proxy.cli().kubectl(&get_pods("a")).success().stdout_is("pod/web-1\n");
    proxy.cli().kubectl(&get_pods("b")).code(1);

    let reader = proxy.cli_with(&karmada.user(&[allow(&["list"], "", &["configmaps"])]));
    reader.kubectl("get configmaps").success();
    reader.kubectl("get secrets").code(1).stderr_has("forbidden");
    reader.kubectl(&get_pods("a")).code(1);
}
