//! Dividing some nodes, each step for all of them in turn.

use std::marker::PhantomData;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::best_split::BestSplit;
use super::draft::{Draft, Edge};
use super::items::{Buffer, Place};
use super::label;
use super::lanes::LANES;
use super::node::{Bins, Node, Range};
use super::partition::SPARE;
use super::random_split::{RandomSplit, draw_test, halfway};
use super::settings::Settings;
use super::table::{Layout, Table};
use super::target::Target;
use super::totals::Totals;
use crate::draws::Draws;
use crate::ensemble::{Leaves, Test};

/// A node that is neither a split nor a leaf yet.
#[derive(Clone, Copy, Default)]
pub struct Waiting {
    pub place: Place,
    pub edge: Edge,
    pub depth: u32,
}

pub struct Level<'a, S: Simd, T: Target> {
    target: PhantomData<T>,
    table: &'a Table<'a>,
    settings: &'a Settings,
    leaves: Leaves,
    pub nodes: Vec<Waiting>,
    /// Further nodes, of two items each.
    pub pairs: Vec<Waiting>,
    /// For each node: where its part of `bins` starts, and what is found for it.
    firsts: Vec<usize>,
    ranges: Vec<Range>,
    tests: Vec<Option<Test>>,
    /// Each node's bins in the feature that divides it.
    bins: Vec<Bins>,
    /// In four parts: the pure nodes, the pairs, the others of one vector, and the rest.
    by_kind: Vec<Waiting>,
    children: Vec<Waiting>,
    totals: Totals,
    /// Working memory for a mixed leaf.
    sums: Vec<f64>,
    best: BestSplit<S>,
    random: RandomSplit<S>,
}

impl<'a, S: Simd, T: Target> Level<'a, S, T> {
    pub fn new(simd: S, table: &'a Table, settings: &'a Settings, leaves: Leaves) -> Self {
        Self {
            target: PhantomData,
            table,
            settings,
            leaves,
            nodes: Vec::new(),
            pairs: Vec::new(),
            firsts: Vec::new(),
            ranges: Vec::new(),
            tests: Vec::new(),
            bins: Vec::new(),
            by_kind: Vec::new(),
            children: Vec::new(),
            totals: Totals::new(leaves, settings.entropy),
            sums: Vec::new(),
            best: BestSplit::new(simd, table.windows),
            random: RandomSplit::new(simd, table.windows),
        }
    }

    /// Makes ready for a new tree.
    pub fn reset(&mut self, min_side_weight: f32) {
        self.totals.min_side_weight = min_side_weight;
        self.best.reset(&self.table.windows.cells);
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty() && self.pairs.is_empty()
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Waiting> {
        self.pairs.drain(..).chain(self.nodes.drain(..))
    }

    /// Replaces the nodes, whose items are in `from`, by those of their children that go on.
    #[inline(always)]
    pub fn divide(
        &mut self,
        simd: S,
        layout: Layout,
        from: &Buffer,
        to: &mut Buffer,
        draft: &mut Draft,
        draws: &mut Draws,
    ) {
        self.divide_pairs(simd, layout, from, draft, draws);
        let mut vectors = 0;
        self.firsts.clear();
        self.firsts.extend(self.nodes.iter().map(|node| {
            let first = vectors;
            vectors += node.place.vectors() + SPARE;
            first
        }));
        self.bins.resize(self.bins.len().max(vectors), Bins::default());
        to.make_room::<T>(LANES * vectors);
        self.tests.clear();
        match self.settings.needs_scores() {
            true => self.search_tests(simd, layout, from, draws),
            false => self.draw_tests(simd, layout, from, draws),
        }
        self.partition(simd, from, to, draft);
        self.settle(simd, to, draft);
    }

    /// A third of all splits part two slices. They need no score, since all are equally good.
    #[simd]
    fn divide_pairs(
        &mut self,
        simd: S,
        layout: Layout,
        from: &Buffer,
        draft: &mut Draft,
        draws: &mut Draws,
    ) {
        let (table, bins) = (self.table, layout.bins);
        self.ranges.resize(self.pairs.len(), Range::default());
        for (range, pair) in self.ranges.iter_mut().zip(&self.pairs) {
            let starts = from.pair::<T>(pair.place).starts[0];
            let starts = [starts[0], starts[1]];
            range.feature = self.random.draw_for_pair(simd, table.windows, bins, starts, draws);
        }
        for (&Range { feature, .. }, pair) in self.ranges.iter().zip(&self.pairs) {
            let items = from.pair::<T>(pair.place);
            let own = [
                bins[(items.starts[0][0] + feature) as usize],
                bins[(items.starts[0][1] + feature) as usize],
            ];
            let range = Range { feature, low: own[0].min(own[1]), high: own[0].max(own[1]) };
            if !range.varies() {
                draft.add_mixed_leaf::<T>(pair.edge, items, self.leaves, &mut self.sums);
                continue;
            }
            let test = match self.settings.random_thresholds {
                true => draw_test(simd, table, range, &[Bins::of_pair(own)], draws),
                false => halfway(range),
            };
            let (left, right) = (usize::from(own[0] > own[1]), usize::from(own[0] < own[1]));
            let votes = [T::vote(&items, left), T::vote(&items, right)];
            let weights = [label::weight(items.label(left)), label::weight(items.label(right))];
            draft.add_last_split::<T>(pair.edge, test, votes, weights);
        }
        self.pairs.clear();
    }

    /// A random threshold on a random feature, for each node.
    #[simd]
    fn draw_tests(&mut self, simd: S, layout: Layout, from: &Buffer, draws: &mut Draws) {
        let (table, settings, count) = (self.table, self.settings, self.nodes.len());
        let nodes = self.nodes.iter().zip(&self.firsts);
        let view =
            |node: &Waiting| Node { table, layout, settings, items: from.items::<T>(node.place) };
        self.ranges.resize(count, Range::default());
        for (range, (node, _)) in self.ranges.iter_mut().zip(nodes.clone()) {
            range.feature = self.random.draw_feature(simd, &view(node), draws);
        }
        for (range, (node, &first)) in self.ranges.iter_mut().zip(nodes.clone()) {
            let (node, bins) = (view(node), &mut self.bins[first..]);
            *range = node.read(simd, range.feature, bins);
            if !range.varies() {
                *range = self.random.draw_again(simd, &node, bins, draws);
            }
        }
        self.tests.resize(count, None);
        for ((test, &range), (node, &first)) in self.tests.iter_mut().zip(&self.ranges).zip(nodes) {
            if range.varies() {
                let bins = &self.bins[first..][..node.place.vectors()];
                *test = Some(draw_test(simd, table, range, bins, draws));
            }
        }
    }

    /// The best of several tests, for each node.
    #[simd]
    fn search_tests(&mut self, simd: S, layout: Layout, from: &Buffer, draws: &mut Draws) {
        let (table, settings) = (self.table, self.settings);
        let view =
            |node: &Waiting| Node { table, layout, settings, items: from.items::<T>(node.place) };
        for (node, &first) in self.nodes.iter().zip(&self.firsts) {
            let bins = &mut self.bins[first..][..node.place.vectors()];
            let node = view(node);
            match T::HAS_VALUES {
                true => self.totals.add_up_values(simd, node.items),
                false => self.totals.add_up_classes(simd, node.items),
            }
            self.tests.push(match settings.random_thresholds {
                true => self.random.best_of_several::<T>(simd, &node, &self.totals, bins, draws),
                false => self.best.find::<T>(simd, &node, &self.totals, draws),
            });
        }
        for ((node, &first), test) in self.nodes.iter().zip(&self.firsts).zip(&self.tests) {
            if let Some(test) = test {
                view(node).read(simd, test.feature() as u32, &mut self.bins[first..]);
            }
        }
    }

    /// Replaces the nodes by their children. One without a test becomes a leaf.
    #[simd]
    fn partition(&mut self, simd: S, from: &Buffer, to: &mut Buffer, draft: &mut Draft) {
        let children = &mut self.children;
        children.clear();
        for ((node, &first), &test) in self.nodes.iter().zip(&self.firsts).zip(&self.tests) {
            let items = from.items::<T>(node.place);
            let Some(test) = test else {
                draft.add_mixed_leaf::<T>(node.edge, items, self.leaves, &mut self.sums);
                continue;
            };
            let [left, right] =
                to.partition::<S, T>(simd, LANES * first, items, &self.bins[first..], test);
            // If training saw no missing value, one follows the majority.
            let follows = !self.table.has_missing(test.feature());
            let missing_left =
                (follows & (left.count > right.count)) | (!follows & (test.shift() == 1));
            let test = Test::new(test.feature() as u32, test.threshold(), missing_left);
            let (edges, depth) = (draft.add_split(node.edge, test), node.depth + 1);
            children.extend([
                Waiting { place: left, edge: edges[0], depth },
                Waiting { place: right, edge: edges[1], depth },
            ]);
        }
        std::mem::swap(&mut self.nodes, children);
    }

    /// Makes leaves of the nodes that cannot be divided, and puts the others in order of size.
    #[simd]
    pub fn settle(&mut self, simd: S, buffer: &mut Buffer, draft: &mut Draft) {
        let least = self.settings.min_split.max(self.settings.min_leaf.saturating_mul(2));
        let deepest = self.settings.depth_limit();
        let room = self.nodes.len();
        self.by_kind.resize(self.by_kind.len().max(4 * room), Waiting::default());
        let (by_kind, mut ends) = (&mut self.by_kind[..], [0, room, 2 * room, 3 * room]);
        for node in &self.nodes {
            buffer.pad(simd, node.place);
            let items = buffer.items::<T>(node.place);
            let is_mixed = !items.is_pure::<S, T>(simd);
            if ((node.depth as usize >= deepest) | (items.count < least)) & is_mixed {
                draft.add_mixed_leaf::<T>(node.edge, items, self.leaves, &mut self.sums);
                continue;
            }
            let kind = usize::from(is_mixed)
                * (1 + usize::from(items.count > 2) + usize::from(items.count > LANES));
            by_kind[ends[kind]] = *node;
            ends[kind] += 1;
        }
        for node in &by_kind[..ends[0]] {
            let items = buffer.items::<T>(node.place);
            draft.add_pure_leaf::<T>(node.edge, T::vote(&items, 0), items.weight(simd));
        }
        self.nodes.clear();
        // A side may be too light even in a pair, which then needs a score.
        let pairs =
            if self.settings.min_leaf_weight > 0.0 { &mut self.nodes } else { &mut self.pairs };
        pairs.extend_from_slice(&by_kind[room..ends[1]]);
        self.nodes.extend_from_slice(&by_kind[2 * room..ends[2]]);
        self.nodes.extend_from_slice(&by_kind[3 * room..ends[3]]);
    }
}
