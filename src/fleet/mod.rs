//! The model of Karmada: claims, status, scheduling, overrides and plans.

pub mod claims;
mod pod_spec;
pub mod scheduler;
mod state;
mod template;
pub mod webster;

pub use state::Fleet;
pub use template::{Demand, Template};
