//! A tree whose splits lower the Gini impurity most.

use super::grow::{Choice, Node, grow};
use super::rows::{Rows, between, levels};
use super::tree::Tree;
use super::uniform::Uniform;
use crate::{Result, Stop};

pub struct Limits {
    /// The columns that a split tries, drawn from those that vary.
    pub max_features: usize,
    pub max_depth: usize,
    pub min_leaf: usize,
}

/// # Errors
/// On `stop`.
pub fn gini_tree(table: Rows, limits: &Limits, mut uniform: Uniform, stop: &Stop) -> Result<Tree> {
    let mut ranked: Vec<Option<Ranked>> = (0..table.width).map(|_| None).collect();
    let mut search = Search::new(table.classes, limits.min_leaf.max(1) as u64);
    let mut tried = Vec::new();
    let choose = |node: Node| {
        if node.depth >= limits.max_depth {
            return None;
        }
        node.varying.clone_into(&mut tried);
        if limits.max_features < tried.len() {
            for taken in 0..limits.max_features {
                let pick = taken + uniform.below(tried.len() - taken);
                tried.swap(taken, pick);
            }
            tried.truncate(limits.max_features);
        }
        search.start(node.rows.iter().map(|&row| table.codes[row as usize]));
        for feature in tried.iter().map(|&feature| feature as usize) {
            let column = ranked[feature].get_or_insert_with(|| Ranked::new(table, feature));
            search.try_column(feature, column, node.rows);
        }
        search.best.take()
    };
    grow(table, choose, stop)
}

/// A column as positions among its distinct values. A missing value comes after them all.
struct Ranked {
    levels: Vec<f64>,
    ranks: Vec<u32>,
}

impl Ranked {
    fn new(table: Rows, column: usize) -> Self {
        let levels = levels(table.column(column));
        let rank = |value: f64| levels.partition_point(|&level| (level < value) | value.is_nan());
        Self { ranks: table.column(column).map(|value| rank(value) as u32).collect(), levels }
    }
}

/// Rows of one rank and class.
#[derive(Clone, Copy, Default)]
struct Group {
    rank: u32,
    class: u32,
    rows: u32,
}

/// The rows on one side of a split.
#[derive(Default)]
struct Side {
    counts: Vec<u64>,
    rows: u64,
    squared_counts: u64,
}

impl Side {
    #[inline(always)]
    fn reset(&mut self, to: &Self) {
        self.counts.clone_from(&to.counts);
        (self.rows, self.squared_counts) = (to.rows, to.squared_counts);
    }

    #[inline(always)]
    fn add(&mut self, class: u32, rows: u64) {
        let count = &mut self.counts[class as usize];
        self.squared_counts += rows * (2 * *count + rows);
        (*count, self.rows) = (*count + rows, self.rows + rows);
    }

    #[inline(always)]
    fn remove(&mut self, class: u32, rows: u64) {
        let count = &mut self.counts[class as usize];
        (*count, self.rows) = (*count - rows, self.rows - rows);
        self.squared_counts -= rows * (2 * *count + rows);
    }

    /// The number of rows, less that number times their Gini impurity.
    #[inline(always)]
    fn purity(&self) -> f64 {
        self.squared_counts as i64 as f64 / self.rows as i64 as f64
    }
}

/// The search for one node's split. Of equally good ones, the first is kept.
#[derive(Default)]
struct Search {
    min_leaf: u64,
    /// The class of each of the node's rows.
    codes: Vec<u32>,
    empty: Side,
    whole: Side,
    left: Side,
    right: Side,
    keys: Vec<u64>,
    histogram: Vec<u32>,
    groups: Vec<Group>,
    best: Option<Choice>,
    best_purity: f64,
}

impl Search {
    fn new(classes: usize, min_leaf: u64) -> Self {
        let empty = Side { counts: vec![0; classes], ..Side::default() };
        Self { min_leaf, empty, ..Self::default() }
    }

    fn start(&mut self, codes: impl Iterator<Item = u32>) {
        self.codes.clear();
        self.codes.extend(codes);
        self.whole.reset(&self.empty);
        self.codes.iter().for_each(|&class| self.whole.add(class, 1));
        self.best_purity = 0.0;
    }

    fn try_column(&mut self, feature: usize, column: &Ranked, rows: &[u32]) {
        self.list_groups(column, rows);
        let levels = &column.levels;
        let known = self.groups.partition_point(|group| (group.rank as usize) < levels.len());
        let (known, missing) = self.groups.split_at(known);
        let ways: &[_] = if missing.is_empty() { &[None] } else { &[Some(false), Some(true)] };
        for &missing_left in ways {
            self.left.reset(&self.empty);
            self.right.reset(&self.whole);
            if missing_left == Some(true) {
                for group in missing {
                    self.left.add(group.class, group.rows.into());
                    self.right.remove(group.class, group.rows.into());
                }
            }
            for (nth, group) in known.iter().enumerate() {
                self.left.add(group.class, group.rows.into());
                self.right.remove(group.class, group.rows.into());
                let next = known.get(nth + 1).map(|next| next.rank);
                if next == Some(group.rank) || self.left.rows.min(self.right.rows) < self.min_leaf {
                    continue;
                }
                let purity = self.left.purity() + self.right.purity();
                if purity > self.best_purity {
                    let level = levels[group.rank as usize];
                    let threshold =
                        next.map_or(f64::INFINITY, |next| between(level, levels[next as usize]));
                    self.best_purity = purity;
                    self.best = Some(Choice { feature, threshold, missing_left });
                }
            }
        }
    }

    /// Puts the rows in order of rank: by counting if that takes few cells, or else by sorting.
    fn list_groups(&mut self, column: &Ranked, rows: &[u32]) {
        let classes = self.empty.counts.len();
        let cells = (column.levels.len() + 1) * classes;
        let pairs = rows.iter().map(|&row| column.ranks[row as usize]).zip(&self.codes);
        self.groups.clear();
        if cells > 8 * rows.len() {
            self.keys.clear();
            self.keys.extend(pairs.map(|(rank, &class)| u64::from(rank) << 32 | u64::from(class)));
            self.keys.sort_unstable();
            let group = |&key: &u64| Group { rank: (key >> 32) as u32, class: key as u32, rows: 1 };
            return self.groups.extend(self.keys.iter().map(group));
        }
        self.histogram.clear();
        self.histogram.resize(cells, 0);
        pairs.for_each(|(rank, &class)| {
            self.histogram[rank as usize * classes + class as usize] += 1
        });
        self.groups.resize(cells.min(rows.len()) + 1, Group::default());
        let mut count = 0;
        for (rank, cells) in (0..).zip(self.histogram.chunks_exact(classes)) {
            for (class, &rows) in (0..).zip(cells) {
                self.groups[count] = Group { rank, class, rows };
                count += usize::from(rows > 0);
            }
        }
        self.groups.truncate(count);
    }
}
