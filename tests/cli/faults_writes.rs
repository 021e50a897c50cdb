//! A write is sent again only when the server has said that it was not carried out.

use crate::support::*;

const PAUSE: &str = "pause pp/web --yes";

/// A server with the policy `web`, whose writes `script` answers, told how many came before.
fn answering(script: impl Fn(usize, &Request) -> Reply + Send + Sync + 'static) -> Stub {
    let earlier = std::sync::atomic::AtomicUsize::new(0);
    Stub::at("/propagationpolicies", move |_, request| match request.method.as_str() {
        "GET" => serve_objects(&[web()], request),
        _ => Some(script(earlier.fetch_add(1, std::sync::atomic::Ordering::SeqCst), request)),
    })
}

fn web() -> Value {
    policy("default", "web", &[&config_map("default", "web", json!({}))], json!({}))
}

fn real_writes(stub: &Stub) -> usize {
    let is_real = |request: &&Request| request.method != "GET" && request.query("dryRun").is_none();
    stub.requests().iter().filter(is_real).count()
}

#[test]
fn a_write_in_doubt_is_called_so_and_not_repeated() {
    let doubts: [fn() -> Reply; 4] = [
        Reply::hang_up,
        || Reply::cut_short(&web()),
        || Reply::failure(504, "Timeout", "etcd is slow").header("Retry-After", "1"),
        || Reply::bytes(503, "<html>upstream reset</html>"),
    ];
    for doubt in doubts {
        let stub = answering(move |_, _| doubt());
        stub.cli().run(PAUSE).code(2).stderr_has("may or may not have worked");
        assert_eq!(real_writes(&stub), 1);
    }
}

#[test]
fn a_refusal_leaves_no_doubt() {
    for (code, message, hint) in [
        (500, "failed calling webhook \"propagationpolicy.karmada.io\"", true),
        (403, "admission webhook \"propagationpolicy.karmada.io\" denied the request: no", false),
        (403, "user bob cannot patch it", true),
    ] {
        let stub = answering(move |_, _| Reply::failure(code, "", message));
        let run = stub.cli().run(PAUSE).code(2).stderr_has(message).stderr_has("cannot update");
        assert_eq!(run.stderr.contains("hint: "), hint, "{run}");
    }
}

#[test]
fn the_editor_reopens_with_a_line_for_each_refused_field() {
    let stub = answering(|_, _| {
        let causes = ["spec.a", "spec.b"].map(|field| json!({"field": field, "message": "is odd"}));
        let status = json!({"kind": "Status", "code": 422, "details": {"causes": causes}});
        Reply::bytes(422, status.to_string())
    });
    let cli = stub.cli().env("KUBE_EDITOR", "sh editor");
    cli.write("editor", "cp \"$1\" shown; grep -q error shown || echo '  priority: 1' >> \"$1\"");
    cli.run("edit pp/web --yes").code(2).stderr_has("nothing was written");
    assert!(cli.read("shown").contains("#| error: spec.a: is odd\n#| error: spec.b: is odd\n"));
}

#[test]
fn a_throttled_write_is_sent_again() {
    let stub = answering(|earlier, _| match earlier {
        0 => Reply::failure(429, "TooManyRequests", "busy").header("Retry-After", "0"),
        _ => Reply::json(&web()),
    });
    stub.cli().run(PAUSE).success();
    assert_eq!(real_writes(&stub), 2);
}

#[test]
fn a_warning_that_is_an_error_comes_before_the_write() {
    let stub = answering(|_, _| Reply::json(&web()).header("Warning", r#"299 - "odd field""#));
    stub.cli().run(&format!("{PAUSE} --warnings-as-errors")).code(2).stderr_has("odd field");
    assert_eq!(real_writes(&stub), 0);

    let stub = answering(|_, _| Reply::json(&web()));
    stub.cli().run(&format!("{PAUSE} --warnings-as-errors")).success();
    assert_eq!(real_writes(&stub), 1);
}

#[test]
fn a_named_object_takes_either_get_or_list() {
    let karmada = Karmada::shared();
    let namespace = &karmada.namespace;
    karmada.put(policy(namespace, "web", &[&deployment(namespace, "web", 1)], json!({})));
    for verb in ["get", "list"] {
        let only_web = allow(&[verb], "policy.karmada.io", &["propagationpolicies"]);
        let cli = karmada.cli_with(&karmada.user(&[only_web.with("/resourceNames", ["web"])]));
        cli.run("pause pp/web --dry-run=client").success().stdout_has("web paused");
    }
}
