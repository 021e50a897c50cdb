//! Karmada v1.18's scheduler.

mod trigger;

pub use trigger::Trigger;
