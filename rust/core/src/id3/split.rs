//! The best way to split one node on one column.

use std::f64::consts::LN_2;

use super::tree::{ABOVE_CUT, MISSING, NONE, UP_TO_CUT};
use super::{Criterion, Settings, Table};
use crate::entropy::x_log_x;

/// Columns with up to this many branches compete on their plain gain, as published.
const FREE_BRANCHES: usize = 5;
/// Scores this close are equal but for rounding.
pub const TOLERANCE: f64 = 1e-10;

pub struct Split {
    pub column: usize,
    pub cut: i32,
    /// Each key that occurs, rising, and the number of its branch.
    pub edges: Vec<(u16, u16)>,
    pub gain: f64,
    /// The entropy of the branches' sizes.
    pub spread: f64,
}

/// The rows at a node.
pub struct Node<'a> {
    /// One column after another.
    pub codes: &'a [u16],
    pub labels: &'a [u32],
    /// Empty if every weight is 1.
    pub weights: &'a [f64],
    pub class_weights: &'a [f64],
}

impl Node<'_> {
    pub fn column(&self, column: usize) -> &[u16] {
        &self.codes[column * self.labels.len()..][..self.labels.len()]
    }
}

/// Class weights of some rows, followed by the number of those rows.
type Tally = [f64];

fn add(total: &mut Tally, part: &Tally) {
    total.iter_mut().zip(part).for_each(|(sum, value)| *sum += value);
}

fn n_rows(tally: &Tally) -> usize {
    tally[tally.len() - 1] as usize
}

fn classes(tally: &Tally) -> &[f64] {
    &tally[..tally.len() - 1]
}

/// A thread's working space for scoring columns.
pub struct Splitter<'a> {
    table: &'a Table<'a>,
    settings: &'a Settings,
    /// A tally for each code. All zero between calls.
    histogram: Vec<f64>,
    /// The codes that occur at the node, rising.
    present: Vec<u16>,
    spare: Vec<f64>,
}

impl<'a> Splitter<'a> {
    pub fn new(table: &'a Table, settings: &'a Settings) -> Self {
        Self { table, settings, histogram: Vec::new(), present: Vec::new(), spare: Vec::new() }
    }

    pub fn split(&mut self, node: &Node, column: usize) -> Option<Split> {
        let stride = self.table.n_classes + 1;
        self.count(node, column);
        let mut spare = std::mem::take(&mut self.spare);
        spare.clear();
        spare.resize(2 * stride, 0.0);
        let split = match self.present.len() {
            1 => None,
            _ if self.table.ordered[column] => self.cut(node, column, &mut spare),
            _ => self.fan_out(node, column, &mut spare[..stride]),
        };
        self.spare = spare;
        for &code in &self.present {
            self.histogram[code as usize * stride..][..stride].fill(0.0);
        }
        split
    }

    fn count(&mut self, node: &Node, column: usize) {
        let (codes, n_codes) = (node.column(column), self.table.n_codes[column] as usize);
        let stride = self.table.n_classes + 1;
        if self.histogram.len() < n_codes * stride {
            self.histogram = vec![0.0; n_codes * stride];
        }
        let histogram = &mut self.histogram[..];
        let cells = codes.iter().zip(node.labels).map(|(&c, &l)| (c as usize * stride, l as usize));
        if node.weights.is_empty() {
            cells.for_each(|(first, label)| histogram[first + label] += 1.0);
        } else {
            for ((first, label), weight) in cells.zip(node.weights) {
                histogram[first + label] += weight;
                histogram[first + stride - 1] += 1.0;
            }
        }
        self.present.clear();
        if n_codes <= 2 * codes.len() {
            self.present.extend(0..n_codes as u16);
        } else {
            self.present.extend_from_slice(codes);
            self.present.sort_unstable();
            self.present.dedup();
        }
        self.present.retain(|&code| {
            let tally = &mut histogram[code as usize * stride..][..stride];
            if node.weights.is_empty() {
                tally[stride - 1] = classes(tally).iter().sum();
            }
            tally[stride - 1] > 0.0
        });
    }

    fn tally(&self, code: u16) -> &Tally {
        let stride = self.table.n_classes + 1;
        &self.histogram[code as usize * stride..][..stride]
    }

    /// The impurity of these class weights in bits, times their sum.
    fn impurity(&self, weights: &[f64]) -> f64 {
        let total: f64 = weights.iter().sum();
        match self.settings.criterion {
            Criterion::Taylor if total <= 0.0 => 0.0,
            Criterion::Taylor => {
                (total - weights.iter().map(|w| w * w).sum::<f64>() / total) / LN_2
            }
            _ => x_log_x(total) - weights.iter().map(|&w| x_log_x(w)).sum::<f64>(),
        }
    }

    /// The gain and spread of these branches, or nothing if `penalty` takes all of the gain.
    fn score<'t>(
        &self,
        node: &Node,
        branches: impl Iterator<Item = &'t Tally>,
        penalty: f64,
    ) -> Option<(f64, f64)> {
        let total: f64 = node.class_weights.iter().sum();
        let (mut gain, mut spread) = (self.impurity(node.class_weights) - penalty, x_log_x(total));
        for branch in branches {
            gain -= self.impurity(classes(branch));
            spread -= x_log_x(classes(branch).iter().sum());
        }
        (penalty == 0.0 || gain > 0.0).then_some((gain / total, spread / total))
    }

    /// A branch for each value. Values with too few rows share one, or join the largest.
    fn fan_out(&self, node: &Node, column: usize, pooled: &mut Tally) -> Option<Split> {
        let least = self.settings.min_leaf_rows;
        let rows = |code: u16| n_rows(self.tally(code));
        let codes = self.present.iter().copied();
        codes
            .clone()
            .filter(|&code| rows(code) < least)
            .for_each(|code| add(pooled, self.tally(code)));
        let too_few = (1..least).contains(&n_rows(pooled));
        let host = codes.clone().max_by_key(|&code| rows(code)).filter(|_| too_few);
        host.inspect(|&code| add(pooled, self.tally(code)));
        let stands_alone = |&code: &u16| rows(code) >= least && Some(code) != host;
        let n_alone = codes.clone().filter(stands_alone).count();
        let n_branches = n_alone + usize::from(n_rows(pooled) > 0);
        if n_branches < 2 {
            return None;
        }
        let branches = codes.clone().filter(stands_alone).map(|code| self.tally(code));
        let penalty = self.chance_penalty(node, n_branches);
        let (gain, spread) = self.score(node, branches.chain([&*pooled]), penalty)?;
        let mut numbers = 0..;
        let branch = |code| stands_alone(&code).then(|| numbers.next()).flatten();
        let branches = codes.clone().map(branch).map(|number| number.unwrap_or(n_alone as u16));
        Some(Split { column, cut: NONE, edges: codes.zip(branches).collect(), gain, spread })
    }

    /// Twice what the branches past the first few gain on random labels, as in Akaike's criterion.
    fn chance_penalty(&self, node: &Node, n_branches: usize) -> f64 {
        if !self.settings.penalize_many_values || n_branches <= FREE_BRANCHES {
            return 0.0;
        }
        let weights = node.class_weights;
        let total: f64 = weights.iter().sum();
        let by_chance = match self.settings.criterion {
            Criterion::Taylor => self.impurity(weights) / total,
            _ => (weights.iter().filter(|&&weight| weight > 0.0).count() - 1) as f64 / (2.0 * LN_2),
        };
        2.0 * (n_branches - FREE_BRANCHES) as f64 * by_chance * total / node.labels.len() as f64
    }

    /// The best cut of an ordered column. Missing values have a branch of their own or, if they are
    /// too few, join the larger side.
    fn cut(&self, node: &Node, column: usize, spare: &mut [f64]) -> Option<Split> {
        let (least, missing_code) =
            (self.settings.min_leaf_rows, self.table.n_codes[column] as u16 - 1);
        let (known, missing) =
            (self.present.strip_suffix(&[missing_code]), self.tally(missing_code));
        let known = known.unwrap_or(&self.present);
        let (low, high) = spare.split_at_mut(missing.len());
        known.iter().for_each(|&code| add(high, self.tally(code)));
        let missing_stand_alone = n_rows(missing) >= least;

        let (mut best, mut candidates) = (None::<(f64, usize)>, 0u32);
        for (nth, &code) in known.iter().enumerate() {
            add(low, self.tally(code));
            high.iter_mut().zip(self.tally(code)).for_each(|(rest, moved)| *rest -= moved);
            // After the last code, the cut tells missing values from known ones.
            let enough_above = n_rows(high) >= least || (n_rows(high) == 0 && missing_stand_alone);
            if n_rows(low) >= least && enough_above {
                candidates += 1;
                let impurity = self.impurity(classes(low)) + self.impurity(classes(high));
                if best.is_none_or(|best| impurity < best.0 - TOLERANCE) {
                    best = Some((impurity, nth));
                }
            }
        }

        let (below, above) = known.split_at(best?.1 + 1);
        for (side, codes) in [(&mut *low, below), (&mut *high, above)] {
            side.fill(0.0);
            codes.iter().for_each(|&code| add(side, self.tally(code)));
        }
        let mut edges = vec![(UP_TO_CUT, 0)];
        edges.extend(above.first().map(|_| (ABOVE_CUT, 1)));
        if missing_stand_alone {
            edges.push((MISSING, edges.len() as u16));
        } else if n_rows(missing) > 0 {
            let joins_high = n_rows(high) > n_rows(low);
            add(if joins_high { high } else { low }, missing);
            edges.push((MISSING, u16::from(joins_high)));
        }
        // Picking the best of several cuts costs the bits that name it (Quinlan, 1996).
        let penalty = self.settings.pruning.map_or(0.0, |_| f64::from(candidates).log2());
        let branches = [&*low, &*high].into_iter().chain(missing_stand_alone.then_some(missing));
        let (gain, spread) = self.score(node, branches, penalty)?;
        let last = i32::from(below[below.len() - 1]);
        let cut = above
            .first()
            .map_or(i32::from(missing_code) - 1, |&next| (last + i32::from(next) - 1) / 2);
        Some(Split { column, cut, edges, gain, spread })
    }
}
