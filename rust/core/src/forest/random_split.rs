//! Random thresholds: one on a random feature, or the best of several such.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u8x16, u32x8};
use fearless_simd_macros::simd;

use super::gain::gains;
use super::label;
use super::lanes::{BIN_SHIFT, LANES, Lanes, best_lane, lanes_below};
use super::node::{Bins, Node, Range};
use super::ranges::{Ranges, WIDE};
use super::table::Table;
use super::target::Target;
use super::totals::Totals;
use crate::bins::MISSING;
use crate::draws::Draws;
use crate::ensemble::Test;
use crate::scan::Windows;

/// In a node of more items than this, most features vary, so a guess is cheaper than a survey.
const FEW_ITEMS: usize = 8;

pub struct RandomSplit<S: Simd> {
    ranges: Ranges,
    candidates: Vec<u32>,
    keys: Vec<u32x8<S>>,
    cells: Vec<f32x8<S>>,
}

impl<S: Simd> RandomSplit<S> {
    pub fn new(simd: S, windows: &Windows) -> Self {
        Self {
            ranges: Ranges::new(windows),
            candidates: Vec::new(),
            keys: vec![u32x8::splat(simd, 0); 128],
            cells: Vec::new(),
        }
    }

    /// A random feature: one of those that vary in the node or, where it is cheaper, a guess.
    #[inline(always)]
    pub fn draw_feature(&mut self, simd: S, node: &Node, draws: &mut Draws) -> u32 {
        let windows = node.table.windows;
        if node.items.count > FEW_ITEMS || windows.span() > WIDE {
            return draws.pick(&windows.cells);
        }
        let count = self.ranges.find(simd, node.layout.bins, &node.items.starts[..1]);
        self.ranges.draw(count, draws)
    }

    /// After a feature that does not vary: one that does, if any, whose bins go to `bins`.
    #[simd]
    pub fn draw_again(
        &mut self,
        simd: S,
        node: &Node,
        bins: &mut [Bins],
        draws: &mut Draws,
    ) -> Range {
        if !node.layout.by_row() {
            self.list_candidates(simd, node);
            return self.draw_next(simd, node, bins, draws, &mut 0).unwrap_or_default();
        }
        let windows = node.table.windows;
        for _ in 0..windows.span() / WIDE {
            let range = node.read(simd, draws.pick(&windows.cells), bins);
            if range.varies() {
                return range;
            }
        }
        let count = self.ranges.find(simd, node.layout.bins, node.items.starts);
        node.read(simd, self.ranges.draw(count, draws), bins)
    }

    /// A random one of the features, if any, in which the slices at two starts by row differ.
    #[inline(always)]
    pub fn draw_for_pair(
        &mut self,
        simd: S,
        windows: &Windows,
        bins: &[u8],
        starts: [u32; 2],
        draws: &mut Draws,
    ) -> u32 {
        for _ in 0..windows.span() / WIDE {
            let feature = draws.pick(&windows.cells);
            if bins[(starts[0] + feature) as usize] != bins[(starts[1] + feature) as usize] {
                return feature;
            }
        }
        let count = self.ranges.find(simd, bins, &[starts]);
        self.ranges.draw(count, draws)
    }

    /// The best of `max_features` random thresholds, each on another feature that varies.
    #[simd]
    pub fn best_of_several<T: Target>(
        &mut self,
        simd: S,
        node: &Node,
        totals: &Totals,
        bins: &mut [Bins],
        draws: &mut Draws,
    ) -> Option<Test> {
        self.list_candidates(simd, node);
        let (mut best_gain, mut best) = (-1.0, None);
        let (mut taken, mut wanted) = (0, node.settings.max_features);
        loop {
            let (mut lanes, mut tests) = (Lanes::default(), [Test::default(); LANES]);
            while lanes.count < LANES.min(wanted)
                && let Some(range) = self.draw_next(simd, node, bins, draws, &mut taken)
            {
                if range.high == MISSING && node.layout.by_row() {
                    node.read(simd, range.feature, bins);
                }
                let test = draw_test(simd, node.table, range, bins, draws);
                tests[lanes.count] = test;
                lanes.push(test.feature() as u32, test.shift(), true);
            }
            if lanes.count == 0 {
                return best;
            }
            let (gain, lane) = best_lane(self.score::<T>(simd, node, totals, &lanes, &tests));
            if gain > best_gain {
                (best_gain, best) = (gain, Some(tests[lane]));
            }
            wanted -= lanes.count;
            if best.is_none() && wanted == 0 {
                wanted = node.settings.max_features;
            }
        }
    }

    /// By row, the features that vary. By column all of them, since each range costs a pass.
    #[inline(always)]
    fn list_candidates(&mut self, simd: S, node: &Node) {
        if !node.layout.by_row() {
            return node.table.windows.cells.clone_into(&mut self.candidates);
        }
        self.ranges.find(simd, node.layout.bins, node.items.starts);
        self.candidates.clear();
        self.ranges.list(&mut self.candidates);
    }

    /// A random one of the candidates not yet `taken` that vary. By column, its bins go to `bins`.
    #[inline(always)]
    fn draw_next(
        &mut self,
        simd: S,
        node: &Node,
        bins: &mut [Bins],
        draws: &mut Draws,
        taken: &mut usize,
    ) -> Option<Range> {
        while *taken < self.candidates.len() {
            let feature = draws.take(&mut self.candidates, *taken);
            *taken += 1;
            let range = match node.layout.by_row() {
                true => self.ranges.of(feature),
                false => node.read(simd, feature, bins),
            };
            if range.varies() {
                return Some(range);
            }
        }
        None
    }

    /// Each lane's gain, or -1 if it is spare or would make too small a leaf.
    #[inline(always)]
    fn score<T: Target>(
        &mut self,
        simd: S,
        node: &Node,
        totals: &Totals,
        lanes: &Lanes,
        tests: &[Test; LANES],
    ) -> f32x8<S> {
        let cuts = u32x8::load_array(simd, tests.map(|test| u32::from(test.cut())));
        let cuts = (cuts << BIN_SHIFT) | label::MASK;
        let (zero, channels) = (f32x8::splat(simd, 0.0), totals.channels);
        // Slices take turns at two cells, so that an addition need not wait for the one before.
        self.cells.clear();
        self.cells.resize(2 * channels, zero);
        let mut sizes = u32x8::splat(simd, 0);
        for first in (0..node.items.count).step_by(self.keys.len()) {
            let items = node.items.part(first, self.keys.len());
            lanes.read(simd, node, &items, &mut self.keys, |_, _| 0);
            for (n, (keys, deposit)) in
                self.keys[..items.count].iter().zip(T::deposits(&items, totals)).enumerate()
            {
                let left = keys.simd_le(cuts);
                sizes -= left.to_vector().cast_unsigned();
                for (channel, amount) in deposit {
                    self.cells[n % 2 * channels + channel] +=
                        left.select(f32x8::splat(simd, amount), zero);
                }
            }
        }
        let (cell, other) = self.cells.split_at_mut(channels);
        for (cell, other) in cell.iter_mut().zip(other) {
            *cell += *other;
        }
        let gains = gains(totals, T::cell_weight(|channel| cell[channel], channels), cell);
        let (least, all) = (node.settings.min_leaf as u32, node.items.count as u32);
        let used = lanes_below(simd, lanes.count);
        let allowed = used & sizes.simd_ge(least) & sizes.simd_le(all - least);
        allowed.select(gains, f32x8::splat(simd, -1.0))
    }
}

/// The best test for a node that has only these two bins.
#[inline(always)]
pub fn halfway(Range { feature, low, high }: Range) -> Test {
    Test::new(feature, if high == MISSING { MISSING - 1 } else { low.midpoint(high - 1) }, false)
}

/// A threshold drawn evenly from the feature's range of values, not of bins.
/// Missing values go either way. `bins` are the node's own, and are read only if one is missing.
#[inline(always)]
pub fn draw_test<S: Simd>(
    simd: S,
    table: &Table,
    range: Range,
    bins: &[Bins],
    draws: &mut Draws,
) -> Test {
    let Range { feature, low, mut high } = range;
    let mut missing_left = false;
    if high == MISSING {
        let mut shifted = u8x16::splat(simd, 0);
        for &bins in bins {
            shifted = shifted.max(bins.twice(simd) + 1);
        }
        high = shifted.reduce_max() - 1;
        if low == high {
            return Test::new(feature, MISSING - 1, false);
        }
        missing_left = draws.below(2) == 1;
    }
    let centres = table.centres(feature as usize);
    let (from, to) = (centres.values[usize::from(low)], centres.values[usize::from(high)]);
    let draw = draws.uniform() as f32;
    let above = centres.count_below(simd, from * (1.0 - draw) + to * draw);
    Test::new(feature, above.max(low + 1).min(high) - 1, missing_left)
}
