//! Bootstrap samples, which draw whole units: a row with all its slices, a group with all its rows.

use super::label::LIGHTEST;
use super::settings::{Labels, Settings, Training};
use crate::draws::Draws;
use crate::{Result, ensure};

/// The heaviest row gets at most this weight, so that a label still holds it when drawn 14 times.
const TOP_WEIGHT: f64 = 4096.0;

pub struct Bootstrap<'a> {
    /// Scaled by a power of two, which keeps whole numbers exact.
    weights: Vec<f32>,
    /// The mean of those that are not zero.
    pub mean_weight: f32,
    /// Units are numbered among those that have any weight.
    unit_of_row: Vec<u32>,
    units: usize,
    draws: Option<usize>,
    /// The rows' classes and their number, if each bag is to be balanced.
    classes: Option<(&'a [u32], usize)>,
}

impl<'a> Bootstrap<'a> {
    pub fn new(training: &Training<'a>, settings: &Settings) -> Result<Self> {
        let rows = training.windows.rows_in(training.bins)?;
        let given = training.weights.map_or_else(|| vec![1.0; rows], <[f64]>::to_vec);
        ensure!(
            given.len() == rows
                && given.iter().all(|weight| weight.is_finite() && *weight >= 0.0)
                && given.iter().any(|&weight| weight > 0.0),
            "weights must be {rows} finite numbers, none negative and not all zero"
        );
        ensure!(
            training.groups.is_none_or(|groups| {
                groups.len() == rows && groups.iter().all(|&group| (group as usize) < rows)
            }),
            "groups must be {rows} numbers below {rows}"
        );
        ensure!(
            settings.bootstrap.is_none_or(|share| share > 0.0 && share <= 1000.0),
            "a bag's share of the rows must be above 0 and at most 1000"
        );
        let top = TOP_WEIGHT / settings.bootstrap.unwrap_or(1.0).max(1.0);
        let heaviest = given.iter().copied().fold(0.0, f64::max);
        let exponent = (libm::log2(top) - libm::log2(heaviest)).floor() as i32;
        let (mut weights, mut unit_of_row) = (vec![0.0; rows], vec![0; rows]);
        let (mut numbers, mut units) = (vec![u32::MAX; rows], 0);
        let (mut total, mut counted) = (0.0, 0.0);
        for (row, &weight) in given.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
            weights[row] = (libm::scalbn(weight, exponent) as f32).max(LIGHTEST);
            (total, counted) = (total + f64::from(weights[row]), counted + 1.0);
            let number = &mut numbers[training.groups.map_or(row, |groups| groups[row] as usize)];
            if *number == u32::MAX {
                (*number, units) = (units as u32, units + 1);
            }
            unit_of_row[row] = *number;
        }
        let draws =
            settings.bootstrap.map(|share| ((share * units as f64).round() as usize).max(1));
        let classes = match training.labels {
            Labels::Classification { codes, classes } if settings.balance_bags => {
                Some((codes, classes))
            }
            _ => None,
        };
        Ok(Self {
            weights,
            mean_weight: (total / counted) as f32,
            unit_of_row,
            units,
            draws,
            classes,
        })
    }

    /// Each row's weight in a new bag.
    pub fn draw(&self, draws: &mut Draws) -> Vec<f32> {
        let Some(size) = self.draws else { return self.weights.clone() };
        let mut times = vec![0u16; self.units];
        for _ in 0..size {
            let times = &mut times[draws.below(self.units)];
            *times = times.saturating_add(1);
        }
        let rows = self.weights.iter().zip(&self.unit_of_row);
        rows.map(|(weight, &unit)| weight * f32::from(times[unit as usize])).collect()
    }

    /// If wanted, gives each class in a bag the same weight. Their total stays.
    pub fn balance(&self, weights: &mut [f32]) {
        let Some((codes, classes)) = self.classes else { return };
        let mut totals = vec![0.0; classes];
        for (&weight, &code) in weights.iter().zip(codes) {
            totals[code as usize] += f64::from(weight);
        }
        let present = totals.iter().filter(|&&total| total > 0.0).count();
        let each = totals.iter().sum::<f64>() / present as f64;
        for (weight, &code) in weights.iter_mut().zip(codes).filter(|(weight, _)| **weight > 0.0) {
            *weight = (f64::from(*weight) * each / totals[code as usize]) as f32;
        }
    }
}
