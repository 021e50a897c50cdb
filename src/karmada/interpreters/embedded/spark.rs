//! The Spark operator.

use serde::Deserialize;
use serde_json::Value;

use super::{Embedded, by_state, count, pod};
use crate::api::Quantity;
use crate::api::karmada::{Component, Notated, Resources};
use crate::api::resources::{CPU, MEMORY};
use crate::karmada::status::Rollout;

pub const KINDS: &[Embedded] = &[Embedded {
    components: Some(|spec| {
        Ok(vec![component(spec, "driver", 1)?, component(spec, "executor", executors(spec))?])
    }),
    ..Embedded::new("sparkoperator.k8s.io/v1beta2", "SparkApplication", 16)
}];

fn executors(spec: &Value) -> i32 {
    let dynamic = &spec["dynamicAllocation"];
    let floors =
        ["initialExecutors", "minExecutors"].into_iter().filter(|_| dynamic["enabled"] == true);
    let floors = floors.map(|field| count(&dynamic[field]).unwrap_or(1));
    floors.fold(count(&spec["executor"]["instances"]).unwrap_or(1), i32::max)
}

fn component(spec: &Value, name: &str, replicas: i32) -> Result<Component, String> {
    const LEAST_OVERHEAD: f64 = (384 << 20) as f64;
    let role = &spec[name];
    let language = spec["type"].as_str().ok_or("spec.type is not set")?;
    let default_factor = if ["Java", "Scala"].contains(&language) { 0.1 } else { 0.4 };
    let factor = &spec["memoryOverheadFactor"];
    let factor =
        factor.as_f64().or_else(|| factor.as_str()?.parse().ok()).unwrap_or(default_factor);
    let memory = role["memory"].as_str().unwrap_or("1g");
    let overhead = role["memoryOverhead"].as_str();
    let extra = overhead.map_or(Ok((bytes(memory)? * factor).max(LEAST_OVERHEAD)), bytes)?;
    let total = bytes(memory)? + extra;

    let mut request = Resources::from_iter([(CPU, 1000), (MEMORY, (total - 1e-3).ceil() as i64)]);
    let gpu = role["gpu"]["name"].as_str().map(|name| (name, &role["gpu"]["quantity"]));
    for (resource, given) in
        [(CPU, &role["cores"])].into_iter().chain(gpu).filter(|(_, given)| !given.is_null())
    {
        request.set(
            resource,
            Quantity::deserialize(given).map_err(|error| error.to_string())?.amount_of(resource),
        );
    }
    // The sum is written in the smaller of the two units, and stays binary if it is whole.
    let is_in_bytes = |text: &str| {
        text.trim_start_matches(|c: char| c.is_ascii_digit()).eq_ignore_ascii_case("b")
    };
    let is_binary = !is_in_bytes(memory)
        && !overhead.is_some_and(is_in_bytes)
        && (total - total.round()).abs() < 1e-3;
    let request = Notated::new(request, |resource| resource == MEMORY && is_binary);
    Ok(Component { name: name.into(), replicas, request, node_claim: pod::node_claim(role) })
}

/// A size as Java spells it: `512m`, `2g` or `2gb`.
fn bytes(size: &str) -> Result<f64, String> {
    let lowered = size.trim().to_lowercase();
    let (number, unit) =
        lowered.split_at(lowered.find(char::is_alphabetic).unwrap_or(lowered.len()));
    let units = ["b", "k", "m", "g", "t", "p"].into_iter().zip(0..);
    let mut units = units.filter(|(short, power)| {
        unit == *short || (*power > 0 && unit.strip_suffix('b') == Some(short))
    });
    let bytes = number
        .parse::<f64>()
        .ok()
        .zip(units.next())
        .map(|(number, (_, power))| number * 1024f64.powi(power));
    bytes.ok_or_else(|| format!("\"{size}\" is not a size such as 512m or 2g"))
}

pub fn rollout_of(_: &str, status: &Value) -> Option<Rollout> {
    let states = [
        &["RUNNING", "SUCCEEDING", "COMPLETED", "SUSPENDED"][..],
        &["FAILED", "FAILING", "SUBMISSION_FAILED"],
    ];
    let application = &status["applicationState"];
    by_state("its application", &application["state"], &application["errorMessage"], states)
}
