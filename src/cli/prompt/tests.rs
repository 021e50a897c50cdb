use itertools::Itertools;
use proptest::prelude::*;

use super::*;

/// Types each character, with arrows, Backspace (⌫), Escape (⎋) and Enter (⏎) as themselves.
fn press<W: Widget>(widget: &mut W, keys: &str) -> Reaction<W::Answer> {
    let key = |c| match c {
        '↑' => Key::ArrowUp,
        '↓' => Key::ArrowDown,
        '←' => Key::ArrowLeft,
        '→' => Key::ArrowRight,
        '⌫' => Key::Backspace,
        '⎋' => Key::Escape,
        '⏎' => Key::Enter,
        c => Key::Char(c),
    };
    let mut reactions = keys.chars().map(|c| widget.press(key(c)));
    reactions.find(|reaction| !matches!(reaction, Reaction::Stay)).unwrap_or(Reaction::Stay)
}

fn drawn(widget: &mut impl Widget, height: usize) -> String {
    widget.frame(height).below.iter().map(|line| line.render(false)).join("\n")
}

fn resources() -> Picker<&'static str> {
    let row = |group, name| Row { group, ..Row::new(name, name, "") };
    Picker::several([
        row("Workloads", "Deployment/web-canary"),
        row("Workloads", "Deployment/web"),
        Row { locked: true, note: "held by pp/api".into(), ..row("Workloads", "Deployment/api") },
        row("Networking", "Service/web"),
        row("Config", "Secret/api"),
    ])
}

#[test]
fn a_search_lands_on_the_closest_match_and_the_next_letter_starts_another() {
    let chosen = press(&mut resources(), "deploy/web serv ⏎");
    assert_eq!(chosen, Reaction::Answer(vec!["Deployment/web", "Service/web"]));
}

#[test]
fn a_locked_row_cannot_be_chosen_in_any_way() {
    let mut picker = resources();
    assert_eq!(press(&mut picker, "api ⏎"), Reaction::Stay);
    assert!(drawn(&mut picker, 9).contains("✗ Deployment/api: held by pp/api"));
    assert!(matches!(press(&mut picker, "⎋→⏎"), Reaction::Answer(all) if all.len() == 4));
}

#[test]
fn choosing_all_passes_by_a_row_that_leads_to_another_question() {
    let other = Row { is_action: true, ..Row::new("other", "Type one…", "") };
    let mut picker = Picker::several([Row::new("web", "web", ""), other]);
    assert_eq!(press(&mut picker, "→⏎"), Reaction::Answer(vec!["web"]));
}

#[test]
fn escape_clears_the_search_before_it_goes_back() {
    assert_eq!(press(&mut resources(), "x⎋"), Reaction::Stay);
    assert_eq!(press(&mut resources(), "x⎋⎋"), Reaction::Back);
}

#[test]
fn a_default_is_taken_by_enter_replaced_by_typing_and_edited_after_an_arrow() {
    let line = || Line::new("web", |typed: &str| Ok((typed.to_owned(), String::new())));
    for (keys, answer) in [("⏎", "web"), ("db⏎", "db"), ("→←é⏎", "weéb"), ("→⌫t⏎", "wet")]
    {
        assert_eq!(press(&mut line(), keys), Reaction::Answer(answer.into()), "{keys}");
    }
}

#[test]
fn a_weight_is_typed_over_or_nudged_and_zero_leaves_a_cluster_out() {
    let mut weights = Weights::new(["a", "b", "c"].map(|name| (name.into(), 1)).into());
    press(&mut weights, "12↓→→↓0");
    assert!(drawn(&mut weights, 9).contains("80%"));
    let chosen = vec![("a".into(), 12), ("b".into(), 3)];
    assert_eq!(press(&mut weights, "⏎"), Reaction::Answer(chosen));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_cursor_stays_in_view_of_any_terminal(keys in "[↑↓←→⌫ 1-3]{0,40}", height in 4..20_usize) {
        let row = |n: usize| Row { group: ["A", "B"][n / 20], ..Row::new(n, n, "") };
        let mut picker = Picker::several((0..40).map(row));
        for key in keys.chars() {
            press(&mut picker, &key.to_string());
            let page = drawn(&mut picker, height);
            prop_assert!(page.lines().count() <= height, "{page}");
            prop_assert!(page.contains("> [") || page.contains("nothing matches"), "{page}");
        }
    }
}
