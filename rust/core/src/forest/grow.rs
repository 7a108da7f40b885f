//! Growing one tree, depth first.

use std::hint::select_unpredictable;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::best_split::BestSplit;
use super::importance::Importance;
use super::node::Node;
use super::prune::Draft;
use super::random_split::{RandomSplit, Range};
use super::settings::Settings;
use super::table::Table;
use super::target::{Item, Target, Totals};
use crate::draws::Draws;
use crate::ensemble::{Split, Test, Tree};
use crate::{Result, Stop, load_then_store};

/// Nodes this large take long enough to be worth a look at the stop token.
const LARGE_NODE: usize = 20_000;

/// A split whose subtrees are not both grown yet.
struct Open {
    split: usize,
    /// Where its right child's items lie. Empty once that child is under way.
    right: std::ops::Range<usize>,
}

/// One thread's working memory.
pub struct Grower<'a, S: Simd, T: Target> {
    table: &'a Table<'a>,
    target: &'a T,
    settings: &'a Settings,
    /// A split moves its items to the same places in the other buffer.
    buffers: [Vec<Item<T::Label>>; 2],
    gathered: Vec<u8>,
    totals: Totals,
    best: BestSplit<S>,
    random: RandomSplit<S>,
    importance: Importance<S>,
    draft: Draft,
    /// The weight of an average row, in which covers are counted.
    mean_weight: f32,
}

impl<'a, S: Simd, T: Target> Grower<'a, S, T> {
    pub fn new(
        simd: S,
        table: &'a Table,
        target: &'a T,
        settings: &'a Settings,
        mean_weight: f32,
    ) -> Self {
        Self {
            table,
            target,
            settings,
            buffers: Default::default(),
            gathered: Vec::new(),
            totals: Totals::default(),
            best: BestSplit::new(simd),
            random: RandomSplit::new(simd, table.windows),
            importance: Importance::new(target.leaves().width()),
            draft: Draft::default(),
            mean_weight,
        }
    }

    /// A tree for the rows that have weight, and each feature's fall in impurity.
    #[simd]
    pub fn grow(
        &mut self,
        simd: S,
        weights: &[f32],
        draws: &mut Draws,
        stop: &Stop,
    ) -> Result<(Tree, Vec<f32>)> {
        self.importance.reset(simd, self.table.windows.span());
        let mut range = 0..self.fill(weights);
        let mut path: Vec<Open> = Vec::new();
        // Subtrees are grown from left to right, and the items before this have starts by row.
        let mut by_row = if self.table.is_large(range.len()) { 0 } else { range.end };
        loop {
            if range.len() > LARGE_NODE {
                stop.check()?;
            }
            if range.start >= by_row && !self.table.is_large(range.len()) {
                let items = &mut self.buffers[path.len() % 2][range.clone()];
                self.table.gather(items, &mut self.gathered);
                by_row = range.end;
            }
            let mut child = match self.try_split(simd, range.clone(), path.len(), draws) {
                Ok((test, middle)) => {
                    path.push(Open { split: self.draft.splits.len(), right: middle..range.end });
                    self.draft.splits.push(Split { test, children: [0; 2] });
                    self.draft.covers.push([0.0; 2]);
                    range.end = middle;
                    continue;
                }
                Err(leaf) => !(leaf as i32),
            };
            loop {
                let Some(open) = path.last_mut() else { return Ok(self.finish(child, weights)) };
                let split = &mut self.draft.splits[open.split];
                if !open.right.is_empty() {
                    split.children[0] = child;
                    range = std::mem::take(&mut open.right);
                    break;
                }
                split.children[1] = child;
                self.draft.covers[open.split] = self.importance.join(simd, split.test.feature());
                child = open.split as i32;
                path.pop();
            }
        }
    }

    /// Lists the slices in the bag, and returns their number.
    fn fill(&mut self, weights: &[f32]) -> usize {
        let windows = self.table.windows;
        self.draft.splits.clear();
        self.draft.values.clear();
        self.draft.covers.clear();
        self.gathered.clear();
        self.totals.entropy = self.settings.entropy;
        if self.settings.min_leaf_weight > 0.0 {
            let least = self.settings.min_leaf_weight * total_weight(weights, self.table);
            self.totals.min_side_weight = least as f32;
        }
        self.best.reset(&windows.cells);
        for buffer in &mut self.buffers {
            buffer.resize(weights.len() * windows.starts.len(), Item::default());
        }
        let slices = windows.starts.len() * weights.iter().filter(|&&weight| weight > 0.0).count();
        let layout = self.table.layout(slices, &[]);
        let (step, row_step) =
            (layout.step as u32, if layout.by_row() { windows.row_width() } else { 1 });
        let (items, mut count) = (&mut self.buffers[0][..], 0);
        for (row, &weight) in weights.iter().enumerate() {
            let (first, label) = ((row * row_step) as u32, self.target.label(row, weight));
            if let [start] = windows.starts[..] {
                items[count] = Item { start: first + start * step, label };
            } else {
                for (item, start) in items[count..].iter_mut().zip(&windows.starts) {
                    *item = Item { start: first + start * step, label };
                }
            }
            count += windows.starts.len() * usize::from(weight > 0.0);
        }
        count
    }

    /// Divides the node and returns its test and where its right side starts, or else its leaf.
    #[inline(always)]
    fn try_split(
        &mut self,
        simd: S,
        range: std::ops::Range<usize>,
        depth: usize,
        draws: &mut Draws,
    ) -> std::result::Result<(Test, usize), usize> {
        let [even, odd] = &mut self.buffers;
        let (from, to) = if depth.is_multiple_of(2) { (even, odd) } else { (odd, even) };
        let (items, sides) = (&from[range.clone()], &mut to[range.clone()]);
        let (table, settings, leaves) = (self.table, self.settings, self.target.leaves());
        if let Some(weight) = weight_if_pure::<T>(items) {
            let (class, value) = T::vote(items[0].label);
            self.importance.push_pure(simd, weight, (class, value));
            if leaves.pure() > 0 {
                return Err(class);
            }
            self.draft.values.push(value);
            return Err(self.draft.values.len() - 1);
        }
        let least = settings.min_split.max(settings.min_leaf.saturating_mul(2));
        if depth < settings.depth_limit() && items.len() >= least {
            let is_free = settings.min_leaf == 1 && settings.min_leaf_weight == 0.0;
            // Every split of two slices is as good as any other.
            let is_pair = is_free && items.len() == 2;
            let unscored =
                is_pair || (is_free && settings.random_thresholds && settings.max_features == 1);
            if !unscored {
                self.target.add_up(items, &mut self.totals);
            }
            let layout = table.layout(items.len(), &self.gathered);
            let node = Node::<T> { table, layout, settings, items, totals: &self.totals };
            let found = match settings.random_thresholds {
                true if unscored => self.random.draw_one(simd, &node, draws),
                true => self.random.best_of_several(simd, &node, draws),
                false if is_pair => {
                    self.random.draw_feature(simd, &node, draws).map(Range::halfway)
                }
                false => self.best.find(simd, &node, draws),
            };
            if let Some(mut test) = found {
                let left = partition(&node, test, sides);
                if !table.has_missing(test.feature()) {
                    // If training saw no missing value, one follows the majority.
                    test =
                        Test::new(test.feature() as u32, test.threshold(), 2 * left > items.len());
                }
                return Ok((test, range.start + left));
            }
        }
        let first = self.draft.values.len();
        self.draft.values.resize(first + leaves.width(), 0.0);
        let weight = mean_votes::<T>(items, &mut self.draft.values[first..]);
        self.importance.push_mixed(simd, weight, &self.draft.values[first..]);
        Err(leaves.pure() + first / leaves.width())
    }

    fn finish(&mut self, root: i32, weights: &[f32]) -> (Tree, Vec<f32>) {
        let (settings, leaves, draft) = (self.settings, self.target.leaves(), &mut self.draft);
        draft.root = root;
        let gains = match settings.entropy || settings.pruning.is_wanted() {
            true => {
                draft.prune(settings.pruning, settings.entropy, leaves, self.table.windows.span())
            }
            false => self.importance.by_feature(),
        };
        // The engine wants a root, so a lone leaf gets a split with that leaf on both sides.
        if draft.splits.is_empty() {
            draft.splits.push(Split { test: Test::default(), children: [draft.root; 2] });
            draft.covers.push([total_weight(weights, self.table) as f32, 0.0]);
        }
        let mut tree = Tree::new(draft.splits.clone(), &draft.values, 0, leaves);
        if settings.keep_covers {
            let in_rows = |sides: &[f32; 2]| sides.map(|weight| weight / self.mean_weight);
            tree.covers = draft.covers.iter().map(in_rows).collect();
        }
        (tree, gains)
    }
}

/// The weight of all slices in a bag.
fn total_weight(weights: &[f32], table: &Table) -> f64 {
    weights.iter().map(|&weight| f64::from(weight)).sum::<f64>()
        * table.windows.slice_count() as f64
}

#[inline(always)]
fn weight_if_pure<T: Target>(items: &[Item<T::Label>]) -> Option<f32> {
    let first = items[0].label;
    let add = |weight: f32, item: &Item<T::Label>| {
        T::same_target(first, item.label).then(|| weight + T::weight(item.label))
    };
    items[1..].iter().try_fold(T::weight(first), add)
}

/// Fills `means`, which starts as zeros, and returns the weight.
fn mean_votes<T: Target>(items: &[Item<T::Label>], means: &mut [f32]) -> f32 {
    let total: f64 = items.iter().map(|item| f64::from(T::weight(item.label))).sum();
    let mut sums = vec![0.0; means.len()];
    for item in items {
        let (place, value) = T::vote(item.label);
        sums[place] += f64::from(T::weight(item.label)) * f64::from(value);
    }
    means.iter_mut().zip(sums).for_each(|(mean, sum)| *mean = (sum / total) as f32);
    total as f32
}

/// Writes the left side from the front of `sides` and the right from the back; counts the left.
#[inline(always)]
fn partition<T: Target>(node: &Node<T>, test: Test, sides: &mut [Item<T::Label>]) -> usize {
    let (mut left, mut unseen) = (0, sides.len());
    let bins = node.layout.feature(test.feature());
    if let [first, _] = node.items {
        // The count is known without the test, so what follows need not wait for it.
        let swapped = usize::from(test.goes_right(bins[first.start as usize]));
        (sides[0], sides[1]) = (node.items[swapped], node.items[1 - swapped]);
        return 1;
    }
    load_then_store(
        node.items,
        |item| (item, test.goes_right(bins[item.start as usize])),
        |(item, right)| {
            unseen -= 1;
            sides[left + select_unpredictable(right, unseen, 0)] = *item;
            left += usize::from(!right);
        },
    );
    left
}
