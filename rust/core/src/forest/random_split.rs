//! Random thresholds: one on a random feature, or the best of several such.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, u8x32, u32x8};
use fearless_simd_macros::simd;

use super::gain::gains;
use super::lanes::{BIN_SHIFT, LANES, Lanes, best_lane};
use super::node::Node;
use super::target::{PAYLOAD_MASK, Target};
use crate::bins::{MAX_BINS, MISSING};
use crate::draws::Draws;
use crate::ensemble::Test;
use crate::scan::Windows;

/// Features whose ranges are found together.
const GROUP: usize = 64;
/// On rows wider than this, guessing a feature that varies is cheaper than finding them all.
const WIDE: usize = 128;
const GUESSES: usize = 3;

pub struct RandomSplit<S: Simd> {
    /// Bit sets over a window's span: its own cells, and those that vary in the node.
    in_window: Vec<u64>,
    varying: Vec<u64>,
    lows: Vec<[u8; GROUP]>,
    highs: Vec<[u8; GROUP]>,
    candidates: Vec<u32>,
    keys: Vec<u32x8<S>>,
    cells: Vec<f32x8<S>>,
}

impl<S: Simd> RandomSplit<S> {
    pub fn new(simd: S, windows: &Windows) -> Self {
        let groups = windows.span().div_ceil(GROUP);
        let mut in_window = vec![0; groups];
        for &cell in &windows.cells {
            in_window[cell as usize / GROUP] |= 1 << (cell as usize % GROUP);
        }
        Self {
            varying: in_window.clone(),
            in_window,
            lows: vec![[0; GROUP]; groups],
            highs: vec![[0; GROUP]; groups],
            candidates: Vec::new(),
            keys: vec![u32x8::splat(simd, 0); 128],
            cells: Vec::new(),
        }
    }

    /// A random threshold on one feature, drawn evenly from those that vary in the node.
    #[inline(always)]
    pub fn draw_one<T: Target>(
        &mut self,
        simd: S,
        node: &Node<T>,
        draws: &mut Draws,
    ) -> Option<Test> {
        let range = self.draw_feature(simd, node, draws)?;
        Some(draw_test(simd, node, range, draws))
    }

    /// One of the features that vary in the node, all of which are equally likely.
    #[inline(always)]
    pub fn draw_feature<T: Target>(
        &mut self,
        simd: S,
        node: &Node<T>,
        draws: &mut Draws,
    ) -> Option<Range> {
        let cells = &node.table.windows.cells;
        if !node.layout.by_row() {
            self.list_candidates(simd, node);
            return self.draw_next(node, draws, &mut 0);
        }
        if node.table.windows.span() > WIDE {
            for _ in 0..GUESSES {
                if let Some(range) = Range::of(node, cells[draws.below(cells.len())]) {
                    return Some(range);
                }
            }
        }
        let count = self.find_ranges(simd, node);
        if count == 0 {
            return None;
        }
        let (mut group, mut rank) = (0, draws.below(count) as u32);
        while rank >= self.varying[group].count_ones() {
            (group, rank) = (group + 1, rank - self.varying[group].count_ones());
        }
        Some(self.found_range((group * GROUP) as u32 + nth_set_bit(self.varying[group], rank)))
    }

    /// The best of `max_features` random thresholds, each on another feature that varies.
    #[simd]
    pub fn best_of_several<T: Target>(
        &mut self,
        simd: S,
        node: &Node<T>,
        draws: &mut Draws,
    ) -> Option<Test> {
        self.list_candidates(simd, node);
        let (mut best_gain, mut best) = (-1.0, None);
        let (mut taken, mut wanted) = (0, node.settings.max_features);
        loop {
            let (mut lanes, mut tests) = (Lanes::default(), [Test::default(); LANES]);
            while lanes.count < LANES.min(wanted)
                && let Some(range) = self.draw_next(node, draws, &mut taken)
            {
                let test = draw_test(simd, node, range, draws);
                tests[lanes.count] = test;
                lanes.push(test.feature() as u32, test.shift() == 1);
            }
            if lanes.count == 0 {
                return best;
            }
            let (gain, lane) = best_lane(self.score(simd, node, &lanes, &tests));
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
    fn list_candidates<T: Target>(&mut self, simd: S, node: &Node<T>) {
        if !node.layout.by_row() {
            return node.table.windows.cells.clone_into(&mut self.candidates);
        }
        self.find_ranges(simd, node);
        self.candidates.clear();
        for (group, mut bits) in self.varying.iter().copied().enumerate() {
            self.candidates.extend((0..bits.count_ones()).map(|_| {
                let bit = bits.trailing_zeros();
                bits &= bits - 1;
                (group * GROUP) as u32 + bit
            }));
        }
    }

    /// A random one of the candidates not yet `taken` that vary.
    #[inline(always)]
    fn draw_next<T: Target>(
        &mut self,
        node: &Node<T>,
        draws: &mut Draws,
        taken: &mut usize,
    ) -> Option<Range> {
        while *taken < self.candidates.len() {
            let feature = draws.take(&mut self.candidates, *taken);
            *taken += 1;
            if node.layout.by_row() {
                return Some(self.found_range(feature));
            }
            if let Some(range) = Range::of(node, feature) {
                return Some(range);
            }
        }
        None
    }

    /// Finds every feature's lowest and highest bin, and returns how many features vary.
    #[inline(always)]
    fn find_ranges<T: Target>(&mut self, simd: S, node: &Node<T>) -> usize {
        let mut count = 0;
        for (group, &in_window) in self.in_window.iter().enumerate() {
            let bins = node.layout.feature(group * GROUP);
            let (lows, highs) = (&mut self.lows[group], &mut self.highs[group]);
            let varying = in_window
                & match in_window >> 32 {
                    0 => ranges::<S, T, 1>(simd, node, bins, lows, highs),
                    _ => ranges::<S, T, 2>(simd, node, bins, lows, highs),
                };
            self.varying[group] = varying;
            count += varying.count_ones() as usize;
        }
        count
    }

    #[inline(always)]
    fn found_range(&self, feature: u32) -> Range {
        let (group, place) = (feature as usize / GROUP, feature as usize % GROUP);
        Range { feature, low: self.lows[group][place], high: self.highs[group][place] }
    }

    /// Each lane's gain, or -1 if it is spare or would make too small a leaf.
    #[inline(always)]
    fn score<T: Target>(
        &mut self,
        simd: S,
        node: &Node<T>,
        lanes: &Lanes,
        tests: &[Test; LANES],
    ) -> f32x8<S> {
        let cuts = u32x8::load_array(simd, tests.map(|test| u32::from(test.cut())));
        let cuts = (cuts << BIN_SHIFT) | PAYLOAD_MASK;
        let (zero, channels) = (f32x8::splat(simd, 0.0), node.totals.channels);
        // Slices take turns at two cells, so that an addition need not wait for the one before.
        self.cells.clear();
        self.cells.resize(2 * channels, zero);
        let mut sizes = u32x8::splat(simd, 0);
        for items in node.items.chunks(self.keys.len()) {
            lanes.read(simd, node, items, &mut self.keys, |_, _| 0);
            for (n, (item, keys)) in items.iter().zip(&self.keys).enumerate() {
                let left = keys.simd_le(cuts);
                sizes -= left.to_vector().cast_unsigned();
                for (channel, amount) in T::deposit(item.label, node.totals) {
                    self.cells[n % 2 * channels + channel] +=
                        left.select(f32x8::splat(simd, amount), zero);
                }
            }
        }
        let (cell, other) = self.cells.split_at_mut(channels);
        for (cell, other) in cell.iter_mut().zip(other) {
            *cell += *other;
        }
        let gains = gains(node.totals, T::cell_weight(cell), cell);
        let (least, all) = (node.settings.min_leaf as u32, node.items.len() as u32);
        let used = u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]).simd_lt(lanes.count as u32);
        let allowed = used & sizes.simd_ge(least) & sizes.simd_le(all - least);
        allowed.select(gains, f32x8::splat(simd, -1.0))
    }
}

/// The lowest and highest bin of a feature that varies in a node.
#[derive(Clone, Copy)]
pub struct Range {
    feature: u32,
    low: u8,
    high: u8,
}

impl Range {
    #[inline(always)]
    fn of<T: Target>(node: &Node<T>, feature: u32) -> Option<Self> {
        let widen = |(low, high): (u32, u32), bin: u8| (low.min(bin.into()), high.max(bin.into()));
        let (low, high) = node.bins(feature as usize).fold((MISSING.into(), 0), widen);
        (low < high).then_some(Self { feature, low: low as u8, high: high as u8 })
    }

    /// The best test for a node that has only these two bins.
    #[inline(always)]
    pub fn halfway(self) -> Test {
        let Self { feature, low, high } = self;
        Test::new(
            feature,
            if high == MISSING { MISSING - 1 } else { low.midpoint(high - 1) },
            false,
        )
    }
}

/// The ranges of the first `32 * HALVES` features of `bins`, and a bit for each that varies.
#[inline(always)]
fn ranges<S: Simd, T: Target, const HALVES: usize>(
    simd: S,
    node: &Node<T>,
    bins: &[u8],
    lows: &mut [u8; GROUP],
    highs: &mut [u8; GROUP],
) -> u64 {
    let (mut low, mut high) =
        ([u8x32::splat(simd, MISSING); HALVES], [u8x32::splat(simd, 0); HALVES]);
    // Most nodes are tiny. Four at a time, with the last repeated, their loops all end alike.
    let last = node.items.len() - 1;
    for first in (0..node.items.len()).step_by(4) {
        for nth in first..first + 4 {
            let row = &bins[node.items[nth.min(last)].start as usize..][..32 * HALVES];
            for half in 0..HALVES {
                let part = u8x32::from_slice(simd, &row[32 * half..][..32]);
                (low[half], high[half]) = (low[half].min(part), high[half].max(part));
            }
        }
    }
    let mut constant = 0;
    for half in 0..HALVES {
        low[half].store_slice(&mut lows[32 * half..][..32]);
        high[half].store_slice(&mut highs[32 * half..][..32]);
        constant |= low[half].simd_eq(high[half]).to_bitmask() << (32 * half);
    }
    !constant
}

/// A threshold drawn evenly from the feature's range of values, not of bins.
/// Missing values go either way.
#[inline(always)]
fn draw_test<S: Simd, T: Target>(simd: S, node: &Node<T>, range: Range, draws: &mut Draws) -> Test {
    let Range { feature, low, mut high } = range;
    let mut missing_left = false;
    if high == MISSING {
        high = node.bins(feature as usize).filter(|&bin| bin != MISSING).max().unwrap_or(low);
        if low == high {
            return Test::new(feature, MISSING - 1, false);
        }
        missing_left = draws.below(2) == 1;
    }
    let centres = node.table.centres(feature as usize);
    let (draw, [from, to]) =
        (draws.uniform() as f32, [centres[usize::from(low)], centres[usize::from(high)]]);
    let value = from * (1.0 - draw) + to * draw;
    // The bins between are counted sixteen at a time, which in a small node is all of them.
    let mut threshold = usize::from(low);
    loop {
        let first = (threshold + 1).min(MAX_BINS - 16);
        let below = f32x16::from_slice(simd, &centres[first..][..16]).simd_le(value);
        threshold = first - 1 + below.to_bitmask().count_ones() as usize;
        if threshold < first + 15 || threshold >= usize::from(high) {
            return Test::new(feature, (threshold as u8).max(low).min(high - 1), missing_left);
        }
    }
}

/// The place of the set bit that has `rank` set bits below it.
#[inline(always)]
fn nth_set_bit(bits: u64, rank: u32) -> u32 {
    // Two rounds of counts that do not wait for each other: among bytes, and then in one.
    let reaches =
        |bits: u64, end: u32, rank: u32| u32::from((bits << (64 - end)).count_ones() <= rank);
    let start = 8 * (1..8).map(|byte| reaches(bits, 8 * byte, rank)).sum::<u32>();
    let rank = rank - (bits & ((1 << start) - 1)).count_ones();
    start + u32::from(SET_BITS[usize::from((bits >> start) as u8)][rank as usize % 8])
}

/// The places of each byte's set bits.
const SET_BITS: [[u8; 8]; 256] = {
    let (mut table, mut n) = ([[0; 8]; 256], 0usize);
    while n < 256 * 8 {
        let (byte, place) = (n / 8, n % 8);
        table[byte][(byte & ((1 << place) - 1)).count_ones() as usize] = place as u8;
        n += 1;
    }
    table
};

#[cfg(test)]
mod tests {
    #[test]
    fn nth_set_bit_counts_from_the_lowest() {
        let bits = 1 << 63 | 1 << 32 | 0b1010;
        assert_eq!([0, 1, 2, 3].map(|rank| super::nth_set_bit(bits, rank)), [1, 3, 32, 63]);
    }
}
