//! Classification and regression behind one interface.
//!
//! Both are scored alike. A *channel* is the weight of one class, or weight times value. Its
//! *residual* is the amount left of a split minus the amount expected from the weight there. The
//! fall in Gini impurity, or in variance, is the squared residuals over the product of the weights.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};

use super::items::Items;
use super::label;
use super::totals::Totals;
use crate::ensemble::{Leaves, MAX_CLASSES};
use crate::{Result, ensure};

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
