//! Prediction: rows are divided into tiles, which threads take one by one.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::bag::Bag;
use super::block::BLOCK;
use super::model::Ensemble;
use super::plan::{Batch, plan};
use super::tile::Tile;
use crate::scan::Windows;
use crate::{Result, Stop, ensure};

/// A tile's bins and sums fill about half of a second-level cache.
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
