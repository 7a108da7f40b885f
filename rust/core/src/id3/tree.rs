//! A tree as flat arrays, and the way of a row through it.

use rayon::prelude::*;

use crate::{Result, ensure};

/// The `column` of a leaf, and the `cut` of a split on categories.
pub const NONE: i32 = -1;
/// The keys of the branches at a cut.
pub const UP_TO_CUT: u16 = 0;
pub const ABOVE_CUT: u16 = 1;
pub const GAP: u16 = 2;

/// Node 0 is the root, and a child comes after its parent. The edges of node `i` are
/// `edge_starts[i]..edge_starts[i + 1]`, by rising key; several may lead to one child.
#[derive(Clone, Copy)]
pub struct Tree<'a> {
    pub columns: &'a [i32],
    pub cuts: &'a [i32],
    pub edge_starts: &'a [u32],
    pub edge_keys: &'a [u16],
    pub edge_children: &'a [u32],
}

/// The arrays of a [`Tree`], and what training saw at each node.
#[derive(Default)]
pub struct Grown {
    pub columns: Vec<i32>,
    pub cuts: Vec<i32>,
    pub edge_starts: Vec<u32>,
    pub edge_keys: Vec<u16>,
    pub edge_children: Vec<u32>,
    pub n_rows: Vec<u32>,
    /// A row of `n_classes` for each node.
    pub class_weights: Vec<f64>,
}

/// The key under which a row with this code leaves a node.
pub fn key(code: u16, cut: i32, n_codes: u32) -> u16 {
    if cut == NONE {
        code
    } else if u32::from(code) + 1 >= n_codes {
        GAP
    } else if i32::from(code) > cut {
        ABOVE_CUT
    } else {
        UP_TO_CUT
    }
}

impl Tree<'_> {
    /// The node at which each row stops: a leaf, or a node with no branch for the row's value.
    /// `codes` holds one column of `n_rows` after another.
    ///
    /// # Errors
    /// If the arrays are not a tree over these columns.
    pub fn apply(&self, codes: &[u16], n_codes: &[u32], n_rows: usize) -> Result<Vec<u32>> {
        ensure!(
            n_rows.checked_mul(n_codes.len()) == Some(codes.len()),
            "the codes are not a table"
        );
        ensure!(self.is_valid(n_codes.len()), "The tree is damaged; fit the model again.");
        let walk = |row: usize| {
            let mut node = 0;
            while let Ok(column) = usize::try_from(self.columns[node]) {
                let key = key(codes[column * n_rows + row], self.cuts[node], n_codes[column]);
                let edges = self.edges(node);
                match self.edge_keys[edges.clone()].binary_search(&key) {
                    Ok(nth) => node = self.edge_children[edges.start + nth] as usize,
                    Err(_) => break,
                }
            }
            node as u32
        };
        Ok((0..n_rows).into_par_iter().with_min_len(1024).map(walk).collect())
    }

    fn edges(&self, node: usize) -> std::ops::Range<usize> {
        self.edge_starts[node] as usize..self.edge_starts[node + 1] as usize
    }

    fn is_valid(&self, width: usize) -> bool {
        let n = self.columns.len();
        let leads_down = |node| {
            let children = &self.edge_children[self.edges(node)];
            children.iter().all(|&child| (node + 1..n).contains(&(child as usize)))
        };
        n > 0
            && self.cuts.len() == n
            && self.edge_starts.len() == n + 1
            && self.edge_starts.is_sorted()
            && self.edge_starts[n] as usize == self.edge_keys.len()
            && self.edge_children.len() == self.edge_keys.len()
            && self.columns.iter().all(|&column| i64::from(column) < width as i64)
            && (0..n).all(leads_down)
    }
}
