//! Features as the networks read them.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

use super::basis::Basis;
use crate::{Result, ensure};

/// In standard deviations. A mistyped mark must not send a linear model to certainty.
const FARTHEST: f32 = 8.0;
/// Few rows are further from the mean, and an origin there would only cost precision.
const RARE: f32 = 2.0;
/// A piecewise-linear feature rises by one, around zero.
const HALF_RISE: f32 = 0.5;

/// Gives each feature centred and scaled, then a marker for each `marked` one's missing value,
/// then the piecewise-linear features.
pub struct Standardiser<'a> {
    pub mean: &'a [f32],
    pub scale: &'a [f32],
    pub marked: &'a [i64],
    /// For each piece: its feature, and its middle and slope in standard units.
    pub piecewise: (&'a [i64], &'a [f32], &'a [f32]),
}

impl Standardiser<'_> {
    /// The number of values that it makes of a row of `width` features.
    ///
    /// # Errors
    /// If it was made for other features.
    pub fn outputs(&self, width: usize) -> Result<usize> {
        let (columns, middles, slopes) = self.piecewise;
        ensure!(
            width > 0
                && [self.mean.len(), self.scale.len()] == [width; 2]
                && [middles.len(), slopes.len()] == [columns.len(); 2]
                && self.marked.iter().chain(columns).all(|&column| (column as usize) < width),
            "the features' scales are not those of {width} features"
        );
        Ok(width + self.marked.len() + columns.len())
    }

    /// # Errors
    /// If it was made for other features.
    pub fn apply(&self, x: &[f32], width: usize) -> Result<Vec<f32>> {
        let outputs = self.outputs(width)?;
        let mut out = crate::zeros((x.len() / width).saturating_mul(outputs))?;
        dispatch!(Level::new(), simd => fill(simd, self, x, &mut out, outputs));
        Ok(out)
    }

    /// Its origins are what a zero becomes, where that may be common, and each piece's bottom.
    pub(super) fn basis(&self) -> Basis {
        let (pieces, scales) = (self.piecewise.0, self.mean.iter().zip(self.scale));
        let zeros = scales.map(|(&mean, &scale)| scaled(0.0, mean, scale));
        let mut origins: Vec<_> =
            zeros.map(|zero| if zero.abs() > RARE { 0.0 } else { zero }).collect();
        origins.resize(origins.len() + self.marked.len(), 0.0);
        origins.resize(origins.len() + pieces.len(), -HALF_RISE);
        let continues = pieces.windows(2).map(|pair| f32::from(u8::from(pair[0] == pair[1])));
        Basis { origins, continues: continues.collect() }
    }
}

#[inline(always)]
fn scaled(value: f32, mean: f32, scale: f32) -> f32 {
    let value = (value - mean) * scale;
    if value.is_nan() { 0.0 } else { value.clamp(-FARTHEST, FARTHEST) }
}

#[simd]
fn fill<S: Simd>(
    _simd: S,
    standardiser: &Standardiser,
    x: &[f32],
    out: &mut [f32],
    outputs: usize,
) {
    let Standardiser { mean, scale, marked, piecewise: (columns, middles, slopes) } = *standardiser;
    for (row, out) in x.chunks_exact(mean.len()).zip(out.chunks_exact_mut(outputs)) {
        let (standard, rest) = out.split_at_mut(row.len());
        let (markers, rising) = rest.split_at_mut(marked.len());
        for ((to, value), (mean, scale)) in standard.iter_mut().zip(row).zip(mean.iter().zip(scale))
        {
            *to = scaled(*value, *mean, *scale);
        }
        for (to, &column) in markers.iter_mut().zip(marked) {
            *to = f32::from(u8::from(row[column as usize].is_nan()));
        }
        rising.iter_mut().zip(columns).for_each(|(to, &column)| *to = standard[column as usize]);
        for (to, (middle, slope)) in rising.iter_mut().zip(middles.iter().zip(slopes)) {
            *to = ((*to - middle) * slope).clamp(-HALF_RISE, HALF_RISE);
        }
    }
}
