//! A tree as flat arrays, and the way of a row through it.

use rayon::prelude::*;

use crate::matrix::Matrix;
use crate::ranges::Coder;
use crate::{Result, ensure};

/// The `column` of a leaf, and the `cut` of a split on categories.
pub const NONE: i32 = -1;
/// The keys of the branches at a cut.
pub const UP_TO_CUT: u16 = 0;
pub const ABOVE_CUT: u16 = 1;
pub const MISSING: u16 = 2;
/// Rows that go down the tree together.
const BLOCK: usize = 256;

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
        MISSING
    } else if i32::from(code) > cut {
        ABOVE_CUT
    } else {
        UP_TO_CUT
    }
}

/// The position of `key` among rising `keys`. Where all the lower keys occur, that is itself.
#[inline(always)]
pub fn place_of(key: u16, keys: &[u16]) -> Option<usize> {
    match keys.get(usize::from(key)) {
        Some(&found) if found == key => Some(usize::from(key)),
        _ => keys.binary_search(&key).ok(),
    }
}

impl Tree<'_> {
    /// The node at which each row stops: a leaf, or a node with no branch for the row's value.
    ///
    /// # Errors
    /// If the arrays are not a tree over these columns.
    pub fn apply(&self, table: Matrix<f64>, coders: &[Coder], parallel: bool) -> Result<Vec<u32>> {
        ensure!(coders.len() == table.width, "there are codes for {} columns", coders.len());
        ensure!(self.is_valid(table.width), "The tree is damaged; fit the model again.");
        let step = |row: usize, node: usize| {
            let column = usize::try_from(self.columns[node]).ok()?;
            let (value, coder) = (table.get(row, column), &coders[column]);
            let key = match (usize::try_from(self.cuts[node]), coder.cuts) {
                (Ok(cut), Some(cuts)) => {
                    let above = cuts.get(cut).is_some_and(|&cut| value >= cut);
                    u16::from(above) * ABOVE_CUT + u16::from(value.is_nan()) * MISSING
                }
                _ => coder.code(value),
            };
            let edges = self.edges(node);
            let nth = place_of(key, &self.edge_keys[edges.clone()])?;
            Some(self.edge_children[edges.start + nth])
        };
        // Rows take turns, so that one's loads need not wait for another's.
        let walk = |(block, nodes): (usize, &mut [u32])| {
            let mut moving: Vec<usize> = (0..nodes.len()).collect();
            while !moving.is_empty() {
                let mut kept = 0;
                for place in 0..moving.len() {
                    let nth = moving[place];
                    if let Some(child) = step(block * BLOCK + nth, nodes[nth] as usize) {
                        (nodes[nth], moving[kept]) = (child, nth);
                        kept += usize::from(self.columns[child as usize] != NONE);
                    }
                }
                moving.truncate(kept);
            }
        };
        let mut nodes = vec![0; table.rows];
        if parallel {
            nodes.par_chunks_mut(BLOCK).enumerate().for_each(walk);
        } else {
            nodes.chunks_mut(BLOCK).enumerate().for_each(walk);
        }
        Ok(nodes)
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
