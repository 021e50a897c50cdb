//! A real etcd and kube-apiserver on loopback.

use std::fs;
use std::ops::Deref;
use std::path::PathBuf;

use rcgen::KeyPair;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::process::AtExit;
use super::{Api, Authority, Cli, Daemon, Object, Store, base64, eventually, free_ports, object};

/// A kubeconfig with one context, called `test`.
pub fn kubeconfig(url: &str, authority: &Authority, token: &str, namespace: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "test",
        "clusters": [{"name": "test", "cluster": {"server": url, "certificate-authority-data": base64(authority.pem())}}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": namespace}}],
    })
}

/// An RBAC rule.
pub fn allow(verbs: &[&str], group: &str, resources: &[&str]) -> Value {
    json!({"verbs": verbs, "apiGroups": [group], "resources": resources})
}

/// A plain Kubernetes control plane without controllers. It derefs to an administrator's client.
pub struct ApiServer {
    api: Api,
    /// Signs the server's certificate, and any client certificate that the server accepts.
    pub authority: Authority,
    daemons: [Daemon; 2],
    folder: TempDir,
    _sweeper: AtExit,
}

impl ApiServer {
    /// Starts a server for one test alone. That takes seconds: prefer [`super::Karmada::shared`].
    pub fn start() -> Self {
        // Another process can take a free port before the server binds it.
        let retry = |_| Self::try_start();
        Self::try_start()
            .or_else(retry)
            .or_else(retry)
            .unwrap_or_else(|logs| panic!("no API server:\n{logs}"))
    }

    fn try_start() -> Result<Self, String> {
        let (folder, authority) = (TempDir::new().unwrap(), Authority::default());
        let (serving, signing) =
            (authority.server(&["127.0.0.1", "localhost"]), KeyPair::generate().unwrap());
        // A fresh key is the handiest source of an unguessable token.
        let token = base64(&KeyPair::generate().unwrap().public_key_raw()[..30]);
        for (name, content) in [
            ("ca.crt", authority.pem()),
            ("tls.crt", serving.certificate),
            ("tls.key", serving.key),
            ("accounts.pub", signing.public_key_pem()),
            ("accounts.key", signing.serialize_pem()),
            ("tokens.csv", format!("{token},admin,admin,system:masters")),
        ] {
            fs::write(folder.path().join(name), content).unwrap();
        }

        let [port, etcd, peer] = free_ports();
        let [etcd, peer] = [etcd, peer].map(|port| format!("http://127.0.0.1:{port}"));
        let etcd_flags = format!(
            "--data-dir=etcd --unsafe-no-fsync --listen-client-urls={etcd} --advertise-client-urls={etcd}
             --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
        );
        let server_flags = format!(
            "--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={port} --etcd-servers={etcd}
             --tls-cert-file=tls.crt --tls-private-key-file=tls.key --client-ca-file=ca.crt --token-auth-file=tokens.csv
             --authorization-mode=RBAC --endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/16
             --service-account-issuer=test --service-account-key-file=accounts.pub
             --service-account-signing-key-file=accounts.key --enable-priority-and-fairness=false
             --disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection,TaintNodesByCondition"
        );
        let daemons = [("etcd", etcd_flags), ("kube-apiserver", server_flags)]
            .map(|(name, flags)| Daemon::start(name, folder.path(), flags.split_whitespace()));
        let api = Api { port, tls: authority.trusting_client(), token };
        let _sweeper = AtExit::run(r#"sleep 1; rm -rf "$1""#, folder.path());
        Self { api, authority, daemons, folder, _sweeper }.when_ready()
    }

    fn when_ready(mut self) -> Result<Self, String> {
        eventually("the API server", || {
            if let Some(log) =
                self.daemons.iter_mut().find_map(|daemon| daemon.has_ended().then(|| daemon.log()))
            {
                return Some(Err(log));
            }
            let answers =
                |path| matches!(self.api.send("GET", path, "text/plain", b""), Ok((200, _)));
            (answers("/readyz") && answers("/api/v1/namespaces/default")).then_some(Ok(()))
        })?;
        Ok(self)
    }

    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.api.port)
    }

    pub fn admin_token(&self) -> &str {
        &self.api.token
    }

    /// The administrator's kubeconfig.
    pub fn kubeconfig(&self, namespace: &str) -> Value {
        kubeconfig(&self.url(), &self.authority, self.admin_token(), namespace)
    }

    /// The plugin, as the administrator in the namespace `default`.
    pub fn cli(&self) -> Cli {
        Cli::with_kubeconfig(&self.kubeconfig("default"))
    }

    /// Runs `kube-controller-manager` or `kube-scheduler` against this server, until the result is dropped.
    pub fn spawn(&self, name: &str, flags: &[&str]) -> Daemon {
        let path: PathBuf = self.folder.path().join(format!("{name}.kubeconfig"));
        fs::write(&path, self.kubeconfig("default").to_string()).unwrap();
        let kubeconfig = format!("--kubeconfig={}", path.display());
        let common = [kubeconfig.as_str(), "--secure-port=0", "--leader-elect=false"];
        Daemon::start(name, self.folder.path(), common.iter().chain(flags))
    }

    /// The token of a new user called `name`, who may do only what `rules` [`allow`]: in one namespace,
    /// or everywhere if `within` is empty.
    pub fn restricted_token(&self, name: &str, within: &str, rules: &[Value]) -> String {
        const RBAC: &str = "rbac.authorization.k8s.io";
        let [role, binding] = if within.is_empty() {
            ["ClusterRole", "ClusterRoleBinding"]
        } else {
            ["Role", "RoleBinding"]
        };
        // The authorizer learns of roles a moment after they are stored; this rule tells when it has.
        let rules = [rules, &[allow(&["get"], "test", &["probes"])]].concat();
        let account = self.put(object("v1", "ServiceAccount", "kube-system", name));
        self.put(object(&format!("{RBAC}/v1"), role, within, name).with("/rules", rules));
        self.put(object(&format!("{RBAC}/v1"), binding, within, name).merge(json!({
            "roleRef": {"apiGroup": RBAC, "kind": role, "name": name},
            "subjects": [{"kind": "ServiceAccount", "namespace": "kube-system", "name": name}],
        })));
        let issued =
            self.call("POST", &format!("{}/token", super::path_of(&account)), &json!({"spec": {}}));
        let user = Api { token: issued.text("/status/token").into(), ..self.api.clone() };
        let probe =
            json!({"verb": "get", "group": "test", "resource": "probes", "namespace": within});
        eventually("the role to take effect", || user.may(&probe).then_some(()));
        user.token
    }
}

impl Api {
    /// Whether RBAC lets this client do what the `resourceAttributes` describe.
    pub(super) fn may(&self, attributes: &Value) -> bool {
        let review = json!({"spec": {"resourceAttributes": attributes}});
        let answer = self.try_call(
            "POST",
            "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
            &review,
        );
        answer.is_ok_and(|answer| answer["status"]["allowed"] == true)
    }
}

impl Deref for ApiServer {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

impl AsRef<Api> for ApiServer {
    fn as_ref(&self) -> &Api {
        self
    }
}
