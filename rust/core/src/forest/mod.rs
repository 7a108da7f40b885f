//! Random and completely random forests on binned rows.
//!
//! Eight features are tried at once, one in each vector lane.

mod best_split;
mod bootstrap;
mod draft;
mod gain;
mod grow;
mod importance;
mod items;
mod label;
mod lanes;
mod level;
mod node;
mod partition;
mod prune;
mod random_split;
mod ranges;
mod settings;
mod table;
mod target;
mod totals;

use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;

use bootstrap::Bootstrap;
use grow::Grower;
pub use settings::{Labels, Pruning, Settings, Training};
use table::Table;
use target::{Classification, Regression, Target};

use crate::draws::Draws;
use crate::ensemble::{Bag, Ensemble};
use crate::{Result, Stop};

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
    settings.check(training.labels)?;
    let bootstrap = Bootstrap::new(training, settings)?;
    match training.labels {
        Labels::Classification { codes, classes } => {
            let target = Classification::new(codes, classes, table.rows)?;
            dispatch!(Level::new(), simd => grow_trees(simd, &table, &target, &bootstrap, settings, stop))
        }
        Labels::Regression(values) => {
            let target = Regression::new(values, table.rows)?;
            dispatch!(Level::new(), simd => grow_trees(simd, &table, &target, &bootstrap, settings, stop))
        }
    }
}

/// The bags that [`grow`] draws with the same arguments.
///
/// # Errors
/// If the arrays disagree or a setting is out of range.
pub fn bags(training: &Training, settings: &Settings) -> Result<Vec<Bag>> {
    let bootstrap = Bootstrap::new(training, settings)?;
    let bag = |tree| Bag::of(&bootstrap.draw(&mut stream(settings, tree)));
    Ok((0..settings.trees).into_par_iter().map(bag).collect())
}

fn stream(settings: &Settings, tree: usize) -> Draws {
    Draws::new(settings.seed, (settings.first_tree + tree) as u64)
}

fn grow_trees<S: Simd, T: Target>(
    simd: S,
    table: &Table,
    target: &T,
    bootstrap: &Bootstrap,
    settings: &Settings,
    stop: &Stop,
) -> Result<Forest> {
    // Trees are handed out one by one, so a thread keeps its working memory for all of its own.
    let mut grown: Vec<_> = (0..settings.trees)
        .par_bridge()
        .map_init(
            || Grower::new(simd, table, target, settings, bootstrap.mean_weight),
            |grower, tree| {
                stop.check()?;
                let mut draws = stream(settings, tree);
                let mut weights = bootstrap.draw(&mut draws);
                bootstrap.balance(&mut weights);
                Ok((tree, grower.grow(simd, &weights, &mut draws, stop)?, Bag::of(&weights)))
            },
        )
        .collect::<Result<_>>()?;
    grown.sort_unstable_by_key(|&(tree, ..)| tree);
    let features = table.windows.span();
    let mut importances = vec![0.0; features];
    let (mut trees, mut bags) = (Vec::new(), Vec::new());
    for (_, (tree, gains), bag) in grown {
        let total = gains.iter().map(|&gain| f64::from(gain)).sum::<f64>().max(f64::MIN_POSITIVE);
        for (importance, gain) in importances.iter_mut().zip(gains) {
            *importance += f64::from(gain) / total / settings.trees as f64;
        }
        trees.push(tree);
        bags.push(bag);
    }
    let ensemble = Ensemble::new(trees, target.leaves(), features);
    Ok(Forest { ensemble, importances, bags })
}
