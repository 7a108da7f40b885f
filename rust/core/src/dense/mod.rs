//! Dense networks with ReLU between the layers. A linear model is a network of one layer.

mod product;
mod standardise;
mod train;

use fearless_simd::{Level, Simd, dispatch};
use product::{Strided, add_product};
use rayon::prelude::*;
pub use standardise::Standardiser;
pub use train::{Batches, Trainer};

use crate::{Result, Stop, ensure};

const ROWS_A_TASK: usize = 128;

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

    #[inline(always)]
    fn forward<S: Simd>(&self, simd: S, input: &[f32], rectify: bool, out: &mut Vec<f32>) {
        let (weights, biases) = self.weights.split_at(self.weights.len() - self.width);
        out.clear();
        (0..input.len() / self.inputs()).for_each(|_| out.extend_from_slice(biases));
        let input = Strided { values: input, row_step: self.inputs(), column_step: 1 };
        add_product(simd, input, weights, self.width, out);
        if rectify {
            out.iter_mut().for_each(|value| *value = value.max(0.0));
        }
    }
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
    let fill = |(means, x): (&mut [f64], &[f32])| {
        let standard =
            standardiser.map(|standardiser| standardiser.apply(x, inputs)).transpose()?;
        let x = standard.as_deref().unwrap_or(x);
        let (mut values, mut next) = (Vec::new(), Vec::new());
        for layers in networks {
            for (depth, layer) in layers.iter().enumerate() {
                let (input, hidden) =
                    (if depth == 0 { x } else { &values }, depth + 1 < layers.len());
                dispatch!(Level::new(), simd => layer.forward(simd, input, hidden, &mut next));
                std::mem::swap(&mut values, &mut next);
            }
            let width = layers[layers.len() - 1].width;
            for (means, row) in means.chunks_mut(outputs).zip(values.chunks(width)) {
                for (mean, &value) in means.iter_mut().zip(row) {
                    *mean += f64::from(value) / networks.len() as f64;
                }
            }
        }
        stop.check()
    };
    let mut means = crate::zeros(x.len() / inputs * outputs)?;
    let (out_step, in_step) = (ROWS_A_TASK * outputs, ROWS_A_TASK * inputs);
    if parallel {
        means.par_chunks_mut(out_step).zip(x.par_chunks(in_step)).try_for_each(fill)?;
    } else {
        means.chunks_mut(out_step).zip(x.chunks(in_step)).try_for_each(fill)?;
    }
    Ok(means)
}
