//! `edit` by flags and in an editor.

use std::fs;

use super::Shop;
use crate::support::*;

/// The plugin with an editor that runs these shell commands on `$1`, one for each time it opens.
/// What it was shown is saved as `shown-1`, `shown-2` and so on.
fn with_editor(shop: &Shop, rounds: &[&str]) -> Cli {
    let cli = shop.karmada.cli().env("KUBE_EDITOR", "sh 'my editor'").env("EDITOR", "false");
    let cases: String = (1..).zip(rounds).map(|(at, round)| format!("{at}) {round};;\n")).collect();
    let script = format!(
        "echo >> rounds; round=$(($(wc -l < rounds))); cp \"$1\" shown-$round
         change() {{ sed \"$2\" \"$1\" > changed && cp changed \"$1\"; }}
         case $round in\n{cases}*) exit 9;;\nesac"
    );
    cli.write("my editor", script);
    cli
}

const RAISE_PRIORITY: &str = "change \"$1\" 's/priority: 0/priority: 5 # mine/'";

/// The texts that the editor left in the temporary folder.
fn kept(cli: &Cli) -> Vec<String> {
    let files = fs::read_dir(cli.home()).unwrap().map(|file| file.unwrap().path());
    let edits = files.filter(|path| path.extension().is_some_and(|end| end == "yaml"));
    edits.map(|path| fs::read_to_string(path).unwrap()).collect()
}

#[test]
fn flags_change_what_they_name_and_nothing_else() {
    let shop = Shop::new();
    let [a, b, c] = &shop.clusters;
    let tolerations = json!([{"key": "gpu", "operator": "Exists"}]);
    shop.change(json!({"spec": {"placement": {"clusterTolerations": tolerations}}}));
    let before = shop.stored();
    let line =
        format!("edit web --add-cluster {c} --remove-cluster {b} --weights {c}=2 --priority 4");
    let cli = shop.karmada.cli();
    cli.on_terminal(&line).sees("+  priority: 4").sees("Plan:").answer("[y/N]", "y").ends_with(0);

    let placement = weighted(&[(a, 2), (c, 2)]).with("/clusterTolerations", tolerations);
    assert_eq!(
        shop.spec(),
        before["spec"].clone().with("/placement", placement).with("/priority", 4)
    );
    for field in ["labels", "finalizers"] {
        assert_eq!(shop.stored()["metadata"][field], before["metadata"][field]);
    }
    shop.run("edit web --priority 4").success().stdout_has("unchanged");
}

#[test]
fn one_weight_among_even_ones_leaves_the_other_clusters_theirs() {
    let shop = Shop::new();
    let [a, b, _] = &shop.clusters;
    shop.change(json!({"spec": {"placement": {"replicaScheduling": {"weightPreference": null}}}}));
    shop.run(&format!("edit web --weights {a}=3 -y")).success();
    assert_eq!(shop.spec()["placement"], weighted(&[(a, 3), (b, 1)]));
}

#[test]
fn with_wait_it_ends_well_once_the_rollout_is_healthy() {
    let shop = Shop::new();
    shop.karmada.update(&shop.web, |web| web.with(IMAGE, "registry.example/web:2.0"));
    let cli = shop.karmada.cli();
    let mut terminal = cli.on_terminal("edit web --priority 4 -y --wait");
    terminal.sees("web edited");
    shop.play();
    terminal.sees("pp/web is healthy").ends_with(0);
}

#[test]
fn resources_are_added_and_removed() {
    let shop = Shop::new();
    shop.run("edit web --remove-resource deploy/web -y")
        .code(2)
        .stderr_has("at least one resource");
    shop.run("edit web --remove-resource svc/web -y")
        .code(2)
        .stderr_has("it selects Deployment/web");
    shop.run("edit web --add-resource svc/web --remove-resource deploy/web -y").success();
    let service = json!({"apiVersion": "v1", "kind": "Service", "name": "web"});
    assert_eq!(shop.spec()["resourceSelectors"], json!([service]));
}

#[test]
fn a_misspelt_cluster_or_the_last_one_is_refused() {
    let shop = Shop::new();
    let ([a, b, c], before) = (&shop.clusters, shop.stored());
    for flag in ["--add-cluster", "--remove-cluster", "--exclude", "-C"] {
        shop.run(&format!("edit web {flag} {c}x -y")).code(2).stderr_has("did you mean");
    }
    shop.run(&format!("edit web --remove-cluster {a},{b} -y")).code(2).stderr_has("last cluster");
    assert_eq!(shop.stored(), before);
}

#[test]
fn the_editor_s_change_is_shown_then_written() {
    let shop = Shop::new();
    let (cli, before) = (with_editor(&shop, &[RAISE_PRIORITY]), shop.stored());
    cli.on_terminal("edit web").sees("+  priority: 5").answer("[y/N]", "y").ends_with(0);
    assert_eq!(shop.spec(), before["spec"].clone().with("/priority", 5));
    assert_eq!(shop.stored()["metadata"]["labels"], before["metadata"]["labels"]);
    assert_eq!(kept(&cli).len(), 0);
}

#[test]
fn an_unchanged_or_empty_file_cancels() {
    let shop = Shop::new();
    let (cli, before) = (with_editor(&shop, &["true", ": > \"$1\""]), shop.stored());
    for _ in 0..2 {
        cli.run("edit web -y").success().stdout_has("unchanged");
    }
    assert_eq!((shop.stored(), kept(&cli).len()), (before, 0));
}

#[test]
fn a_rejected_edit_reopens_with_the_error_and_the_text() {
    let shop = Shop::new();
    let rounds = [
        "change \"$1\" 's/priority: 0/priority: [ # mine/'",
        "change \"$1\" 's/priority: \\[/priorty: 5/'",
        "change \"$1\" 's/priorty/priority/'",
    ];
    let cli = with_editor(&shop, &rounds);
    cli.run("edit web -y").success();
    assert!(cli.read("shown-2").contains("#| error:"));
    let last = cli.read("shown-3");
    assert!(last.contains("unknown field \"spec.priorty\"") && last.contains("# mine"), "{last}");
    assert_eq!(last.matches("#| error:").count(), 1);
    assert_eq!(shop.spec()["priority"], 5);
}

#[test]
fn a_field_that_may_not_change_is_refused() {
    let shop = Shop::new();
    let cli = with_editor(&shop, &["change \"$1\" s/default-scheduler/other/", "true"]);
    cli.run("edit web -y").code(2).stderr_has("schedulerName");
    assert_eq!(shop.spec()["schedulerName"], "default-scheduler");
}

#[test]
fn the_text_is_kept_whenever_it_was_not_written() {
    let misspell = "change \"$1\" 's/priority: 0/priorty: 5 # mine/'";
    let rename = "change \"$1\" 's/^  name: web/  name: other # mine/'";
    let crash = format!("{RAISE_PRIORITY}; exit 1");
    let shop = Shop::new();
    let before = shop.stored();
    for rounds in [&[misspell, "true"][..], &[rename, "true"], &[&crash], &[RAISE_PRIORITY]] {
        let cli = with_editor(&shop, rounds);
        let mut terminal = cli.on_terminal("edit web");
        if rounds == [RAISE_PRIORITY] {
            terminal.answer("[y/N]", "n");
        }
        terminal.sees("Your text is kept in").ends_with(2);
        assert!(kept(&cli)[0].contains("# mine"));
    }
    assert_eq!(shop.stored(), before);
}

#[test]
fn a_concurrent_edit_of_another_field_is_reported_and_both_stand() {
    let shop = Shop::new();
    let cli = with_editor(&shop, &[RAISE_PRIORITY]);
    let mut terminal = cli.on_terminal("edit web");
    terminal.sees("[y/N]");
    shop.change(json!({"spec": {"propagateDeps": true}}));
    terminal.press("y\r").sees("someone else changed").sees("+  propagateDeps: true");
    assert_eq!(shop.spec()["priority"], 0);
    terminal.answer("[y/N]", "y").ends_with(0);
    assert_eq!(
        (&shop.spec()["priority"], &shop.spec()["propagateDeps"]),
        (&json!(5), &json!(true))
    );
}

#[test]
fn a_concurrent_edit_of_the_same_field_stands_and_the_text_is_kept() {
    let shop = Shop::new();
    let cli = with_editor(&shop, &[RAISE_PRIORITY]);
    let mut terminal = cli.on_terminal("edit web");
    terminal.sees("[y/N]");
    shop.change(json!({"spec": {"priority": 9}}));
    terminal.press("y\r").sees("you both changed spec.priority").ends_with(2);
    assert_eq!(shop.spec()["priority"], 9);
    assert!(kept(&cli)[0].contains("priority: 5 # mine"));
}
