//! What the tasks of one search share, and what each has found.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::Limits;
use super::found::{Batch, Group, LONGEST};
use crate::error::with_commas;
use crate::{Result, Stop, ensure};

/// Itemsets in a batch, which one task writes: enough to hide its overhead, few enough to share.
const BATCH: usize = 8192;

pub struct Search<'a> {
    pub limits: Limits,
    pub stop: &'a Stop,
    total: AtomicUsize,
}

impl<'a> Search<'a> {
    pub fn new(limits: Limits, stop: &'a Stop) -> Self {
        let max_len = limits.max_len.min(LONGEST);
        let max_itemsets = limits.max_itemsets.min(i32::MAX as usize);
        Self {
            limits: Limits { max_len, max_itemsets, ..limits },
            stop,
            total: AtomicUsize::new(0),
        }
    }
}

/// The itemsets that one task has found, in order.
pub struct Task<'a> {
    pub search: &'a Search<'a>,
    batches: Vec<Batch>,
    open: Batch,
    n_open: usize,
}

impl<'a> Task<'a> {
    pub fn new(search: &'a Search) -> Self {
        Self { search, batches: Vec::new(), open: Batch::default(), n_open: 0 }
    }

    #[inline(always)]
    pub fn add(&mut self, group: Group) -> Result<()> {
        self.n_open = self.n_open.saturating_add(self.open.push(group, self.search.limits.max_len));
        if self.n_open < BATCH { Ok(()) } else { self.close_batch() }
    }

    /// Takes over what other tasks have found.
    pub fn append(&mut self, found: Vec<Vec<Batch>>) -> Result<()> {
        self.close_batch()?;
        self.batches.extend(found.into_iter().flatten());
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Batch>> {
        self.close_batch()?;
        Ok(self.batches)
    }

    /// Also ends the search if it has found too much.
    fn close_batch(&mut self) -> Result<()> {
        let Limits { max_itemsets, min_count, .. } = self.search.limits;
        let added = std::mem::take(&mut self.n_open).min(max_itemsets + 1);
        ensure!(
            self.search.total.fetch_add(added, Ordering::Relaxed) + added <= max_itemsets,
            "There are more than {} frequent itemsets, which is the size limit \
             (max_itemsets). Raise min_support (now {min_count} baskets) or set a lower max_len.",
            with_commas(max_itemsets)
        );
        if added > 0 {
            self.batches.push(std::mem::take(&mut self.open));
        }
        Ok(())
    }
}
