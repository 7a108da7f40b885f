//! Training a network with AdamW, on cross-entropy or, for one output, squared error.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

use super::basis::Basis;
use super::product::{Left, add, product};
use super::sparse::Batch;
use super::{Input, Layer, Standardiser, check, softmax};
use crate::{Result, ensure};

const MOMENTUM: f32 = 0.9;
const SQUARE_MOMENTUM: f32 = 0.99;

/// Some steps of training.
pub struct Batches<'a> {
    pub x: &'a [f32],
    /// For each row of `x`: its class as a number, or its value.
    pub targets: &'a [f32],
    pub weights: &'a [f32],
    /// The rows to learn from, in order.
    pub rows: &'a [u32],
    pub size: usize,
    pub rate: f32,
    pub decay: f32,
    /// The share by which the running mean of the weights moves at each step.
    pub averaging: f32,
}

struct Learning {
    width: usize,
    weights: Vec<f32>,
    mean: Vec<f32>,
    slopes: Vec<f32>,
    momenta: Vec<f32>,
    squares: Vec<f32>,
    /// For the rows of a batch: the outputs, and the slopes of the loss by them.
    outputs: Vec<f32>,
    errors: Vec<f32>,
}

pub struct Trainer {
    layers: Vec<Learning>,
    basis: Basis,
    /// In the basis: the rows of a batch, and the first layer's weights.
    batch: Batch,
    first_weights: Vec<f32>,
    outputs: usize,
    /// Adam's two betas to the power of the number of steps.
    beta_powers: (f32, f32),
}

impl Trainer {
    /// It learns from rows that the `standardiser` has made, or that have as many values.
    ///
    /// # Errors
    /// If the layers do not fit together.
    pub fn new(layers: &[Layer], standardiser: &Standardiser, outputs: usize) -> Result<Self> {
        check(layers, standardiser.outputs(standardiser.mean.len())?, outputs)?;
        let start = |&Layer { weights, width }: &Layer| {
            let [slopes, momenta, squares] = [(); 3].map(|()| vec![0.0; weights.len()]);
            let (weights, mean) = (weights.to_vec(), weights.to_vec());
            let (outputs, errors) = Default::default();
            Learning { width, weights, mean, slopes, momenta, squares, outputs, errors }
        };
        Ok(Self {
            layers: layers.iter().map(start).collect(),
            basis: standardiser.basis(),
            batch: Batch::default(),
            first_weights: Vec::new(),
            outputs,
            beta_powers: (1.0, 1.0),
        })
    }

    /// The running mean of the weights, which is steadier than the latest ones.
    pub fn layers(&self) -> impl Iterator<Item = Layer<'_>> {
        self.layers.iter().map(|layer| Layer { weights: &layer.mean, width: layer.width })
    }

    /// # Errors
    /// If the arrays disagree.
    pub fn train(&mut self, batches: &Batches) -> Result<()> {
        let count = batches.targets.len();
        ensure!(
            batches.size > 0
                && batches.x.len() == count * self.basis.origins.len()
                && batches.weights.len() == count
                && batches.rows.iter().all(|&row| (row as usize) < count),
            "the rows, targets and weights of a network's training disagree"
        );
        for rows in batches.rows.chunks(batches.size) {
            dispatch!(Level::new(), simd => self.step(simd, batches, rows));
        }
        Ok(())
    }

    #[simd]
    fn step<S: Simd>(&mut self, simd: S, batches: &Batches, rows: &[u32]) {
        self.forward(simd, batches.x, rows);
        let last = self.layers.len() - 1;
        let Learning { width, outputs, errors, .. } = &mut self.layers[last];
        std::mem::swap(outputs, errors);
        for (outputs, &row) in errors.chunks_mut(*width).zip(rows) {
            let weight = batches.weights[row as usize] / batches.size as f32;
            let (used, padding) = outputs.split_at_mut(self.outputs);
            into_errors(used, batches.targets[row as usize], weight);
            padding.fill(0.0);
        }
        self.backward(simd);
        self.beta_powers = (self.beta_powers.0 * MOMENTUM, self.beta_powers.1 * SQUARE_MOMENTUM);
        // Left alone, these would become denormal numbers, which are slow.
        self.beta_powers = (self.beta_powers.0.max(1e-9), self.beta_powers.1.max(1e-9));
        let step = batches.rate * (1.0 - self.beta_powers.1).sqrt() / (1.0 - self.beta_powers.0);
        for layer in &mut self.layers {
            layer.update(step, batches);
        }
    }

    #[inline(always)]
    fn forward<S: Simd>(&mut self, simd: S, x: &[f32], rows: &[u32]) {
        let (inputs, last) = (self.basis.origins.len(), self.layers.len() - 1);
        let rows = rows.iter().map(|&row| &x[row as usize * inputs..][..inputs]);
        self.basis.express(simd, rows, &mut self.batch);
        let Learning { ref weights, width, .. } = self.layers[0];
        self.basis.weights(simd, Layer { weights, width }, &mut self.first_weights);
        let mut input = Input::Batch(&self.batch);
        for (depth, layer) in self.layers.iter_mut().enumerate() {
            let weights = if depth == 0 { &self.first_weights } else { &layer.weights };
            let view = Layer { weights, width: layer.width };
            view.forward(simd, input, depth < last, &mut layer.outputs);
            input = Input::Dense(&layer.outputs);
        }
    }

    /// Finds every layer's slopes from the errors of the last.
    #[inline(always)]
    fn backward<S: Simd>(&mut self, simd: S) {
        let mut used = self.outputs;
        for depth in (1..self.layers.len()).rev() {
            let [earlier, layer] = &mut self.layers[depth - 1..=depth] else { unreachable!() };
            let inputs = Left::<true> { values: &earlier.outputs, stride: earlier.width };
            let of_weights = &mut layer.slopes[..earlier.width * layer.width];
            product(simd, inputs, &layer.errors, layer.width, of_weights);
            layer.find_slopes_of_biases();
            layer.pass_back(simd, used, earlier);
            used = earlier.width;
        }
        let first = &mut self.layers[0];
        let of_weights = &mut first.slopes[..self.basis.origins.len() * first.width];
        self.batch.transposed_product(simd, &first.errors, first.width, of_weights);
        first.find_slopes_of_biases();
        self.basis.pass_back(&mut first.slopes, first.width);
    }
}

/// Turns one row's outputs into the slope of its loss.
#[inline(always)]
fn into_errors(outputs: &mut [f32], target: f32, weight: f32) {
    if let [output] = outputs {
        *output = weight * (*output - target);
        return;
    }
    softmax(outputs);
    for (class, output) in outputs.iter_mut().enumerate() {
        *output = weight * (*output - f32::from(u8::from(class as f32 == target)));
    }
}

impl Learning {
    #[inline(always)]
    fn find_slopes_of_biases(&mut self) {
        let of_biases = &mut self.slopes[self.weights.len() - self.width..];
        of_biases.fill(0.0);
        for errors in self.errors.chunks_exact(self.width) {
            add(1.0, errors, of_biases);
        }
    }

    /// Sets the errors of the layer before. This layer's are zero but for the first `used`.
    #[inline(always)]
    fn pass_back<S: Simd>(&self, simd: S, used: usize, earlier: &mut Self) {
        let mut transposed = Vec::with_capacity(used * earlier.width);
        for column in 0..used {
            let rows = self.weights.chunks_exact(self.width).take(earlier.width);
            transposed.extend(rows.map(|row| row[column]));
        }
        earlier.errors.resize(earlier.outputs.len(), 0.0);
        let errors = Left::<false> { values: &self.errors, stride: self.width };
        product(simd, errors, &transposed, earlier.width, &mut earlier.errors);
        for (error, &output) in earlier.errors.iter_mut().zip(&earlier.outputs) {
            // A choice would become a masked store, which is slow on AMD's processors.
            *error *= f32::from(u8::from(output > 0.0));
        }
    }

    #[inline(always)]
    fn update(&mut self, step: f32, batches: &Batches) {
        const TINY: f32 = 1e-15;
        let kept = 1.0 - batches.rate * batches.decay;
        let moments = self.momenta.iter_mut().zip(&mut self.squares).zip(&self.slopes);
        for ((weight, mean), ((momentum, square), slope)) in
            self.weights.iter_mut().zip(&mut self.mean).zip(moments)
        {
            // TINY keeps an unused weight's moments from fading into denormal numbers.
            let slope = slope + TINY;
            *momentum = MOMENTUM * *momentum + (1.0 - MOMENTUM) * slope;
            *square = SQUARE_MOMENTUM * *square + (1.0 - SQUARE_MOMENTUM) * slope * slope;
            *weight = kept * *weight - step * *momentum / (square.sqrt() + 1e-8);
            *mean += batches.averaging * (*weight - *mean);
        }
    }
}
