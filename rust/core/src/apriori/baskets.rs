//! The two layouts in which baskets arrive, and the first level: single items.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;

use super::bitsets::{Bitsets, count_ones};
use crate::memory::load_then_store;
use crate::{Error, Result, ensure};

/// Baskets that one task turns into bits.
const STRIPE: usize = 2048;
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

/// The items that may be frequent, ranked from the commonest.
pub struct Frequent {
    /// By rank.
    pub names: Vec<i32>,
    /// By rank: the item's number in the input.
    items: Vec<usize>,
    /// By item. Items that are left out have one of the `SINKS` ranks after the last.
    ranks: Vec<u32>,
    pub occurrences: usize,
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
        let mut ranks: Vec<_> =
            (0..names.len()).map(|item| (items.len() + item % SINKS) as u32).collect();
        for (rank, &item) in items.iter().enumerate() {
            ranks[item] = rank as u32;
        }
        Ok(Frequent {
            names: items.iter().map(|&item| names[item]).collect(),
            occurrences: items.iter().map(|&item| counts[item] as usize).sum(),
            items,
            ranks,
        })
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
            let firsts = (stripe * STRIPE..self.len()).step_by(64).take(STRIPE / 64);
            for (position, first) in firsts.enumerate() {
                for (bit, ends) in offsets[first..].windows(2).take(64).enumerate() {
                    load_then_store(
                        &items[ends[0] as usize..ends[1] as usize],
                        |&item| frequent.ranks[item as usize],
                        |rank| words[rank as usize] |= 1 << bit,
                    );
                }
                for (column, word) in columns.iter_mut().zip(&mut words) {
                    column[position] = std::mem::take(word);
                }
            }
        });
        bitsets
    }

    /// `(rank, basket - range.start)` for each frequent item in these baskets. An item's baskets
    /// come in rising order. The range starts at a multiple of 64.
    pub(super) fn occurrences(&self, frequent: &Frequent, range: Range<usize>) -> Vec<(u32, u32)> {
        let Self::Rows { offsets, items } = *self else {
            let mut pairs = Vec::new();
            for (rank, &item) in frequent.items.iter().enumerate() {
                let words = &self.column(item)[range.start / 64..range.end.div_ceil(64)];
                for (position, mut word) in words.iter().copied().enumerate() {
                    while word != 0 {
                        pairs.push((rank as u32, position as u32 * 64 + word.trailing_zeros()));
                        word &= word - 1;
                    }
                }
            }
            return pairs;
        };
        let offsets = &offsets[range.start..=range.end];
        let mut pairs = vec![(0, 0); (offsets[range.len()] - offsets[0]) as usize];
        let mut last_basket = vec![u32::MAX; frequent.names.len() + SINKS];
        let mut kept = 0;
        for (basket, ends) in (0..).zip(offsets.windows(2)) {
            for &item in &items[ends[0] as usize..ends[1] as usize] {
                let rank = frequent.ranks[item as usize];
                pairs[kept] = (rank, basket);
                let last = std::mem::replace(&mut last_basket[rank as usize], basket);
                kept += usize::from((last != basket) & ((rank as usize) < frequent.names.len()));
            }
        }
        pairs.truncate(kept);
        pairs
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
    counts
        .ok_or_else(|| Error::Input(format!("an item's number is negative or not below {n_items}")))
}
