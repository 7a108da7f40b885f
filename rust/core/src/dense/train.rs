//! Training a network with AdamW, on cross-entropy or, for one output, squared error.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

use super::product::{Strided, add_product};
use super::{Layer, check};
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
    input: Vec<f32>,
}

pub struct Trainer {
    layers: Vec<Learning>,
    inputs: usize,
    outputs: usize,
    /// Adam's two betas to the power of the number of steps.
    beta_powers: (f32, f32),
}

impl Trainer {
    /// # Errors
    /// If the layers do not fit together.
    pub fn new(layers: &[Layer], inputs: usize, outputs: usize) -> Result<Self> {
        check(layers, inputs, outputs)?;
        let start = |&Layer { weights, width }: &Layer| {
            let [slopes, momenta, squares] = [(); 3].map(|()| vec![0.0; weights.len()]);
            let (weights, mean) = (weights.to_vec(), weights.to_vec());
            Learning { width, weights, mean, slopes, momenta, squares, input: Vec::new() }
        };
        Ok(Self {
            layers: layers.iter().map(start).collect(),
            inputs,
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
                && batches.x.len() == count * self.inputs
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
        let mut values = Vec::with_capacity(rows.len() * self.inputs);
        for &row in rows {
            values.extend_from_slice(&batches.x[row as usize * self.inputs..][..self.inputs]);
        }
        let last = self.layers.len() - 1;
        for (depth, layer) in self.layers.iter_mut().enumerate() {
            std::mem::swap(&mut layer.input, &mut values);
            let view = Layer { weights: &layer.weights, width: layer.width };
            view.forward(simd, &layer.input, depth < last, &mut values);
        }
        for (outputs, &row) in values.chunks_mut(self.layers[last].width).zip(rows) {
            let weight = batches.weights[row as usize] / batches.size as f32;
            let (used, padding) = outputs.split_at_mut(self.outputs);
            into_errors(used, batches.targets[row as usize], weight);
            padding.fill(0.0);
        }
        self.beta_powers = (self.beta_powers.0 * MOMENTUM, self.beta_powers.1 * SQUARE_MOMENTUM);
        // Left alone, these would become denormal numbers, which are slow.
        self.beta_powers = (self.beta_powers.0.max(1e-9), self.beta_powers.1.max(1e-9));
        let step = batches.rate * (1.0 - self.beta_powers.1).sqrt() / (1.0 - self.beta_powers.0);
        for (depth, layer) in self.layers.iter_mut().enumerate().rev() {
            layer.find_slopes(simd, &values);
            if depth > 0 {
                values = layer.pass_back(simd, &values);
            }
            layer.update(step, batches);
        }
    }
}

/// Turns one row's outputs into the slope of its loss.
#[inline(always)]
fn into_errors(outputs: &mut [f32], target: f32, weight: f32) {
    if let [output] = outputs {
        *output = weight * (*output - target);
        return;
    }
    let highest = outputs.iter().copied().fold(f32::MIN, f32::max);
    outputs.iter_mut().for_each(|output| *output = libm::expf((*output - highest).max(-20.0)));
    let total: f32 = outputs.iter().sum();
    for (class, output) in outputs.iter_mut().enumerate() {
        *output = weight * (*output / total - f32::from(u8::from(class as f32 == target)));
    }
}

impl Learning {
    #[inline(always)]
    fn find_slopes<S: Simd>(&mut self, simd: S, errors: &[f32]) {
        let inputs = self.weights.len() / self.width - 1;
        self.slopes.fill(0.0);
        let (of_weights, of_biases) = self.slopes.split_at_mut(inputs * self.width);
        let transposed = Strided { values: &self.input, row_step: 1, column_step: inputs };
        add_product(simd, transposed, errors, self.width, of_weights);
        let ones = Strided { values: &[1.0], row_step: 0, column_step: 0 };
        add_product(simd, ones, errors, self.width, of_biases);
    }

    /// The errors of the layer before.
    #[inline(always)]
    fn pass_back<S: Simd>(&self, simd: S, errors: &[f32]) -> Vec<f32> {
        let inputs = self.weights.len() / self.width - 1;
        let mut transposed = Vec::with_capacity(inputs * self.width);
        for column in 0..self.width {
            transposed
                .extend(self.weights.chunks_exact(self.width).take(inputs).map(|row| row[column]));
        }
        let mut earlier = vec![0.0; self.input.len()];
        let errors = Strided { values: errors, row_step: self.width, column_step: 1 };
        add_product(simd, errors, &transposed, inputs, &mut earlier);
        for (error, &input) in earlier.iter_mut().zip(&self.input) {
            *error = if input > 0.0 { *error } else { 0.0 };
        }
        earlier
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
