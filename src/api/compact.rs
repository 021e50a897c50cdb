//! Ways to decode a list in less memory, for the lists that a fleet has tens of thousands of.

use serde::{Deserialize, Deserializer};

/// Reads a list that has no room to spare. Left to grow, a list of one takes the room of four.
pub fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Vec<T>, D::Error> {
    Vec::deserialize(from).map(exact)
}

/// Unlike `shrink_to_fit`, this frees a block of just the size that the next list will ask for.
pub fn exact<T>(mut items: Vec<T>) -> Vec<T> {
    if items.len() == items.capacity() {
        return items;
    }
    let mut exact = Vec::with_capacity(items.len());
    exact.append(&mut items);
    exact
}
