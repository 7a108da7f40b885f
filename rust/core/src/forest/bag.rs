//! Bootstrap samples, which draw whole units: a row with all its slices, a group with all its rows.

use super::target::LIGHTEST;
use super::{Draws, Training};
use crate::{Result, ensure};

/// The rows that one tree was grown on.
pub struct Bag(Vec<u64>);

impl Bag {
    pub(super) fn of(weights: &[f32]) -> Self {
        let word = |weights: &[f32]| {
            weights.iter().rev().fold(0, |word, &weight| word << 1 | u64::from(weight > 0.0))
        };
        Self(weights.chunks(64).map(word).collect())
    }

    #[inline(always)]
    pub fn holds(&self, row: usize) -> bool {
        self.0.get(row / 64).is_some_and(|word| word >> (row % 64) & 1 == 1)
    }
}

pub(super) struct Units {
    /// Scaled by a power of two to a mean near 1, which keeps whole numbers exact.
    weights: Vec<f32>,
    /// Units are numbered among those that have any weight.
    unit_of_row: Vec<u32>,
    count: usize,
    draws: Option<usize>,
}

impl Units {
    pub fn new(training: &Training, rows: usize, bootstrap: Option<f64>) -> Result<Self> {
        let mut weights = training.weights.map_or_else(|| vec![1.0; rows], <[f32]>::to_vec);
        ensure!(
            weights.len() == rows
                && weights.iter().all(|weight| weight.is_finite() && *weight >= 0.0)
                && weights.iter().any(|&weight| weight > 0.0),
            "weights must be {rows} finite numbers, none negative and not all zero"
        );
        ensure!(
            training.groups.is_none_or(|groups| {
                groups.len() == rows && groups.iter().all(|&group| (group as usize) < rows)
            }),
            "groups must be {rows} numbers below {rows}"
        );
        ensure!(
            bootstrap.is_none_or(|share| share > 0.0 && share <= 1000.0),
            "a bag's share of the rows must be above 0 and at most 1000"
        );
        let used = weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
        let total: f64 = weights.iter().map(|&weight| f64::from(weight)).sum();
        let scale = (used / total).log2().round().exp2();
        let (mut numbers, mut unit_of_row, mut count) = (vec![u32::MAX; rows], vec![0; rows], 0);
        for (row, weight) in weights.iter_mut().enumerate() {
            *weight = (f64::from(*weight) * scale) as f32;
            if *weight < LIGHTEST {
                *weight = 0.0;
                continue;
            }
            let number = &mut numbers[training.groups.map_or(row, |groups| groups[row] as usize)];
            if *number == u32::MAX {
                (*number, count) = (count as u32, count + 1);
            }
            unit_of_row[row] = *number;
        }
        let draws = bootstrap.map(|share| ((share * count as f64).round() as usize).max(1));
        Ok(Self { weights, unit_of_row, count, draws })
    }

    /// Each row's weight in a new bag.
    pub fn draw(&self, draws: &mut Draws) -> Vec<f32> {
        let Some(size) = self.draws else { return self.weights.clone() };
        let mut times = vec![0u16; self.count];
        for _ in 0..size {
            let times = &mut times[draws.below(self.count)];
            *times = times.saturating_add(1);
        }
        let rows = self.weights.iter().zip(&self.unit_of_row);
        rows.map(|(weight, &unit)| weight * f32::from(times[unit as usize])).collect()
    }
}
