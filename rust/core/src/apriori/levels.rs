//! The level-wise search: two frequent itemsets that differ in their last item join into a
//! candidate for the next level.
//!
//! A level stores no bitsets, which would take far more memory than the result. An itemset's
//! *cover* (its baskets) is rebuilt from the prefix that it shares with the itemset before it.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::Limits;
use super::bitsets::{Bitsets, count_ones, count_within, intersect};
use super::found::{Batch, binomials, insert_sorted};
use crate::error::with_commas;
use crate::{Result, Stop, ensure};

/// Word operations in one task: enough to hide its overhead, few enough to share out evenly.
const TASK_WORDS: usize = 200_000;
/// What a candidate costs besides its words.
const CANDIDATE_WORDS: usize = 16;

/// A frequent itemset and the items that can join it.
#[derive(Default)]
pub struct Family {
    pub itemset: Vec<i32>,
    pub count: u32,
    pub perfect: Vec<i32>,
    /// The count and column of each other item with which the itemset is still frequent.
    pub extensions: Vec<(u32, u32)>,
}

/// Part of one level: families whose extensions are the frequent itemsets of the next size.
struct Level {
    batch: Batch,
    /// For each family, the `depth` columns whose intersection is its cover.
    paths: Vec<u32>,
    depth: usize,
    /// For each extension, its family and count; and its column.
    extensions: Vec<(u32, u32)>,
    columns: Vec<u32>,
    candidates: usize,
}

impl Level {
    /// An empty level with room for `n` families.
    fn new(size: usize, depth: usize, n: usize) -> Self {
        let (batch, paths) = (Batch::new(size, n), Vec::with_capacity(n * depth));
        Self { batch, paths, depth, extensions: Vec::new(), columns: Vec::new(), candidates: 0 }
    }

    fn push(&mut self, family: &Family, path: &[u32]) {
        let number = self.batch.len() as u32;
        self.extensions.extend(family.extensions.iter().map(|&(count, _)| (number, count)));
        self.columns.extend(family.extensions.iter().map(|&(_, column)| column));
        self.candidates += family.extensions.len() * (family.extensions.len() + 3) / 2;
        self.paths.extend_from_slice(path);
        self.batch.push(&family.itemset, family.count, &family.perfect);
    }

    /// Runs of extensions, each about one task's work.
    fn tasks(&self, width: usize) -> impl Iterator<Item = (&Self, Range<usize>)> {
        let n = self.columns.len();
        let tasks = self.candidates.saturating_mul(width + CANDIDATE_WORDS) / TASK_WORDS + 1;
        let step = n.div_ceil(tasks).max(1);
        (0..n).step_by(step).map(move |start| (self, start..n.min(start + step)))
    }
}

/// The covers of the current itemset and of each of its prefixes.
struct Covers<'a> {
    bitsets: &'a Bitsets,
    path: Vec<u32>,
    words: Vec<u64>,
}

impl Covers<'_> {
    #[inline(always)]
    fn move_to<S: Simd>(&mut self, simd: S, path: &[u32]) {
        let shared = self.path.iter().zip(path).take_while(|(old, new)| old == new).count();
        self.path.truncate(shared);
        for &column in &path[shared..] {
            self.descend(simd, column);
        }
    }

    #[inline(always)]
    fn descend<S: Simd>(&mut self, simd: S, column: u32) {
        let (width, bits) = (self.bitsets.width, self.bitsets.column(column));
        let (before, own) = self.words.split_at_mut(self.path.len() * width);
        match before.len().checked_sub(width) {
            Some(parent) => intersect(simd, &before[parent..], bits, &mut own[..width]),
            None => own[..width].copy_from_slice(bits),
        }
        self.path.push(column);
    }

    fn current(&self) -> &[u64] {
        &self.words[(self.path.len() - 1) * self.bitsets.width..][..self.bitsets.width]
    }
}

pub struct Search<'a> {
    pub limits: Limits,
    stop: &'a Stop,
    total: Counter,
}

/// On a cache line of its own, or each addition would evict the limits from every core.
#[repr(align(128))]
struct Counter(AtomicUsize);

impl<'a> Search<'a> {
    pub fn new(limits: Limits, stop: &'a Stop) -> Self {
        Self { limits, stop, total: Counter(AtomicUsize::new(0)) }
    }

    /// Every frequent itemset, from bitsets over all the baskets.
    pub fn run_whole(&self, bitsets: &Bitsets, n_baskets: usize) -> Result<Vec<Batch>> {
        let mut root = Family { count: n_baskets as u32, ..Family::default() };
        let columns: Vec<_> = (0..bitsets.names.len() as u32).collect();
        let counts: Vec<_> = columns.iter().map(|&n| count_ones(bitsets.column(n))).collect();
        self.admit(&mut root, &bitsets.names, &columns, &counts);
        self.run(bitsets, &mut root)
    }

    /// Sets the family's extensions, from how many of its baskets hold each of these columns.
    #[inline(always)]
    pub fn admit(&self, family: &mut Family, names: &[i32], columns: &[u32], counts: &[u32]) {
        family.extensions.resize(columns.len(), (0, 0));
        let (extensions, mut kept) = (&mut family.extensions[..], 0);
        for (&column, &count) in columns.iter().zip(counts) {
            // About half of the candidates are frequent, so a branch on that would often be wrong.
            let is_frequent = count >= self.limits.min_count;
            if is_frequent & (count == family.count) {
                family.perfect.push(names[column as usize]);
            } else {
                extensions[kept] = (count, column);
                kept += usize::from(is_frequent);
            }
        }
        family.extensions.truncate(kept);
    }

    /// `root` and every frequent itemset that extends it. `bitsets` spans the baskets of `root`.
    pub fn run(&self, bitsets: &Bitsets, root: &mut Family) -> Result<Vec<Batch>> {
        let mut first = Level::new(root.itemset.len(), 0, 1);
        self.spend(self.settle(root))?;
        first.push(root, &[]);
        if root.extensions.is_empty() {
            return Ok(vec![first.batch]);
        }
        let (mut level, mut found) = (vec![first], Vec::new());
        while !level.is_empty() {
            let tasks: Vec<_> = level.iter().flat_map(|part| part.tasks(bitsets.width)).collect();
            let cpu = fearless_simd::Level::new();
            let join = |(part, run)| dispatch!(cpu, simd => self.join(simd, bitsets, part, run));
            let results: Vec<_> = match tasks.len() {
                0 | 1 => tasks.into_iter().map(join).collect::<Result<_>>()?,
                _ => tasks.into_par_iter().with_max_len(1).map(join).collect::<Result<_>>()?,
            };
            found.extend(level.drain(..).map(|part| part.batch));
            for (next, finished) in results {
                level.push(next);
                found.extend(finished);
            }
        }
        Ok(found)
    }

    /// Joins each of these extensions with the later ones of its family, and counts the
    /// candidates. Returns the next level, and what was found on bitsets of their own.
    #[simd]
    fn join<S: Simd>(
        &self,
        simd: S,
        bitsets: &Bitsets,
        level: &Level,
        extensions: Range<usize>,
    ) -> Result<(Level, Vec<Batch>)> {
        let size = level.batch.size + 1;
        let (mut next, mut finished) =
            (Level::new(size, level.depth + 1, extensions.len()), Vec::new());
        let words = vec![0; next.depth * bitsets.width];
        let mut covers = Covers { bitsets, path: Vec::new(), words };
        let mut family = Family { itemset: vec![0; size], ..Family::default() };
        let (mut path, mut counts) = (vec![0; next.depth], Vec::new());
        let (mut family_end, mut added) = (0, 0usize);
        self.stop.check()?;
        for extension in extensions {
            let ((parent, count), column) = (level.extensions[extension], level.columns[extension]);
            if extension >= family_end {
                let same = level.extensions[extension..].iter().take_while(|next| next.0 == parent);
                family_end = extension + same.count();
                let own = &level.paths[parent as usize * level.depth..][..level.depth];
                path[..level.depth].copy_from_slice(own);
            }
            let (parent, name) = (parent as usize, bitsets.names[column as usize]);
            insert_sorted(level.batch.itemset(parent), name, &mut family.itemset);
            path[level.depth] = column;
            family.count = count;
            family.perfect.clear();
            family.extensions.clear();
            if size < self.limits.max_len {
                family.perfect.extend_from_slice(level.batch.perfect(parent));
                let siblings = &level.columns[extension + 1..family_end];
                if !siblings.is_empty() {
                    covers.move_to(simd, &path);
                    count_within(simd, bitsets, covers.current(), siblings, &mut counts);
                    self.admit(&mut family, &bitsets.names, siblings, &counts);
                }
            }
            if size + 2 <= self.limits.max_len && gains_by_restricting(&family, bitsets.width) {
                let columns = (0..).zip(&mut family.extensions);
                let columns: Vec<_> =
                    columns.map(|(new, (_, old))| std::mem::replace(old, new)).collect();
                let own = bitsets.restrict(&columns, covers.current(), family.count as usize);
                finished.extend(self.run(&own, &mut family)?);
            } else {
                added = added.saturating_add(self.settle(&mut family));
                next.push(&family, &path);
            }
        }
        self.spend(added)?;
        Ok((next, finished))
    }

    /// Puts the rarest extension first, which makes for the fewest candidates, and returns how
    /// many itemsets the family adds to the result besides its own.
    fn settle(&self, family: &mut Family) -> usize {
        family.extensions.sort_unstable_by_key(|&(count, n)| u64::from(count) << 32 | u64::from(n));
        if family.perfect.is_empty() {
            return family.extensions.len();
        }
        let room = self.limits.max_len - family.itemset.len();
        let choices = binomials(family.perfect.len()).skip(1).take(room);
        choices.fold(family.extensions.len(), usize::saturating_add)
    }

    /// Adds to the number of itemsets found, and ends the search if it has to end.
    pub fn spend(&self, itemsets: usize) -> Result<()> {
        let limit = self.limits.max_itemsets.min(i32::MAX as usize);
        let itemsets = itemsets.min(limit + 1);
        ensure!(
            self.total.0.fetch_add(itemsets, Ordering::Relaxed) + itemsets <= limit,
            "There are more than {} frequent itemsets, which is the size limit \
             (max_itemsets). Raise min_support (now {} baskets) or set a lower max_len.",
            with_commas(limit),
            self.limits.min_count
        );
        self.stop.check()
    }
}

/// Whether shorter bitsets would save the family's candidates more than packing them costs.
fn gains_by_restricting(family: &Family, width: usize) -> bool {
    let extensions = family.extensions.len();
    let saved = width.saturating_sub(Bitsets::width_for(family.count as usize));
    extensions * extensions * saved > (extensions + 4) * 12 * width + 4000
}
