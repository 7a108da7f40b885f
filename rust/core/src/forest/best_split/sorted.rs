//! Small nodes: a sorting network orders all eight lanes at once, without a branch.

use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8, u32x8};
use fearless_simd_macros::simd;

use super::search::{Found, MAX_ITEMS, Search};
use super::sweep::{Steps, sweep};
use crate::forest::label;
use crate::forest::lanes::{BIN_SHIFT, Lanes};
use crate::forest::node::Node;
use crate::forest::target::{Target, Totals};

static NETWORKS: LazyLock<Vec<Vec<[u8; 2]>>> =
    LazyLock::new(|| (0..=MAX_ITEMS).map(merge_exchange).collect());

/// The pairs that Batcher's merge exchange compares to sort `size` values, and idle ones to
/// make a multiple of four.
fn merge_exchange(size: usize) -> Vec<[u8; 2]> {
    let mut pairs = Vec::new();
    let half = size.next_power_of_two() / 2;
    let mut bit = half;
    while bit > 0 {
        let (mut merge, mut side, mut distance) = (half, 0, bit);
        while distance > 0 {
            let firsts = (0..size - distance).filter(|first| first & bit == side);
            pairs.extend(firsts.map(|first| [first as u8, (first + distance) as u8]));
            (distance, merge, side) = (merge - bit, merge / 2, bit);
        }
        bit /= 2;
    }
    pairs.resize(pairs.len().next_multiple_of(4), [u8::MAX >> 1; 2]);
    pairs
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
        let keys = &mut self.keys[..MAX_ITEMS];
        lanes.read(simd, node, &node.items, keys, T::payload);
        // Four pairs come in one load, for the reason given at `load_then_store`.
        for pairs in NETWORKS[node.items.count].as_flattened().as_chunks::<8>().0 {
            let pairs = u64::from_le_bytes(*pairs);
            for shift in [0, 16, 32, 48] {
                let low = (pairs >> shift) as usize % MAX_ITEMS;
                let high = (pairs >> (shift + 8)) as usize % MAX_ITEMS;
                (keys[low], keys[high]) = (keys[low].min(keys[high]), keys[low].max(keys[high]));
            }
        }
        let keys = &keys[..=node.items.count - node.settings.min_leaf];
        let steps = Sorted::<S, T> {
            target: std::marker::PhantomData,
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
    target: std::marker::PhantomData<T>,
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
    use super::*;

    #[test]
    fn every_network_sorts() {
        for (size, network) in NETWORKS.iter().enumerate() {
            for multiplier in 1..200 {
                let mut values: Vec<usize> = (0..size).map(|n| n * multiplier % 131).collect();
                for [low, high] in network.iter().map(|pair| pair.map(usize::from)) {
                    if low != high && values[low] > values[high] {
                        values.swap(low, high);
                    }
                }
                assert!(values.is_sorted(), "size {size}");
            }
        }
    }
}
