//! The demo was written down, not computed, so check that it obeys the rules and shows what it should.

use itertools::Itertools;

use crate::support::*;

fn distinct<'a>(items: &'a [Value], pointer: &str) -> Vec<&'a str> {
    items.iter().map(|item| item.text(pointer)).sorted().dedup().collect()
}

#[test]
fn it_shows_every_state() {
    let list = Cli::demo().run("list -o json").success().json();
    assert_eq!(
        distinct(list.items("/items"), "/state"),
        ["Complete", "Failed", "Idle", "Paused", "Propagating"]
    );
}

#[test]
fn it_is_settled() {
    let mut policies = super::fleet()
        .karmada
        .objects()
        .into_iter()
        .filter(|object| object.api_version() == POLICY_API);
    let cli = Cli::demo();
    cli.write("policies.yaml", policies.join("\n---\n"));
    // Relabelling a cluster makes the scheduler look at its bindings again.
    for change in ["-f policies.yaml", "--label cluster/seoul a=b", "--label cluster/oregon a=b"] {
        let plan = cli.run(&format!("plan {change} -o json --fail-on never")).success().json();
        assert_eq!(plan["resources"], json!([]), "{change}");
    }
}

#[test]
fn draining_seoul_1_goes_wrong_in_every_way_and_seoul_3_is_safe() {
    let plan = Cli::demo().run("drain-plan node/seoul-1 -C seoul -o json").code(1).json();
    assert_eq!(
        distinct(plan.items("/pods"), "/outcome"),
        ["Blocked", "NotRecreated", "Pending", "Rescheduled", "Stays"]
    );
    assert_eq!(plan.items("/displaced").len(), 1);
    assert_eq!(plan.items("/servicesWithoutEndpoints").len(), 1);
    Cli::demo().run("drain-plan node/seoul-3 -C seoul --ignore-daemonsets").success();
}
