//! Going down and up every edge of a tree, without recursion, as a tree may be very deep.

use crate::ensemble::tree::Split;

/// One side of a split.
#[derive(Clone, Copy)]
pub struct Edge {
    pub split: usize,
    pub side: usize,
}

#[derive(Clone, Copy)]
pub enum Move {
    Down(Edge),
    Up(Edge),
}

/// The moves of a depth-first walk, left side first.
pub struct Tour<'a> {
    splits: &'a [Split],
    above: Vec<Edge>,
    next: Option<Move>,
}

impl<'a> Tour<'a> {
    pub fn new(splits: &'a [Split]) -> Self {
        Self { splits, above: Vec::new(), next: Some(Move::Down(Edge { split: 0, side: 0 })) }
    }
}

impl Iterator for Tour<'_> {
    type Item = Move;

    #[inline(always)]
    fn next(&mut self) -> Option<Move> {
        let current = self.next?;
        self.next = match current {
            Move::Down(edge) => {
                match usize::try_from(self.splits[edge.split].children[edge.side]) {
                    Ok(split) => {
                        self.above.push(edge);
                        Some(Move::Down(Edge { split, side: 0 }))
                    }
                    Err(_) => Some(Move::Up(edge)),
                }
            }
            Move::Up(Edge { split, side: 0 }) => Some(Move::Down(Edge { split, side: 1 })),
            Move::Up(_) => self.above.pop().map(Move::Up),
        };
        Some(current)
    }
}

/// The share of a split's cover that takes this edge. A split that no row reached is even.
#[inline(always)]
pub fn share(covers: &[[f32; 2]], edge: Edge) -> f64 {
    let sides = covers[edge.split].map(f64::from);
    let total = sides[0] + sides[1];
    if total > 0.0 { sides[edge.side] / total } else { 0.5 }
}
