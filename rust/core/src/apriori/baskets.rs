//! The two layouts in which baskets arrive, and the first level: single items.

use std::cell::Cell;
use std::cmp::Reverse;
use std::ops::Range;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::bitsets::{Bitsets, count_ones};
use crate::memory::load_then_store;
use crate::{Error, Result, ensure};

/// Baskets that one task turns into bits.
const STRIPE: usize = 512;
/// Writes for ignored items avoid a branch. With a single place, each would wait for the last.
const SINKS: usize = 32;
/// Items that one task counts, at least.
const COUNTING_CHUNK: usize = 1 << 16;

#[derive(Clone, Copy)]
pub enum Baskets<'a> {
    /// Basket `i` holds `items[offsets[i]..offsets[i + 1]]`, in any order. Repeats count once.
    Rows { offsets: &'a [i64], items: &'a [i32] },
    /// For each item in turn, one bit a basket, padded with zeros to whole words.
    Columns { words: &'a [u64], n_baskets: usize },
}

/// The items that may be frequent, ranked from the commonest if they were counted.
pub struct Frequent {
    /// By rank.
    pub names: Vec<u32>,
    /// By rank: the item's number in the input.
    items: Vec<usize>,
    /// By item. Items that are left out have one of the `SINKS` ranks after the last.
    ranks: Vec<u32>,
    pub occurrences: usize,
}

impl Frequent {
    /// Every item that has a name.
    pub fn uncounted(occurrences: &[i32], names: &[i32]) -> Result<Self> {
        let mut items: Vec<_> = (0..names.len()).filter(|&item| names[item] >= 0).collect();
        items.sort_unstable_by_key(|&item| names[item]);
        let largest = dispatch!(Level::new(), _ => {
            occurrences.iter().fold(0, |largest, &item| largest.max(item as u32))
        });
        if !occurrences.is_empty() && largest as usize >= names.len() {
            return Err(unknown_item(names.len()));
        }
        Ok(Self::new(items, names, occurrences.len()))
    }

    fn new(items: Vec<usize>, names: &[i32], occurrences: usize) -> Self {
        let mut ranks: Vec<_> =
            (0..names.len()).map(|item| (items.len() + item % SINKS) as u32).collect();
        for (rank, &item) in items.iter().enumerate() {
            ranks[item] = rank as u32;
        }
        let names = items.iter().map(|&item| names[item] as u32).collect();
        Self { names, items, ranks, occurrences }
    }
}

impl Baskets<'_> {
    pub(super) fn len(&self) -> usize {
        match *self {
            Self::Rows { offsets, .. } => offsets.len().saturating_sub(1),
            Self::Columns { n_baskets, .. } => n_baskets,
        }
    }

    pub(super) fn check(&self, n_items: usize) -> Result<()> {
        let most = i32::MAX as usize;
        ensure!(self.len().max(n_items) < most, "the limit is {most} baskets or items");
        match *self {
            Self::Rows { offsets, items } => {
                ensure!(items.len() < most, "the limit is {most} items in all baskets together");
                let spans_items = offsets.first() == Some(&0)
                    && offsets.last() == Some(&(items.len() as i64))
                    && offsets.is_sorted();
                ensure!(spans_items, "offsets must rise from 0 to the number of items");
            }
            Self::Columns { words, n_baskets } => {
                let (width, used) = (n_baskets.div_ceil(64), n_baskets % 64);
                ensure!(words.len() == width * n_items, "each item needs {width} words of bits");
                let padded =
                    used == 0 || words.chunks(width).all(|bits| bits[width - 1] >> used == 0);
                ensure!(padded, "the bits after the last basket must be zero");
            }
        }
        Ok(())
    }

    /// Repeats within a basket are counted here, so later steps may find an item rarer.
    pub(super) fn frequent(&self, names: &[i32], min_count: u32) -> Result<Frequent> {
        let counts = match *self {
            Self::Rows { items, .. } => count_items(items, names.len())?,
            Self::Columns { .. } => {
                (0..names.len()).into_par_iter().map(|item| count_ones(self.column(item))).collect()
            }
        };
        let mut items: Vec<_> = (0..names.len())
            .filter(|&item| counts[item] >= min_count && names[item] >= 0)
            .collect();
        items.sort_unstable_by_key(|&item| (Reverse(counts[item]), names[item]));
        let occurrences = items.iter().map(|&item| counts[item] as usize).sum();
        Ok(Frequent::new(items, names, occurrences))
    }

    /// One bitset for each frequent item, over all baskets.
    pub(super) fn bitsets(&self, frequent: &Frequent) -> Bitsets {
        let mut bitsets = Bitsets::zeros(frequent.names.clone(), self.len());
        let Self::Rows { offsets, items } = *self else {
            for (bits, &item) in bitsets.columns_mut().zip(&frequent.items) {
                let column = self.column(item);
                bits[..column.len()].copy_from_slice(column);
            }
            return bitsets;
        };
        let mut stripes: Vec<Vec<&mut [u64]>> = Vec::new();
        stripes.resize_with(self.len().div_ceil(STRIPE), Vec::new);
        for bits in bitsets.columns_mut() {
            stripes.iter_mut().zip(bits.chunks_mut(STRIPE / 64)).for_each(|(s, part)| s.push(part));
        }
        stripes.into_par_iter().enumerate().for_each(|(stripe, mut columns)| {
            let mut words = vec![0u64; columns.len() + SINKS];
            let offsets = &offsets[stripe * STRIPE..=self.len().min((stripe + 1) * STRIPE)];
            let ranks = &frequent.ranks[..];
            for_each_word(offsets, items, |position, items, bits| {
                set_bits(items, bits, |&item| ranks[item as usize] as usize, &mut words);
                for (column, word) in columns.iter_mut().zip(&mut words) {
                    column[position] = std::mem::take(word);
                }
            });
        });
        bitsets
    }

    /// `(basket - range.start, rank)` for each frequent item in these baskets, by rank, and where
    /// each rank starts. The range starts at a multiple of 64.
    pub(super) fn occurrences(
        &self,
        frequent: &Frequent,
        range: Range<usize>,
    ) -> (Vec<(u32, u32)>, Vec<u32>) {
        let n_ranks = frequent.names.len();
        let mut pairs = Vec::new();
        if let Self::Rows { offsets, items } = *self {
            let offsets = &offsets[range.start..=range.end];
            let own = &items[offsets[0] as usize..offsets[range.len()] as usize];
            let ranks = &frequent.ranks[..];
            let mut ranked: Vec<_> = own.iter().map(|&item| (ranks[item as usize], 0)).collect();
            let starts = number_within_groups(&mut ranked, n_ranks + SINKS);
            pairs = vec![(0, 0); own.len()];
            let mut rest = &ranked[..];
            for_each_word(offsets, items, |position, _, bits| {
                let (starts, pairs) = (&starts[..], &mut pairs[..]);
                let ranked = rest.split_off(..bits.len()).expect("one for each item");
                let place = |&(rank, nth): &(u32, u32)| (starts[rank as usize] + nth, rank);
                load_then_store_with(ranked, bits, place, |(place, rank), bit| {
                    pairs[place as usize] = (position as u32 * 64 + u32::from(bit), rank);
                });
            });
            pairs.truncate(starts[n_ranks] as usize);
            pairs.dedup();
            pairs.shrink_to_fit();
            if pairs.len() == starts[n_ranks] as usize {
                return (pairs, starts);
            }
        } else {
            for (rank, &item) in frequent.items.iter().enumerate() {
                let words = &self.column(item)[range.start / 64..range.end.div_ceil(64)];
                for (position, mut word) in words.iter().copied().enumerate() {
                    while word != 0 {
                        pairs.push((position as u32 * 64 + word.trailing_zeros(), rank as u32));
                        word &= word - 1;
                    }
                }
            }
        }
        let starts = (0..=n_ranks as u32)
            .map(|rank| pairs.partition_point(|pair| pair.1 < rank) as u32)
            .collect();
        (pairs, starts)
    }

    fn column(&self, item: usize) -> &[u64] {
        match *self {
            Self::Rows { .. } => &[],
            Self::Columns { words, n_baskets } => {
                let width = n_baskets.div_ceil(64);
                &words[item * width..][..width]
            }
        }
    }
}

/// Calls `visit` for each 64 baskets, with their position, their items, and each item's basket
/// among the 64. One loop over those is quicker than one a basket, whose end is mispredicted.
#[inline(always)]
fn for_each_word(offsets: &[i64], items: &[i32], mut visit: impl FnMut(usize, &[i32], &[u8])) {
    // Most baskets then take one fill of a fixed length; the next overwrites the excess.
    const FILL: usize = 64;
    let mut bits = Vec::new();
    for (position, first) in (0..offsets.len() - 1).step_by(64).enumerate() {
        let offsets = &offsets[first..offsets.len().min(first + 65)];
        let items = &items[offsets[0] as usize..offsets[offsets.len() - 1] as usize];
        bits.resize(bits.len().max(items.len() + FILL), 0);
        for (bit, ends) in (0..).zip(offsets.windows(2)) {
            let (start, end) = ((ends[0] - offsets[0]) as usize, (ends[1] - offsets[0]) as usize);
            bits[start..start + FILL].fill(bit);
            if end > start + FILL {
                bits[start..end].fill(bit);
            }
        }
        visit(position, items, &bits[..items.len()]);
    }
}

/// Sets each item's bit, modulo 64, in the word of its rank.
#[inline(always)]
pub fn set_bits<T>(items: &[T], bits: &[u8], rank: impl Fn(&T) -> usize, words: &mut [u64]) {
    load_then_store_with(items, bits, rank, |rank, bit| words[rank] |= 1 << (bit % 64));
}

/// As [`load_then_store`], but `store` also gets the item's counterpart in `others`.
#[inline(always)]
pub fn load_then_store_with<T, U: Copy, L: Copy>(
    items: &[T],
    others: &[U],
    load: impl Fn(&T) -> L,
    mut store: impl FnMut(L, U),
) {
    let ((groups, rest), (other_groups, other_rest)) =
        (items.as_chunks::<8>(), others.as_chunks::<8>());
    for ([a, b, c, d, e, f, g, h], others) in groups.iter().zip(other_groups) {
        let loaded = [load(a), load(b), load(c), load(d), load(e), load(f), load(g), load(h)];
        for nth in 0..8 {
            store(loaded[nth], others[nth]);
        }
    }
    for (item, &other) in rest.iter().zip(other_rest) {
        store(load(item), other);
    }
}

/// Half of a counting sort. Given each value's group, sets its place within the group. Returns
/// where each group starts, and then where the last ends.
pub fn number_within_groups(values: &mut [(u32, u32)], n_groups: usize) -> Vec<u32> {
    let mut starts = vec![0; n_groups + 1];
    let (counts, cells) = (&mut starts[1..], Cell::from_mut(values).as_slice_of_cells());
    load_then_store(
        cells,
        |value| (value, value.get().0),
        |(value, group)| {
            let count = &mut counts[group as usize];
            value.set((group, *count));
            *count += 1;
        },
    );
    (0..n_groups).for_each(|group| starts[group + 1] += starts[group]);
    starts
}

fn count_items(items: &[i32], n_items: usize) -> Result<Vec<u32>> {
    let count = |chunk: &[i32]| {
        let mut counts = vec![0u32; n_items + 1];
        // The last count is of the items that are out of range.
        let place = |&item: &i32| (item as u32 as usize).min(n_items);
        load_then_store(chunk, place, |place| counts[place] += 1);
        (counts.pop() == Some(0)).then_some(counts)
    };
    let add = |mut total: Vec<u32>, part: Vec<u32>| {
        total.iter_mut().zip(part).for_each(|(sum, count)| *sum += count);
        Some(total)
    };
    let chunks = items.par_chunks(COUNTING_CHUNK.max(8 * n_items));
    let counts = chunks.map(count).try_reduce_with(add).unwrap_or_else(|| count(&[]));
    counts.ok_or_else(|| unknown_item(n_items))
}

fn unknown_item(n_items: usize) -> Error {
    Error::Input(format!("an item's number is negative or not below {n_items}"))
}
