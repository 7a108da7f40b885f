//! Classification and regression behind one interface.
//!
//! Both are scored alike. A *channel* is the weight of one class, or weight times value. Its
//! *residual* is the amount left of a split minus the amount expected from the weight there. The
//! fall in Gini impurity, or in variance, is the squared residuals over the product of the weights.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f64x8, u32x8};

use super::items::Items;
use super::label;
use super::lanes::lane_sum;
use crate::ensemble::{Leaves, MAX_CLASSES};
use crate::{Result, ensure};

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

impl Totals {
    pub fn new(leaves: Leaves, entropy: bool) -> Self {
        let (class_weights, channel_of_class) =
            (vec![[0.0; 4]; leaves.pure()], vec![0; MAX_CLASSES]);
        Self { entropy, class_weights, channel_of_class, ..Self::default() }
    }

    #[inline(always)]
    fn add_few_classes<S: Simd, const N: usize>(&mut self, simd: S, items: Items) {
        let zero = f32x8::splat(simd, 0.0);
        let mut sums = [zero; N];
        for (nth, labels) in items.labels.iter().enumerate() {
            let classes = u32x8::load_array_ref(simd, labels) & label::CLASS_MASK;
            let weights = items.weights(simd, nth);
            for (class, sum) in sums.iter_mut().enumerate() {
                *sum += classes.simd_eq(class as u32).select(weights, zero);
            }
        }
        let (mut classes, mut weights, mut count) = ([0; N], [0.0; N], 0);
        for (class, sum) in sums.into_iter().enumerate() {
            let weight = lane_sum(sum);
            (classes[count % N], weights[count % N]) = (class as u32, weight);
            self.channel_of_class[class] = count as u16;
            self.weight += weight;
            count += usize::from(weight > 0.0);
        }
        self.classes.extend(classes);
        self.shares.extend(weights);
        self.classes.truncate(count);
        self.shares.truncate(count);
    }

    #[inline(always)]
    fn add_many_classes(&mut self, items: Items) {
        // Four sums a class, so that an addition need not wait for the one before.
        let class_weights = &mut self.class_weights[..];
        let mut seen = 0u64;
        for (turn, (_, label)) in items.iter().enumerate() {
            class_weights[label::class(label)][turn % 4] += label::weight(label);
            seen |= 1 << (label % 64);
        }
        while seen != 0 {
            let mut class = seen.trailing_zeros() as usize;
            while class < class_weights.len() {
                let [a, b, c, d] = std::mem::take(&mut class_weights[class]);
                let weight = (a + b) + (c + d);
                if weight > 0.0 {
                    self.channel_of_class[class] = self.classes.len() as u16;
                    self.classes.push(class as u32);
                    self.shares.push(weight);
                    self.weight += weight;
                }
                class += 64;
            }
            seen &= seen - 1;
        }
    }
}

pub trait Target: Sync {
    /// Whether an item has a value beside its label.
    const HAS_VALUES: bool;
    /// The `(channel, amount)` pairs that one item adds to a cell.
    type Deposit: IntoIterator<Item = (usize, f32)> + Copy;

    fn leaves(&self) -> Leaves;
    /// Each row's class, or the bits of its value.
    fn bits(&self) -> &[u32];
    /// The place in a leaf that an item adds to, and its value there.
    fn vote(items: &Items, position: usize) -> (usize, f32);
    fn add_up<S: Simd>(&self, simd: S, items: Items, totals: &mut Totals);

    fn deposits(items: &Items, totals: &Totals) -> impl Iterator<Item = Self::Deposit>;
    fn cell_weight<S: Simd>(cell: impl Fn(usize) -> f32x8<S>, channels: usize) -> f32x8<S>;

    /// What a sort key carries about the item at `position`.
    fn payload(label: u32, position: usize) -> u32;
    fn key_amount<S: Simd>(
        keys: u32x8<S>,
        weight: f32x8<S>,
        channel: usize,
        items: &Items,
        totals: &Totals,
    ) -> f32x8<S>;
}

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
    const HAS_VALUES: bool = false;
    type Deposit = [(usize, f32); 1];

    fn leaves(&self) -> Leaves {
        Leaves::Shares(self.count)
    }

    #[inline(always)]
    fn bits(&self) -> &[u32] {
        self.codes
    }

    #[inline(always)]
    fn vote(items: &Items, position: usize) -> (usize, f32) {
        (label::class(items.label(position)), 1.0)
    }

    #[inline(always)]
    fn add_up<S: Simd>(&self, simd: S, items: Items, totals: &mut Totals) {
        totals.classes.clear();
        totals.shares.clear();
        totals.weight = 0.0;
        match self.count {
            ..=2 => totals.add_few_classes::<S, 2>(simd, items),
            3..=4 => totals.add_few_classes::<S, 4>(simd, items),
            5..=8 => totals.add_few_classes::<S, 8>(simd, items),
            _ => totals.add_many_classes(items),
        }
        totals.channels = totals.classes.len();
        // Two classes have opposite residuals, so one of them tells all.
        if totals.channels == 2 && !totals.entropy {
            totals.shares.pop();
        }
        totals.shares.iter_mut().for_each(|share| *share /= totals.weight);
    }

    #[inline(always)]
    fn deposits(items: &Items, totals: &Totals) -> impl Iterator<Item = Self::Deposit> {
        let channels = &totals.channel_of_class[..MAX_CLASSES];
        let deposit = |&label| [(usize::from(channels[label::class(label)]), label::weight(label))];
        items.labels.as_flattened().iter().map(deposit)
    }

    #[inline(always)]
    fn cell_weight<S: Simd>(cell: impl Fn(usize) -> f32x8<S>, channels: usize) -> f32x8<S> {
        let mut weight = cell(0);
        for class in 1..channels {
            weight += cell(class);
        }
        weight
    }

    #[inline(always)]
    fn payload(label: u32, _: usize) -> u32 {
        label
    }

    #[inline(always)]
    fn key_amount<S: Simd>(
        keys: u32x8<S>,
        weight: f32x8<S>,
        channel: usize,
        _: &Items,
        totals: &Totals,
    ) -> f32x8<S> {
        let of_class = (keys & label::CLASS_MASK).simd_eq(totals.classes[channel]);
        of_class.select(weight, f32x8::splat(keys.simd, 0.0))
    }
}

/// A cell is the weighted distance from the node's mean, then the weight.
pub struct Regression(Vec<u32>);

impl Regression {
    pub fn new(values: &[f32], rows: usize) -> Result<Self> {
        ensure!(
            values.len() == rows && values.iter().all(|value| value.abs() <= 1e9),
            "the target must be {rows} numbers, scaled to at most 1e9"
        );
        // Adding zero turns -0.0 into 0.0, so that equal values have equal bits.
        Ok(Self(values.iter().map(|value| (value + 0.0).to_bits()).collect()))
    }
}

impl Target for Regression {
    const HAS_VALUES: bool = true;
    type Deposit = [(usize, f32); 2];

    fn leaves(&self) -> Leaves {
        Leaves::Values(1)
    }

    #[inline(always)]
    fn bits(&self) -> &[u32] {
        &self.0
    }

    #[inline(always)]
    fn vote(items: &Items, position: usize) -> (usize, f32) {
        (0, items.value(position))
    }

    #[inline(always)]
    fn add_up<S: Simd>(&self, simd: S, items: Items, totals: &mut Totals) {
        let (mut weights, mut sums) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
        for (nth, values) in items.values.iter().enumerate() {
            let values = u32x8::load_array_ref(simd, values).bitcast();
            let (own, values) = (widened(items.weights(simd, nth)), widened(values));
            (weights, sums) = (weights + own, sums + own * values);
        }
        let (weight, sum): (f64, f64) =
            (weights.to_array().iter().sum(), sums.to_array().iter().sum());
        let mean = sum / weight;
        (totals.weight, totals.mean, totals.channels) = (weight as f32, mean as f32, 2);
        totals.shares.clear();
        totals.shares.push((mean - f64::from(totals.mean)) as f32);
    }

    #[inline(always)]
    fn deposits(items: &Items, totals: &Totals) -> impl Iterator<Item = Self::Deposit> {
        let mean = totals.mean;
        items.labels.as_flattened().iter().zip(items.values.as_flattened()).map(
            move |(&label, &value)| {
                let weight = label::weight(label);
                [(0, weight * (f32::from_bits(value) - mean)), (1, weight)]
            },
        )
    }

    #[inline(always)]
    fn cell_weight<S: Simd>(cell: impl Fn(usize) -> f32x8<S>, _: usize) -> f32x8<S> {
        cell(1)
    }

    /// The position takes the place of the class.
    #[inline(always)]
    fn payload(label: u32, position: usize) -> u32 {
        label | position as u32
    }

    #[inline(always)]
    fn key_amount<S: Simd>(
        keys: u32x8<S>,
        weight: f32x8<S>,
        _: usize,
        items: &Items,
        totals: &Totals,
    ) -> f32x8<S> {
        let mut values = [0.0; 8];
        for (value, position) in values.iter_mut().zip((keys & label::CLASS_MASK).to_array()) {
            *value = items.value(position as usize);
        }
        weight * (f32x8::load_array(keys.simd, values) - totals.mean)
    }
}

#[inline(always)]
fn widened<S: Simd>(values: f32x8<S>) -> f64x8<S> {
    let (low, high) = values.widen();
    low.combine(high)
}
