//! Growing one tree: large nodes one at a time, and small ones a level at a time.
//!
//! Most nodes hold a few slices, so their time goes to waiting for results and to wrongly predicted
//! branches. A level takes each step for all its nodes in turn, with those of one size together.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::draft::{Draft, Edge};
use super::importance::importances;
use super::items::Buffer;
use super::level::{Level, Waiting};
use super::settings::Settings;
use super::table::Table;
use super::target::Target;
use crate::draws::Draws;
use crate::ensemble::{Split, Test, Tree};
use crate::{Result, Stop};

/// The items of a level, and their rows, stay in the cache while they are this few.
const LEVEL_ITEMS: usize = 4096;

/// One thread's working memory.
pub struct Grower<'a, S: Simd, T: Target> {
    table: &'a Table<'a>,
    target: &'a T,
    settings: &'a Settings,
    /// The nodes that wait their turn, and their items in the same order.
    stack: Vec<Waiting>,
    stacked: Buffer,
    /// A level reads one of these, and writes the next level to the other.
    buffers: [Buffer; 2],
    gathered: Vec<u8>,
    level: Level<'a, S, T>,
    means: Vec<f32x8<S>>,
    draft: Draft,
    /// The weight of an average row, in which covers are counted.
    mean_weight: f32,
}

impl<'a, S: Simd, T: Target> Grower<'a, S, T> {
    pub fn new(
        simd: S,
        table: &'a Table,
        target: &'a T,
        settings: &'a Settings,
        mean_weight: f32,
    ) -> Self {
        Self {
            table,
            target,
            settings,
            stack: Vec::new(),
            stacked: Buffer::default(),
            buffers: Default::default(),
            gathered: Vec::new(),
            level: Level::new(simd, table, settings, target.leaves()),
            means: Vec::new(),
            draft: Draft::default(),
            mean_weight,
        }
    }

    /// A tree for the rows that have weight, and each feature's fall in impurity.
    #[simd]
    pub fn grow(
        &mut self,
        simd: S,
        weights: &[f32],
        draws: &mut Draws,
        stop: &Stop,
    ) -> Result<(Tree, Vec<f32>)> {
        let least_share = self.settings.min_leaf_weight;
        let least = if least_share > 0.0 { least_share * self.total(weights) } else { 0.0 };
        self.level.reset(least as f32);
        self.draft.clear();
        let place = self.stacked.fill(simd, self.table, self.target, weights);
        let root = Waiting { place, edge: Edge::ROOT, depth: 0 };
        let has_column_starts = self.table.is_large(place.count as usize);
        self.level.nodes.push(root);
        self.level.settle(simd, &mut self.stacked, &mut self.draft);
        self.stack.clear();
        self.stack.extend(self.level.drain());
        while let Some(top) = self.stack.last() {
            match is_small(self.table, top) {
                true => self.grow_small_nodes(simd, has_column_starts, draws, stop)?,
                false => self.divide_large_node(simd, draws, stop)?,
            }
        }
        Ok(self.finish(simd, weights))
    }

    /// Divides the node on top of the stack, and then its larger child for as long as that is large.
    #[inline(always)]
    fn divide_large_node(&mut self, simd: S, draws: &mut Draws, stop: &Stop) -> Result<()> {
        let Some(node) = self.stack.pop() else { return Ok(()) };
        let layout = self.table.layout(node.place.count as usize, &[]);
        let (mut first, [from, to]) = (node.place.first, &mut self.buffers);
        self.level.nodes.push(node);
        self.level.divide(simd, layout, &self.stacked, from, &mut self.draft, draws);
        loop {
            stop.check()?;
            self.level.nodes.sort_by_key(|child| child.place.count);
            let larger = self.level.nodes.pop_if(|child| !is_small(self.table, child));
            for child in self.level.drain() {
                let place = self.stacked.put::<T>(first, from, child.place);
                self.stack.push(Waiting { place, ..child });
                first = place.padded().end as u32;
            }
            let Some(larger) = larger else { return Ok(()) };
            self.level.nodes.push(larger);
            self.level.divide(simd, layout, from, to, &mut self.draft, draws);
            std::mem::swap(from, to);
        }
    }

    /// Takes small nodes from the top of the stack, and grows them to their leaves.
    #[inline(always)]
    fn grow_small_nodes(
        &mut self,
        simd: S,
        has_column_starts: bool,
        draws: &mut Draws,
        stop: &Stop,
    ) -> Result<()> {
        let mut count = 0;
        while let Some(&node) = self.stack.last().filter(|node| is_small(self.table, node)) {
            count += node.place.count as usize;
            if count > LEVEL_ITEMS && !self.level.nodes.is_empty() {
                break;
            }
            self.level.nodes.extend(self.stack.pop());
        }
        let gathered = match (has_column_starts, &self.level.nodes[..]) {
            (true, [top, ..]) => {
                let first = self.level.nodes[self.level.nodes.len() - 1].place.first as usize;
                let starts = &mut self.stacked.starts[first..top.place.padded().end];
                self.table.gather(starts, &mut self.gathered)
            }
            _ => &[],
        };
        let (layout, [from, to]) = (self.table.layout(0, gathered), &mut self.buffers);
        self.level.divide(simd, layout, &self.stacked, from, &mut self.draft, draws);
        while !self.level.is_empty() {
            stop.check()?;
            self.level.divide(simd, layout, from, to, &mut self.draft, draws);
            std::mem::swap(from, to);
        }
        Ok(())
    }

    #[inline(always)]
    fn finish(&mut self, simd: S, weights: &[f32]) -> (Tree, Vec<f32>) {
        let (settings, leaves, features) =
            (self.settings, self.target.leaves(), self.table.windows.span());
        self.draft.add_up_covers();
        let gains = match settings.entropy || settings.pruning.is_wanted() {
            true => self.draft.prune(settings.pruning, settings.entropy, leaves, features),
            false => importances(simd, &self.draft, leaves, features, &mut self.means),
        };
        // The engine wants a root, so a lone leaf gets a split with that leaf on both sides.
        if self.draft.splits.is_empty() {
            self.draft.splits.push(Split { test: Test::default(), children: [self.draft.root; 2] });
            self.draft.covers.push([self.total(weights) as f32, 0.0]);
        }
        let mut tree = Tree::new(self.draft.splits.clone(), &self.draft.values, 0, leaves);
        if settings.keep_covers {
            let in_rows = |sides: &[f32; 2]| sides.map(|weight| weight / self.mean_weight);
            tree.covers = self.draft.covers.iter().map(in_rows).collect();
        }
        (tree, gains)
    }

    /// The weight of all slices in a bag.
    fn total(&self, weights: &[f32]) -> f64 {
        weights.iter().map(|&weight| f64::from(weight)).sum::<f64>()
            * self.table.windows.slice_count() as f64
    }
}

/// Whether a node's subtree is grown a level at a time.
fn is_small(table: &Table, node: &Waiting) -> bool {
    let count = node.place.count as usize;
    if table.has_columns() { !table.is_large(count) } else { count <= LEVEL_ITEMS }
}
