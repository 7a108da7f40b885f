//! Cutting a grown tree back, by the fall in impurity at each split.
//!
//! No split depends on the order in which nodes are divided, so keeping the best splits of a full
//! tree gives the tree that best-first growth would.

use std::collections::BinaryHeap;

use super::draft::Draft;
use super::settings::Pruning;
use crate::ensemble::{Leaves, Split};

impl Draft {
    /// Prunes the tree, and returns each feature's fall in impurity at the splits that stay.
    pub fn prune(
        &mut self,
        pruning: Pruning,
        entropy: bool,
        leaves: Leaves,
        features: usize,
    ) -> Vec<f32> {
        let mut by_feature = vec![0.0; features];
        if self.splits.is_empty() {
            return by_feature;
        }
        let (decreases, means) = self.decreases(entropy, leaves);
        let kept = self.choose(&decreases, pruning);
        let (width, mut pruned) = (leaves.width(), Self::default());
        let mut numbers = vec![0; kept.len()];
        for (number, at) in (0..).zip((0..kept.len()).filter(|&at| kept[at])) {
            numbers[at] = number;
        }
        let renumber = |child: i32, values: &mut Vec<f32>| {
            let leaf = match usize::try_from(child) {
                Ok(split) if kept[split] => return numbers[split],
                Ok(split) => &means[split * width..],
                Err(_) if (!child as usize) < leaves.pure() => return child,
                Err(_) => &self.values[(!child as usize - leaves.pure()) * width..],
            };
            values.extend(&leaf[..width]);
            !((leaves.pure() + values.len() / width - 1) as i32)
        };
        pruned.root = renumber(0, &mut pruned.values);
        for (at, split) in self.splits.iter().enumerate().filter(|&(at, _)| kept[at]) {
            let children = split.children.map(|child| renumber(child, &mut pruned.values));
            pruned.splits.push(Split { test: split.test, children });
            pruned.covers.push(self.covers[at]);
            by_feature[split.test.feature()] += decreases[at] as f32;
        }
        *self = pruned;
        by_feature
    }

    /// Each split's decrease, and the values that it would hold as a leaf.
    fn decreases(&self, entropy: bool, leaves: Leaves) -> (Vec<f64>, Vec<f32>) {
        let (count, width) = (self.splits.len(), leaves.width());
        let total: f64 = self.covers[0].map(f64::from).iter().sum();
        let (mut decreases, mut means) = (vec![0.0; count], vec![0.0; count * width]);
        for (at, split) in self.splits.iter().enumerate().rev() {
            let weights = self.covers[at].map(f64::from);
            for place in 0..width {
                let sides = split.children.map(|child| match usize::try_from(child) {
                    Ok(split) => f64::from(means[split * width + place]),
                    Err(_) => match (!child as usize).checked_sub(leaves.pure()) {
                        Some(stored) => f64::from(self.values[stored * width + place]),
                        None => f64::from(!child as usize == place),
                    },
                });
                let mean =
                    (weights[0] * sides[0] + weights[1] * sides[1]) / (weights[0] + weights[1]);
                means[at * width + place] = mean as f32;
                for (weight, side) in weights.into_iter().zip(sides) {
                    let distance = match entropy {
                        true if side > 0.0 => side * libm::log2(side / mean),
                        true => 0.0,
                        false => (side - mean) * (side - mean),
                    };
                    decreases[at] += weight / total * distance;
                }
            }
            decreases[at] = f64::max(decreases[at], 0.0);
        }
        (decreases, means)
    }

    /// Whether each split stays. One that stays has a parent that does.
    fn choose(&self, decreases: &[f64], pruning: Pruning) -> Vec<bool> {
        let below = |at: usize| {
            self.splits[at].children.into_iter().filter_map(|child| usize::try_from(child).ok())
        };
        let mut kept = vec![false; decreases.len()];
        // The bits of numbers that are not negative have the numbers' order.
        let mut frontier = BinaryHeap::from([(decreases[0].to_bits(), 0)]);
        for _ in 1..pruning.max_leaves.unwrap_or(usize::MAX) {
            match frontier.pop() {
                Some((_, at)) if decreases[at] >= pruning.min_decrease => {
                    kept[at] = true;
                    frontier.extend(below(at).map(|child| (decreases[child].to_bits(), child)));
                }
                _ => break,
            }
        }
        if pruning.ccp_alpha > 0.0 {
            // What the best subtree at each split gains, after the cost of its further leaves.
            let mut profits = vec![0.0; kept.len()];
            for at in (0..kept.len()).rev().filter(|&at| kept[at]) {
                let of_children: f64 = below(at).map(|child| profits[child]).sum();
                profits[at] = f64::max(decreases[at] - pruning.ccp_alpha + of_children, 0.0);
            }
            kept.fill(false);
            kept[0] = profits[0] > 0.0;
            for at in 0..kept.len() {
                below(at).for_each(|child| kept[child] = kept[at] && profits[child] > 0.0);
            }
        }
        kept
    }
}
