//! Screens that are hard to get right: a dead member, long lists, a watch, and hints.

use itertools::Itertools;

use crate::support::*;

/// `web` and an Ingress in three clusters, one of which is down.
fn with_dead_member() -> Cli {
    let fleet = Snapshot::of([cluster("a"), cluster("b"), not_ready(cluster("c"))]);
    let (web, door) = (
        deployment("default", "web", 1),
        object("networking.k8s.io/v1", "Ingress", "default", "door"),
    );
    let settings = config_map("default", "settings", json!({}));
    let everywhere = policy("default", "web", &[&web], duplicated(&["a", "b", "c"]))
        .with("/spec/propagateDeps", true);
    Propagation::of(&everywhere, &web)
        .with_dependencies(&[&settings])
        .to(["a", "b", "c"].map(|name| on(name, 1)))
        .play(&fleet);
    Propagation::of(&policy("default", "door", &[&door], duplicated(&["a"])), &door)
        .to([on("a", 0).unhealthy()])
        .play(&fleet);
    fleet.cli()
}

screens! {
with_dead_member;
dead_member: "list",
dependencies_and_no_address: "bindings",
}

/// One policy over 30 Deployments, of which one is unhealthy.
fn many() -> Cli {
    let fleet = Snapshot::of([cluster("a"), cluster("b")]);
    let all = policy("default", "all", &[], duplicated(&["a"]))
        .with("/spec/resourceSelectors", json!([{"apiVersion": "apps/v1", "kind": "Deployment"}]));
    for number in 0..30 {
        let outcome = if number == 17 { on("a", 1).unhealthy() } else { on("a", 1) };
        Propagation::of(&all, &deployment("default", &format!("app-{number:02}"), 1))
            .to([outcome])
            .play(&fleet);
    }
    fleet.cli()
}

#[test]
fn long_screens_are_folded_on_a_terminal_and_whole_in_a_pipe() {
    let cli = many();
    let lines = ["bindings", "plan --delete cluster/a --check-members never"];
    assert_screen!("folded", lines.map(|line| cli.terminal_screen(line, 100)).join("\n"));
    for line in lines {
        cli.run(line).stdout_has("app-29").stdout_lacks("ipe this to less");
    }
}

#[test]
fn a_note_about_many_policies_counts_most_of_them() {
    let absent = deployment("default", "absent", 1);
    let idle = |number| policy("default", &format!("p{number:02}"), &[&absent], duplicated(&["a"]));
    let shown = Snapshot::of((0..30).map(idle)).cli().terminal_screen("list", 60);
    assert!(shown.contains("p00, p01, p02, p03, p04, p05 and 24 more: nothing matches"), "{shown}");
}

#[test]
fn a_watch_keeps_its_rows_in_line_and_within_the_terminal() {
    for columns in [80, 120] {
        let shown = Cli::demo().terminal_screen("list -A -w", columns);
        assert!(shown.lines().all(|line| line.chars().count() <= columns.into()), "{shown}");
        assert_screen!(format!("watch_on_{columns}"), shown);
    }

    let karmada = Karmada::shared();
    let idle = |name: &str| {
        admit(
            &karmada,
            &policy(
                &karmada.namespace,
                name,
                &[&deployment(&karmada.namespace, name, 1)],
                json!({}),
            ),
        )
    };
    idle("a-policy-with-a-long-name");
    let mut watch = karmada.cli().full_screen("list -w --scope pp", 160, 24);
    watch.sees("nothing matches");
    idle("b");
    let shown = watch.sees("Deployment/b").text();
    let starts =
        shown.lines().filter_map(|line| line.find("STATE").or(line.find("Idle"))).collect_vec();
    assert!(starts.len() == 3 && starts.iter().all_equal(), "{shown}");
}

#[test]
fn no_hint_leads_to_a_command_that_refuses() {
    let cli = Cli::new().on_path();
    let names = cli.run("list -A -o json --demo").json();
    let policies = names.items("/items").iter().map(|policy| match policy["namespace"].as_str() {
        Some(namespace) => format!("pp/{} -n {namespace}", policy.text("/name")),
        None => format!("cpp/{}", policy.text("/name")),
    });
    let of_policies = policies
        .cartesian_product(["describe", "wait"])
        .map(|(name, verb)| format!("{verb} {name}"));
    let others = [
        "cluster/seoul",
        "op/tokyo-mirror",
        "deploy/web",
        "deploy/absent",
        "node/seoul-1",
        "rb/web-deployment",
        "absent",
    ];
    let mistaken = others
        .iter()
        .cartesian_product(["pause", "bindings", "events", "render", "explain", "rebalance"])
        .map(|(name, verb)| format!("{verb} {name}"));
    let lines = of_policies
        .chain(mistaken)
        .chain(["status -A", "lint", "diff -A", "drain-plan cluster/seoul"].map(String::from));
    let said = lines.map(|line| cli.run(&format!("{line} --demo")).screen()).join("\n");
    let hints = said.lines().filter(|line| line.trim_start().starts_with("hint: "));
    let commands = hints
        .filter_map(|hint| hint.get(hint.find(": kubectl propagate ")? + 2..))
        .unique()
        .collect_vec();
    assert!(commands.len() > 10, "{said}");
    let refused =
        commands.iter().map(|command| cli.shell(command)).filter(|run| run.status == Some(2));
    assert_eq!(refused.map(|run| run.to_string()).join("\n"), "");
}

#[test]
fn messages_wrap_within_80_columns() {
    for line in [
        "describe invoices -n billing",
        "events web",
        "conditions -A",
        "bindings -A",
        "clusters",
        "drain-plan cluster/seoul",
    ] {
        let shown = Cli::demo().terminal_screen(line, 80);
        // A command stays whole, so that it can be pasted.
        let mut too_wide =
            shown.lines().filter(|line| line.chars().count() > 80 && !line.contains("kubectl "));
        assert_eq!(too_wide.join("\n"), "", "{line}");
    }
}
