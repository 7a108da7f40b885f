//! Random and completely random forests on binned rows.
//!
//! Eight features are tried at once, one in each vector lane.

mod bag;
mod best_split;
mod grow;
mod importance;
mod lanes;
mod random_split;
mod table;
mod target;

use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;

pub use bag::Bag;
use bag::Units;
use grow::Grower;
use table::Table;
pub use target::MAX_CLASSES;
use target::{Classes, Numbers, Target};

use crate::bins::MAX_BINS;
use crate::draws::Draws;
use crate::ensemble::Ensemble;
use crate::scan::Windows;
use crate::{Result, Stop, ensure};

/// What is to be predicted, for each row.
#[derive(Clone, Copy)]
pub enum Outcome<'a> {
    Classes { codes: &'a [u32], count: usize },
    Numbers(&'a [f32]),
}

pub struct Training<'a> {
    pub bins: &'a [u8],
    pub windows: &'a Windows,
    /// The value of each bin: one row for each column, or one for them all.
    pub centres: &'a [[f32; MAX_BINS]],
    pub outcome: Outcome<'a>,
    /// A row of weight zero is in no bag.
    pub weights: Option<&'a [f32]>,
    /// Rows with the same number are in or out of a bag together.
    pub groups: Option<&'a [u32]>,
}

pub struct Settings<'a> {
    pub trees: usize,
    /// One random threshold for each feature tried, in place of its best one.
    pub random_thresholds: bool,
    pub max_features: usize,
    pub max_depth: usize,
    pub min_split: usize,
    pub min_leaf: usize,
    /// Draws for each bag, as a share of the groups; without it, every tree has every row.
    pub bootstrap: Option<f64>,
    pub seed: u64,
    /// Uniform numbers that each tree uses before its generator's, to replay a growth exactly.
    pub draws: &'a [f64],
}

pub struct Forest {
    pub ensemble: Ensemble,
    /// Each feature's share of a tree's fall in impurity, averaged over the trees.
    pub importances: Vec<f64>,
    pub bags: Vec<Bag>,
}

/// # Errors
/// If the arrays disagree or a setting is out of range, or on `stop`.
pub fn grow(training: &Training, settings: &Settings, stop: &Stop) -> Result<Forest> {
    let table = Table::new(training, settings)?;
    ensure!(
        settings.trees > 0 && settings.max_features > 0 && settings.min_leaf > 0,
        "a forest needs at least one tree, one feature a split and one row a leaf"
    );
    ensure!(
        settings.draws.iter().all(|draw| (0.0..1.0).contains(draw)),
        "draws must be at least 0 and below 1"
    );
    let units = Units::new(training, table.rows, settings.bootstrap)?;
    match training.outcome {
        Outcome::Classes { codes, count } => {
            let target = Classes::new(codes, count, table.rows)?;
            dispatch!(Level::new(), simd => grow_trees(simd, &table, &target, &units, settings, stop))
        }
        Outcome::Numbers(values) => {
            let target = Numbers::new(values, table.rows)?;
            dispatch!(Level::new(), simd => grow_trees(simd, &table, &target, &units, settings, stop))
        }
    }
}

fn grow_trees<S: Simd, T: Target>(
    simd: S,
    table: &Table,
    target: &T,
    units: &Units,
    settings: &Settings,
    stop: &Stop,
) -> Result<Forest> {
    let grown: Vec<_> = (0..settings.trees)
        .into_par_iter()
        .map_init(
            || Grower::new(simd, table, target, settings),
            |grower, number| {
                stop.check()?;
                let mut draws = Draws::new(settings.seed, number as u64, settings.draws);
                let weights = units.draw(&mut draws);
                Ok((grower.grow(simd, &weights, &mut draws, stop)?, Bag::of(&weights)))
            },
        )
        .collect::<Result<_>>()?;
    let features = table.windows.span();
    let mut importances = vec![0.0; features];
    let (mut trees, mut bags) = (Vec::new(), Vec::new());
    for ((tree, gains), bag) in grown {
        let total = gains.iter().map(|&gain| f64::from(gain)).sum::<f64>().max(f64::MIN_POSITIVE);
        for (importance, gain) in importances.iter_mut().zip(gains) {
            *importance += f64::from(gain) / total / settings.trees as f64;
        }
        trees.push(tree);
        bags.push(bag);
    }
    let ensemble = Ensemble { trees, leaves: target.leaves(), features };
    Ok(Forest { ensemble, importances, bags })
}
