//! The example fleet, embedded in the binary as the files of an ordinary snapshot.
//!
//! The files are generated from `tests/cli/demo`.

/// The namespace that `--demo` starts in.
pub const NAMESPACE: &str = "shop";

pub const KARMADA: &str = include_str!("demo/karmada.json");

/// Each member's name and objects.
pub const MEMBERS: &[(&str, &str)] = &[
    ("frankfurt", include_str!("demo/members/frankfurt.json")),
    ("oregon", include_str!("demo/members/oregon.json")),
    ("seoul", include_str!("demo/members/seoul.json")),
    ("tokyo", include_str!("demo/members/tokyo.json")),
];
