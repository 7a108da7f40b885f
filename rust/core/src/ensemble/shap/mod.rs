//! Exact path-dependent TreeSHAP, in time linear in the trees' depth.
//!
//! On the path to a leaf of value `v`, let `s` be 1 if the row passes every split on a feature,
//! and `w` the product of those splits' shares of cover. With a factor `f(t) = w (1 - t) + s t`
//! for each feature, that feature's Shapley value from this leaf is
//!
//! ```text
//! v (s - w) ∫₀¹ Π f(t) / (its own f(t)) dt
//! ```
//!
//! The integrand is a polynomial, so Gauss-Legendre quadrature is exact with half as many points as
//! the path has features. The product is carried down the tree at those points, and the sum over
//! leaves is carried up, as in Linear TreeSHAP (Yu and others, 2022).

mod block;
mod edges;
mod quadrature;

use std::borrow::Cow;
use std::collections::BTreeMap;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use block::{ROWS, Subject, explain_block};
use edges::{Move, Tour, share};
use quadrature::Quadrature;

use super::leaves::Leaves;
use super::model::Ensemble;
use super::tree::Tree;
use crate::scan::Windows;
use crate::{Result, Stop, ensure};

pub struct ShapValues {
    /// Rows × columns × outputs.
    pub values: Vec<f64>,
    /// The prediction when no feature is known.
    pub base: Vec<f64>,
}

/// What is the same for every row.
struct Survey<'a> {
    covers: Cow<'a, [[f32; 2]]>,
    points: usize,
    mean: Vec<f64>,
}

impl Ensemble {
    /// The Shapley values of the mean over the trees. Each feature adds to its column in `columns`.
    ///
    /// The covers are counted on the `background` rows if given, and are otherwise the trees' own.
    ///
    /// # Errors
    /// If an array does not suit the trees, if there are no covers, or on `stop`.
    pub fn shap_values(
        &self,
        bins: &[u8],
        background: Option<&[u8]>,
        columns: &[u32],
        stop: &Stop,
    ) -> Result<ShapValues> {
        let whole_row = Windows::whole_row(self.features)?;
        let rows = whole_row.rows_in(bins)?;
        background.map(|bins| whole_row.rows_in(bins)).transpose()?;
        ensure!(columns.len() == self.features, "each feature needs a column");
        ensure!(background.is_some() || self.has_covers(), "the trees have no covers");
        let surveys: Vec<_> = (self.trees.par_iter())
            .map(|tree| stop.check().map(|()| self.survey(tree, background)))
            .collect::<Result<_>>()?;
        let mut rules = BTreeMap::new();
        let mut base = vec![0.0; self.leaves.outputs()];
        for survey in &surveys {
            rules.entry(survey.points).or_insert_with(|| Quadrature::new(survey.points));
            for (base, mean) in base.iter_mut().zip(&survey.mean) {
                *base += mean / self.trees.len() as f64;
            }
        }
        let subjects: Vec<_> = (self.trees.iter().zip(&surveys))
            .map(|(tree, survey)| Subject {
                tree,
                covers: &survey.covers,
                rule: &rules[&survey.points],
            })
            .collect();
        let width = columns.iter().max().map_or(0, |&last| last as usize + 1);
        let per_row = width * self.leaves.outputs();
        let mut values = crate::zeros(rows.saturating_mul(per_row))?;
        let blocks =
            values.par_chunks_mut(ROWS * per_row).zip(bins.par_chunks(ROWS * self.features));
        blocks.try_for_each(|(out, bins)| {
            dispatch!(Level::new(), simd => {
                explain_block(simd, &subjects, self.leaves, columns, bins, out, stop)
            })
        })?;
        if let Leaves::Shares(classes) = self.leaves {
            // Shares add up to one, so the first class's values follow from the others'.
            for values in values.chunks_mut(classes) {
                values[0] = 0.0 - values[1..].iter().sum::<f64>();
            }
        }
        Ok(ShapValues { values, base })
    }

    fn survey<'a>(&self, tree: &'a Tree, background: Option<&[u8]>) -> Survey<'a> {
        let covers = match background {
            Some(bins) => Cow::Owned(count_covers(tree, bins.chunks(self.features))),
            None => Cow::Borrowed(&tree.covers[..]),
        };
        let (mut uses, mut on_path, mut most) = (vec![0u32; self.features], 0usize, 1);
        let (mut reach, mut mean) = (vec![1.0], vec![0.0; self.leaves.outputs()]);
        for step in Tour::new(&tree.splits) {
            let (Move::Down(edge) | Move::Up(edge)) = step;
            let split = &tree.splits[edge.split];
            let uses = &mut uses[split.test.feature()];
            if let Move::Up(_) = step {
                *uses -= 1;
                on_path -= usize::from(*uses == 0);
                reach.pop();
                continue;
            }
            on_path += usize::from(*uses == 0);
            (*uses, most) = (*uses + 1, most.max(on_path));
            let reached = reach[reach.len() - 1] * share(&covers, edge);
            reach.push(reached);
            if split.children[edge.side] < 0 {
                for (output, value) in tree.leaf(self.leaves, split.children[edge.side]) {
                    mean[output] += reached * f64::from(value);
                }
            }
        }
        Survey { covers, points: most.div_ceil(2), mean }
    }
}

fn count_covers<'a>(tree: &Tree, rows: impl Iterator<Item = &'a [u8]>) -> Vec<[f32; 2]> {
    let mut counts = vec![[0u64; 2]; tree.splits.len()];
    for (split, side) in rows.map(|row| tree.walk(row)) {
        counts[split][side] += 1;
    }
    for (at, split) in tree.splits.iter().enumerate().rev() {
        for (side, &child) in split.children.iter().enumerate().filter(|(_, child)| **child > 0) {
            counts[at][side] = counts[child as usize].iter().sum();
        }
    }
    counts.into_iter().map(|sides| sides.map(|count| count as f32)).collect()
}
