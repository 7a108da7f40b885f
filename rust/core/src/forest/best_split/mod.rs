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
use super::node::Node;
use super::target::Target;
use crate::bins::MISSING;
use crate::draws::Draws;
use crate::ensemble::Test;

pub struct BestSplit<S: Simd> {
    features: Vec<u32>,
    search: Search<S>,
}

impl<S: Simd> BestSplit<S> {
    pub fn new(simd: S) -> Self {
        Self { features: Vec::new(), search: Search::new(simd) }
    }

    /// Forgets the order in which the last tree left the features.
    pub fn reset(&mut self, features: &[u32]) {
        features.clone_into(&mut self.features);
    }

    /// Tries `max_features` features, and more only while none can split the node.
    #[inline(always)]
    pub fn find<T: Target>(&mut self, simd: S, node: &Node<T>, draws: &mut Draws) -> Option<Test> {
        let (mut best_gain, mut best) = (-1.0, None);
        let (mut taken, mut wanted) = (0, node.settings.max_features.min(self.features.len()));
        let mut waiting = None;
        loop {
            let (mut lanes, mut highest) = (Lanes::default(), 0);
            while lanes.count < LANES && (taken < wanted || waiting.is_some()) {
                // A feature with missing values takes a second lane, which sends them left.
                if let Some(feature) = waiting.take() {
                    lanes.push(feature, true);
                    highest = MISSING;
                    continue;
                }
                let feature = draws.take(&mut self.features, taken);
                taken += 1;
                lanes.push(feature, false);
                highest = highest.max(node.table.highest[feature as usize]);
                waiting = node.table.has_missing(feature as usize).then_some(feature);
            }
            let bins = usize::from(highest) + 1;
            // A histogram pays for every bin, filled or not; about here, sorting costs as much.
            let found = if node.items.len() <= (bins / 3 + 12).min(MAX_ITEMS) {
                self.search.search_sorted(simd, node, &lanes)
            } else {
                self.search.search_histogram(simd, node, &lanes, bins)
            };
            if let Some(found) = found.filter(|found| found.gain > best_gain) {
                (best_gain, best) = (found.gain, Some(found.test(&lanes)));
            }
            if taken == wanted && waiting.is_none() {
                if best.is_some() || taken == self.features.len() {
                    return best;
                }
                wanted = (wanted + node.settings.max_features).min(self.features.len());
            }
        }
    }
}

impl Found {
    /// Cuts halfway between the two bins, or between the missing values and all others.
    #[inline(always)]
    fn test(&self, lanes: &Lanes) -> Test {
        let (feature, missing_left) = (lanes.features[self.lane], lanes.shifts[self.lane] == 1);
        if (missing_left && self.below == 0) || (!missing_left && self.above == MISSING) {
            return Test::new(feature, MISSING - 1, false);
        }
        Test::new(
            feature,
            self.below.midpoint(self.above - 1) - u8::from(missing_left),
            missing_left,
        )
    }
}
