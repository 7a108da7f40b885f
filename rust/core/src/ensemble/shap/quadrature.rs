//! Gauss-Legendre quadrature on the interval from 0 to 1.

use std::f64::consts::PI;

/// Newton's method doubles the digits each step, and starts with two.
const NEWTON_STEPS: usize = 6;

/// A rule of `count` points, which is exact for polynomials of a degree below `2 * count`.
pub struct Quadrature {
    pub count: usize,
    /// In vectors of eight. Spare places lie in the middle, with no weight.
    pub points: Vec<[f32; 8]>,
    pub weights: Vec<[f32; 8]>,
}

impl Quadrature {
    pub fn new(count: usize) -> Self {
        let vectors = count.div_ceil(8);
        let (mut points, mut weights) = (vec![[0.5; 8]; vectors], vec![[0.0; 8]; vectors]);
        for nth in 0..count {
            let mut root = libm::cos(PI * (nth as f64 + 0.75) / (count as f64 + 0.5));
            for _ in 0..NEWTON_STEPS {
                let (value, slope) = legendre(count, root);
                root -= value / slope;
            }
            let slope = legendre(count, root).1;
            points[nth / 8][nth % 8] = ((1.0 - root) / 2.0) as f32;
            weights[nth / 8][nth % 8] = (1.0 / ((1.0 - root * root) * slope * slope)) as f32;
        }
        Self { count, points, weights }
    }
}

/// The Legendre polynomial of this degree at `x`, and its slope.
fn legendre(degree: usize, x: f64) -> (f64, f64) {
    let (mut value, mut before) = (1.0, 0.0);
    for n in (1..=degree).map(|n| n as f64) {
        (value, before) = (((2.0 * n - 1.0) * x * value - (n - 1.0) * before) / n, value);
    }
    (value, degree as f64 * (x * value - before) / (x * x - 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polynomials_are_integrated_exactly() {
        for count in [1, 2, 7, 8, 9, 60] {
            let Quadrature { points, weights, .. } = Quadrature::new(count);
            for degree in 0..2 * count as i32 {
                let terms = points.as_flattened().iter().zip(weights.as_flattened());
                let integral: f32 = terms.map(|(point, weight)| weight * point.powi(degree)).sum();
                assert!((integral - 1.0 / (degree + 1) as f32).abs() < 1e-6, "{count}, {degree}");
            }
        }
    }
}
