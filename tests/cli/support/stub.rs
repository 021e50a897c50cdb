//! A scripted API server, for tests of connections and faults that need no real one.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{Authority, Cli, HttpServer, Reply, Request, kubeconfig, plural, serve_objects};

/// The token in a stub's kubeconfig. No output may ever hold it.
pub const STUB_TOKEN: &str = "token-from-the-file";

/// One group of aggregated discovery. Its kinds are namespaced if their names end in `*`.
pub fn discovered_group(group: &str, version: &str, kinds: &[&str]) -> Value {
    let resource = |marked: &&str| {
        let kind = marked.trim_end_matches('*');
        json!({
            "resource": plural(kind), "responseKind": {"kind": kind}, "verbs": ["delete", "get", "list", "watch"],
            "scope": if kind == *marked { "Cluster" } else { "Namespaced" },
        })
    };
    let resources: Vec<_> = kinds.iter().map(resource).collect();
    json!({"metadata": {"name": group}, "versions": [{"version": version, "resources": resources}]})
}

pub fn discovery_of(groups: &[Value]) -> Reply {
    Reply::json(&json!({"kind": "APIGroupDiscoveryList", "items": groups}))
}

/// Answers as a Karmada that has few kinds and no objects.
pub fn empty_karmada(request: &Request) -> Reply {
    match request.path() {
        "/api" => discovery_of(&[discovered_group("", "v1", &["ConfigMap*", "Event*"])]),
        "/apis" => discovery_of(&[
            discovered_group("policy.karmada.io", "v1alpha1", &["PropagationPolicy*"]),
            discovered_group("cluster.karmada.io", "v1alpha1", &["Cluster"]),
        ]),
        _ => serve_objects(&[], request).unwrap_or_else(|| Reply::bytes(404, "404 page not found")),
    }
}

/// An [`empty_karmada`] behind TLS. It derefs to its [`HttpServer`].
pub struct Stub {
    pub authority: Authority,
    server: HttpServer,
}

impl Stub {
    pub fn start() -> Self {
        Self::with(|_| None)
    }

    /// `script` sees each request first, and may answer it.
    pub fn with(script: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) -> Self {
        let authority = Authority::default();
        let identity = authority.server(&["127.0.0.1", "karmada.invalid"]);
        let answer =
            move |request: &Request| script(request).unwrap_or_else(|| empty_karmada(request));
        Self { server: HttpServer::tls(&identity, answer), authority }
    }

    /// `script` answers the requests for one resource, and is told how many came before.
    pub fn at(
        resource: &'static str,
        script: impl Fn(usize, &Request) -> Option<Reply> + Send + Sync + 'static,
    ) -> Self {
        let seen = AtomicUsize::new(0);
        Self::with(move |request| {
            let request = Some(request).filter(|request| request.path().contains(resource))?;
            script(seen.fetch_add(1, Ordering::SeqCst), request)
        })
    }

    pub fn kubeconfig(&self) -> Value {
        kubeconfig(&self.url(), &self.authority, STUB_TOKEN, "default")
    }

    pub fn cli(&self) -> Cli {
        Cli::with_kubeconfig(&self.kubeconfig())
    }

    pub fn requests_for(&self, resource: &str) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.path().contains(resource)).collect()
    }

    /// A header of the latest request.
    pub fn last_header(&self, name: &str) -> Option<String> {
        self.requests().last()?.header(name).map(str::to_owned)
    }
}

impl std::ops::Deref for Stub {
    type Target = HttpServer;

    fn deref(&self) -> &HttpServer {
        &self.server
    }
}
