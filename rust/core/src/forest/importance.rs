//! The fall in impurity at each split, found from the leaves up, with no pass over the rows.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

/// A stack of finished subtrees, each as its weight and its weighted votes.
pub struct Importance<S: Simd> {
    /// By feature, in lanes that are added up at the end.
    gains: Vec<f32x8<S>>,
    weights: Vec<f32>,
    votes: Vec<f32x8<S>>,
    vectors: usize,
}

impl<S: Simd> Importance<S> {
    pub fn new(leaf_width: usize) -> Self {
        let vectors = leaf_width.div_ceil(8);
        Self { gains: Vec::new(), weights: Vec::new(), votes: Vec::new(), vectors }
    }

    pub fn reset(&mut self, simd: S, features: usize) {
        self.gains.clear();
        self.gains.resize(features, f32x8::splat(simd, 0.0));
        self.weights.clear();
        self.votes.clear();
    }

    /// Adds a leaf whose whole weight votes `value` at one place.
    #[inline(always)]
    pub fn push_pure(&mut self, simd: S, weight: f32, (place, value): (usize, f32)) {
        self.weights.push(weight);
        let (votes, zero) = (f32x8::splat(simd, weight * value), f32x8::splat(simd, 0.0));
        let lanes = fearless_simd::u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        for first in 0..self.vectors as u32 {
            self.votes.push((lanes + 8 * first).simd_eq(place as u32).select(votes, zero));
        }
    }

    /// Adds a leaf with these mean votes.
    #[inline(always)]
    pub fn push_mixed(&mut self, simd: S, weight: f32, means: &[f32]) {
        self.weights.push(weight);
        for means in means.chunks(8) {
            let mut padded = [0.0; 8];
            padded.iter_mut().zip(means).for_each(|(to, mean)| *to = mean * weight);
            self.votes.push(f32x8::load_array(simd, padded));
        }
    }

    /// Joins the last two subtrees under a split on `feature`, and returns their weights.
    #[inline(always)]
    pub fn join(&mut self, simd: S, feature: usize) -> [f32; 2] {
        let [.., left, right] = self.weights[..] else { return [0.0; 2] };
        let last = self.votes.len() - self.vectors;
        let (earlier, right_votes) = self.votes.split_at_mut(last);
        let mut squares = f32x8::splat(simd, 0.0);
        for (votes, &other) in earlier[last - self.vectors..].iter_mut().zip(&*right_votes) {
            let apart = (*votes * right - other * left) * (1.0 / (left + right));
            squares += apart * apart;
            *votes += other;
        }
        self.gains[feature] += squares * ((left + right) / (left * right));
        self.votes.truncate(last);
        self.weights.truncate(self.weights.len() - 2);
        self.weights.push(left + right);
        [left, right]
    }

    pub fn by_feature(&self) -> Vec<f32> {
        // Added in a fixed order, which `reduce_sum` does not promise across CPUs.
        self.gains.iter().map(|lanes| lanes.to_array().iter().sum()).collect()
    }
}
