//! Credential plugins.
#![cfg(unix)]

use crate::support::*;

/// A user whose plugin is this shell script. `$RUN` counts its runs from 1.
fn with_plugin(config: Value, script: &str, settings: Value) -> Cli {
    let script = format!("echo >> runs; RUN=$(($(wc -l < runs))); {script}");
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script]});
    Cli::with_kubeconfig(&config.with("/users/0/user", json!({"exec": exec.merge(settings)})))
}

const ISSUE: &str = r#"echo "{\"status\": {\"token\": \"issued-token-$RUN\"}}""#;

fn runs(cli: &Cli) -> usize {
    cli.read("runs").len()
}

#[test]
fn a_plugin_runs_once_for_the_server_and_all_its_members() {
    let stub = Stub::with(|request| {
        let rest = request.target.split_once("/proxy").map(|(_, rest)| rest.to_owned());
        match rest {
            Some(target) => Some(empty_karmada(&Request { target, ..request.clone() })),
            None if request.path().ends_with("/clusters") => {
                serve_objects(&[cluster("a"), cluster("b")], request)
            }
            None => None,
        }
    });
    let settings = json!({"env": [{"name": "OWN", "value": "x"}], "provideClusterInfo": true});
    let script = format!(r#"echo "$OWN$KUBERNETES_EXEC_INFO" > told; cat > stdin; {ISSUE}"#);
    let cli = with_plugin(stub.kubeconfig(), &script, settings);
    cli.run_with_stdin("snapshot out --members", "piped").success().stdout_has("and 2 members");
    assert_eq!(runs(&cli), 1);
    assert_eq!(stub.last_header("authorization").unwrap(), "Bearer issued-token-1");
    assert_eq!(cli.read("stdin"), "", "piped input is not the plugin's");
    let told: Value = serde_json::from_str(cli.read("told").strip_prefix('x').unwrap()).unwrap();
    assert_eq!(
        (told.text("/spec/cluster/server"), &told["spec"]["interactive"]),
        (&*stub.url(), &json!(false))
    );

    cli.run("snapshot out --token typed").success();
    assert_eq!(runs(&cli), 1, "a token makes the plugin needless");
}

#[test]
fn a_refused_or_expired_token_is_renewed() {
    let stub = Stub::with(|request| {
        let is_first = request.header("authorization") == Some("Bearer issued-token-1");
        is_first.then(|| Reply::failure(401, "Unauthorized", "Unauthorized"))
    });
    let cli = with_plugin(stub.kubeconfig(), ISSUE, json!({}));
    cli.run("snapshot out").success();
    assert_eq!(runs(&cli), 2);

    let stub = Stub::start();
    let expired =
        r#"echo '{"status": {"token": "old", "expirationTimestamp": "2001-01-01T00:00:00Z"}}'"#;
    let script = format!("if [ $RUN = 1 ]; then {expired}; else {ISSUE}; fi");
    with_plugin(stub.kubeconfig(), &script, json!({})).run("snapshot out").success();
    assert_eq!(stub.requests()[0].header("authorization"), Some("Bearer issued-token-2"));
}

#[test]
fn a_plugin_may_issue_a_certificate() {
    let karmada = Karmada::shared();
    let Identity { certificate, key } = karmada.authority.client("alice", "system:masters");
    let cli = with_plugin(karmada.kubeconfig("default"), "cat issued", json!({}));
    let status = json!({"token": "", "clientCertificateData": certificate, "clientKeyData": key});
    cli.write("issued", json!({"status": status}).to_string());
    cli.run("snapshot out").success();
}

#[test]
fn a_failing_plugin_is_heard_but_its_output_is_never_shown() {
    let stub = Stub::start();
    let fails = |script: &str, settings| {
        let run = with_plugin(stub.kubeconfig(), script, settings).run("snapshot out");
        run.code(2).stderr_has("context \"test\"").stderr_has("hint: ").stderr_lacks("issued-token")
    };
    fails(
        &format!("{ISSUE}; echo 'SSO session expired' >&2; exit 3"),
        json!({"interactiveMode": "Never"}),
    )
    .stderr_has("SSO session expired")
    .stderr_has("plugin \"sh\" failed (exit status: 3)");
    fails("echo issued-token", json!({})).stderr_has("neither a token nor a certificate");
    fails(ISSUE, json!({"interactiveMode": "Always"})).stderr_has("needs a terminal");
    fails(
        "",
        json!({"command": "./absent", "installHint": "Install it with:\n  brew install absent\n"}),
    )
    .stderr_has("cannot be run")
    .stderr_has("hint: brew install absent");
    assert!(stub.requests().is_empty());
}

fn oidc_token(expiry: u64) -> String {
    let claims = base64(json!({"exp": expiry}).to_string());
    format!("e30.{}.c2ln", claims.trim_end_matches('='))
}

#[test]
fn a_refreshed_oidc_token_is_saved_for_kubectl() {
    let stub = Stub::with(move |request| match request.path() {
        "/.well-known/openid-configuration" => Some(Reply::json(
            &json!({"token_endpoint": format!("https://{}/token", request.header("host")?)}),
        )),
        "/token" => Some(Reply::json(
            &json!({"access_token": "a", "id_token": oidc_token(9_000_000_000), "refresh_token": "second-use"}),
        )),
        _ => None,
    });
    let provider = json!({"name": "oidc", "config": {
        "idp-issuer-url": stub.url(), "idp-certificate-authority-data": base64(stub.authority.pem()),
        "client-id": "c", "id-token": oidc_token(1), "refresh-token": "first-use",
    }});
    let cli = Cli::with_kubeconfig(
        &stub.kubeconfig().with("/users/0/user", json!({"auth-provider": provider})),
    );
    let cli = cli.env("PATH", tool("kubectl").parent().unwrap());
    cli.run("snapshot out").success();
    assert_eq!(
        stub.last_header("authorization").unwrap(),
        format!("Bearer {}", oidc_token(9_000_000_000))
    );
    assert!(cli.read("kubeconfig").contains("second-use"));
    assert_eq!(stub.requests_for("/token").len(), 1);
}

#[test]
fn an_echoed_oidc_token_is_not_printed() {
    let stub = Stub::with(|request| Some(Reply::bytes(500, request.header("authorization")?)));
    let config = json!({"id-token": oidc_token(9_000_000_000)});
    let user = json!({"auth-provider": {"name": "oidc", "config": config}});
    let cli = Cli::with_kubeconfig(&stub.kubeconfig().with("/users/0/user", user));
    cli.run("list").code(2).stderr_has("Bearer <token>");
}
