//! The Shapley values of one block of rows, with a row in each vector lane.
//!
//! An edge changes one feature's factor. Going down, the product is multiplied by the new factor
//! over the old. Going up, the leaves below earn that feature `(s - w) / f` for the new factor, less
//! the same for the old, which the edge further up will add for them again.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, mask32x16, u8x32};
use fearless_simd_macros::simd;

use super::edges::{Edge, Move, Tour, share};
use super::quadrature::Quadrature;
use crate::ensemble::leaves::Leaves;
use crate::ensemble::tree::Tree;
use crate::{Result, Stop};

pub const ROWS: usize = 32;
const LANES: usize = 16;
/// Products stop here, far below what shows in a sum, as subnormal numbers are slow on some CPUs.
const SMALLEST: f32 = 1e-20;

pub struct Subject<'a> {
    pub tree: &'a Tree,
    pub covers: &'a [[f32; 2]],
    pub rule: &'a Quadrature,
}

/// One feature's splits on the path so far.
#[derive(Clone, Copy)]
struct Factor {
    /// `s`: a bit for each row that passes them all.
    passing: u64,
    /// `w`: the product of their shares of cover.
    cover: f32,
}

/// A number at each point, for the rows that pass an edge and for those that first fail at it.
#[derive(Default)]
struct Coefficients {
    passing: Vec<[f32; 8]>,
    failing: Vec<[f32; 8]>,
}

struct Explainer<'a, S: Simd> {
    leaves: Leaves,
    columns: &'a [u32],
    /// By feature.
    bins: Vec<[u8; ROWS]>,
    factors: Vec<Factor>,
    /// Vectors that hold the block's rows.
    vectors: usize,
    /// For each edge of the path, the factor that it replaced.
    replaced: Vec<Factor>,
    /// The product of the factors, as depths × vectors × points.
    products: Vec<f32x16<S>>,
    /// Value times product, added over the leaves seen so far: depths × outputs × vectors × points.
    sums: Vec<f32x16<S>>,
    /// Depths × outputs: whether any leaf has added to that sum. Most leaves hold one class.
    started: Vec<bool>,
    coefficients: Coefficients,
    /// One tree's result, as columns × outputs × vectors.
    values: Vec<f32x16<S>>,
}

/// Writes the mean over the trees to `out`, as rows × columns × outputs, but for a first class.
#[simd]
pub fn explain_block<S: Simd>(
    simd: S,
    subjects: &[Subject],
    leaves: Leaves,
    columns: &[u32],
    rows: &[u8],
    out: &mut [f64],
    stop: &Stop,
) -> Result<()> {
    let (features, count) = (columns.len(), rows.len() / columns.len());
    let (vectors, per_row) = (count.div_ceil(LANES), out.len() / count);
    let mut bins = vec![[0; ROWS]; features];
    for (nth, row) in rows.chunks(features).enumerate() {
        bins.iter_mut().zip(row).for_each(|(column, &bin)| column[nth] = bin);
    }
    let zero = f32x16::splat(simd, 0.0);
    let mut explainer = Explainer {
        leaves,
        columns,
        bins,
        factors: vec![Factor { passing: u64::MAX, cover: 1.0 }; features],
        vectors,
        replaced: Vec::new(),
        products: Vec::new(),
        sums: Vec::new(),
        started: Vec::new(),
        coefficients: Coefficients::default(),
        values: vec![zero; per_row * vectors],
    };
    let mut totals = vec![[0.0; LANES]; per_row * vectors];
    for subject in subjects {
        stop.check()?;
        explainer.add_tree(simd, subject);
        for (totals, values) in totals.iter_mut().zip(&mut explainer.values) {
            let values = std::mem::replace(values, zero).to_array();
            totals.iter_mut().zip(values).for_each(|(total, value)| *total += f64::from(value));
        }
    }
    for (row, out) in out.chunks_mut(per_row).enumerate() {
        for (out, totals) in out.iter_mut().zip(totals.chunks(vectors)) {
            *out = totals[row / LANES][row % LANES] / subjects.len() as f64;
        }
    }
    Ok(())
}

impl<S: Simd> Explainer<'_, S> {
    #[inline(always)]
    fn add_tree(&mut self, simd: S, subject: &Subject) {
        let [left, right] = subject.tree.splits[0].children;
        if left == right {
            return;
        }
        let size = self.vectors * subject.rule.count;
        self.make_room(simd, 0, size);
        self.products[..size].fill(f32x16::splat(simd, 1.0));
        self.started[..self.leaves.outputs()].fill(false);
        self.coefficients.passing.resize(subject.rule.points.len(), [0.0; 8]);
        self.coefficients.failing.resize(subject.rule.points.len(), [0.0; 8]);
        let is_first_class = |edge: Edge, leaves: Leaves| {
            leaves.pure() > 0 && subject.tree.splits[edge.split].children[edge.side] == !0
        };
        for step in Tour::new(&subject.tree.splits) {
            match step {
                Move::Down(edge) | Move::Up(edge) if is_first_class(edge, self.leaves) => {}
                Move::Down(edge) => self.go_down(simd, subject, edge),
                Move::Up(edge) => self.go_up(simd, subject, edge),
            }
        }
    }

    #[inline(always)]
    fn make_room(&mut self, simd: S, depth: usize, size: usize) {
        let (depths, outputs) = (depth + 1, self.leaves.outputs());
        if self.products.len() < depths * size {
            self.products.resize(depths * size, f32x16::splat(simd, 0.0));
            self.sums.resize(depths * outputs * size, f32x16::splat(simd, 0.0));
        }
        if self.started.len() < depths * outputs {
            self.started.resize(depths * outputs, false);
        }
    }

    #[inline(always)]
    fn go_down(&mut self, simd: S, Subject { tree, covers, rule }: &Subject, edge: Edge) {
        let (test, share) = (tree.splits[edge.split].test, share(covers, edge) as f32);
        let bins = u8x32::load_array(simd, self.bins[test.feature()]) + test.shift();
        let right = bins.simd_gt(test.cut()).to_bitmask();
        let old = self.factors[test.feature()];
        let new = Factor {
            passing: old.passing & if edge.side == 1 { right } else { !right },
            cover: (old.cover * share).max(SMALLEST),
        };
        self.factors[test.feature()] = new;
        self.replaced.push(old);
        let (depth, outputs) = (self.replaced.len(), self.leaves.outputs());
        let size = self.vectors * rule.count;
        self.make_room(simd, depth, size);
        self.started[depth * outputs..][..outputs].fill(false);

        let Coefficients { passing, failing } = &mut self.coefficients;
        for ((passing, failing), &points) in passing.iter_mut().zip(&mut *failing).zip(&rule.points)
        {
            let t = f32x8::load_array(simd, points);
            let rest = f32x8::splat(simd, 1.0) - t;
            let before = rest * old.cover + t;
            *passing = ((rest * new.cover + t) / before).to_array();
            *failing = (rest * new.cover / before).to_array();
        }
        // For a row that failed further up, both factors are `w (1 - t)`.
        let failed_before = f32x16::splat(simd, share);
        let (above, below) = self.products[(depth - 1) * size..].split_at_mut(size);
        for vector in 0..self.vectors {
            let (passes, passed) = (lanes(simd, new, vector), lanes(simd, old, vector));
            let above = &above[vector * rule.count..][..rule.count];
            let ratios = passing.as_flattened().iter().zip(failing.as_flattened());
            for ((below, &above), (&passing, &failing)) in
                below[vector * rule.count..].iter_mut().zip(above).zip(ratios)
            {
                let failing = passed.select(f32x16::splat(simd, failing), failed_before);
                let ratio = passes.select(f32x16::splat(simd, passing), failing);
                *below = (above * ratio).max(SMALLEST);
            }
        }
    }

    #[inline(always)]
    fn go_up(&mut self, simd: S, Subject { tree, rule, .. }: &Subject, edge: Edge) {
        let (split, depth) = (&tree.splits[edge.split], self.replaced.len());
        let Some(old) = self.replaced.pop() else { return };
        let new = std::mem::replace(&mut self.factors[split.test.feature()], old);
        let Coefficients { passing, failing } = &mut self.coefficients;
        for (nth, (&points, &weights)) in rule.points.iter().zip(&rule.weights).enumerate() {
            let (t, weights) = (f32x8::load_array(simd, points), f32x8::load_array(simd, weights));
            let one = f32x8::splat(simd, 1.0);
            let rest = one - t;
            let before = (one - old.cover) / (rest * old.cover + t);
            passing[nth] =
                (((one - new.cover) / (rest * new.cover + t) - before) * weights).to_array();
            failing[nth] = ((-one / rest - before) * weights).to_array();
        }
        let column = self.columns[split.test.feature()] as usize;
        let ascent = Ascent { old, new, depth, column, points: rule.count };
        let (child, outputs) = (split.children[edge.side], self.leaves.outputs());
        if child < 0 {
            for (output, value) in tree.leaf(self.leaves, child) {
                if value != 0.0 && (output > 0 || self.leaves.pure() == 0) {
                    self.carry_up(simd, &ascent, output, Some(value));
                }
            }
            return;
        }
        for output in 0..outputs {
            if self.started[depth * outputs + output] {
                self.carry_up(simd, &ascent, output, None);
            }
        }
    }

    /// Credits the edge's feature with one output's sum below, and adds that to the sum above.
    #[inline(always)]
    fn carry_up(&mut self, simd: S, ascent: &Ascent, output: usize, leaf_value: Option<f32>) {
        let Ascent { old, new, depth, column, points } = *ascent;
        let (outputs, size) = (self.leaves.outputs(), self.vectors * points);
        let place_above = (depth - 1) * outputs + output;
        let adds = std::mem::replace(&mut self.started[place_above], true);
        let (above, deeper) = self.sums[place_above * size..].split_at_mut(size);
        let below = match leaf_value {
            Some(_) => &self.products[depth * size..],
            None => &deeper[(outputs - 1) * size..],
        };
        let Coefficients { passing, failing } = &self.coefficients;
        let zero = f32x16::splat(simd, 0.0);
        for vector in 0..self.vectors {
            let (mut if_passing, mut if_failing) = (zero, zero);
            let below = &below[vector * points..][..points];
            let weights = passing.as_flattened().iter().zip(failing.as_flattened());
            for ((above, &below), (&passing, &failing)) in
                above[vector * points..].iter_mut().zip(below).zip(weights)
            {
                let sum = if let Some(value) = leaf_value { below * value } else { below };
                if_passing += sum * passing;
                if_failing += sum * failing;
                *above = if adds { *above + sum } else { sum };
            }
            let if_failing = lanes(simd, old, vector).select(if_failing, zero);
            self.values[(column * outputs + output) * self.vectors + vector] +=
                lanes(simd, new, vector).select(if_passing, if_failing);
        }
    }
}

/// The edge that is being left.
struct Ascent {
    old: Factor,
    new: Factor,
    depth: usize,
    column: usize,
    points: usize,
}

/// The passing rows of one vector.
#[inline(always)]
fn lanes<S: Simd>(simd: S, factor: Factor, vector: usize) -> mask32x16<S> {
    mask32x16::from_bitmask(simd, factor.passing >> (LANES * vector))
}
