//! Amounts of several resources.

use std::collections::BTreeMap;

use compact_str::CompactString;
use serde::Deserialize;

use crate::api::{Quantity, compact};

/// Millicores of cpu, and whole units of the rest.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "BTreeMap<String, Quantity>")]
pub struct Resources(Vec<(CompactString, i64)>);

impl Resources {
    pub fn get(&self, resource: &str) -> Option<i64> {
        self.iter().find(|(own, _)| *own == resource).map(|(_, amount)| amount)
    }

    /// Sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, i64)> {
        self.0.iter().map(|(name, amount)| (name.as_str(), *amount))
    }
}

impl From<BTreeMap<String, Quantity>> for Resources {
    fn from(quantities: BTreeMap<String, Quantity>) -> Self {
        quantities.iter().map(|(name, quantity)| (&**name, quantity.amount_of(name))).collect()
    }
}

/// From entries that are sorted by name.
impl<'a> FromIterator<(&'a str, i64)> for Resources {
    fn from_iter<I: IntoIterator<Item = (&'a str, i64)>>(amounts: I) -> Self {
        let amounts = amounts.into_iter().map(|(name, amount)| (name.into(), amount));
        Self(compact::exact(amounts.collect()))
    }
}
