//! A tile of slices, which stays in cache while every tree passes over it, block by block.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::bag::Bag;
use super::block::{BLOCK, Column, transpose};
use super::leaves::Leaves;
use super::model::Ensemble;
use super::plan::Batch;
use super::sums::{add_by_shuffles, add_leaves};
use super::top::{Set, Sets, Top, as_bytes, exit_numbers};
use super::tree::Tree;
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
        let Ensemble { ref trees, leaves, features, .. } = *self.ensemble;
        let (rows, starts) = self.slices();
        let mut columns = vec![Column([0; BLOCK]); rows.len().div_ceil(BLOCK) * features];
        for (columns, starts) in columns.chunks_mut(features).zip(starts.chunks(BLOCK)) {
            transpose(simd, self.bins, starts, columns);
        }
        let mut sums = self.empty_sums(rows.len().next_multiple_of(BLOCK));
        let (mut sets, mut walk) = (Sets::new(simd), Walk::new());
        // For each tree of a batch that needs a walk, each walker's exit from its top.
        let mut starts: Vec<[u16; WALKERS]> = Vec::new();
        for batch in batches {
            let walks = self.bags.is_some() || batch.tops.iter().any(|top| !top.is_whole);
            starts.resize(starts.len().max(usize::from(walks) * batch.tops.len()), [0; _]);
            let parts = columns.chunks(WALKERS / BLOCK * features).zip(rows.chunks(WALKERS));
            for (first, (columns, rows)) in (0..).step_by(WALKERS).zip(parts) {
                for (block, columns) in columns.chunks(features).enumerate() {
                    sets.run_tests(simd, &batch.tests, columns);
                    for (nth, top) in batch.tops.iter().enumerate() {
                        let (tree, bits) =
                            (&trees[batch.first_tree + nth], sets.exit_bits(simd, top));
                        if walks {
                            starts[nth].as_chunks_mut().0[block] = exit_numbers(&bits);
                        } else {
                            let first = block * BLOCK + first;
                            let sums = &mut sums.of(tree.output)[first * leaves.stride()..];
                            add_exits(
                                simd,
                                tree,
                                leaves,
                                top,
                                &bits,
                                sums,
                                BLOCK.min(rows.len() - block * BLOCK),
                            );
                        }
                    }
                }
                let tops = if walks { &batch.tops[..] } else { &[] };
                for ((number, top), exits) in (batch.first_tree..).zip(tops).zip(&starts) {
                    match self.bags {
                        Some(bags) => walk.take(rows, |row| !bags[number].holds(row)),
                        None => walk.take_all(rows.len()),
                    }
                    let (tree, children) = (&trees[number], &top.exits[..]);
                    let found = walk
                        .finish(simd, tree, columns, features, |n| children[usize::from(exits[n])]);
                    add_leaves(
                        tree,
                        leaves,
                        &mut sums.of(tree.output)[first * leaves.stride()..],
                        found,
                    );
                }
            }
        }
        sums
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

/// Adds the leaves of a tree that is all top to the sums of a block of `count` slices.
#[inline(always)]
fn add_exits<S: Simd>(
    simd: S,
    tree: &Tree,
    leaves: Leaves,
    top: &Top,
    bits: &[Set<S>; 10],
    sums: &mut [f32],
    count: usize,
) {
    match (&top.value_bytes, top.exits.len()) {
        (Some(values), ..=16) => add_by_shuffles::<S, 1>(simd, values, as_bytes(&bits[..4]), sums),
        (Some(values), _) => add_by_shuffles::<S, 2>(simd, values, as_bytes(&bits[..5]), sums),
        (None, _) => {
            let (exits, children) = (exit_numbers(bits), &top.exits[..]);
            let found = exits[..count].iter().map(|&exit| children[usize::from(exit)]);
            add_leaves(tree, leaves, sums, found.enumerate());
        }
    }
}
