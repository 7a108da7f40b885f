//! Every feature's range in a node, from one pass over its rows.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

use super::node::Range;
use crate::bins::MISSING;
use crate::draws::Draws;
use crate::scan::Windows;

/// Features whose ranges are found together.
const GROUP: usize = 64;
/// On rows wider than this, trying the features one by one is cheaper than finding them all.
pub const WIDE: usize = 128;

#[derive(Clone)]
struct Group {
    lows: [u8; GROUP],
    highs: [u8; GROUP],
    /// Bit sets over a window's span: its own cells, and those that vary in the node.
    in_window: u64,
    varying: u64,
}

pub struct Ranges(Vec<Group>);

impl Ranges {
    pub fn new(windows: &Windows) -> Self {
        let empty = Group { lows: [0; GROUP], highs: [0; GROUP], in_window: 0, varying: 0 };
        let mut groups = vec![empty; windows.span().div_ceil(GROUP)];
        for &cell in &windows.cells {
            groups[cell as usize / GROUP].in_window |= 1 << (cell as usize % GROUP);
        }
        Self(groups)
    }

    /// Surveys the slices at `starts` in `bins`, which lie by row. Returns how many features vary.
    #[inline(always)]
    pub fn find<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        bins: &[u8],
        starts: &[[u32; N]],
    ) -> usize {
        let mut count = 0;
        for (nth, group) in self.0.iter_mut().enumerate() {
            match group.in_window >> 32 {
                0 => group.find::<S, N, 1>(simd, &bins[nth * GROUP..], starts),
                _ => group.find::<S, N, 2>(simd, &bins[nth * GROUP..], starts),
            }
            count += group.varying.count_ones() as usize;
        }
        count
    }

    #[inline(always)]
    pub fn of(&self, feature: u32) -> Range {
        let (group, place) = (&self.0[feature as usize / GROUP], feature as usize % GROUP);
        Range { feature, low: group.lows[place], high: group.highs[place] }
    }

    /// A random one of the `count` features that vary, or else the first feature.
    #[inline(always)]
    pub fn draw(&self, count: usize, draws: &mut Draws) -> u32 {
        let (mut rank, mut first, mut bits) = (draws.below(count) as u32, 0, self.0[0].varying);
        for later in &self.0[1..] {
            let passed =
                (rank.wrapping_sub(bits.count_ones()), first + GROUP as u32, later.varying);
            (rank, first, bits) =
                select_unpredictable(rank >= bits.count_ones(), passed, (rank, first, bits));
        }
        select_unpredictable(count == 0, 0, first + nth_set_bit(bits, rank))
    }

    /// Appends the features that vary.
    #[inline(always)]
    pub fn list(&self, features: &mut Vec<u32>) {
        for (first, group) in (0..).step_by(GROUP).zip(&self.0) {
            let mut bits = group.varying;
            features.extend((0..bits.count_ones()).map(|_| {
                let bit = bits.trailing_zeros();
                bits &= bits - 1;
                first + bit
            }));
        }
    }
}

impl Group {
    /// Surveys the first `32 * HALVES` features.
    #[inline(always)]
    fn find<S: Simd, const N: usize, const HALVES: usize>(
        &mut self,
        simd: S,
        bins: &[u8],
        starts: &[[u32; N]],
    ) {
        let (mut low, mut high) =
            ([u8x32::splat(simd, MISSING); HALVES], [u8x32::splat(simd, 0); HALVES]);
        for starts in starts {
            for &start in starts {
                let row = &bins[start as usize..start as usize + 32 * HALVES];
                for half in 0..HALVES {
                    let part = u8x32::from_slice(simd, &row[32 * half..][..32]);
                    (low[half], high[half]) = (low[half].min(part), high[half].max(part));
                }
            }
        }
        let mut constant = 0;
        for half in 0..HALVES {
            low[half].store_slice(&mut self.lows[32 * half..][..32]);
            high[half].store_slice(&mut self.highs[32 * half..][..32]);
            constant |= low[half].simd_eq(high[half]).to_bitmask() << (32 * half);
        }
        self.varying = self.in_window & !constant;
    }
}

/// The place of the set bit that has `rank` set bits below it.
#[inline(always)]
fn nth_set_bit(mut bits: u64, mut rank: u32) -> u32 {
    let mut start = 0;
    for width in [32, 16, 8] {
        let lower = (bits & ((1 << width) - 1)).count_ones();
        let upper = (bits >> width, rank.wrapping_sub(lower), start + width);
        (bits, rank, start) = select_unpredictable(rank >= lower, upper, (bits, rank, start));
    }
    start + u32::from(SET_BITS[usize::from(bits as u8)][rank as usize % 8])
}

/// The places of each byte's set bits.
const SET_BITS: [[u8; 8]; 256] = {
    let (mut table, mut n) = ([[0; 8]; 256], 0usize);
    while n < 256 * 8 {
        let (byte, place) = (n / 8, n % 8);
        table[byte][(byte & ((1 << place) - 1)).count_ones() as usize] = place as u8;
        n += 1;
    }
    table
};

#[cfg(test)]
mod tests {
    #[test]
    fn nth_set_bit_counts_from_the_lowest() {
        let bits = 1 << 63 | 1 << 32 | 0b1010;
        assert_eq!([0, 1, 2, 3].map(|rank| super::nth_set_bit(bits, rank)), [1, 3, 32, 63]);
    }
}
