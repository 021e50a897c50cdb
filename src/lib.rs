//! Shows, explains and predicts what Karmada and Kubernetes do with workloads.

mod api;
mod cli;
mod error;
mod finding;
mod fleet;
mod lint;
mod nodes;
mod output;
mod source;
mod words;

pub use cli::run_command_line;

/// Settings that make a property test quick, and the same on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
