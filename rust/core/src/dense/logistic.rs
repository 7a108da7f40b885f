//! The objective of multinomial logistic regression, as scikit-learn states it.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

use super::product::{Left, product};
use super::{Input, Layer, softmax};
use crate::{Result, ensure};

/// These rows stay in the cache, and their sums are short enough for single precision.
const ROWS_AT_ONCE: usize = 128;

/// The rows to learn from, and the inverse `c` of the penalty on the squared weights.
pub struct Logistic<'a> {
    pub x: &'a [f32],
    pub inputs: usize,
    pub labels: &'a [u32],
    pub classes: usize,
    pub weights: &'a [f64],
    pub c: f64,
}

impl Logistic<'_> {
    /// The mean log loss with the penalty, and its slopes. The `point` has a row of `classes`
    /// weights for each input, then one of biases.
    ///
    /// # Errors
    /// If the arrays disagree.
    pub fn loss(&self, point: &[f64]) -> Result<(f64, Vec<f64>)> {
        let rows = self.labels.len();
        ensure!(
            rows > 0
                && self.inputs > 0
                && self.x.len() == rows * self.inputs
                && self.weights.len() == rows
                && point.len() == (self.inputs + 1).saturating_mul(self.classes)
                && self.labels.iter().all(|&label| (label as usize) < self.classes),
            "the rows, labels and weights of a logistic regression disagree"
        );
        Ok(dispatch!(Level::new(), simd => self.sum_rows(simd, point)))
    }

    #[simd]
    fn sum_rows<S: Simd>(&self, simd: S, point: &[f64]) -> (f64, Vec<f64>) {
        let Self { inputs, classes, .. } = *self;
        let width = classes.next_multiple_of(8);
        let mut weights = vec![0.0; (inputs + 1) * width];
        // Padded rows are cut to the classes before each zip. Otherwise Rust 1.94 takes the loop to
        // be a multiple of eight long, and on aarch64 runs past the end.
        for (padded, row) in weights.chunks_exact_mut(width).zip(point.chunks_exact(classes)) {
            padded[..classes].iter_mut().zip(row).for_each(|(to, &value)| *to = value as f32);
        }
        let penalised = &point[..inputs * classes];
        let mut loss = penalised.iter().map(|weight| weight * weight).sum::<f64>() / (2.0 * self.c);
        let mut slopes: Vec<_> = penalised.iter().map(|weight| weight / self.c).collect();
        let mut of_biases = vec![0.0; classes];
        let (mut errors, mut sums) = (Vec::new(), vec![0.0; inputs * width]);
        for (first, x) in (0..).step_by(ROWS_AT_ONCE).zip(self.x.chunks(ROWS_AT_ONCE * inputs)) {
            Layer { weights: &weights, width }.forward(simd, Input::Dense(x), false, &mut errors);
            for (row, errors) in (first..).zip(errors.chunks_exact_mut(width)) {
                let (label, weight) = (self.labels[row] as usize, self.weights[row]);
                let own = errors[label];
                let (highest, total) = softmax(&mut errors[..classes]);
                loss += weight * f64::from(highest - own + libm::logf(total));
                errors[label] -= 1.0;
                for (error, slope) in errors[..classes].iter_mut().zip(&mut of_biases) {
                    *error *= weight as f32;
                    *slope += f64::from(*error);
                }
            }
            product(simd, Left::<true> { values: x, stride: inputs }, &errors, width, &mut sums);
            for (slopes, sums) in slopes.chunks_exact_mut(classes).zip(sums.chunks_exact(width)) {
                let sums = &sums[..classes];
                slopes.iter_mut().zip(sums).for_each(|(slope, &sum)| *slope += f64::from(sum));
            }
        }
        let total: f64 = self.weights.iter().sum();
        (loss / total, slopes.iter().chain(&of_biases).map(|slope| slope / total).collect())
    }
}
