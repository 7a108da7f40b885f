//! Prediction. A tile of slices stays in cache while every tree passes over it, block by block.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::bag::Bag;
use super::block::{BLOCK, Column, transpose};
use super::leaves::Leaves;
use super::model::Ensemble;
use super::plan::{Batch, plan};
use super::sums::{add_by_shuffles, add_leaves};
use super::top::{Sets, as_bytes, exit_numbers};
use super::walk::Walk;
use crate::scan::Windows;
use crate::{Result, Stop, ensure};

const TILE_BYTES: usize = 1 << 18;
/// Fewer slices than this are walked one by one, which needs no plan.
const FEW_SLICES: usize = 6;

impl Ensemble {
    /// The mean over the trees, as rows × pools × outputs.
    ///
    /// With `bags`, a row is judged only by trees that were grown without it, and is NaN if there
    /// are none. With `parallel` false, no thread pool is touched.
    ///
    /// # Errors
    /// If `bins` or `windows` do not suit the trees, or on `stop`.
    pub fn predict(
        &self,
        bins: &[u8],
        windows: &Windows,
        bags: Option<&[Bag]>,
        parallel: bool,
        stop: &Stop,
    ) -> Result<Vec<f64>> {
        let rows = self.rows_in(bins, windows)?;
        let per_row = windows.pool_count() * self.leaves.outputs();
        let threads = if parallel { rayon::current_num_threads() } else { 1 };
        let slice_bytes = self.features + 4 * self.leaves.outputs();
        // A tree too large for the cache is fetched for each tile, so then the tiles grow too.
        let tile_bytes =
            TILE_BYTES.max(4 * size_of_val(&self.trees[0].splits[..])).min(16 * TILE_BYTES);
        let slices = windows.slice_count();
        let most = ((tile_bytes / slice_bytes).max(BLOCK) / slices).max(1);
        let tiles = rows.div_ceil(most).next_multiple_of(threads).max(1);
        // A block costs the same however full it is, so a tile has whole blocks where it can.
        let tile_rows = ((rows.div_ceil(tiles) * slices).next_multiple_of(BLOCK) / slices).max(1);
        let batches =
            (rows * slices >= FEW_SLICES || bags.is_some()).then(|| self.batches(parallel));
        let fill = |(number, out): (usize, &mut [f64])| -> Result<()> {
            stop.check()?;
            let (first_row, rows) = (number * tile_rows, out.len() / per_row);
            let tile = Tile { ensemble: self, bins, windows, bags, first_row, rows };
            let sums = match batches {
                Some(batches) => dispatch!(Level::new(), simd => tile.sums(simd, batches)),
                None => tile.sums_one_by_one(),
            };
            tile.average(&sums, out);
            Ok(())
        };
        let mut out = crate::zeros(rows.saturating_mul(per_row))?;
        if parallel {
            out.par_chunks_mut(tile_rows * per_row).enumerate().try_for_each(fill)?;
        } else {
            out.chunks_mut(tile_rows * per_row).enumerate().try_for_each(fill)?;
        }
        Ok(out)
    }

    /// A number for the leaf that each row reaches, as rows × trees.
    ///
    /// # Errors
    /// If `bins` does not suit the trees, or on `stop`.
    pub fn apply(&self, bins: &[u8], stop: &Stop) -> Result<Vec<i64>> {
        let rows = self.rows_in(bins, &Windows::whole_row(self.features)?)?;
        let trees = self.trees.len();
        let mut out = crate::zeros(rows * trees)?;
        let blocks = out.par_chunks_mut(BLOCK * trees).zip(bins.par_chunks(BLOCK * self.features));
        blocks.try_for_each(|(out, bins)| {
            for (number, tree) in self.trees.iter().enumerate() {
                for (out, row) in out.chunks_mut(trees).zip(bins.chunks(self.features)) {
                    let (split, side) = tree.walk(row);
                    out[number] = (2 * split + side) as i64;
                }
            }
            stop.check()
        })?;
        Ok(out)
    }

    fn batches(&self, parallel: bool) -> &[Batch] {
        // Planned outside the lock: a thread that waits for the pool may take up another caller.
        self.batches.get().unwrap_or_else(|| {
            let batches = plan(&self.trees, self.leaves, parallel);
            self.batches.get_or_init(|| batches)
        })
    }

    fn rows_in(&self, bins: &[u8], windows: &Windows) -> Result<usize> {
        let (given, needed) = (windows.span(), self.features);
        ensure!(given == needed, "the trees were grown on {needed} features, not {given}");
        windows.rows_in(bins)
    }
}

/// The leaves added up in the order of the trees, as tree outputs × slices × stride.
struct Sums {
    values: Vec<f32>,
    per_output: usize,
}

impl Sums {
    #[inline(always)]
    fn of(&mut self, output: usize) -> &mut [f32] {
        &mut self.values[output * self.per_output..]
    }
}

struct Tile<'a> {
    ensemble: &'a Ensemble,
    bins: &'a [u8],
    windows: &'a Windows,
    bags: Option<&'a [Bag]>,
    first_row: usize,
    rows: usize,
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

    fn sums_one_by_one(&self) -> Sums {
        let mut sums = self.empty_sums(FEW_SLICES);
        for (n, start) in self.slices().1.into_iter().enumerate() {
            for tree in &self.ensemble.trees {
                let (split, side) = tree.walk(&self.bins[start..]);
                let found = std::iter::once((n, tree.splits[split].children[side]));
                add_leaves(tree, self.ensemble.leaves, sums.of(tree.output), found);
            }
        }
        sums
    }

    #[simd]
    fn sums<S: Simd>(&self, simd: S, batches: &[Batch]) -> Sums {
        let Ensemble { ref trees, leaves, features, .. } = *self.ensemble;
        let (rows, starts) = self.slices();
        let mut columns = vec![Column([0; BLOCK]); rows.len().div_ceil(BLOCK) * features];
        for (columns, starts) in columns.chunks_mut(features).zip(starts.chunks(BLOCK)) {
            transpose(simd, self.bins, starts, columns);
        }
        let mut sums = self.empty_sums(rows.len().next_multiple_of(BLOCK));
        let (mut sets, mut walk) = (Sets::new(simd), Walk::new());
        for batch in batches {
            let blocks = columns.chunks(features).zip(rows.chunks(BLOCK));
            for (first, (columns, rows)) in (0..).step_by(BLOCK * leaves.stride()).zip(blocks) {
                sets.run_tests(simd, &batch.tests, columns);
                for (number, top) in (batch.first_tree..).zip(&batch.tops) {
                    let (tree, bits) = (&trees[number], sets.exit_bits(simd, top));
                    let sums = &mut sums.of(tree.output)[first..];
                    match &top.value_bytes {
                        Some(values) if self.bags.is_none() && top.exits.len() <= 16 => {
                            add_by_shuffles::<S, 1>(simd, values, as_bytes(&bits[..4]), sums);
                        }
                        Some(values) if self.bags.is_none() => {
                            add_by_shuffles::<S, 2>(simd, values, as_bytes(&bits[..5]), sums);
                        }
                        _ => {
                            let exits = exit_numbers(&bits);
                            let exit = |n: usize| top.exits[usize::from(exits[n])];
                            match self.bags {
                                Some(bags) => walk.take(rows, |row| !bags[number].holds(row)),
                                None if top.is_whole => {
                                    add_leaves(
                                        tree,
                                        leaves,
                                        sums,
                                        (0..rows.len()).map(|n| (n, exit(n))),
                                    );
                                    continue;
                                }
                                None => walk.take_all(rows.len()),
                            }
                            add_leaves(tree, leaves, sums, walk.finish(simd, tree, columns, exit));
                        }
                    }
                }
            }
        }
        sums
    }

    /// Pools the slices' sums, and divides by the number of votes.
    fn average(&self, sums: &Sums, out: &mut [f64]) {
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
