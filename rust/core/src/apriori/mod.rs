//! Frequent itemsets and association rules.
//!
//! Candidates come from frequent itemsets level by level ([`levels`]) and are counted on bitsets
//! ([`bitsets`]). Dense data starts from one bitset an item. Sparse data is first divided by each
//! itemset's rarest item ([`projection`]), so that a bitset spans only that item's baskets.

mod baskets;
mod bitsets;
mod found;
mod levels;
mod projection;
pub mod rules;

pub use baskets::Baskets;
pub use found::{Found, Output};

use crate::{Result, Stop, ensure};
use baskets::Frequent;
use levels::Search;

/// Which itemsets are wanted, and how many are too many.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub min_count: u32,
    pub max_len: usize,
    pub max_itemsets: usize,
}

/// Finds every itemset that is in at least `min_count` baskets.
///
/// `names` gives each item its number in the result; an item with a negative name is ignored.
///
/// # Errors
/// If the baskets are malformed, or there are more than `max_itemsets` itemsets.
pub fn mine(baskets: &Baskets, names: &[i32], limits: Limits, stop: &Stop) -> Result<Found> {
    ensure!(limits.min_count > 0 && limits.max_len > 0, "min_count and max_len must be 1 or more");
    baskets.check(names.len())?;
    let frequent = baskets.frequent(names, limits.min_count)?;
    let search = Search::new(limits, stop);
    let batches = if is_dense(&frequent, baskets.len()) {
        search.run_whole(&baskets.bitsets(&frequent), baskets.len())?
    } else {
        projection::run(&search, baskets, &frequent)?
    };
    Found::new(batches, limits.max_len)
}

/// Whether pairs are cheaper to count on bitsets than by walking baskets, in measured cycles.
fn is_dense(frequent: &Frequent, n_baskets: usize) -> bool {
    let (items, baskets) = (frequent.names.len() as f64, n_baskets.max(1) as f64);
    let occurrences = frequent.occurrences as f64;
    let on_bitsets = items * items / 2.0 * (baskets / 64.0 + 16.0);
    let by_walking = occurrences * (25.0 + 3.0 * occurrences / baskets);
    on_bitsets <= by_walking
}
