//! Growing a tree depth first, whatever chooses its splits.

use std::ops::Range;

use super::rows::Rows;
use super::tree::Tree;
use crate::{Result, Stop};

/// Nodes this large take long enough to be worth a look at the stop token.
const LARGE_NODE: usize = 1000;

pub struct Choice {
    pub feature: usize,
    pub threshold: f64,
    /// None if the node has no missing value there. One then follows the majority.
    pub missing_left: Option<bool>,
}

/// A node with more than one class.
pub struct Node<'a> {
    pub rows: &'a [u32],
    /// The columns that vary in it, in order. A missing value differs from any other.
    pub varying: &'a [u32],
    pub depth: usize,
}

struct Waiting {
    rows: Range<usize>,
    depth: usize,
    /// Where the columns that vary in its parent are listed.
    candidates: Range<usize>,
    /// Its parent, and whether it is the left child.
    parent: Option<(usize, bool)>,
}

/// Splits each node that has more than one class and a column that varies, if `choose` gives a way.
pub fn grow(
    table: Rows,
    mut choose: impl FnMut(Node) -> Option<Choice>,
    stop: &Stop,
) -> Result<Tree> {
    let classes = table.classes;
    let mut tree = Tree { shares: vec![0.0; classes * classes], ..Tree::default() };
    tree.shares.iter_mut().step_by(classes + 1).for_each(|share| *share = 1.0);
    let mut order: Vec<u32> = (0..table.codes.len() as u32).collect();
    let mut columns: Vec<u32> = (0..table.width as u32).collect();
    let mut waiting =
        vec![Waiting { rows: 0..order.len(), depth: 0, candidates: 0..table.width, parent: None }];
    while let Some(Waiting { rows: range, depth, candidates, parent }) = waiting.pop() {
        if range.len() > LARGE_NODE {
            stop.check()?;
        }
        let rows = &mut order[range.clone()];
        let first_class = table.codes[rows[0] as usize];
        let child = if rows.iter().all(|&row| table.codes[row as usize] == first_class) {
            !i64::from(first_class)
        } else {
            list_varying(table, rows, &mut columns, candidates.clone());
            let varying = candidates.end..columns.len();
            let node = Node { rows, varying: &columns[varying.clone()], depth };
            match (!varying.is_empty()).then(|| choose(node)).flatten() {
                None => add_leaf(&mut tree, table, rows),
                Some(choice) => {
                    let left = partition(table, rows, &choice);
                    let split = add_split(&mut tree, &choice, 2 * left > rows.len());
                    let middle = range.start + left;
                    for (rows, is_left) in [(middle..range.end, false), (range.start..middle, true)]
                    {
                        let (candidates, parent) = (varying.clone(), Some((split, is_left)));
                        waiting.push(Waiting { rows, depth: depth + 1, candidates, parent });
                    }
                    split as i64
                }
            }
        };
        match parent {
            Some((split, true)) => tree.left[split] = child,
            Some((split, false)) => tree.right[split] = child,
            None if child < 0 => {
                let any = Choice { feature: 0, threshold: f64::INFINITY, missing_left: None };
                add_split(&mut tree, &any, true);
                (tree.left[0], tree.right[0]) = (child, child);
            }
            None => {}
        }
    }
    Ok(tree)
}

/// Lists those of `columns[candidates]` that vary, straight after them.
fn list_varying(table: Rows, rows: &[u32], columns: &mut Vec<u32>, candidates: Range<usize>) {
    let differ = |a: f64, b: f64| (a != b) & !(a.is_nan() & b.is_nan());
    columns.resize(candidates.end + candidates.len(), 0);
    let (earlier, listed) = columns.split_at_mut(candidates.end);
    let row = |row: u32| &table.values[row as usize * table.width..][..table.width];
    // Two rows settle most columns, with no branch that is hard to predict.
    let (first, last, mut count) = (row(rows[0]), row(rows[rows.len() - 1]), 0);
    let between = &rows[1..rows.len() - 1];
    for &column in &earlier[candidates.start..] {
        let at = column as usize;
        let mut varies = differ(first[at], last[at]);
        if !between.is_empty() && !varies {
            varies = between.iter().any(|&row| differ(first[at], table.get(row, at)));
        }
        listed[count] = column;
        count += usize::from(varies);
    }
    columns.truncate(candidates.end + count);
}

/// Moves the rows that go left to the front, and counts them.
fn partition(table: Rows, rows: &mut [u32], choice: &Choice) -> usize {
    let (missing_left, mut left) = (choice.missing_left == Some(true), 0);
    for place in 0..rows.len() {
        let value = table.get(rows[place], choice.feature);
        rows.swap(place, left);
        left += usize::from((value <= choice.threshold) | (value.is_nan() & missing_left));
    }
    left
}

fn add_split(tree: &mut Tree, choice: &Choice, most_go_left: bool) -> usize {
    tree.features.push(choice.feature as i64);
    tree.thresholds.push(choice.threshold);
    tree.missing_left.push(choice.missing_left.unwrap_or(most_go_left));
    tree.left.push(0);
    tree.right.push(0);
    tree.features.len() - 1
}

fn add_leaf(tree: &mut Tree, table: Rows, rows: &[u32]) -> i64 {
    let first = tree.shares.len();
    tree.shares.resize(first + table.classes, 0.0);
    let shares = &mut tree.shares[first..];
    rows.iter().for_each(|&row| shares[table.codes[row as usize] as usize] += 1.0);
    shares.iter_mut().for_each(|share| *share /= rows.len() as f64);
    !((first / table.classes) as i64)
}
