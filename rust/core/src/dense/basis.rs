//! A network's inputs, rewritten so that most of them are zero.
//!
//! Most inputs are one-hot columns or piecewise-linear features. The former are nearly all at
//! their lower value. A column's pieces are at their top up to the one that holds the row's value,
//! and at their bottom after it, so only two of them differ from the next.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::Layer;
use super::product::add;
use super::sparse::Batch;

/// Each input becomes its distance from its `origin`, less the next one's if that `continues` it.
pub struct Basis {
    pub origins: Vec<f32>,
    /// For each of the last inputs, 1 if it is a further piece of the same column, or else 0.
    pub continues: Vec<f32>,
}

impl Basis {
    /// Sets `out` to these rows in the basis.
    #[simd]
    pub fn express<'a, S: Simd>(
        &self,
        simd: S,
        rows: impl ExactSizeIterator<Item = &'a [f32]>,
        out: &mut Batch,
    ) {
        let (origins, first) = (&self.origins[..], self.origins.len() - self.continues.len());
        out.fill(
            simd,
            rows,
            origins.len(),
            #[inline(always)]
            |row, out| {
                for (out, (value, origin)) in out.iter_mut().zip(row.iter().zip(origins)) {
                    *out = value - origin;
                }
                let further = row[first..].iter().zip(&origins[first..]).zip(&self.continues);
                for (out, ((value, origin), continues)) in out[first - 1..].iter_mut().zip(further)
                {
                    *out -= continues * (value - origin);
                }
            },
        );
    }

    /// Sets `out` to the weights that give the `layer`'s outputs from inputs in the basis.
    #[simd]
    pub fn weights<S: Simd>(&self, _simd: S, layer: Layer, out: &mut Vec<f32>) {
        layer.weights.clone_into(out);
        let (weights, biases) = out.split_at_mut(layer.inputs() * layer.width);
        for (row, &origin) in weights.chunks_exact(layer.width).zip(&self.origins) {
            add(origin, row, biases);
        }
        for input in self.continued() {
            let (row, next) = weights[input * layer.width..].split_at_mut(layer.width);
            add(1.0, row, next);
        }
    }

    /// Turns the slopes of the result of [`Self::weights`] into those of the layer's own.
    #[inline(always)]
    pub fn pass_back(&self, slopes: &mut [f32], width: usize) {
        let (of_weights, of_biases) = slopes.split_at_mut(slopes.len() - width);
        for input in self.continued().rev() {
            let (row, next) = of_weights[input * width..].split_at_mut(width);
            add(1.0, next, row);
        }
        for (row, &origin) in of_weights.chunks_exact_mut(width).zip(&self.origins) {
            add(origin, of_biases, row);
        }
    }

    /// The inputs that the next one continues.
    #[inline(always)]
    fn continued(&self) -> impl DoubleEndedIterator<Item = usize> {
        let first = self.origins.len() - self.continues.len() - 1;
        (0..self.continues.len()).filter(|&n| self.continues[n] > 0.0).map(move |n| first + n)
    }
}
