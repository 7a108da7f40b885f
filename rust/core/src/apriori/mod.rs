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
mod search;

pub use baskets::Baskets;
pub use found::{Found, Output};

use crate::{Result, Stop, ensure};
use baskets::Frequent;
use bitsets::{Bitsets, count_ones};
use found::Batch;
use levels::Family;
use search::{Search, Task};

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
    let frequent = match *baskets {
        // So few items are counted sooner on their bitsets, which are needed anyway.
        Baskets::Rows { items, .. } if is_dense(names.len(), items.len(), baskets.len()) => {
            Frequent::uncounted(items, names)?
        }
        _ => baskets.frequent(names, limits.min_count)?,
    };
    let search = Search::new(limits, stop);
    let batches = if is_dense(frequent.names.len(), frequent.occurrences, baskets.len()) {
        search_whole(&search, &baskets.bitsets(&frequent), baskets.len())
    } else if u16::try_from(frequent.names.len()).is_ok() {
        projection::run::<u16>(&search, baskets, &frequent)
    } else {
        projection::run::<u32>(&search, baskets, &frequent)
    };
    Found::new(batches?, baskets.len())
}

/// Every frequent itemset, from bitsets over all the baskets.
fn search_whole(search: &Search, bitsets: &Bitsets, n_baskets: usize) -> Result<Vec<Batch>> {
    let (mut root, mut task) = (Family::default(), Task::new(search));
    let counts = (0..bitsets.names.len() as u32).map(|n| [n, count_ones(bitsets.column(n))]);
    root.extensions.extend(counts.filter(|&[_, count]| count >= search.limits.min_count));
    if root.settle(n_baskets as u32, &bitsets.names, &mut task)? {
        root.search(bitsets, &mut task)?;
    }
    task.finish()
}

/// Whether pairs are cheaper to count on bitsets than by walking baskets, in measured cycles.
fn is_dense(n_items: usize, occurrences: usize, n_baskets: usize) -> bool {
    let (items, baskets) = (n_items as f64, n_baskets.max(1) as f64);
    let occurrences = occurrences as f64;
    let on_bitsets = items * items / 2.0 * (baskets / 64.0 + 16.0);
    let by_walking = occurrences * (25.0 + 3.0 * occurrences / baskets);
    on_bitsets <= by_walking
}
