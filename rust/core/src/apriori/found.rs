//! The itemsets that a search found, kept short, and their expansion to flat arrays.
//!
//! An item that is in every basket of an itemset is a *perfect extension* of it. The search does
//! not count such items again: any choice of them joins the itemset at the same count.

use rayon::prelude::*;

use crate::{Result, ensure};

/// Itemsets of one size, each with its count and its perfect extensions.
pub struct Batch {
    pub size: usize,
    items: Vec<i32>,
    counts: Vec<u32>,
    perfect: Vec<i32>,
    perfect_ends: Vec<usize>,
}

impl Batch {
    /// An empty batch with room for `n` itemsets.
    pub fn new(size: usize, n: usize) -> Self {
        let (items, counts) = (Vec::with_capacity(n * size), Vec::with_capacity(n));
        Self { size, items, counts, perfect: Vec::new(), perfect_ends: Vec::with_capacity(n) }
    }

    pub fn push(&mut self, itemset: &[i32], count: u32, perfect: &[i32]) {
        self.items.extend_from_slice(itemset);
        self.counts.push(count);
        self.perfect.extend_from_slice(perfect);
        self.perfect_ends.push(self.perfect.len());
    }

    pub fn len(&self) -> usize {
        self.counts.len()
    }

    pub fn itemset(&self, index: usize) -> &[i32] {
        &self.items[index * self.size..][..self.size]
    }

    pub fn perfect(&self, index: usize) -> &[i32] {
        let start = index.checked_sub(1).map_or(0, |before| self.perfect_ends[before]);
        &self.perfect[start..self.perfect_ends[index]]
    }

    /// How many itemsets this batch expands to, by size.
    fn totals(&self, max_len: usize) -> Vec<usize> {
        // For each number of perfect extensions, the itemsets that have so many.
        let mut having = vec![self.len()];
        if !self.perfect.is_empty() {
            let n_perfect = (0..self.len()).map(|index| self.perfect(index).len());
            having = vec![0; n_perfect.clone().max().unwrap_or(0) + 1];
            n_perfect.for_each(|n| having[n] += 1);
        }
        let mut totals = vec![0; max_len.min(self.size + having.len() - 1) + 1];
        for (n, &itemsets) in having.iter().enumerate() {
            for (total, ways) in totals[self.size..].iter_mut().zip(binomials(n)) {
                *total += itemsets * ways;
            }
        }
        totals
    }

    /// Fills `regions`, which has a place for this batch's itemsets of each size.
    fn expand(&self, mut regions: Vec<Region>) {
        let counts = self.counts.iter().map(|&count| i64::from(count));
        regions[self.size].take(self.len(), self.size, counts).copy_from_slice(&self.items);
        for index in (0..self.len()).filter(|&index| !self.perfect(index).is_empty()) {
            let (count, perfect) = (i64::from(self.counts[index]), self.perfect(index));
            let mut shorter = self.itemset(index);
            let choices = (1..).zip(binomials(perfect.len()).skip(1));
            for ((chosen, total), region) in choices.zip(&mut regions[self.size + 1..]) {
                let size = self.size + chosen;
                let longer = region.take(total, size, std::iter::repeat(count));
                let mut places = longer.chunks_exact_mut(size);
                // The choices that end in `perfect[last]` extend the first
                // `C(last, chosen - 1)` choices of the size before.
                let mut earlier = 1;
                for (last, &item) in perfect.iter().enumerate().skip(chosen - 1) {
                    for (source, place) in (0..earlier).zip(&mut places) {
                        insert_sorted(&shorter[source * (size - 1)..][..size - 1], item, place);
                    }
                    if chosen > 1 {
                        earlier = earlier * (last + 1) / (last + 2 - chosen);
                    }
                }
                shorter = longer;
            }
        }
    }
}

/// `C(n, 0)`, `C(n, 1)` ... `C(n, n)`. Once one overflows, it and the rest are `usize::MAX`.
pub fn binomials(n: usize) -> impl Iterator<Item = usize> {
    (0..n + 1).scan(1usize, move |ways, k| {
        if k == 1 {
            *ways = n;
        } else if k > 1 && *ways < usize::MAX {
            *ways = ways.checked_mul(n + 1 - k).map_or(usize::MAX, |product| product / k);
        }
        Some(*ways)
    })
}

/// Writes sorted `items` with `item` in its place to `out`, which is one longer, without a branch.
pub fn insert_sorted(items: &[i32], mut item: i32, out: &mut [i32]) {
    for (place, &next) in out.iter_mut().zip(items) {
        *place = item.min(next);
        item = item.max(next);
    }
    out[items.len()] = item;
}

/// Flat arrays for the itemsets, shortest first: itemset `i` is
/// `items[offsets[i]..offsets[i + 1]]`, in rising order, and is in `counts[i]` baskets.
pub struct Output<'a> {
    pub items: &'a mut [i32],
    pub offsets: &'a mut [i32],
    pub counts: &'a mut [i64],
}

/// The part of the output that one batch has yet to fill with itemsets of one size.
#[derive(Default)]
struct Region<'a> {
    items: &'a mut [i32],
    ends: &'a mut [i32],
    counts: &'a mut [i64],
    start: usize,
}

impl<'a> Region<'a> {
    fn split_off(&mut self, n: usize, size: usize) -> Self {
        fn front<'a, T>(values: &mut &'a mut [T], n: usize) -> &'a mut [T] {
            values.split_off_mut(..n).expect("the totals were counted beforehand")
        }
        // The empty itemset is not part of the result.
        let n = if size == 0 { 0 } else { n };
        let start = self.start;
        self.start += n * size;
        Self {
            items: front(&mut self.items, n * size),
            ends: front(&mut self.ends, n),
            counts: front(&mut self.counts, n),
            start,
        }
    }

    /// Records the next `n` itemsets, and returns the place for their items.
    fn take(&mut self, n: usize, size: usize, counts: impl Iterator<Item = i64>) -> &'a mut [i32] {
        let part = self.split_off(n, size);
        (1..).zip(part.ends).for_each(|(nth, end)| *end = (part.start + nth * size) as i32);
        part.counts.iter_mut().zip(counts).for_each(|(place, count)| *place = count);
        part.items
    }
}

/// The result of a search. The caller allocates the [`Output`], whose sizes are known here.
pub struct Found {
    batches: Vec<(Batch, Vec<usize>)>,
    pub n_itemsets: usize,
    pub n_items: usize,
}

impl Found {
    pub(super) fn new(batches: Vec<Batch>, max_len: usize) -> Result<Self> {
        let totals: Vec<_> = batches.par_iter().map(|batch| batch.totals(max_len)).collect();
        let by_size = || totals.iter().flat_map(|totals| totals.iter().enumerate().skip(1));
        let n_itemsets = by_size().map(|(_, total)| total).sum();
        let n_items = by_size().map(|(size, total)| size * total).sum();
        ensure!(
            i32::try_from(n_items).is_ok(),
            "The itemsets hold {n_items} items in all, more than one table can. \
             Raise min_support or set max_len."
        );
        Ok(Self { batches: batches.into_iter().zip(totals).collect(), n_itemsets, n_items })
    }

    /// # Panics
    /// If `output` has not the sizes given by `n_items` and `n_itemsets`.
    pub fn write(&self, output: Output, parallel: bool) {
        output.offsets[0] = 0;
        let ends = &mut output.offsets[1..];
        let mut rest = Region { items: output.items, ends, counts: output.counts, start: 0 };
        let mut regions: Vec<Vec<Region>> = self.batches.iter().map(|_| Vec::new()).collect();
        for size in 0..self.batches.iter().map(|(_, totals)| totals.len()).max().unwrap_or(0) {
            for ((_, totals), regions) in self.batches.iter().zip(&mut regions) {
                regions.extend(totals.get(size).map(|&total| rest.split_off(total, size)));
            }
        }
        let expand = |((batch, _), regions): (&(Batch, _), _)| batch.expand(regions);
        if parallel {
            let most_a_task = self.batches.len() / 256 + 1;
            self.batches.par_iter().zip(regions).with_max_len(most_a_task).for_each(expand);
        } else {
            self.batches.iter().zip(regions).for_each(expand);
        }
    }
}
