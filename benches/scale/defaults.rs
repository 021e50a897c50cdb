//! What servers add to an object, which is most of its size.

use crate::support::*;

const CREATED: &str = "2026-11-17T09:00:00Z";

/// `object` with the metadata that every stored object has.
pub fn stored(object: Value) -> Value {
    let identity = format!("{} {}/{}", object.kind(), object.namespace(), object.name());
    let version = fnv(&identity) % 10_000;
    object.merge(json!({"metadata": {
        "uid": uuid(&identity), "resourceVersion": version.to_string(), "generation": 1, "creationTimestamp": CREATED,
    }}))
}

/// A Deployment of ten replicas, all of them available.
pub fn settled_deployment(namespace: &str, name: &str) -> Value {
    let container = json!({
        "name": "main", "image": "nginx:1.27", "imagePullPolicy": "IfNotPresent",
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
        "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
    });
    stored(deployment(namespace, name, 10)).merge(json!({
        "spec": {
            "template": {"spec": {
                "containers": [container], "restartPolicy": "Always", "terminationGracePeriodSeconds": 30,
                "dnsPolicy": "ClusterFirst", "securityContext": {}, "schedulerName": "default-scheduler",
            }},
            "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": "25%", "maxSurge": "25%"}},
            "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600,
        },
        "status": {"observedGeneration": 1, "replicas": 10, "updatedReplicas": 10, "readyReplicas": 10, "availableReplicas": 10},
    }))
}

/// `pod` after admission, running on `node`.
pub fn admitted_pod(pod: Value, node: &str) -> Value {
    const VOLUME: &str = "kube-api-access-x7k2p";
    const ADDRESS: &str = "198.18.0.3";
    let sources = json!([
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}]}},
    ]);
    let mount = json!({"name": VOLUME, "readOnly": true, "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"});
    let tolerations = ["not-ready", "unreachable"].map(|state| json!({
        "key": format!("node.kubernetes.io/{state}"), "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300,
    }));
    let conditions = ["PodScheduled", "Ready"].map(|kind| {
        json!({"type": kind, "status": "True", "lastProbeTime": null, "lastTransitionTime": CREATED})
    });
    running(stored(pod), node)
        .with("/spec/containers/0/volumeMounts", [mount])
        .merge(json!({
            "spec": {
                "volumes": [{"name": VOLUME, "projected": {"sources": sources, "defaultMode": 420}}],
                "serviceAccountName": "default", "serviceAccount": "default", "tolerations": tolerations,
                "priority": 0, "enableServiceLinks": true, "preemptionPolicy": "PreemptLowerPriority",
            },
            "status": {"conditions": conditions, "podIP": ADDRESS, "podIPs": [{"ip": ADDRESS}], "qosClass": "Burstable"},
        }))
}

/// A Cluster with the resource models that Karmada gives it, which serves some seventy kinds.
pub fn registered_cluster(name: &str) -> Value {
    let model = |grade: u32| {
        let cpus = |grade: u32| (1_u32 << grade) / 2;
        let [least, most] = [grade, grade + 1].map(cpus);
        json!({"grade": grade, "ranges": [
            {"name": "cpu", "min": least.to_string(), "max": most.to_string()},
            {"name": "memory", "min": format!("{}Gi", least * 8), "max": format!("{}Gi", most * 8)},
        ]})
    };
    let group = |number: u32| {
        let kind = |letter| format!("ExtensionResource{letter}");
        let kinds = ['A', 'B', 'C', 'D'].map(kind).map(|k| json!({"name": plural(&k), "kind": k}));
        json!({"groupVersion": format!("group{number}.example.com/v1"), "resources": kinds})
    };
    let cluster = stored(cluster(name));
    let served = cluster.items("/status/apiEnablements").iter().cloned().chain((0..14).map(group));
    let counts: Value = (0..9).map(|grade| json!({"grade": grade, "count": grade / 4})).collect();
    let details = json!({
        "spec": {"resourceModels": (0..9).map(model).collect::<Value>()},
        "status": {"apiEnablements": served.collect::<Value>(), "resourceSummary": {"allocatableModelings": counts}},
    });
    cluster.merge(details)
}
