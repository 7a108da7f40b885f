//! Dense networks with ReLU between the layers. A linear model is a network of one layer.

mod basis;
mod logistic;
mod product;
mod sparse;
mod standardise;
mod train;

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
pub use logistic::Logistic;
use product::{Left, product};
use rayon::prelude::*;
use sparse::Batch;
pub use standardise::Standardiser;
pub use train::{Batches, Trainer};

use crate::{Result, Stop, ensure};

const ROWS_A_TASK: usize = 64;

/// One row of `width` weights for each input, then a row of biases.
#[derive(Clone, Copy)]
pub struct Layer<'a> {
    pub weights: &'a [f32],
    pub width: usize,
}

impl Layer<'_> {
    fn inputs(&self) -> usize {
        self.weights.len() / self.width - 1
    }

    #[simd]
    fn forward<S: Simd>(&self, simd: S, input: Input, rectify: bool, out: &mut Vec<f32>) {
        let (weights, biases) = self.weights.split_at(self.weights.len() - self.width);
        match input {
            Input::Dense(values) => {
                out.resize(values.len() / self.inputs() * self.width, 0.0);
                let left = Left::<false> { values, stride: self.inputs() };
                product(simd, left, weights, self.width, out);
            }
            Input::Batch(values) => {
                out.resize(values.len() * self.width, 0.0);
                values.product(simd, weights, self.width, out);
            }
        }
        let floor = if rectify { 0.0 } else { f32::NEG_INFINITY };
        for row in out.chunks_exact_mut(self.width) {
            for (values, biases) in
                row.as_chunks_mut::<8>().0.iter_mut().zip(biases.as_chunks::<8>().0)
            {
                *values = std::array::from_fn(|n| {
                    let value = values[n] + biases[n];
                    if value < floor { floor } else { value }
                });
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Input<'a> {
    Dense(&'a [f32]),
    Batch(&'a Batch),
}

/// The rows that a task works on, which keep their memory for the thread's next task.
#[derive(Default)]
struct Buffers {
    batch: Batch,
    values: [Vec<f32>; 2],
}

/// Turns scores into probabilities. Returns the highest score, and the sum of the powers that
/// were taken relative to it.
#[inline(always)]
fn softmax(scores: &mut [f32]) -> (f32, f32) {
    let highest = scores.iter().copied().fold(f32::MIN, f32::max);
    scores.iter_mut().for_each(|score| *score = libm::expf((*score - highest).max(-20.0)));
    let total: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|power| *power /= total);
    (highest, total)
}

fn check(layers: &[Layer], mut inputs: usize, outputs: usize) -> Result<()> {
    for layer in layers {
        ensure!(
            inputs > 0
                && layer.width > 0
                && layer.width.is_multiple_of(8)
                && layer.weights.len() == (inputs + 1).saturating_mul(layer.width),
            "a layer does not take {inputs} inputs, or its width is not a multiple of 8"
        );
        inputs = layer.width;
    }
    ensure!(
        !layers.is_empty() && (1..=inputs).contains(&outputs),
        "a network does not give {outputs} outputs"
    );
    Ok(())
}

/// The mean of the networks' first `outputs` outputs for each row of `x`, once standardised.
///
/// # Errors
/// If the layers do not fit together, or on `stop`.
pub fn predict(
    networks: &[Vec<Layer>],
    x: &[f32],
    standardiser: Option<&Standardiser>,
    [inputs, outputs]: [usize; 2],
    parallel: bool,
    stop: &Stop,
) -> Result<Vec<f64>> {
    ensure!(!networks.is_empty(), "there is no network");
    let read = standardiser.map_or(Ok(inputs), |standardiser| standardiser.outputs(inputs))?;
    networks.iter().try_for_each(|layers| check(layers, read, outputs))?;
    // A linear model has too few outputs to repay the search for zeros.
    let basis = standardiser.filter(|_| networks[0].len() > 1).map(Standardiser::basis);
    let mut in_basis = vec![Vec::new(); networks.len()];
    let mut networks = networks.to_vec();
    if let Some(basis) = &basis {
        for (layers, weights) in networks.iter_mut().zip(&mut in_basis) {
            dispatch!(Level::new(), simd => basis.weights(simd, layers[0], weights));
            layers[0].weights = weights;
        }
    }
    let fill = |buffers: &mut Buffers, (means, x): (&mut [f64], &[f32])| {
        let Buffers { batch, values: [values, next] } = buffers;
        let standard =
            standardiser.map(|standardiser| standardiser.apply(x, inputs)).transpose()?;
        let x = standard.as_deref().unwrap_or(x);
        let first = basis.as_ref().map_or(Input::Dense(x), |basis| {
            dispatch!(Level::new(), simd => basis.express(simd, x.chunks_exact(read), batch));
            Input::Batch(batch)
        });
        for layers in &networks {
            for (depth, layer) in layers.iter().enumerate() {
                let input = if depth == 0 { first } else { Input::Dense(values) };
                let hidden = depth + 1 < layers.len();
                dispatch!(Level::new(), simd => layer.forward(simd, input, hidden, next));
                std::mem::swap(values, next);
            }
            let width = layers[layers.len() - 1].width;
            for (means, row) in means.chunks_mut(outputs).zip(values.chunks(width)) {
                means.iter_mut().zip(row).for_each(|(mean, &value)| *mean += f64::from(value));
            }
        }
        means.iter_mut().for_each(|mean| *mean /= networks.len() as f64);
        stop.check()
    };
    let mut means = crate::zeros(x.len() / inputs * outputs)?;
    let (out_step, in_step) = (ROWS_A_TASK * outputs, ROWS_A_TASK * inputs);
    if parallel {
        let tasks = means.par_chunks_mut(out_step).zip(x.par_chunks(in_step));
        tasks.try_for_each_init(Buffers::default, fill)?;
    } else {
        let mut buffers = Buffers::default();
        let mut tasks = means.chunks_mut(out_step).zip(x.chunks(in_step));
        tasks.try_for_each(|task| fill(&mut buffers, task))?;
    }
    Ok(means)
}
