//! The model of Kubernetes: filters, scores, preemption, eviction and drains.

pub mod identity;
