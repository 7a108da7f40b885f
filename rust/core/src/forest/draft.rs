//! A tree while it grows.

use super::items::Items;
use super::label;
use super::target::Target;
use crate::ensemble::{Leaves, Split, Test};

/// Where a node hangs: twice its parent's number, plus one on the right.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Edge(u32);

impl Edge {
    pub const ROOT: Self = Self(u32::MAX);
}

/// A split comes before its children. A lone leaf has no split.
#[derive(Default)]
pub struct Draft {
    pub splits: Vec<Split>,
    /// The weight on each side of each split. Until [`Self::add_up_covers`], only the leaves'.
    pub covers: Vec<[f32; 2]>,
    /// The leaves that are not pure.
    pub values: Vec<f32>,
    pub root: i32,
}

impl Draft {
    pub fn clear(&mut self) {
        self.splits.clear();
        self.covers.clear();
        self.values.clear();
    }

    /// Returns the edges to its two sides.
    #[inline(always)]
    pub fn add_split(&mut self, edge: Edge, test: Test) -> [Edge; 2] {
        let number = self.push(edge, Split { test, children: [0; 2] }, [0.0; 2]);
        [Edge(2 * number), Edge(2 * number + 1)]
    }

    /// `vote` is what all the leaf's items have in common.
    #[inline(always)]
    pub fn add_pure_leaf<T: Target>(&mut self, edge: Edge, vote: (usize, f32), weight: f32) {
        let leaf = self.pure_leaf::<T>(vote);
        self.hang(edge, leaf, weight);
    }

    /// A split whose sides are pure leaves.
    #[inline(always)]
    pub fn add_last_split<T: Target>(
        &mut self,
        edge: Edge,
        test: Test,
        votes: [(usize, f32); 2],
        weights: [f32; 2],
    ) {
        let children = [self.pure_leaf::<T>(votes[0]), self.pure_leaf::<T>(votes[1])];
        self.push(edge, Split { test, children }, weights);
    }

    #[inline(always)]
    fn push(&mut self, edge: Edge, split: Split, covers: [f32; 2]) -> u32 {
        let number = self.splits.len() as u32;
        self.splits.push(split);
        self.covers.push(covers);
        self.hang(edge, number as i32, 0.0);
        number
    }

    #[inline(always)]
    fn pure_leaf<T: Target>(&mut self, (class, value): (usize, f32)) -> i32 {
        if !T::HAS_VALUES {
            return !(class as i32);
        }
        self.values.push(value);
        !(self.values.len() as i32 - 1)
    }

    /// `sums` is working memory.
    pub fn add_mixed_leaf<T: Target>(
        &mut self,
        edge: Edge,
        items: Items,
        leaves: Leaves,
        sums: &mut Vec<f64>,
    ) {
        sums.clear();
        sums.resize(leaves.width(), 0.0);
        let mut total = 0.0;
        for position in 0..items.count {
            let (place, value) = T::vote(&items, position);
            let weight = f64::from(label::weight(items.label(position)));
            sums[place] += weight * f64::from(value);
            total += weight;
        }
        let leaf = leaves.pure() + self.values.len() / leaves.width();
        self.values.extend(sums.iter().map(|sum| (sum / total) as f32));
        self.hang(edge, !(leaf as i32), total as f32);
    }

    #[inline(always)]
    fn hang(&mut self, edge: Edge, child: i32, cover: f32) {
        if edge == Edge::ROOT {
            self.root = child;
            return;
        }
        let (parent, side) = (edge.0 as usize / 2, edge.0 as usize % 2);
        self.splits[parent].children[side] = child;
        self.covers[parent][side] = cover;
    }

    pub fn add_up_covers(&mut self) {
        for (at, split) in self.splits.iter().enumerate().rev() {
            // A leaf reads the root's, which a mask then hides, since a branch would often be wrong.
            let below = split.children.map(|child| {
                let [left, right] = self.covers[child.max(0) as usize];
                f32::from_bits((left + right).to_bits() & !(child >> 31) as u32)
            });
            let [left, right] = self.covers[at];
            self.covers[at] = [left + below[0], right + below[1]];
        }
    }
}
