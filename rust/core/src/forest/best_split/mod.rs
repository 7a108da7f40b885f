//! The best threshold among a few random features.
//!
//! A node's slices are put in order of bin, by counting if they are many and by sorting if they
//! are few. One sweep along that order then scores every threshold of eight features.

mod histogram;
mod search;
mod sorted;
mod sweep;

use fearless_simd::Simd;

use search::{Found, MAX_ITEMS, Search};

use super::lanes::{LANES, Lanes};
use super::node::{Node, Range};
use super::ranges::{Ranges, WIDE};
use super::target::Target;
use super::totals::Totals;
use crate::bins::MISSING;
use crate::draws::Draws;
use crate::ensemble::Test;
use crate::scan::Windows;

pub struct BestSplit<S: Simd> {
    features: Vec<u32>,
    ranges: Ranges,
    search: Search<S>,
}

impl<S: Simd> BestSplit<S> {
    pub fn new(simd: S, windows: &Windows) -> Self {
        Self { features: Vec::new(), ranges: Ranges::new(windows), search: Search::new(simd) }
    }

    /// Forgets the order in which the last tree left the features.
    pub fn reset(&mut self, features: &[u32]) {
        features.clone_into(&mut self.features);
    }

    /// Tries `max_features` features, and more only while none can split the node.
    #[inline(always)]
    pub fn find<T: Target>(
        &mut self,
        simd: S,
        node: &Node,
        totals: &Totals,
        draws: &mut Draws,
    ) -> Option<Test> {
        let (mut best_gain, mut best) = (-1.0, None);
        let (max_features, windows) = (node.settings.max_features, node.table.windows);
        // Leaving out the features that are constant here often saves a second set of lanes.
        let is_surveyed = max_features > LANES && node.layout.by_row() && windows.span() <= WIDE;
        if is_surveyed && self.ranges.find(simd, node.layout.bins, node.items.starts) == 0 {
            return None;
        }
        let features = &mut self.features[..];
        let (mut taken, mut wanted) = (0, max_features.min(features.len()));
        let mut waiting = None;
        loop {
            let (mut lanes, mut highest) = (Lanes::default(), 0);
            // A feature with missing values takes a second lane, which sends them left.
            if let Some(feature) = waiting.take() {
                lanes.push(feature, 1, true);
                highest = MISSING;
            }
            while lanes.count < LANES && taken < wanted {
                let feature = draws.take(features, taken);
                taken += 1;
                let range = match is_surveyed {
                    true => self.ranges.of(feature),
                    false => Range { feature, low: 0, high: node.table.highest[feature as usize] },
                };
                highest = highest.max(range.high - range.low);
                if range.high == MISSING && range.varies() {
                    lanes.push(feature, 0, true);
                    highest = MISSING;
                    match lanes.count < LANES {
                        true => lanes.push(feature, 1, true),
                        false => waiting = Some(feature),
                    }
                } else {
                    lanes.push(feature, range.low.wrapping_neg(), range.varies());
                }
            }
            let bins = usize::from(highest) + 1;
            // A histogram pays for every bin, filled or not; about here, sorting costs as much.
            let found = if lanes.count == 0 {
                None
            } else if node.items.count <= (bins * 2 / 5 + 16).min(MAX_ITEMS) {
                self.search.search_sorted::<T>(simd, node, totals, &lanes)
            } else {
                self.search.search_histogram::<T>(simd, node, totals, &lanes, bins)
            };
            if let Some(found) = found.filter(|found| found.gain > best_gain) {
                (best_gain, best) = (found.gain, Some(found.test(&lanes)));
            }
            if taken == wanted && waiting.is_none() {
                if best.is_some() || taken == features.len() {
                    return best;
                }
                wanted = (wanted + max_features).min(features.len());
            }
        }
    }
}

impl Found {
    /// Cuts halfway between the two bins, or between the missing values and all others.
    #[inline(always)]
    fn test(&self, lanes: &Lanes) -> Test {
        let (feature, shift) = (lanes.features[self.lane], lanes.shifts[self.lane] as u8);
        let (below, above) = (self.below.wrapping_sub(shift), self.above.wrapping_sub(shift));
        if below == MISSING || above == MISSING {
            return Test::new(feature, MISSING - 1, false);
        }
        Test::new(feature, below.midpoint(above - 1), shift == 1)
    }
}
