//! The way of a block's slices from the top of a tree to its leaves.
//!
//! Each pass moves all that are still under way down one level, so no load waits for another and
//! no branch depends on the data.

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, mask32x8};

use super::block::{BLOCK, Column};
use super::tree::Tree;
use crate::load_then_store;

/// Slices, each with the child that it has reached. A whole vector may be written past the last.
struct List {
    slices: [i32; BLOCK + 8],
    children: [i32; BLOCK + 8],
}

impl List {
    /// Writes the `chosen` lanes from `place` on.
    #[inline(always)]
    fn put<S: Simd>(
        &mut self,
        place: usize,
        [slices, children]: [i32x8<S>; 2],
        chosen: mask32x8<S>,
    ) {
        slices.compress(chosen).store_slice(&mut self.slices[place..][..8]);
        children.compress(chosen).store_slice(&mut self.children[place..][..8]);
    }
}

pub struct Walk {
    moving: List,
    arrived: List,
    count: usize,
}

impl Walk {
    pub fn new() -> Self {
        let list = || List { slices: [0; _], children: [0; _] };
        Self { moving: list(), arrived: list(), count: 0 }
    }

    /// Starts with the first `count` slices.
    #[inline(always)]
    pub fn take_all(&mut self, count: usize) {
        self.moving.slices.iter_mut().zip(0..).for_each(|(slice, number)| *slice = number);
        self.count = count;
    }

    /// Starts with the slices whose row is `wanted`.
    #[inline(always)]
    pub fn take(&mut self, rows: &[usize], wanted: impl Fn(usize) -> bool) {
        let (mut slice, mut count) = (0, 0);
        load_then_store(
            rows,
            |&row| wanted(row),
            |is_wanted| {
                self.moving.slices[count % BLOCK] = slice;
                (slice, count) = (slice + 1, count + usize::from(is_wanted));
            },
        );
        self.count = count;
    }

    /// Each of those slices, with the leaf that it reaches from its `exit`.
    #[inline(always)]
    pub fn finish<S: Simd>(
        &mut self,
        simd: S,
        tree: &Tree,
        columns: &[Column],
        exit: impl Fn(usize) -> i32,
    ) -> impl Iterator<Item = (usize, i32)> {
        let (splits, all) = (&tree.splits[..], self.count);
        self.advance(simd, all, |slice, _| exit(slice));
        while self.count > 0 {
            self.advance(simd, all, |slice, child| {
                let split = &splits[child as u32 as usize];
                let bin = columns[split.test.feature()].0[slice];
                split.children[usize::from(split.test.goes_right(bin))]
            });
        }
        let slices = self.arrived.slices[..all].iter().map(|&slice| slice as usize % BLOCK);
        slices.zip(self.arrived.children.iter().copied())
    }

    /// Moves each slice by `step`, and sets aside those that are then at a leaf.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S, all: usize, step: impl Fn(usize, i32) -> i32) {
        let (moving, count) = (&mut self.moving, self.count);
        for (child, &slice) in moving.children[..count].iter_mut().zip(&moving.slices) {
            *child = step(slice as usize % BLOCK, *child);
        }
        // Spare lanes count as leaves. They arrive last, so the next pass writes over them.
        moving.children[count..][..8].fill(-1);
        let mut kept = 0;
        for seen in (0..count).step_by(8) {
            let slices = i32x8::from_slice(simd, &moving.slices[seen..][..8]);
            let children = i32x8::from_slice(simd, &moving.children[seen..][..8]);
            let at_leaf = children.simd_lt(0);
            self.arrived.put(all - count + seen - kept, [slices, children], at_leaf);
            moving.put(kept, [slices, children], !at_leaf);
            kept += 8 - at_leaf.to_bitmask().count_ones() as usize;
        }
        self.count = kept;
    }
}
