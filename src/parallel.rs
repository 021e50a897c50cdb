//! Threads for long lists, and none for short ones.

use rayon::prelude::*;

/// With fewer items than this, starting threads costs more than it saves.
pub const WORTH_THREADS: usize = 500;

/// Maps each item, and keeps the order.
pub fn map<'a, T: Sync, U: Send>(
    items: &'a [T],
    each: impl Fn(&'a T) -> U + Send + Sync,
) -> Vec<U> {
    map_heavy(items.len(), items, each)
}

/// Likewise, for items that together are the work of `size` ordinary ones.
pub fn map_heavy<'a, T: Sync, U: Send>(
    size: usize,
    items: &'a [T],
    each: impl Fn(&'a T) -> U + Send + Sync,
) -> Vec<U> {
    if size < WORTH_THREADS {
        items.iter().map(each).collect()
    } else {
        items.par_iter().map(each).collect()
    }
}

/// Runs two jobs, each of which goes through about `size` items.
pub fn join<A: Send, B: Send>(
    size: usize,
    one: impl FnOnce() -> A + Send,
    other: impl FnOnce() -> B + Send,
) -> (A, B) {
    if size < WORTH_THREADS { (one(), other()) } else { rayon::join(one, other) }
}
