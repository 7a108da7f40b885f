//! Prediction. A tile of slices stays in cache while every tree passes over it, block by block.

use std::array;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i8x32, u8x32};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::bag::Bag;
use super::leaves::Leaves;
use super::tree::{Ensemble, Tree};
use crate::scan::Windows;
use crate::{Result, Stop, ensure, load_then_store};

/// Slices a block: a byte numbers them, so indexing needs no checks.
const BLOCK: usize = 256;
const TILE_BYTES: usize = 1 << 18;
/// Fewer slices than this are walked one by one.
const FEW_SLICES: usize = 6;

type BlockColumn = [u8; BLOCK];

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
        let most = ((tile_bytes / slice_bytes).max(2 * BLOCK) / windows.starts.len()).max(1);
        let tile_rows = rows.div_ceil(rows.div_ceil(most).next_multiple_of(threads).max(1)).max(1);
        let fill = |(number, out): (usize, &mut [f64])| -> Result<()> {
            stop.check()?;
            let (first_row, rows) = (number * tile_rows, out.len() / per_row);
            let tile = Tile { ensemble: self, bins, windows, bags, first_row, rows };
            tile.average(&dispatch!(Level::new(), simd => tile.sums(simd)), out);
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

    fn rows_in(&self, bins: &[u8], windows: &Windows) -> Result<usize> {
        let (given, needed) = (windows.span(), self.features);
        ensure!(given == needed, "the trees were grown on {needed} features, not {given}");
        windows.rows_in(bins)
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
    /// Each slice's row and bins.
    fn slices(&self) -> impl Iterator<Item = (usize, &[u8])> {
        (self.first_row..self.first_row + self.rows).flat_map(move |row| {
            let bins = &self.bins[row * self.windows.row_width()..];
            let starts = self.windows.starts.iter();
            starts.map(move |&start| (row, &bins[start as usize..][..self.ensemble.features]))
        })
    }

    fn slice_count(&self) -> usize {
        self.rows * self.windows.starts.len()
    }

    /// The leaves added up in the order of the trees, as tree outputs × slices × stride.
    #[simd]
    fn sums<S: Simd>(&self, simd: S) -> Vec<f32> {
        let Ensemble { ref trees, leaves, features } = *self.ensemble;
        let (count, stride) = (self.slice_count(), leaves.stride());
        let mut sums = vec![0.0; leaves.outputs() / leaves.width() * count * stride];
        if count < FEW_SLICES && self.bags.is_none() {
            for (n, (_, bins)) in self.slices().enumerate() {
                for tree in trees {
                    let (split, side) = tree.walk(bins);
                    let leaf = tree.splits[split].children[side];
                    let sums = &mut sums[(tree.output * count + n) * stride..];
                    add_leaves(tree, leaves, sums, std::iter::once((0, leaf)));
                }
            }
            return sums;
        }
        let mut columns = vec![[0; BLOCK]; count.div_ceil(BLOCK) * features];
        let mut rows = Vec::with_capacity(count);
        for (n, (row, bins)) in self.slices().enumerate() {
            let block = &mut columns[n / BLOCK * features..];
            block.iter_mut().zip(bins).for_each(|(column, &bin)| column[n % BLOCK] = bin);
            rows.push(row);
        }
        let all: [u8; BLOCK] = array::from_fn(|n| n as u8);
        let (mut unseen, mut reached) = ([0; BLOCK], [0; BLOCK]);
        let mut by_slot = [0.0; 256];
        for (number, tree) in trees.iter().enumerate() {
            let all_in_top = tree.exits.iter().all(|&exit| exit < 0);
            if all_in_top && stride == 1 {
                let ends = by_slot.iter_mut().zip(&tree.exits);
                ends.for_each(|(value, &exit)| *value = tree.values[!exit as usize]);
            }
            let sums = sums[tree.output * count * stride..].chunks_mut(BLOCK * stride);
            for ((columns, rows), sums) in
                columns.chunks(features).zip(rows.chunks(BLOCK)).zip(sums)
            {
                let slots = pass_top(simd, tree, columns);
                let exit = |n: usize| tree.exits[usize::from(slots[n])];
                let wanted = match self.bags {
                    Some(bags) => {
                        keep(&mut unseen, &all[..rows.len()], |n| !bags[number].holds(rows[n]))
                    }
                    None if all_in_top && stride == 1 => {
                        add_by_slot(&mut sums[..rows.len()], &slots, &by_slot);
                        continue;
                    }
                    None if all_in_top => {
                        add_leaves(tree, leaves, sums, (0..rows.len()).map(|n| (n, exit(n))));
                        continue;
                    }
                    None => &all[..rows.len()],
                };
                descend(tree, columns, wanted, exit, &mut reached);
                let found = wanted.iter().map(|&n| (usize::from(n), reached[usize::from(n)]));
                add_leaves(tree, leaves, sums, found);
            }
        }
        sums
    }

    /// Pools the slices' sums, and divides by the number of votes.
    fn average(&self, sums: &[f32], out: &mut [f64]) {
        let Ensemble { ref trees, leaves, .. } = *self.ensemble;
        let (pools, outputs, stride) = (&self.windows.pools, leaves.outputs(), leaves.stride());
        let step = if leaves.pure() > 0 { 1 } else { self.slice_count() };
        let mut pool_sizes = vec![0; self.windows.pool_count()];
        pools.iter().for_each(|&pool| pool_sizes[pool as usize] += 1);
        for (row, out) in out.chunks_mut(pool_sizes.len() * outputs).enumerate() {
            for (slice, &pool) in pools.iter().enumerate() {
                let sums = sums[(row * pools.len() + slice) * stride..].iter().step_by(step);
                let pooled = &mut out[pool as usize * outputs..][..outputs];
                pooled.iter_mut().zip(sums).for_each(|(to, &sum)| *to += f64::from(sum));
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

/// Writes the `numbers` that pass `test` to the front of `list`.
#[inline(always)]
fn keep<'a>(list: &'a mut [u8; BLOCK], numbers: &[u8], test: impl Fn(usize) -> bool) -> &'a [u8] {
    let mut kept = 0;
    load_then_store(
        numbers,
        |&n| (n, test(usize::from(n))),
        |(n, passes)| {
            list[kept % BLOCK] = n;
            kept += usize::from(passes);
        },
    );
    &list[..kept]
}

/// The slot in which each slice of a block leaves the top splits.
#[inline(always)]
fn pass_top<S: Simd>(simd: S, tree: &Tree, columns: &[BlockColumn]) -> [u8; BLOCK] {
    let mut slots = [u8x32::splat(simd, 0); BLOCK / 32];
    for (number, step) in tree.top.iter().enumerate() {
        // AVX2 compares bytes as signed, so the shift also moves them down by 128.
        let shift = u8x32::splat(simd, step.test.shift() + 128);
        let cut = i8x32::splat(simd, (step.test.cut() ^ 128) as i8);
        let (from, to) = (u8x32::splat(simd, step.slot), u8x32::splat(simd, number as u8 + 1));
        let column = columns[step.test.feature()].as_chunks::<32>().0;
        for (slots, bins) in slots.iter_mut().zip(column) {
            let bins: i8x32<S> = (u8x32::from_slice(simd, bins) + shift).bitcast();
            *slots = (bins.simd_gt(cut) & slots.simd_eq(from)).select(to, *slots);
        }
    }
    let mut out = [0; BLOCK];
    for (slots, out) in slots.iter().zip(out.as_chunks_mut::<32>().0) {
        slots.store_slice(out);
    }
    out
}

/// Takes the `wanted` slices from the top splits to their leaves. Each pass moves all that are
/// still under way down one level, so no load waits for another and no branch depends on the data.
#[inline(always)]
fn descend(
    tree: &Tree,
    columns: &[BlockColumn],
    wanted: &[u8],
    exit: impl Fn(usize) -> i32,
    reached: &mut [i32; BLOCK],
) {
    let [mut moving, mut next] = [&mut [0u8; BLOCK], &mut [0u8; BLOCK]];
    let mut count = advance(wanted, |n, _| exit(n), reached, moving);
    let splits = &tree.splits[..];
    while count > 0 {
        let step = |n: usize, at: i32| {
            let split = &splits[at as u32 as usize];
            split.children[usize::from(split.test.goes_right(columns[split.test.feature()][n]))]
        };
        count = advance(&moving[..count], step, reached, next);
        std::mem::swap(&mut moving, &mut next);
    }
}

/// Moves each slice of `moving` by `step`, and lists in `next` those that are not at a leaf.
#[inline(always)]
fn advance(
    moving: &[u8],
    step: impl Fn(usize, i32) -> i32,
    reached: &mut [i32; BLOCK],
    next: &mut [u8; BLOCK],
) -> usize {
    // Two loops, because a store to `next` would hold back the slow loads of the first.
    load_then_store(moving, |&n| usize::from(n), |n| reached[n] = step(n, reached[n]));
    keep(next, moving, |n| reached[n] >= 0).len()
}

/// Adds to each slice's sum the value of its slot. A byte needs no check of its range.
#[inline(always)]
fn add_by_slot(sums: &mut [f32], slots: &[u8; BLOCK], values: &[f32; 256]) {
    let (groups, rest) = sums.as_chunks_mut::<8>();
    for (sums, slots) in groups.iter_mut().zip(slots.as_chunks::<8>().0) {
        *sums = array::from_fn(|n| sums[n] + values[usize::from(slots[n])]);
    }
    for (sum, &slot) in rest.iter_mut().zip(&slots[8 * groups.len()..]) {
        *sum += values[usize::from(slot)];
    }
}

/// Adds to each slice's sums the leaf `!child` that it reached.
#[inline(always)]
fn add_leaves(
    tree: &Tree,
    leaves: Leaves,
    sums: &mut [f32],
    found: impl Iterator<Item = (usize, i32)>,
) {
    match leaves.width() {
        1 => add_padded::<1>(&tree.values, sums, found),
        2 => add_padded::<2>(&tree.values, sums, found),
        3..=4 => add_padded::<4>(&tree.values, sums, found),
        5..=8 => add_padded::<8>(&tree.values, sums, found),
        classes => {
            for (n, child) in found {
                let Some(stored) = (!child as usize).checked_sub(classes) else {
                    sums[n * classes + !child as usize] += 1.0;
                    continue;
                };
                let shares = &tree.values[stored * classes..][..classes];
                sums[n * classes..].iter_mut().zip(shares).for_each(|(sum, share)| *sum += share);
            }
        }
    }
}

#[inline(always)]
fn add_padded<const N: usize>(
    values: &[f32],
    sums: &mut [f32],
    found: impl Iterator<Item = (usize, i32)>,
) {
    let (values, sums) = (values.as_chunks::<N>().0, sums.as_chunks_mut::<N>().0);
    for (n, child) in found {
        let (sum, leaf) = (sums[n], values[!child as u32 as usize]);
        sums[n] = array::from_fn(|lane| sum[lane] + leaf[lane]);
    }
}
