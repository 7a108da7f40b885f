//! Classification and regression behind one interface.
//!
//! Both are scored alike. A *channel* is the weight of one class, or weight times value. Its
//! *residual* is the amount left of a split minus the amount expected from the weight there. The
//! fall in Gini impurity, or in variance, is the squared residuals over the product of the weights.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};

use crate::ensemble::{Leaves, MAX_CLASSES};
use crate::{Result, ensure, load_then_store};

const CLASS_BITS: u32 = MAX_CLASSES.ilog2();
const CLASS_MASK: u32 = MAX_CLASSES as u32 - 1;
/// The low bits of a sort key, below the bin.
pub const PAYLOAD_MASK: u32 = (1 << 24) - 1;
/// The weights that a label's five bits of exponent can hold. Any other counts as the nearest.
pub const LIGHTEST: f32 = 1.0 / 65_536.0;
const HEAVIEST: f32 = 60_000.0;

/// A slice in a bag: where its bins start, and its target and weight.
#[derive(Clone, Copy, Default)]
pub struct Item<L> {
    pub start: u32,
    pub label: L,
}

/// What one node holds.
#[derive(Default)]
pub struct Totals {
    /// How splits are judged, which is the same throughout a tree.
    pub entropy: bool,
    pub min_side_weight: f32,
    pub weight: f32,
    /// The channels of a histogram cell.
    pub channels: usize,
    /// For each channel that is scored, its amount for a unit of weight.
    pub shares: Vec<f32>,
    classes: Vec<u32>,
    channel_of_class: Vec<u16>,
    class_weights: Vec<[f32; 4]>,
    mean: f32,
}

pub trait Target: Sync {
    type Label: Copy + Default + Send;
    /// The `(channel, amount)` pairs that one item adds to a cell.
    type Deposit: IntoIterator<Item = (usize, f32)> + Copy;

    fn leaves(&self) -> Leaves;
    fn label(&self, row: usize, weight: f32) -> Self::Label;
    fn weight(label: Self::Label) -> f32;
    /// The place in a leaf that an item adds to, and its value there.
    fn vote(label: Self::Label) -> (usize, f32);
    fn same_target(a: Self::Label, b: Self::Label) -> bool;
    fn add_up(&self, items: &[Item<Self::Label>], totals: &mut Totals);

    fn deposit(label: Self::Label, totals: &Totals) -> Self::Deposit;
    fn cell_weight<S: Simd>(cell: &[f32x8<S>]) -> f32x8<S>;

    /// What a sort key carries about the item at `position`.
    fn payload(label: Self::Label, position: usize) -> u32;
    fn key_weight<S: Simd>(keys: u32x8<S>, items: &[Item<Self::Label>]) -> f32x8<S>;
    fn key_amount<S: Simd>(
        keys: u32x8<S>,
        weight: f32x8<S>,
        channel: usize,
        items: &[Item<Self::Label>],
        totals: &Totals,
    ) -> f32x8<S>;
}

/// A label is 24 bits: the class, under a weight with 5 bits of exponent and 9 of fraction.
pub struct Classification<'a> {
    codes: &'a [u32],
    count: usize,
}

impl<'a> Classification<'a> {
    pub fn new(codes: &'a [u32], count: usize, rows: usize) -> Result<Self> {
        ensure!(
            codes.len() == rows
                && count <= MAX_CLASSES
                && codes.iter().all(|&code| (code as usize) < count),
            "classes must be {rows} codes below {}",
            count.min(MAX_CLASSES)
        );
        Ok(Self { codes, count })
    }
}

impl Target for Classification<'_> {
    type Label = u32;
    type Deposit = [(usize, f32); 1];

    fn leaves(&self) -> Leaves {
        Leaves::Shares(self.count)
    }

    #[inline(always)]
    fn label(&self, row: usize, weight: f32) -> u32 {
        let bits = weight.clamp(LIGHTEST, HEAVIEST).to_bits() - LIGHTEST.to_bits();
        ((bits >> 4) + (1 << (CLASS_BITS - 1))) & !CLASS_MASK | self.codes[row]
    }

    #[inline(always)]
    fn weight(label: u32) -> f32 {
        f32::from_bits(((label & !CLASS_MASK) << 4) + LIGHTEST.to_bits())
    }

    #[inline(always)]
    fn vote(label: u32) -> (usize, f32) {
        ((label & CLASS_MASK) as usize, 1.0)
    }

    #[inline(always)]
    fn same_target(a: u32, b: u32) -> bool {
        (a ^ b) & CLASS_MASK == 0
    }

    #[inline(always)]
    fn add_up(&self, items: &[Item<u32>], totals: &mut Totals) {
        if totals.class_weights.is_empty() {
            (totals.class_weights, totals.channel_of_class) =
                (vec![[0.0; 4]; MAX_CLASSES], vec![0; MAX_CLASSES]);
        }
        // Four sums a class, so that an addition need not wait for the one before.
        let class_weights = &mut totals.class_weights[..MAX_CLASSES];
        let (mut seen, mut turn) = (0u64, 0);
        load_then_store(
            items,
            |item| item.label,
            |label| {
                class_weights[Self::vote(label).0][turn % 4] += Self::weight(label);
                (seen, turn) = (seen | 1 << (label % 64), turn + 1);
            },
        );
        totals.classes.clear();
        totals.shares.clear();
        totals.weight = 0.0;
        while seen != 0 {
            let mut class = seen.trailing_zeros() as usize;
            while class < self.count {
                let [a, b, c, d] = std::mem::take(&mut class_weights[class]);
                let weight = (a + b) + (c + d);
                if weight > 0.0 {
                    totals.channel_of_class[class] = totals.classes.len() as u16;
                    totals.classes.push(class as u32);
                    totals.shares.push(weight);
                    totals.weight += weight;
                }
                class += 64;
            }
            seen &= seen - 1;
        }
        totals.channels = totals.classes.len();
        // Two classes have opposite residuals, so one of them tells all.
        if totals.channels == 2 && !totals.entropy {
            totals.shares.pop();
        }
        totals.shares.iter_mut().for_each(|share| *share /= totals.weight);
    }

    #[inline(always)]
    fn deposit(label: u32, totals: &Totals) -> Self::Deposit {
        [(usize::from(totals.channel_of_class[Self::vote(label).0]), Self::weight(label))]
    }

    #[inline(always)]
    fn cell_weight<S: Simd>(cell: &[f32x8<S>]) -> f32x8<S> {
        let mut weight = cell[0];
        for &class in &cell[1..] {
            weight += class;
        }
        weight
    }

    #[inline(always)]
    fn payload(label: u32, _: usize) -> u32 {
        label
    }

    #[inline(always)]
    fn key_weight<S: Simd>(keys: u32x8<S>, _: &[Item<u32>]) -> f32x8<S> {
        (((keys & (PAYLOAD_MASK & !CLASS_MASK)) << 4) + LIGHTEST.to_bits()).bitcast()
    }

    #[inline(always)]
    fn key_amount<S: Simd>(
        keys: u32x8<S>,
        weight: f32x8<S>,
        channel: usize,
        _: &[Item<u32>],
        totals: &Totals,
    ) -> f32x8<S> {
        let of_class = (keys & CLASS_MASK).simd_eq(totals.classes[channel]);
        of_class.select(weight, f32x8::splat(keys.simd, 0.0))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Weighted {
    value: f32,
    weight: f32,
}

/// A cell is the weighted distance from the node's mean, then the weight.
pub struct Regression<'a>(&'a [f32]);

impl<'a> Regression<'a> {
    pub fn new(values: &'a [f32], rows: usize) -> Result<Self> {
        ensure!(
            values.len() == rows && values.iter().all(|value| value.abs() <= 1e9),
            "the target must be {rows} numbers, scaled to at most 1e9"
        );
        Ok(Self(values))
    }
}

impl Target for Regression<'_> {
    type Label = Weighted;
    type Deposit = [(usize, f32); 2];

    fn leaves(&self) -> Leaves {
        Leaves::Values(1)
    }

    #[inline(always)]
    fn label(&self, row: usize, weight: f32) -> Weighted {
        Weighted { value: self.0[row], weight: weight.clamp(LIGHTEST, HEAVIEST) }
    }

    #[inline(always)]
    fn weight(label: Weighted) -> f32 {
        label.weight
    }

    #[inline(always)]
    fn vote(label: Weighted) -> (usize, f32) {
        (0, label.value)
    }

    #[inline(always)]
    fn same_target(a: Weighted, b: Weighted) -> bool {
        a.value == b.value
    }

    #[inline(always)]
    fn add_up(&self, items: &[Item<Weighted>], totals: &mut Totals) {
        let (mut weight, mut sum) = (0.0, 0.0);
        for Item { label, .. } in items {
            weight += f64::from(label.weight);
            sum += f64::from(label.weight) * f64::from(label.value);
        }
        let mean = sum / weight;
        (totals.weight, totals.mean, totals.channels) = (weight as f32, mean as f32, 2);
        totals.shares.clear();
        totals.shares.push((mean - f64::from(totals.mean)) as f32);
    }

    #[inline(always)]
    fn deposit(label: Weighted, totals: &Totals) -> Self::Deposit {
        [(0, label.weight * (label.value - totals.mean)), (1, label.weight)]
    }

    #[inline(always)]
    fn cell_weight<S: Simd>(cell: &[f32x8<S>]) -> f32x8<S> {
        cell[1]
    }

    #[inline(always)]
    fn payload(_: Weighted, position: usize) -> u32 {
        position as u32
    }

    #[inline(always)]
    fn key_weight<S: Simd>(keys: u32x8<S>, items: &[Item<Weighted>]) -> f32x8<S> {
        look_up(keys, items, |label| label.weight)
    }

    #[inline(always)]
    fn key_amount<S: Simd>(
        keys: u32x8<S>,
        weight: f32x8<S>,
        _: usize,
        items: &[Item<Weighted>],
        totals: &Totals,
    ) -> f32x8<S> {
        weight * (look_up(keys, items, |label| label.value) - totals.mean)
    }
}

#[inline(always)]
fn look_up<S: Simd>(
    keys: u32x8<S>,
    items: &[Item<Weighted>],
    field: impl Fn(Weighted) -> f32,
) -> f32x8<S> {
    let positions = (keys & PAYLOAD_MASK).to_array();
    let mut values = [0.0; 8];
    for (value, position) in values.iter_mut().zip(positions) {
        *value = field(items[position as usize].label);
    }
    f32x8::load_array(keys.simd, values)
}
