//! A long list is read from several namespaces at once, and holds what its pages would have.

use itertools::{Itertools, iproduct};

use crate::support::*;

/// In the order of a server's keys, which is not that of their names.
const NAMESPACES: [&str; 3] = ["shop-a", "shop", "shop0"];

type Answer = Box<dyn Fn(&Request) -> Option<Reply> + Send + Sync>;

#[test]
fn bindings_are_whole_and_of_one_moment_whatever_is_known_of_the_namespaces() {
    let karmada = Karmada::private();
    let [a] = karmada.clusters(["a"]);
    NAMESPACES.iter().for_each(|name| _ = karmada.put(namespace(name)));
    let bind = |(namespace, name)| {
        let web = deployment(namespace, name, 1);
        let policy = policy(namespace, name, &[&web], duplicated(&[&a]));
        Propagation::of(&policy, &web).to([on(&a, 1)]).play(&karmada).binding
    };
    let stored = iproduct!(NAMESPACES, ["w", "x", "y", "z"]).map(bind).collect_vec();
    let name_of = |own: &Value| format!("{}/{}", own.text("/namespace"), own.text("/name"));
    let all = stored.iter().map(|own| name_of(&own["metadata"])).sorted().collect_vec();

    // Runs with `answer` in place of the list of namespaces, and tells if it paged on.
    let pages_on_given = |answer: Answer| {
        let proxy = karmada.proxy();
        proxy.intercept(move |own| (own.path() == "/api/v1/namespaces").then(|| answer(own))?);
        let report = proxy.cli().run("bindings -A --chunk-size 2 -o json").success().json();
        assert_eq!(report.items("/items").iter().map(name_of).sorted().collect_vec(), all);
        proxy.requests().iter().any(|request| {
            request.path().ends_with("/v1alpha2/resourcebindings")
                && request.query("continue").is_some()
        })
    };

    assert!(pages_on_given(Box::new(|_| Some(Reply::failure(403, "Forbidden", "no")))));
    let all_but_one = ["shop-a", "shop0"].map(namespace);
    assert!(pages_on_given(Box::new(move |request| serve_objects(&all_but_one, request))));
    assert!(!pages_on_given(Box::new(|_| None)));

    let (api, doomed) = (Api::clone(&karmada), stored[all.len() - 1].clone());
    assert!(!pages_on_given(Box::new(move |_| {
        api.remove(&doomed);
        None
    })));
    assert_eq!(karmada.run("bindings -A -o json").json().items("/items").len(), all.len() - 1);
}
