//! The way of some blocks' slices from the top of a tree to its leaves.
//!
//! Each pass moves all that are still under way down one level, so no branch depends on the data.
//! It fetches all their splits and then all their bins, so that no load waits for another.

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, mask32x8, u32x8};

use super::block::{BLOCK, Column};
use super::tree::{Test, Tree};
use crate::load_then_store;

/// The slices that walk together. The last passes move only a few, and take as long for any number.
pub const WALKERS: usize = 8 * BLOCK;
/// A whole vector may be written past the last.
const ROOM: usize = WALKERS + 8;

/// Slices, each with the child that it has reached.
struct List {
    slices: [i32; ROOM],
    children: [i32; ROOM],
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
        let place = place.min(WALKERS);
        slices.compress(chosen).store_slice(&mut self.slices[place..][..8]);
        children.compress(chosen).store_slice(&mut self.children[place..][..8]);
    }
}

pub struct Walk {
    moving: List,
    arrived: List,
    count: usize,
    /// For each moving slice: its split's test and children, and its bin in that test's feature.
    tests: [u32; ROOM],
    sides: [[i32; 2]; ROOM],
    bins: [u32; ROOM],
}

impl Walk {
    pub fn new() -> Self {
        let list = || List { slices: [0; _], children: [0; _] };
        let (tests, sides, bins) = ([0; _], [[0; 2]; _], [0; _]);
        Self { moving: list(), arrived: list(), count: 0, tests, sides, bins }
    }

    /// Starts with the first `count` slices.
    #[inline(always)]
    pub fn take_all(&mut self, count: usize) {
        self.moving.slices[..count].iter_mut().zip(0..).for_each(|(slice, number)| *slice = number);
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
                self.moving.slices[count % WALKERS] = slice;
                (slice, count) = (slice + 1, count + usize::from(is_wanted));
            },
        );
        self.count = count;
    }

    /// Each of those slices, with the leaf that it reaches from its `exit`.
    ///
    /// `columns` holds so many `features` for each block.
    #[inline(always)]
    pub fn finish<S: Simd>(
        &mut self,
        simd: S,
        tree: &Tree,
        columns: &[Column],
        features: usize,
        exit: impl Fn(usize) -> i32,
    ) -> impl Iterator<Item = (usize, i32)> {
        let (moving, all) = (&mut self.moving, self.count);
        for (child, &slice) in moving.children[..all].iter_mut().zip(&moving.slices) {
            *child = exit(slice as usize % WALKERS);
        }
        self.set_leaves_aside(simd, all);
        while self.count > 0 {
            self.advance(simd, tree, columns, features);
            self.set_leaves_aside(simd, all);
        }
        let slices = self.arrived.slices[..all].iter().map(|&slice| slice as usize % WALKERS);
        slices.zip(self.arrived.children.iter().copied())
    }

    /// Moves each slice down by one split.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S, tree: &Tree, columns: &[Column], features: usize) {
        let (vectors, splits) = (self.count.div_ceil(8), &tree.splits[..]);
        // Spare lanes take the first slice through the root.
        self.moving.slices[self.count..][..8].fill(0);
        self.moving.children[self.count..][..8].fill(0);
        let slices = &self.moving.slices.as_chunks::<8>().0[..vectors];
        let children = &mut self.moving.children.as_chunks_mut::<8>().0[..vectors];
        let tests = &mut self.tests.as_chunks_mut::<8>().0[..vectors];
        let sides = &mut self.sides.as_chunks_mut::<8>().0[..vectors];
        let bins = &mut self.bins.as_chunks_mut::<8>().0[..vectors];
        for nth in 0..vectors {
            for lane in 0..8 {
                let split = splits[children[nth][lane] as u32 as usize];
                (tests[nth][lane], sides[nth][lane]) = (split.test.0, split.children);
            }
        }
        for nth in 0..vectors {
            let slices = i32x8::load_array_ref(simd, &slices[nth]).cast_unsigned();
            let feature = Test::features(u32x8::load_array_ref(simd, &tests[nth]));
            let column = (slices >> BLOCK.ilog2()) * features as u32 + feature;
            (column << BLOCK.ilog2() | slices & (BLOCK as u32 - 1)).store_slice(&mut bins[nth]);
        }
        for bins in &mut *bins {
            for bin in bins {
                *bin = u32::from(columns[*bin as usize / BLOCK].0[*bin as usize % BLOCK]);
            }
        }
        for nth in 0..vectors {
            let tests = u32x8::load_array_ref(simd, &tests[nth]);
            let goes_right = Test::go_right(tests, u32x8::load_array_ref(simd, &bins[nth]));
            let (low, high) = sides[nth].as_flattened().split_at(8);
            let (left, right) =
                i32x8::from_slice(simd, low).deinterleave(i32x8::from_slice(simd, high));
            goes_right.select(right, left).store_slice(&mut children[nth]);
        }
    }

    /// Moves the slices that are at a leaf to those of `all` that have arrived.
    #[inline(always)]
    fn set_leaves_aside<S: Simd>(&mut self, simd: S, all: usize) {
        let (moving, count) = (&mut self.moving, self.count);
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
