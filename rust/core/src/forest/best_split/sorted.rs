//! Small nodes: a sorting network orders all eight lanes at once, without a branch.

use std::marker::PhantomData;
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8, u32x8};
use fearless_simd_macros::simd;

use super::search::{Found, MAX_ITEMS, RUN, Search};
use super::sweep::{Steps, sweep};
use crate::forest::label;
use crate::forest::lanes::{BIN_SHIFT, Lanes};
use crate::forest::node::Node;
use crate::forest::target::Target;
use crate::forest::totals::Totals;

static MERGES: LazyLock<Vec<Vec<[u8; 2]>>> =
    LazyLock::new(|| (0..=MAX_ITEMS).map(odd_even_merges).collect());

/// The pairs that Batcher's odd-even merges compare to sort `size` values that lie in sorted runs,
/// and idle ones to make a multiple of four.
fn odd_even_merges(size: usize) -> Vec<[u8; 2]> {
    let mut pairs = Vec::new();
    for run in (RUN.ilog2()..).map(|power| 1 << power).take_while(|&run| run < size) {
        for distance in (0..=run.ilog2()).map(|halvings| run >> halvings) {
            let is_compared = |&low: &usize| {
                low & distance == distance % run && low / (2 * run) == (low + distance) / (2 * run)
            };
            let lows = (0..size - distance).filter(is_compared);
            pairs.extend(lows.map(|low| [low as u8, (low + distance) as u8]));
        }
    }
    pairs.resize(pairs.len().next_multiple_of(4), [u8::MAX >> 1; 2]);
    pairs
}

#[inline(always)]
fn order<S: Simd>(keys: &mut [u32x8<S>], low: usize, high: usize) {
    (keys[low], keys[high]) = (keys[low].min(keys[high]), keys[low].max(keys[high]));
}

/// Spelled out, one round to a line, so that the run stays in registers.
#[inline(always)]
fn sorted<S: Simd>(mut run: [u32x8<S>; RUN]) -> [u32x8<S>; RUN] {
    macro_rules! round {
        ($([$low:literal, $high:literal]),+) => { $(order(&mut run, $low, $high);)+ };
    }
    round!([0, 1], [2, 3], [4, 5], [6, 7]);
    round!([0, 2], [1, 3], [4, 6], [5, 7]);
    round!([1, 2], [5, 6], [0, 4], [3, 7]);
    round!([1, 5], [2, 6]);
    round!([2, 4], [3, 5]);
    round!([1, 2], [3, 4], [5, 6]);
    run
}

/// Sorts each lane of the first `count` keys, of which there is room for a run more.
#[inline(always)]
fn sort<S: Simd>(simd: S, keys: &mut [u32x8<S>], count: usize) {
    keys[count..][..RUN].fill(u32x8::splat(simd, u32::MAX));
    for run in &mut keys.as_chunks_mut::<RUN>().0[..count.div_ceil(RUN)] {
        *run = sorted(*run);
    }
    let keys = &mut keys[..MAX_ITEMS];
    // Four pairs come in one load, for the reason given at `load_then_store`.
    for pairs in MERGES[count].as_flattened().as_chunks::<8>().0 {
        let pairs = u64::from_le_bytes(*pairs);
        for shift in [0, 16, 32, 48] {
            let (low, high) = ((pairs >> shift) as usize, (pairs >> (shift + 8)) as usize);
            order(keys, low % MAX_ITEMS, high % MAX_ITEMS);
        }
    }
}

impl<S: Simd> Search<S> {
    #[simd]
    pub(super) fn search_sorted<T: Target>(
        &mut self,
        simd: S,
        node: &Node,
        totals: &Totals,
        lanes: &Lanes,
    ) -> Option<Found> {
        let keys = &mut self.keys[..];
        lanes.read(simd, node, &node.items, keys, T::payload);
        sort(simd, keys, node.items.count);
        let keys = &keys[..=node.items.count - node.settings.min_leaf];
        let steps = Sorted::<S, T> {
            target: PhantomData,
            node,
            totals,
            keys,
            bins: keys[node.settings.min_leaf - 1] >> BIN_SHIFT,
        };
        let (gain, lane, step) = sweep(simd, steps, totals, &mut self.sums)?;
        let bin = |step: usize| (keys[step][lane] >> BIN_SHIFT) as u8;
        Some(Found { gain, lane, below: bin(step - 1), above: bin(step) })
    }
}

struct Sorted<'a, S: Simd, T: Target> {
    node: &'a Node<'a>,
    totals: &'a Totals,
    target: PhantomData<T>,
    /// Up to the last place where the right side is large enough.
    keys: &'a [u32x8<S>],
    /// The highest bins so far. They start where the left side is large enough.
    bins: u32x8<S>,
}

impl<S: Simd, T: Target> Steps<S> for Sorted<'_, S, T> {
    #[inline(always)]
    fn count(&self) -> usize {
        self.keys.len()
    }

    #[inline(always)]
    fn enter(&mut self, step: usize, _: usize) -> (f32x8<S>, mask32x8<S>) {
        let bins = self.keys[step] >> BIN_SHIFT;
        let rises = bins.cast_signed().simd_gt(self.bins.cast_signed());
        self.bins = self.bins.max(bins);
        (label::weights(self.keys[step]), rises)
    }

    #[inline(always)]
    fn amount(&self, step: usize, weight: f32x8<S>, channel: usize) -> f32x8<S> {
        T::key_amount(self.keys[step], weight, channel, &self.node.items, self.totals)
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn every_count_is_sorted() {
        for count in 0..=MAX_ITEMS {
            for multiplier in 1..200 {
                let mut values: Vec<u32> =
                    (0..count as u32).map(|n| n * multiplier % 131).collect();
                let sorted: Vec<_> = dispatch!(Level::new(), simd => {
                    let mut keys = Search::new(simd).keys;
                    keys.iter_mut().zip(&values).for_each(|(key, &value)| key[3] = value);
                    sort(simd, &mut keys, count);
                    keys[..count].iter().map(|key| key[3]).collect()
                });
                values.sort_unstable();
                assert_eq!(sorted, values);
            }
        }
    }
}
