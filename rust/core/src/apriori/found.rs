//! The itemsets that a search found, kept short, and their expansion to flat arrays.
//!
//! An item that is in every basket of an itemset is a *perfect extension* of it. The search does
//! not count such items again: any choice of them joins the itemset at the same count.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x8};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::{Result, ensure};

/// No search needs longer itemsets: the subsets of one this long are already too many.
pub const LONGEST: usize = 32;

/// The itemsets that consist of `itemset`, one of `extensions` and any choice of `perfect`.
pub struct Group<'a> {
    pub itemset: &'a [u32],
    pub perfect: &'a [u32],
    /// Each an item, and the count with it.
    pub extensions: &'a [[u32; 2]],
}

/// Groups end to end, each after its three lengths.
#[derive(Default)]
pub struct Batch {
    words: Vec<u32>,
    /// How many itemsets there are of one item, of two, and so on.
    totals: [usize; LONGEST],
}

impl Batch {
    /// Adds a group, and returns how many itemsets of at most `max_len` items it has.
    #[inline(always)]
    pub fn push(&mut self, group: Group, max_len: usize) -> usize {
        let (size, n) = (group.itemset.len(), group.extensions.len());
        let perfect = if size + 1 < max_len { group.perfect } else { &[] };
        self.words.extend([size as u32, perfect.len() as u32, n as u32]);
        self.words.extend_from_slice(group.itemset);
        self.words.extend_from_slice(group.extensions.as_flattened());
        self.totals[size] += n;
        if perfect.is_empty() {
            return n;
        }
        self.words.extend_from_slice(perfect);
        let (mut with_chosen, mut added) = (n, n);
        for (chosen, total) in (1..=perfect.len()).zip(&mut self.totals[size + 1..max_len]) {
            // `n` times a binomial coefficient. One that saturates is far past any limit.
            with_chosen = with_chosen.saturating_mul(perfect.len() + 1 - chosen) / chosen;
            *total = total.saturating_add(with_chosen);
            added = added.saturating_add(with_chosen);
        }
        added
    }

    fn groups(&self) -> impl Iterator<Item = Group<'_>> {
        let mut words = &self.words[..];
        std::iter::from_fn(move || {
            let (&[size, n_perfect, n], rest) = words.split_first_chunk()?;
            let (itemset, rest) = rest.split_at(size as usize);
            let (extensions, rest) = rest.split_at(2 * n as usize);
            let (perfect, rest) = rest.split_at(n_perfect as usize);
            words = rest;
            Some(Group { itemset, perfect, extensions: extensions.as_chunks().0 })
        })
    }

    /// Fills `regions`, which has a place for this batch's itemsets of each size.
    fn expand(&self, mut regions: Vec<Region>, n_baskets: f64) {
        dispatch!(Level::new(), simd => match regions.len().div_ceil(8) {
            1 => expand::<_, 1>(simd, self, &mut regions, n_baskets),
            2 => expand::<_, 2>(simd, self, &mut regions, n_baskets),
            _ => expand::<_, { LONGEST / 8 }>(simd, self, &mut regions, n_baskets),
        });
    }
}

/// Itemsets are held sorted and padded in `N` vectors, so that a few operations make each.
#[simd]
fn expand<S: Simd, const N: usize>(simd: S, batch: &Batch, regions: &mut [Region], n_baskets: f64) {
    // Itemsets with a choice of perfect extensions: their size, and how many more they may take.
    let mut pending = Vec::new();
    for group in batch.groups() {
        let mut itemset = [i32x8::splat(simd, i32::MAX); N];
        for &item in group.itemset {
            itemset = with_item(simd, itemset, item);
        }
        let (mut size, mut n_perfect) = (group.itemset.len(), group.perfect.len());
        loop {
            let Region { items, counts, filled, .. } = &mut regions[size];
            let (mut items, counts) = (&mut items[*filled * (size + 1)..], &mut counts[*filled..]);
            *filled += group.extensions.len();
            for (place, &[item, count]) in counts.iter_mut().zip(group.extensions) {
                *place = i64::from(count);
                let longer = with_item(simd, itemset, item);
                if items.len() >= 8 * N {
                    // The next itemset overwrites the padding.
                    (0..N).for_each(|nth| longer[nth].store_slice(&mut items[8 * nth..][..8]));
                } else {
                    store_exactly(longer, &mut items[..=size]);
                }
                items = &mut items[size + 1..];
            }
            if size + 1 < regions.len() {
                for (earlier, &item) in group.perfect[..n_perfect].iter().enumerate() {
                    pending.push((with_item(simd, itemset, item), size + 1, earlier));
                }
            }
            let Some(next) = pending.pop() else { break };
            (itemset, size, n_perfect) = next;
        }
    }
    for (size, region) in (1..).zip(regions) {
        let start = region.start as i32;
        region.ends.iter_mut().zip(1..).for_each(|(end, nth)| *end = start + nth * size);
        for (support, &count) in region.supports.iter_mut().zip(&*region.counts) {
            *support = f64::from(count as i32) / n_baskets;
        }
    }
}

#[cold]
fn store_exactly<S: Simd, const N: usize>(padded: [i32x8<S>; N], place: &mut [i32]) {
    place.copy_from_slice(&padded.map(i32x8::to_array).as_flattened()[..place.len()]);
}

/// Puts `item` in its place among sorted items, without a branch. The last one drops out.
#[inline(always)]
fn with_item<S: Simd, const N: usize>(
    simd: S,
    mut sorted: [i32x8<S>; N],
    item: u32,
) -> [i32x8<S>; N] {
    let mut before = i32x8::splat(simd, 0);
    for items in &mut sorted {
        let shifted = std::mem::replace(&mut before, *items).slide::<7>(*items);
        *items = items.min(i32x8::splat(simd, item as i32)).max(shifted);
    }
    sorted
}

/// Flat arrays for the itemsets, shortest first: itemset `i` is
/// `items[offsets[i]..offsets[i + 1]]`, in rising order, and is in `counts[i]` baskets.
pub struct Output<'a> {
    pub items: &'a mut [i32],
    pub offsets: &'a mut [i32],
    pub counts: &'a mut [i64],
    /// The counts as shares of all baskets.
    pub supports: &'a mut [f64],
}

/// The part of the output that one batch fills with itemsets of one size.
struct Region<'a> {
    items: &'a mut [i32],
    ends: &'a mut [i32],
    counts: &'a mut [i64],
    supports: &'a mut [f64],
    /// Where `items` starts in the output.
    start: usize,
    filled: usize,
}

/// The result of a search. The caller allocates the [`Output`], whose sizes are known here.
pub struct Found {
    batches: Vec<Batch>,
    n_baskets: usize,
    pub n_itemsets: usize,
    pub n_items: usize,
}

impl Found {
    pub(super) fn new(batches: Vec<Batch>, n_baskets: usize) -> Result<Self> {
        let by_size = || batches.iter().flat_map(|batch| (1..).zip(batch.totals));
        let n_itemsets = by_size().map(|(_, total)| total).sum();
        let n_items = by_size().map(|(size, total)| size * total).sum();
        ensure!(
            i32::try_from(n_items).is_ok(),
            "The itemsets hold {n_items} items in all, more than one table can. \
             Raise min_support or set max_len."
        );
        Ok(Self { batches, n_baskets, n_itemsets, n_items })
    }

    /// # Panics
    /// If `output` has not the sizes given by `n_items` and `n_itemsets`.
    pub fn write(&self, output: Output, parallel: bool) {
        fn front<'a, T>(values: &mut &'a mut [T], n: usize) -> &'a mut [T] {
            values.split_off_mut(..n).expect("the totals were counted beforehand")
        }
        let Output { mut items, mut offsets, mut counts, mut supports } = output;
        front(&mut offsets, 1)[0] = 0;
        let mut regions: Vec<Vec<Region>> = self.batches.iter().map(|_| Vec::new()).collect();
        let mut start = 0;
        for size in 1..=LONGEST {
            for (batch, regions) in self.batches.iter().zip(&mut regions) {
                if batch.totals[size - 1..].iter().any(|&total| total > 0) {
                    let n = batch.totals[size - 1];
                    let (ends, counts) = (front(&mut offsets, n), front(&mut counts, n));
                    let (items, supports) = (front(&mut items, n * size), front(&mut supports, n));
                    regions.push(Region { items, ends, counts, supports, start, filled: 0 });
                    start += n * size;
                }
            }
            if items.is_empty() {
                break;
            }
        }
        let expand = |(batch, regions): (&Batch, _)| batch.expand(regions, self.n_baskets as f64);
        if parallel {
            let most_a_task = self.batches.len() / 64 + 1;
            self.batches.par_iter().zip(regions).with_max_len(most_a_task).for_each(expand);
        } else {
            self.batches.iter().zip(regions).for_each(expand);
        }
    }
}
