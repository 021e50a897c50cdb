//! The model of Karmada: claims, status, scheduling, overrides and plans.

pub mod authoring;
pub mod claims;
pub mod explain;
mod gates;
pub mod near_miss;
pub mod overrides;
pub mod plan;
mod pod_spec;
mod register;
pub mod render;
pub mod scheduler;
mod state;
pub mod status;
mod template;
pub mod webster;

pub use gates::{BadGates, Gates};
pub use state::Fleet;
pub use template::{Demand, Template};
