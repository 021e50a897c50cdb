//! The example fleet, embedded in the binary as the files of an ordinary snapshot.

/// The namespace that `--demo` starts in.
pub const NAMESPACE: &str = "shop";

pub const KARMADA: &str = include_str!("demo/karmada.json");

/// Each member's name and objects.
pub const MEMBERS: &[(&str, &str)] = &[];
