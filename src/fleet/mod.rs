//! The model of Karmada: claims, status, scheduling, overrides and plans.

pub mod claims;
pub mod overrides;
mod pod_spec;
pub mod render;
pub mod scheduler;
mod state;
mod template;
pub mod webster;

pub use state::Fleet;
pub use template::{Demand, Template};
