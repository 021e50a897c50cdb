//! Files that are committed but made by code. `UPDATE=1 cargo test generated` rewrites them.

use std::{env, fs};

use crate::demo;
use crate::support::*;

/// Fails unless the repository's file at `path` holds `content`; with `UPDATE=1`, makes it so.
#[track_caller]
fn keep_current(path: &str, content: &str) {
    let file = in_repository(path);
    if fs::read_to_string(&file).is_ok_and(|stored| stored == content) {
        return;
    }
    assert!(
        env::var_os("UPDATE").is_some(),
        "{path} is out of date; rewrite it with: UPDATE=1 cargo test generated"
    );
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, content).unwrap();
}

#[test]
fn the_demo_fleet_is_current() {
    let fleet = demo::fleet();
    keep_current("src/source/demo/karmada.json", &fleet.karmada.to_json());
    for member in &fleet.members {
        keep_current(
            &format!("src/source/demo/members/{}.json", member.name),
            &member.store.to_json(),
        );
    }
}
