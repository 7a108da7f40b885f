//! The splits near a tree's root, tried on a whole block at once with one bit for each slice.
//!
//! The places where slices leave these splits, the *exits*, are numbered from left to right. For
//! each exit we find the set of slices that leave there or further right. A split whose exits run
//! from `first` to before `end`, and whose right side starts at `middle`, gives
//!
//! ```text
//! set[middle] = set[end] | (set[first] & goes right)
//! ```
//!
//! A slice's exit is the number of sets that hold it, less one.

use fearless_simd::prelude::*;
use fearless_simd::{i8x32, mask8x32, u8x32, u16x32, u32x8};

use super::block::{BLOCK, Column};
use super::leaves::Leaves;
use super::tree::{Split, Test, Tree};

/// The sets fill a first-level cache. The last is the empty one, beyond every exit.
const SET_BITS: u32 = 10;
const SETS: usize = 1 << SET_BITS;
const EMPTY: u32 = SETS as u32 - 1;
/// Steps come in groups of eight. A tree with no more splits than this needs no walk.
const MAX_STEPS: usize = SETS - 8;
/// Trying a split on a whole block costs about as much as one slice's step in a walk. So the top
/// of a larger tree has the splits that one slice in this many meets.
const TOP_SHARE: f32 = 200.0;
/// Up to this many values are picked by byte shuffles.
pub const FEW_EXITS: usize = 32;

/// A set of a block's slices. Bit `k` of byte `j` stands for slice `32 k + j`.
pub type Set<S> = u8x32<S>;

/// One split as `first`, `middle`, `end` and its test, all of which one load fetches.
#[derive(Clone, Copy)]
pub struct Step(u64);

impl Step {
    fn new(first: u32, middle: u32, end: u32, test: Test) -> Self {
        Self(
            u64::from(first | middle << SET_BITS | end << (2 * SET_BITS)) | u64::from(test.0) << 32,
        )
    }

    /// Replaces the test by its number in a batch.
    pub fn number_test(&mut self, number: impl FnOnce(Test) -> u16) {
        self.0 = u64::from(self.0 as u32) | u64::from(number(Test((self.0 >> 32) as u32))) << 32;
    }

    #[inline(always)]
    fn fields(self) -> [usize; 4] {
        let set = |nth: u32| (self.0 >> (nth * SET_BITS)) as usize % SETS;
        [set(0), set(1), set(2), (self.0 >> 32) as usize]
    }
}

pub struct Top {
    /// Level by level, so that a step seldom waits for the one before.
    pub steps: Vec<Step>,
    /// The child at each exit.
    pub exits: Vec<i32>,
    /// Whether every exit is a leaf.
    pub is_whole: bool,
    /// If they are few leaves of one value each: the first byte of each value, then the second...
    pub value_bytes: Option<Box<[[u8; FEW_EXITS]; 4]>>,
}

impl Top {
    /// The top, whose tests are yet to be numbered.
    pub fn new(tree: &Tree, leaves: Leaves) -> Self {
        let splits = &tree.splits[..];
        let chosen = choose(tree);
        let widths = exits_below(splits, &chosen);
        let (mut firsts, mut depths) = (vec![0; widths.len()], vec![0u8; widths.len()]);
        let mut exits = vec![0; chosen.len() + 1];
        let step = |&at: &usize| {
            let Split { test, children } = splits[at];
            let [left, right] = [place(splits, children[0]), place(splits, children[1])];
            let (first, depth) = (firsts[at], depths[at].saturating_add(1));
            let (middle, end) = (first + widths[left], first + widths[at]);
            (firsts[left], firsts[right]) = (first, middle);
            (depths[left], depths[right]) = (depth, depth);
            // A child that is in the top comes later, and puts its own children here.
            [exits[first as usize], exits[middle as usize]] = children;
            (depth, Step::new(first, middle, if end < widths[0] { end } else { EMPTY }, test))
        };
        let mut steps: Vec<_> = chosen.iter().map(step).collect();
        radsort::sort_by_key(&mut steps, |&(depth, _)| depth);
        // Spare steps empty the sets beyond the last exit.
        let spare = widths[0]..=chosen.len().next_multiple_of(8) as u32;
        let spare = spare.map(|middle| Step::new(EMPTY, middle, EMPTY, splits[0].test));
        let steps = steps.into_iter().map(|(_, step)| step).chain(spare).collect();
        let is_whole = chosen.len() == splits.len();
        let has_few_values = is_whole && leaves.stride() == 1 && exits.len() <= FEW_EXITS;
        let value_bytes = has_few_values.then(|| value_bytes(tree, &exits));
        Self { steps, exits, is_whole, value_bytes }
    }
}

/// The splits of the top, parents first.
fn choose(tree: &Tree) -> Vec<usize> {
    let splits = &tree.splits[..];
    let mut chosen: Vec<_> = (0..splits.len()).collect();
    if chosen.len() <= MAX_STEPS {
        return chosen;
    }
    // The covers of the leaves below a split, or else their number, tell how many slices meet it.
    let mut met = vec![0.0; splits.len() + 1];
    for (at, split) in splits.iter().enumerate().rev() {
        let covers = tree.covers.get(at).unwrap_or(&[1.0; 2]);
        for (child, &cover) in split.children.into_iter().zip(covers) {
            met[at] += met[place(splits, child)] + f32::from(child < 0) * cover;
        }
    }
    let (least, mut count) = (met[0] / TOP_SHARE, 0);
    for (at, &met) in met[..splits.len()].iter().enumerate() {
        chosen[count] = at;
        count += usize::from(met >= least);
    }
    chosen.truncate(count.min(MAX_STEPS));
    chosen
}

/// For each child's [`place`], the number of exits below it, or 1 if it is one.
fn exits_below(splits: &[Split], chosen: &[usize]) -> Vec<u32> {
    let mut counts = vec![1; splits.len() + 1];
    for &at in chosen.iter().rev() {
        let [left, right] = splits[at].children;
        counts[at] = counts[place(splits, left)] + counts[place(splits, right)];
    }
    counts
}

/// A split's own number. All leaves share a spare place after the splits, which spares a branch.
fn place(splits: &[Split], child: i32) -> usize {
    (child as usize).min(splits.len())
}

fn value_bytes(tree: &Tree, exits: &[i32]) -> Box<[[u8; FEW_EXITS]; 4]> {
    let mut bytes = Box::new([[0; FEW_EXITS]; 4]);
    for (nth, &exit) in exits.iter().enumerate() {
        let value = tree.values[!exit as usize].to_ne_bytes();
        bytes.iter_mut().zip(value).for_each(|(bytes, byte)| bytes[nth] = byte);
    }
    bytes
}

/// Working memory for one block.
pub struct Sets<S: Simd> {
    /// For each test of a batch, the slices that go right.
    right: Vec<Set<S>>,
    by_exit: Box<[Set<S>; SETS]>,
}

impl<S: Simd> Sets<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let mut by_exit = Box::new([Set::splat(simd, 0); SETS]);
        by_exit[0] = Set::splat(simd, u8::MAX);
        Self { right: Vec::new(), by_exit }
    }

    #[inline(always)]
    pub fn run_tests(&mut self, simd: S, tests: &[Test], columns: &[Column]) {
        let none = Set::splat(simd, 0);
        self.right.resize(self.right.len().max(tests.len()), none);
        for (right, test) in self.right.iter_mut().zip(tests) {
            // AVX2 compares bytes as signed, so the shift also moves them down by 128.
            let shift = u8x32::splat(simd, test.shift() + 128);
            let cut = i8x32::splat(simd, (test.cut() ^ 128) as i8);
            let mut set = none;
            for bins in columns[test.feature()].0.as_chunks::<32>().0 {
                let bins: i8x32<S> = (u8x32::from_slice(simd, bins) + shift).bitcast();
                set = shift_in(set, bins.simd_gt(cut));
            }
            *right = set;
        }
    }

    /// For each bit of an exit's number, from the lowest, the slices whose exit has it.
    #[inline(always)]
    pub fn exit_bits(&mut self, simd: S, top: &Top) -> [Set<S>; 10] {
        let (sets, right) = (&mut *self.by_exit, &self.right[..]);
        for &group in top.steps.as_chunks::<8>().0 {
            // The group is loaded first, for the reason given at `load_then_store`.
            for step in group {
                let [first, middle, end, test] = step.fields();
                sets[middle] = sets[end] | (sets[first] & right[test]);
            }
        }
        // Bit `b` of a count flips at each multiple of `2^b`. First each set goes to the highest
        // bit that it flips, and then the higher bits pass their flips on to the lower ones.
        let none = Set::splat(simd, 0);
        let (mut low, mut high) = ([none; 3], [none; 7]);
        let groups = sets[1..=top.steps.len()].as_chunks::<8>().0;
        for (number, &[a, b, c, d, e, f, g, h]) in (1u32..).zip(groups) {
            low = [low[0] ^ a ^ c ^ e ^ g, low[1] ^ b ^ f, low[2] ^ d];
            high[number.trailing_zeros() as usize] ^= h;
        }
        let (mut bits, mut flips) = ([none; 10], none);
        for bit in (0..10).rev() {
            flips ^= if bit < 3 { low[bit] } else { high[bit - 3] };
            bits[bit] = flips;
        }
        bits
    }
}

/// Moves each byte's bits down, and sets the top one where `chosen`. The lowest must be clear.
#[inline(always)]
fn shift_in<S: Simd>(set: Set<S>, chosen: mask8x32<S>) -> Set<S> {
    // That is the rounded mean with all ones or none, for which CPUs have one instruction.
    let mut bytes = set.to_array();
    for (byte, ones) in bytes.iter_mut().zip(chosen.to_vector().cast_unsigned().to_array()) {
        *byte = ((u16::from(*byte) + u16::from(ones) + 1) >> 1) as u8;
    }
    Set::load_array(set.simd, bytes)
}

/// A byte for each slice, in their order, from the sets of up to eight of its bits.
#[inline(always)]
pub fn as_bytes<S: Simd>(bits: &[Set<S>]) -> [u8x32<S>; BLOCK / 32] {
    let mut rows = [u32x8::splat(bits[0].simd, 0); 8];
    for (row, bits) in rows.iter_mut().zip(bits) {
        *row = bits.bitcast();
    }
    // Eight rows of eight bits are transposed by swapping ever larger squares.
    swap_squares::<S, 1>(&mut rows, 0x5555_5555);
    swap_squares::<S, 2>(&mut rows, 0x3333_3333);
    swap_squares::<S, 4>(&mut rows, 0x0F0F_0F0F);
    let mut bytes = [bits[0]; 8];
    for (bytes, row) in bytes.iter_mut().zip(rows) {
        *bytes = row.bitcast();
    }
    bytes
}

#[inline(always)]
fn swap_squares<S: Simd, const SIDE: usize>(rows: &mut [u32x8<S>; 8], mask: u32) {
    for pair in 0..4 {
        let upper = pair / SIDE * 2 * SIDE + pair % SIDE;
        let differences = ((rows[upper] >> SIDE as u32) ^ rows[upper + SIDE]) & mask;
        rows[upper + SIDE] ^= differences;
        rows[upper] ^= differences << SIDE as u32;
    }
}

/// Each slice's exit, from the result of [`Sets::exit_bits`].
#[inline(always)]
pub fn exit_numbers<S: Simd>(bits: &[Set<S>; 10]) -> [u16; BLOCK] {
    let mut numbers = [0; BLOCK];
    let bytes = as_bytes(&bits[..8]).into_iter().zip(as_bytes(&bits[8..]));
    for (numbers, (low, high)) in numbers.as_chunks_mut::<32>().0.iter_mut().zip(bytes) {
        let (first, second) = low.interleave(high);
        first.combine(second).bitcast::<u16x32<S>>().store_slice(numbers);
    }
    numbers
}
