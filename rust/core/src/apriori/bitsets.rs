//! Vertical bitsets: for each item, the baskets that hold it.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

/// Words in one vector register. Every bitset is a whole number of these blocks.
const LANES: usize = 4;
type Block = [u64; LANES];

pub struct Bitsets {
    /// The item of each column.
    pub names: Vec<u32>,
    /// Words in a column.
    pub width: usize,
    words: Vec<u64>,
}

impl Bitsets {
    pub fn zeros(names: Vec<u32>, n_baskets: usize) -> Self {
        let width = Self::width_for(n_baskets);
        Self { words: vec![0; width * names.len()], names, width }
    }

    /// Leaves a spare bit, so that [`Self::restrict`] can always write the word after a full one.
    pub fn width_for(n_baskets: usize) -> usize {
        (n_baskets / 64 + 1).next_multiple_of(LANES)
    }

    pub fn column(&self, column: u32) -> &[u64] {
        &self.words[column as usize * self.width..][..self.width]
    }

    pub fn columns_mut(&mut self) -> impl Iterator<Item = &mut [u64]> {
        self.words.chunks_exact_mut(self.width)
    }

    /// The columns of `extensions`, which are numbered anew, over only the `count` baskets of
    /// `cover`.
    pub fn restrict(&self, extensions: &mut [[u32; 2]], cover: &[u64], count: u32) -> Self {
        let renumbered = (0..).zip(extensions).map(|(new, [old, _])| std::mem::replace(old, new));
        let columns: Vec<_> = renumbered.collect();
        let names = columns.iter().map(|&column| self.names[column as usize]).collect();
        let mut restricted = Self::zeros(names, count as usize);
        dispatch!(Level::new(), simd => pack(simd, self, &columns, cover, &mut restricted));
        restricted
    }
}

pub fn count_ones(words: &[u64]) -> u32 {
    dispatch!(Level::new(), _ => words.iter().map(|word| u64::from(word.count_ones())).sum::<u64>())
        as u32
}

#[simd]
pub fn intersect<S: Simd>(_simd: S, left: &[u64], right: &[u64], out: &mut [u64]) {
    let pairs = left.as_chunks::<LANES>().0.iter().zip(right.as_chunks::<LANES>().0);
    for (out, (left, right)) in out.as_chunks_mut::<LANES>().0.iter_mut().zip(pairs) {
        *out = std::array::from_fn(|lane| left[lane] & right[lane]);
    }
}

/// Those of `siblings` that at least `min_count` baskets of `cover` hold, with their new counts.
#[simd]
pub fn count_within<S: Simd>(
    _simd: S,
    bitsets: &Bitsets,
    cover: &[u64],
    siblings: &[[u32; 2]],
    min_count: u32,
    frequent: &mut Vec<[u32; 2]>,
) {
    #[inline(always)]
    fn count(words: &[u64], cover: &[u64], siblings: &[[u32; 2]], counted: &mut [[u32; 2]]) {
        for (counted, &[column, _]) in counted.iter_mut().zip(siblings) {
            let bits = &words[column as usize * cover.len()..][..cover.len()];
            let ones = cover.iter().zip(bits).map(|(a, b)| u64::from((a & b).count_ones()));
            *counted = [column, ones.sum::<u64>() as u32];
        }
    }
    frequent.resize(siblings.len(), [0; 2]);
    let (words, counted) = (&bitsets.words[..], &mut frequent[..]);
    // Sparse data has short bitsets, which a loop of unknown length handles slowly.
    match cover.len() {
        4 => count(words, &cover[..4], siblings, counted),
        8 => count(words, &cover[..8], siblings, counted),
        12 => count(words, &cover[..12], siblings, counted),
        _ => count(words, cover, siblings, counted),
    }
    // About half of the candidates are frequent, so a branch on that would often be wrong.
    let mut kept = 0;
    for nth in 0..counted.len() {
        let extension = counted[nth];
        counted[kept] = extension;
        kept += usize::from(extension[1] >= min_count);
    }
    frequent.truncate(kept);
}

/// Moves the bits under `cover` to the front of each column. This is `pext` in six shifts whose
/// masks all columns share; the instruction itself is slow or absent on many processors.
#[simd]
fn pack<S: Simd>(_simd: S, source: &Bitsets, columns: &[u32], cover: &[u64], out: &mut Bitsets) {
    let cover = cover.as_chunks::<LANES>().0;
    let mut plans = Vec::with_capacity(cover.len());
    for mask in cover {
        plans.push(shift_masks(*mask));
    }
    for (&column, out) in columns.iter().zip(out.columns_mut()) {
        let blocks = source.column(column).as_chunks::<LANES>().0;
        let (mut position, mut pending) = (0, 0u64);
        for ((block, mask), plan) in blocks.iter().zip(cover).zip(&plans) {
            let mut bits: Block = std::array::from_fn(|lane| block[lane] & mask[lane]);
            for (step, movers) in plan.iter().enumerate() {
                for lane in 0..LANES {
                    let moving = bits[lane] & movers[lane];
                    bits[lane] = (bits[lane] ^ moving) | (moving >> (1 << step));
                }
            }
            for lane in 0..LANES {
                let (used, added) = (position % 64, mask[lane].count_ones() as usize);
                pending |= bits[lane] << used;
                out[position / 64] = pending;
                let overflow = bits[lane] >> 1 >> (63 - used);
                pending = std::hint::select_unpredictable(used + added >= 64, overflow, pending);
                position += added;
            }
        }
        out[position / 64] = pending;
    }
}

/// For each step, the bits that move right by `1 << step`: those for which that bit is set in
/// the number of zeros of `mask` below them.
#[inline(always)]
fn shift_masks(mut mask: Block) -> [Block; 6] {
    let mut zeros = mask.map(|word| !word << 1);
    let mut plan = [[0; LANES]; 6];
    for (step, movers) in plan.iter_mut().enumerate() {
        for lane in 0..LANES {
            let odd = (0..6).fold(zeros[lane], |parity, span| parity ^ (parity << (1 << span)));
            movers[lane] = odd & mask[lane];
            mask[lane] = (mask[lane] ^ movers[lane]) | (movers[lane] >> (1 << step));
            zeros[lane] &= !odd;
        }
    }
    plan
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Bitsets {
        fn insert(&mut self, column: usize, basket: usize) {
            self.words[column * self.width + basket / 64] |= 1 << (basket % 64);
        }
    }

    #[test]
    fn restrict_keeps_the_covered_baskets_in_order() {
        let held = |basket: usize| basket * basket % 7 < 3;
        for step in [1, 2, 3, 70] {
            let covered: Vec<_> = (0..1000).filter(|b| b % step == 0 || b % 11 == 0).collect();
            let mut source = Bitsets::zeros(vec![5, 6], 1000);
            (0..1000).filter(|&b| held(b)).for_each(|basket| source.insert(0, basket));
            covered.iter().for_each(|&basket| source.insert(1, basket));
            let mut expected = Bitsets::zeros(vec![5], covered.len());
            (0..covered.len()).filter(|&i| held(covered[i])).for_each(|i| expected.insert(0, i));
            assert_eq!(
                source.restrict(&mut [[0, 0]], source.column(1), covered.len() as u32).words,
                expected.words
            );
        }
    }
}
