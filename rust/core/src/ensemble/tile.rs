//! A tile of slices, which stays in cache while every tree passes over it, block by block.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::bag::Bag;
use super::block::{BLOCK, Column, transpose};
use super::leaves::Leaves;
use super::model::Ensemble;
use super::plan::Batch;
use super::sums::{add_by_shuffles, add_leaves};
use super::top::{Sets, as_bytes, exit_numbers};
use super::walk::{WALKERS, Walk};
use crate::scan::Windows;

/// The leaves added up in the order of the trees, as tree outputs × slices × stride.
pub struct Sums {
    values: Vec<f32>,
    per_output: usize,
}

impl Sums {
    #[inline(always)]
    fn of(&mut self, output: usize) -> &mut [f32] {
        &mut self.values[output * self.per_output..]
    }
}

pub struct Tile<'a> {
    pub ensemble: &'a Ensemble,
    pub bins: &'a [u8],
    pub windows: &'a Windows,
    pub bags: Option<&'a [Bag]>,
    pub first_row: usize,
    pub rows: usize,
}

impl Tile<'_> {
    /// Each slice's row, and each slice's start in `bins`.
    fn slices(&self) -> (Vec<usize>, Vec<usize>) {
        let count = self.rows * self.windows.slice_count();
        let (mut rows, mut starts) = (Vec::with_capacity(count), Vec::with_capacity(count));
        for row in self.first_row..self.first_row + self.rows {
            for &start in &self.windows.starts {
                rows.push(row);
                starts.push(row * self.windows.row_width() + start as usize);
            }
        }
        (rows, starts)
    }

    fn empty_sums(&self, slices: usize) -> Sums {
        let leaves = self.ensemble.leaves;
        let per_output = slices * leaves.stride();
        Sums { values: vec![0.0; leaves.outputs() / leaves.width() * per_output], per_output }
    }

    pub fn sums_one_by_one(&self) -> Sums {
        let (_, starts) = self.slices();
        let mut sums = self.empty_sums(starts.len());
        for (n, start) in starts.into_iter().enumerate() {
            for tree in &self.ensemble.trees {
                let (split, side) = tree.walk(&self.bins[start..]);
                let found = std::iter::once((n, tree.splits[split].children[side]));
                add_leaves(tree, self.ensemble.leaves, sums.of(tree.output), found);
            }
        }
        sums
    }

    #[simd]
    pub fn sums<S: Simd>(&self, simd: S, batches: &[Batch]) -> Sums {
        let (features, (rows, starts)) = (self.ensemble.features, self.slices());
        let mut columns = vec![Column([0; BLOCK]); rows.len().div_ceil(BLOCK) * features];
        for (columns, starts) in columns.chunks_mut(features).zip(starts.chunks(BLOCK)) {
            transpose(simd, self.bins, starts, columns);
        }
        let mut sums = self.empty_sums(rows.len().next_multiple_of(BLOCK));
        let mut sets = Sets::new(simd);
        for batch in batches {
            match self.bags.is_none() && batch.tops.iter().all(|top| top.is_whole) {
                true => self.add_whole_tops(simd, batch, &columns, &rows, &mut sets, &mut sums),
                false => self.add_by_walking(simd, batch, &columns, &rows, &mut sets, &mut sums),
            }
        }
        sums
    }

    /// Adds the leaves of trees that are all top, block by block.
    #[simd]
    fn add_whole_tops<S: Simd>(
        &self,
        simd: S,
        batch: &Batch,
        columns: &[Column],
        rows: &[usize],
        sets: &mut Sets<S>,
        sums: &mut Sums,
    ) {
        let Ensemble { ref trees, leaves, features, .. } = *self.ensemble;
        let blocks = columns.chunks(features).zip(rows.chunks(BLOCK));
        for (first, (columns, rows)) in (0..).step_by(BLOCK * leaves.stride()).zip(blocks) {
            sets.run_tests(simd, &batch.tests, columns);
            for (tree, top) in trees[batch.first_tree..].iter().zip(&batch.tops) {
                let (bits, sums) = (sets.exit_bits(simd, top), &mut sums.of(tree.output)[first..]);
                match (&top.value_bytes, &top.exits[..]) {
                    (Some(values), children) if children.len() <= 16 => {
                        add_by_shuffles::<S, 1>(simd, values, as_bytes(&bits[..4]), sums)
                    }
                    (Some(values), _) => {
                        add_by_shuffles::<S, 2>(simd, values, as_bytes(&bits[..5]), sums)
                    }
                    (None, children) => {
                        let exits = &exit_numbers(&bits)[..rows.len()];
                        let found = exits.iter().map(|&exit| children[usize::from(exit)]);
                        add_leaves(tree, leaves, sums, found.enumerate());
                    }
                }
            }
        }
    }

    /// Takes a few blocks through all the tops, and then walks them through each tree's rest.
    #[simd]
    fn add_by_walking<S: Simd>(
        &self,
        simd: S,
        batch: &Batch,
        columns: &[Column],
        rows: &[usize],
        sets: &mut Sets<S>,
        sums: &mut Sums,
    ) {
        let Ensemble { ref trees, leaves, features, .. } = *self.ensemble;
        let (mut walk, blocks) = (Walk::new(), rows.len().min(WALKERS).div_ceil(BLOCK));
        let mut exits = vec![[0; BLOCK]; batch.tops.len() * blocks];
        let parts = columns.chunks(blocks * features).zip(rows.chunks(WALKERS));
        for (first, (columns, rows)) in (0..).step_by(WALKERS * leaves.stride()).zip(parts) {
            for (block, columns) in columns.chunks(features).enumerate() {
                sets.run_tests(simd, &batch.tests, columns);
                for (top, exits) in batch.tops.iter().zip(exits.chunks_mut(blocks)) {
                    exits[block] = exit_numbers(&sets.exit_bits(simd, top));
                }
            }
            let tops = batch.tops.iter().zip(exits.chunks(blocks));
            for (number, (top, exits)) in (batch.first_tree..).zip(tops) {
                match self.bags {
                    Some(bags) => walk.take(rows, |row| !bags[number].holds(row)),
                    None => walk.take_all(rows.len()),
                }
                let (tree, children, exits) =
                    (&trees[number], &top.exits[..], exits.as_flattened());
                let exit = |slice: usize| children[usize::from(exits[slice])];
                let found = walk.finish(simd, tree, columns, features, exit);
                add_leaves(tree, leaves, &mut sums.of(tree.output)[first..], found);
            }
        }
    }

    /// Pools the slices' sums, and divides by the number of votes.
    pub fn average(&self, sums: &Sums, out: &mut [f64]) {
        let Ensemble { ref trees, leaves, .. } = *self.ensemble;
        let (pools, outputs, stride) = (&self.windows.pools, leaves.outputs(), leaves.stride());
        let step = if leaves.pure() > 0 { 1 } else { sums.per_output };
        let mut pool_sizes = vec![0; self.windows.pool_count()];
        pools.iter().for_each(|&pool| pool_sizes[pool as usize] += 1);
        for (row, out) in out.chunks_mut(pool_sizes.len() * outputs).enumerate() {
            for (slice, &pool) in pools.iter().enumerate() {
                let first = (row * pools.len() + slice) * stride;
                let pooled = &mut out[pool as usize * outputs..][..outputs];
                for (output, to) in pooled.iter_mut().enumerate() {
                    *to += f64::from(sums.values[first + output * step]);
                }
            }
            for (pooled, size) in out.chunks_mut(outputs).zip(&pool_sizes) {
                let votes = match (leaves, self.bags) {
                    // Shares count their own votes, and dividing by that removes rounding.
                    (Leaves::Shares(_), _) => pooled.iter().sum(),
                    (_, None) => (size * trees.len()) as f64,
                    (_, Some(bags)) => {
                        let absent = bags.iter().filter(|bag| !bag.holds(self.first_row + row));
                        (size * absent.count()) as f64
                    }
                };
                pooled.iter_mut().for_each(|sum| *sum /= votes);
            }
        }
    }
}
