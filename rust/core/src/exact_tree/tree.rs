//! Trees as plain arrays, and the way of rows through them.

use std::hint::select_unpredictable;

use rayon::prelude::*;

use crate::scan::Windows;
use crate::{Result, Stop, ensure};

/// Slices that move through a tree together, so that no load waits for another.
const BLOCK: usize = 256;

/// Splits in depth-first order. A row goes left if its value is at most the threshold.
#[derive(Default)]
pub struct Tree {
    pub features: Vec<i64>,
    pub thresholds: Vec<f64>,
    pub missing_left: Vec<bool>,
    /// A later split or, if negative, the row `!child` of `shares`.
    pub left: Vec<i64>,
    pub right: Vec<i64>,
    /// A row for each leaf, with a share for each class.
    pub shares: Vec<f64>,
}

struct Split {
    threshold: f64,
    feature: u32,
    missing_left: bool,
    children: [i32; 2],
}

/// Trees whose indices are all known to be in range.
pub struct Forest<'a> {
    trees: Vec<(Vec<Split>, &'a [f64])>,
    classes: usize,
    windows: &'a Windows,
}

impl<'a> Forest<'a> {
    /// # Errors
    /// If there is no tree, or one is not sound or reads beyond the window.
    pub fn new(trees: &'a [Tree], classes: usize, windows: &'a Windows) -> Result<Self> {
        ensure!(!trees.is_empty() && classes > 0, "there must be a tree, and a class");
        let pack = |tree: &'a Tree| Ok((tree.packed(classes, windows.span())?, &tree.shares[..]));
        Ok(Self { trees: trees.iter().map(pack).collect::<Result<_>>()?, classes, windows })
    }

    /// The mean over the trees, as rows × slices × classes.
    ///
    /// # Errors
    /// If `values` does not hold whole rows, or on `stop`.
    pub fn predict(&self, values: &[f64], parallel: bool, stop: &Stop) -> Result<Vec<f64>> {
        let (starts, row_width) = (&self.windows.starts, self.windows.row_width());
        let slices = self.windows.rows_in(values)? * starts.len();
        let fill = |(block, out): (usize, &mut [f64])| {
            let start =
                |slice| slice / starts.len() * row_width + starts[slice % starts.len()] as usize;
            let starts: Vec<_> =
                (block * BLOCK..).take(out.len() / self.classes).map(start).collect();
            for (splits, shares) in &self.trees {
                let leaves = descend(splits, values, &starts);
                for (sums, leaf) in out.chunks_exact_mut(self.classes).zip(leaves) {
                    let shares = &shares[!leaf as usize * self.classes..];
                    sums.iter_mut().zip(shares).for_each(|(sum, share)| *sum += share);
                }
            }
            if self.trees.len() > 1 {
                out.iter_mut().for_each(|sum| *sum /= self.trees.len() as f64);
            }
            stop.check()
        };
        let mut out = crate::zeros(slices.saturating_mul(self.classes))?;
        if parallel {
            out.par_chunks_mut(BLOCK * self.classes).enumerate().try_for_each(fill)?;
        } else {
            out.chunks_mut(BLOCK * self.classes).enumerate().try_for_each(fill)?;
        }
        Ok(out)
    }
}

impl Tree {
    fn packed(&self, classes: usize, width: usize) -> Result<Vec<Split>> {
        let (count, leaves) = (self.features.len(), self.shares.len() / classes);
        let lengths =
            [self.thresholds.len(), self.missing_left.len(), self.left.len(), self.right.len()];
        ensure!(
            count > 0 && lengths == [count; 4] && count.max(leaves) <= i32::MAX as usize,
            "a tree's arrays are empty or differ in length"
        );
        let split = |at: usize| {
            let (feature, children) = (self.features[at], [self.left[at], self.right[at]]);
            let exists = |&child: &i64| match usize::try_from(child) {
                Ok(split) => at < split && split < count,
                Err(_) => (!child as usize) < leaves,
            };
            ensure!(
                (0..width as i64).contains(&feature),
                "a tree reads column {feature}, but is given {width}"
            );
            ensure!(children.iter().all(exists), "split {at} of a tree has a child out of range");
            Ok(Split {
                threshold: self.thresholds[at],
                feature: feature as u32,
                missing_left: self.missing_left[at],
                children: children.map(|child| child as i32),
            })
        };
        (0..count).map(split).collect()
    }
}

/// The leaf of each slice. Each pass moves all that are still under way down one level.
fn descend(splits: &[Split], values: &[f64], starts: &[usize]) -> [i32; BLOCK] {
    let (mut reached, mut count) = ([0; BLOCK], starts.len());
    let mut moving: [u8; BLOCK] = std::array::from_fn(|n| n as u8);
    while count > 0 {
        for slice in moving[..count].iter().map(|&slice| usize::from(slice)) {
            let split = &splits[reached[slice] as usize];
            let value = values[starts[slice] + split.feature as usize];
            let left = (value <= split.threshold) | (value.is_nan() & split.missing_left);
            reached[slice] = select_unpredictable(left, split.children[0], split.children[1]);
        }
        for place in 0..std::mem::take(&mut count) {
            let slice = moving[place % BLOCK];
            moving[count % BLOCK] = slice;
            count += usize::from(reached[usize::from(slice)] >= 0);
        }
    }
    reached
}
