//! Small builders of ordinary objects. Adjust what they return with [`Object::with`] and [`Object::merge`].

use serde_json::{Value, json};

use super::{Object, object, plural};

/// Where a workload keeps its first container.
pub const CONTAINER: &str = "/spec/template/spec/containers/0";
/// Where a workload keeps its first container's image.
pub const IMAGE: &str = "/spec/template/spec/containers/0/image";

const LONG_AGO: &str = "2026-01-05T09:00:00Z";

pub fn namespace(name: &str) -> Value {
    object("v1", "Namespace", "", name)
}

/// One container that asks for 100m of CPU and 128Mi of memory.
pub fn pod_spec(name: &str) -> Value {
    json!({"containers": [{
        "name": name.replace('.', "-"),
        "image": format!("registry.example/{name}:1.0"),
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
    }]})
}

fn workload(api_version: &str, kind: &str, namespace: &str, name: &str) -> Value {
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod_spec(name)});
    object(api_version, kind, namespace, name).label("app", name).with("/spec/template", template)
}

fn selecting_workload(kind: &str, namespace: &str, name: &str) -> Value {
    workload("apps/v1", kind, namespace, name).with("/spec/selector/matchLabels/app", name)
}

pub fn deployment(namespace: &str, name: &str, replicas: u32) -> Value {
    selecting_workload("Deployment", namespace, name).with("/spec/replicas", replicas)
}

pub fn stateful_set(namespace: &str, name: &str, replicas: u32) -> Value {
    selecting_workload("StatefulSet", namespace, name)
        .with("/spec/replicas", replicas)
        .with("/spec/serviceName", name)
}

pub fn daemon_set(namespace: &str, name: &str) -> Value {
    selecting_workload("DaemonSet", namespace, name)
}

pub fn job(namespace: &str, name: &str) -> Value {
    workload("batch/v1", "Job", namespace, name)
        .merge(json!({"spec": {"parallelism": 1, "completions": 1, "template": {"spec": {"restartPolicy": "Never"}}}}))
}

/// A Service in front of the pods labelled `app: NAME`.
pub fn service(namespace: &str, name: &str) -> Value {
    let ports = json!([{"port": 80, "protocol": "TCP", "targetPort": 8080}]);
    let spec = json!({"type": "ClusterIP", "selector": {"app": name}, "ports": ports});
    object("v1", "Service", namespace, name).label("app", name).with("/spec", spec)
}

pub fn config_map(namespace: &str, name: &str, data: Value) -> Value {
    object("v1", "ConfigMap", namespace, name).with("/data", data)
}

/// A Secret with one key; `value` is given in the clear.
pub fn secret(namespace: &str, name: &str, key: &str, value: &str) -> Value {
    object("v1", "Secret", namespace, name)
        .merge(json!({"type": "Opaque", "data": {key: super::base64(value)}}))
}

/// A running, ready pod labelled `app: APP`.
pub fn pod(namespace: &str, name: &str, app: &str, node: &str) -> Value {
    running(
        object("v1", "Pod", namespace, name).label("app", app).with("/spec", pod_spec(app)),
        node,
    )
}

/// Binds `pod` to `node` and marks it running and ready.
pub fn running(pod: Value, node: &str) -> Value {
    let status = |container: &Value| {
        json!({
            "name": container["name"], "image": container["image"], "imageID": "",
            "ready": true, "restartCount": 0, "state": {"running": {}},
        })
    };
    let containers: Vec<_> = pod.items("/spec/containers").iter().map(status).collect();
    let conditions =
        json!([{"type": "PodScheduled", "status": "True"}, {"type": "Ready", "status": "True"}]);
    pod.with("/spec/nodeName", node).with(
        "/status",
        json!({"phase": "Running", "conditions": conditions, "containerStatuses": containers}),
    )
}

/// A ready node with room for 110 pods.
pub fn node(name: &str, cpu: &str, memory: &str) -> Value {
    let size = json!({"cpu": cpu, "memory": memory, "pods": "110"});
    let status = json!({"capacity": size, "allocatable": size, "conditions": [{"type": "Ready", "status": "True"}]});
    object("v1", "Node", "", name).label("kubernetes.io/hostname", name).with("/status", status)
}

pub fn condition(kind: &str, holds: bool, reason: &str, message: &str, time: &str) -> Value {
    let status = if holds { "True" } else { "False" };
    json!({"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": time})
}

/// A ready, empty member cluster with 32 CPUs and 128Gi that serves the common kinds.
pub fn cluster(name: &str) -> Value {
    const SERVED: [(&str, &[&str]); 6] = [
        ("apps/v1", &["DaemonSet", "Deployment", "StatefulSet"]),
        ("batch/v1", &["CronJob", "Job"]),
        ("networking.k8s.io/v1", &["Ingress"]),
        ("policy/v1", &["PodDisruptionBudget"]),
        ("rbac.authorization.k8s.io/v1", &["ClusterRole"]),
        (
            "v1",
            &["ConfigMap", "PersistentVolumeClaim", "Pod", "Secret", "Service", "ServiceAccount"],
        ),
    ];
    let apis = SERVED.map(|(version, kinds)| {
        let resources: Vec<_> =
            kinds.iter().map(|kind| json!({"name": plural(kind), "kind": kind})).collect();
        json!({"groupVersion": version, "resources": resources})
    });
    let ready = condition(
        "Ready",
        true,
        "ClusterReady",
        "cluster is healthy and ready to accept workloads",
        LONG_AGO,
    );
    object("cluster.karmada.io/v1alpha1", "Cluster", "", name).merge(json!({
        "spec": {"syncMode": "Push"},
        "status": {
            "kubernetesVersion": "v1.34.3",
            "apiEnablements": apis,
            "conditions": [ready],
            "resourceSummary": {"allocatable": {"cpu": "32", "memory": "128Gi", "pods": "440"}},
        },
    }))
}

/// `cluster` after Karmada has lost contact with it.
pub fn not_ready(cluster: Value) -> Value {
    let lost =
        condition("Ready", false, "ClusterNotReachable", "cluster is not reachable", LONG_AGO);
    let taint = json!({"key": "cluster.karmada.io/not-ready", "effect": "NoSchedule", "timeAdded": LONG_AGO});
    cluster.with("/spec/taints", [taint]).with("/status/conditions", [lost])
}
