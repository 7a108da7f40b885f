//! A node's weight, and its share in each channel.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f64x8, u32x8};

use super::items::Items;
use super::label;
use super::lanes::lane_sum;
use crate::ensemble::{Leaves, MAX_CLASSES};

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
    /// The class of each channel, and the reverse.
    pub classes: Vec<u32>,
    pub channel_of_class: Vec<u16>,
    class_weights: Vec<[f32; 4]>,
    pub mean: f32,
}

impl Totals {
    pub fn new(leaves: Leaves, entropy: bool) -> Self {
        let (class_weights, channel_of_class) =
            (vec![[0.0; 4]; leaves.pure()], vec![0; MAX_CLASSES]);
        Self { entropy, class_weights, channel_of_class, ..Self::default() }
    }

    #[inline(always)]
    pub fn add_up_classes<S: Simd>(&mut self, simd: S, items: Items) {
        self.classes.clear();
        self.shares.clear();
        self.weight = 0.0;
        match self.class_weights.len() {
            ..=2 => self.add_few_classes::<S, 2>(simd, items),
            3..=4 => self.add_few_classes::<S, 4>(simd, items),
            5..=8 => self.add_few_classes::<S, 8>(simd, items),
            _ => self.add_many_classes(items),
        }
        self.channels = self.classes.len();
        // Two classes have opposite residuals, so one of them tells all.
        if self.channels == 2 && !self.entropy {
            self.shares.pop();
        }
        self.shares.iter_mut().for_each(|share| *share /= self.weight);
    }

    #[inline(always)]
    pub fn add_up_values<S: Simd>(&mut self, simd: S, items: Items) {
        let (mut weights, mut sums) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
        for (nth, values) in items.values.iter().enumerate() {
            let values = u32x8::load_array_ref(simd, values).bitcast();
            let (own, values) = (widened(items.weights(simd, nth)), widened(values));
            (weights, sums) = (weights + own, sums + own * values);
        }
        let (weight, sum): (f64, f64) =
            (weights.to_array().iter().sum(), sums.to_array().iter().sum());
        let mean = sum / weight;
        (self.weight, self.mean, self.channels) = (weight as f32, mean as f32, 2);
        self.shares.clear();
        self.shares.push((mean - f64::from(self.mean)) as f32);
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

#[inline(always)]
fn widened<S: Simd>(values: f32x8<S>) -> f64x8<S> {
    let (low, high) = values.widen();
    low.combine(high)
}
