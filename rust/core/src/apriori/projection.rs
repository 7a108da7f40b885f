//! Sparse data: each item is searched with the commoner items, on the baskets that hold it.

use std::ops::Range;

use rayon::prelude::*;

use super::baskets::{Baskets, Frequent, load_then_store_with, number_within_groups, set_bits};
use super::bitsets::Bitsets;
use super::found::{Batch, Group};
use super::levels::Family;
use super::search::{Search, Task};
use crate::Result;
use crate::memory::{load_then_store, prefetch};

/// Baskets that are sorted together; their items then stay in the cache.
const STRIPE: usize = 3072;
/// Items that are copied at once. Most baskets then take one copy, and no mispredicted branch.
const COPY: usize = 16;

/// An item's place among the frequent ones. The narrower, the more baskets fit in the cache.
pub trait Rank: Copy + Default + Into<u32> + Send + Sync {
    fn new(rank: u32) -> Self;

    fn index(&self) -> usize {
        (*self).into() as usize
    }
}

impl Rank for u16 {
    fn new(rank: u32) -> Self {
        rank as Self
    }
}

impl Rank for u32 {
    fn new(rank: u32) -> Self {
        rank
    }
}

/// A run of baskets, each sorted from its commonest item, with a list of baskets for each item.
struct Stripe<R> {
    ranks: Vec<R>,
    /// For each occurrence of an item, where in `ranks` the commoner items of that basket are.
    spans: Vec<(u32, u32)>,
    /// Where each item's occurrences start in `spans`.
    starts: Vec<u32>,
}

impl<R: Rank> Stripe<R> {
    /// A counting sort by basket, of occurrences that are sorted by item.
    fn new(baskets: &Baskets, frequent: &Frequent, range: Range<usize>) -> Self {
        let (mut spans, starts) = baskets.occurrences(frequent, range.clone());
        let unsorted: Vec<_> = spans.iter().map(|pair| R::new(pair.1)).collect();
        let basket_starts = number_within_groups(&mut spans, range.len());
        for span in &mut spans {
            let start = basket_starts[span.0 as usize];
            *span = (start, start + span.1);
        }
        let mut ranks = vec![R::default(); spans.len() + COPY];
        load_then_store_with(
            &spans,
            &unsorted,
            |span| span.1 as usize,
            |at, rank| ranks[at] = rank,
        );
        Self { ranks, spans, starts }
    }

    fn spans(&self, rank: usize) -> &[(u32, u32)] {
        &self.spans[self.starts[rank] as usize..self.starts[rank + 1] as usize]
    }
}

pub fn run<R: Rank>(search: &Search, baskets: &Baskets, frequent: &Frequent) -> Result<Vec<Batch>> {
    let (n_items, n_baskets) = (frequent.names.len(), baskets.len());
    let n_stripes = n_baskets.div_ceil(STRIPE.max(4 * n_items));
    let step = n_baskets.div_ceil(n_stripes).next_multiple_of(64);
    let stripes: Vec<Stripe<R>> = ((0..n_baskets).into_par_iter().step_by(step))
        .map(|start| Stripe::new(baskets, frequent, start..n_baskets.min(start + step)))
        .collect();
    let ranks = (0..n_items).into_par_iter().with_max_len(n_items / 32 + 1);
    let start = || (Task::new(search), Projection::new(n_items));
    let found: Vec<_> = ranks
        .try_fold(start, |(mut task, mut projection), rank| {
            projection.search(&stripes, &frequent.names, rank, &mut task)?;
            Ok((task, projection))
        })
        .map(|done: Result<_>| done?.0.finish())
        .collect::<Result<_>>()?;
    Ok(found.into_iter().flatten().collect())
}

/// The baskets that hold one item. A task reuses the space from item to item.
#[derive(Default)]
struct Projection<R> {
    /// The commoner items of each basket, end to end.
    companions: Vec<R>,
    /// For each companion, the low byte of its basket's number, which tells its bit in a word.
    bits: Vec<u8>,
    /// Where the companions of each 64 baskets end.
    ends: Vec<usize>,
    /// By rank. All zero between items.
    counts: Vec<u32>,
    /// By rank, the word that is being filled.
    words: Vec<u64>,
    /// The ranks of the companions that are frequent.
    partners: Vec<usize>,
    family: Family,
}

impl<R: Rank> Projection<R> {
    fn new(n_items: usize) -> Self {
        Self { counts: vec![0; n_items], words: vec![0; n_items], ..Self::default() }
    }

    /// Finds the frequent itemsets whose rarest item is `rank`.
    fn search(
        &mut self,
        stripes: &[Stripe<R>],
        names: &[u32],
        rank: usize,
        task: &mut Task,
    ) -> Result<()> {
        let limits = task.search.limits;
        task.search.stop.check()?;
        let count: u32 = stripes.iter().map(|stripe| stripe.spans(rank).len() as u32).sum();
        if count < limits.min_count {
            return Ok(());
        }
        task.add(Group { itemset: &[], perfect: &[], extensions: &[[names[rank], count]] })?;
        if limits.max_len == 1 {
            return Ok(());
        }
        let n_companions = self.gather(stripes, rank, count as usize);
        self.count_partners(n_companions, rank, limits.min_count);
        let partner_names: Vec<_> = self.partners.iter().map(|&partner| names[partner]).collect();
        self.family.itemset.splice(.., [names[rank]]);
        self.family.perfect.clear();
        if self.family.settle(count, &partner_names, task)? {
            let mut bitsets = Bitsets::zeros(partner_names, count as usize);
            self.fill(&mut bitsets);
            self.family.search(&bitsets, task)?;
        }
        Ok(())
    }

    /// Copies the companions of `rank` from its `count` baskets, and returns how many there are.
    fn gather(&mut self, stripes: &[Stripe<R>], rank: usize, count: usize) -> usize {
        self.ends.resize(count.div_ceil(64), 0);
        let (mut filled, mut basket) = (0, 0);
        for stripe in stripes {
            let (ranks, spans) = (&stripe.ranks[..], stripe.spans(rank));
            let mut room = filled + COPY;
            for &(start, end) in spans {
                prefetch(ranks.as_ptr().wrapping_add(start as usize));
                prefetch(ranks.as_ptr().wrapping_add(start as usize + COPY - 1));
                room += (end - start) as usize;
            }
            if room > self.bits.len() {
                self.companions.resize(2 * room, R::default());
                self.bits.resize(2 * room, 0);
            }
            let (companions, bits) = (&mut self.companions[..room], &mut self.bits[..room]);
            let ends = &mut self.ends[..];
            for &(start, end) in spans {
                let (mut from, mut to) = (start as usize, filled);
                loop {
                    companions[to..to + COPY].copy_from_slice(&ranks[from..from + COPY]);
                    bits[to..to + COPY].fill(basket as u8);
                    (from, to) = (from + COPY, to + COPY);
                    if from >= end as usize {
                        break;
                    }
                }
                filled += (end - start) as usize;
                ends[basket / 64] = filled;
                basket += 1;
            }
        }
        filled
    }

    /// Finds the partners, and makes them the family's extensions.
    fn count_partners(&mut self, n_companions: usize, rank: usize, min_count: u32) {
        let (companions, counts) = (&self.companions[..n_companions], &mut self.counts[..rank]);
        self.partners.clear();
        load_then_store(companions, R::index, |companion| {
            counts[companion] += 1;
            if counts[companion] == min_count {
                self.partners.push(companion);
            }
        });
        let extensions = (0..).zip(&self.partners).map(|(n, &partner)| [n, counts[partner]]);
        self.family.extensions.clear();
        self.family.extensions.extend(extensions);
        if n_companions < rank / 8 {
            companions.iter().for_each(|companion| counts[companion.index()] = 0);
        } else {
            counts.fill(0);
        }
    }

    /// Setting the bit of every companion is quicker than asking which are partners.
    fn fill(&mut self, bitsets: &mut Bitsets) {
        let words = &mut self.words[..];
        self.partners.iter().for_each(|&partner| words[partner] = 0);
        let mut start = 0;
        for (position, &end) in self.ends.iter().enumerate() {
            set_bits(&self.companions[start..end], &self.bits[start..end], R::index, words);
            for (column, &partner) in bitsets.columns_mut().zip(&self.partners) {
                column[position] = std::mem::take(&mut words[partner]);
            }
            start = end;
        }
    }
}
