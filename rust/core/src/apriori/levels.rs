//! The level-wise search: two frequent itemsets that differ in their last item join into a
//! candidate for the next level. A level that is much work is divided, and each part goes on alone.
//!
//! A level stores no bitsets, which would take far more memory than the result. An itemset's
//! *cover* (its baskets) is rebuilt from the prefix that it shares with the itemset before it.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::bitsets::{Bitsets, count_within, intersect};
use super::found::Group;
use super::search::Task;
use crate::Result;

/// Word operations in one task: enough to hide its overhead, few enough to share out evenly.
const TASK_WORDS: usize = 100_000;
/// What a candidate costs besides its words.
const CANDIDATE_WORDS: usize = 16;

/// A column, and how many baskets of some itemset hold it.
type Extension = [u32; 2];

/// A frequent itemset and the items that can join it.
#[derive(Default)]
pub struct Family {
    pub itemset: Vec<u32>,
    pub perfect: Vec<u32>,
    /// The other items with which the itemset is still frequent.
    pub extensions: Vec<Extension>,
    /// Space for the same by name.
    named: Vec<[u32; 2]>,
}

impl Family {
    /// Reports the itemsets that the extensions make, and sets the perfect ones apart. `count` is
    /// the itemset's own. Returns whether there are candidates left to count.
    #[inline(always)]
    pub fn settle(&mut self, count: u32, names: &[u32], task: &mut Task) -> Result<bool> {
        let Self { itemset, perfect, extensions, named } = self;
        // The rarest first makes for the fewest candidates.
        extensions.sort_unstable_by_key(|&[column, n]| u64::from(n) << 32 | u64::from(column));
        while let Some([column, _]) = extensions.pop_if(|last| last[1] == count) {
            let name = names[column as usize];
            task.add(Group { itemset, perfect, extensions: &[[name, count]] })?;
            perfect.push(name);
        }
        if !extensions.is_empty() {
            named.clear();
            named.extend(extensions.iter().map(|&[column, n]| [names[column as usize], n]));
            task.add(Group { itemset, perfect, extensions: named })?;
        }
        Ok(extensions.len() > 1 && itemset.len() + 2 <= task.search.limits.max_len)
    }

    /// Finds the longer itemsets of a settled family. `bitsets` spans its baskets.
    pub fn search(&self, bitsets: &Bitsets, task: &mut Task) -> Result<()> {
        let mut first = Level::new(0);
        first.push(Member::whole(&[], self));
        climb(bitsets, &self.itemset, first, task)
    }
}

/// A family as a level stores it.
#[derive(Clone, Copy)]
struct Member<'a> {
    /// The columns whose intersection is its cover.
    path: &'a [u32],
    perfect: &'a [u32],
    extensions: &'a [Extension],
    /// So many extensions are joined with those after them. Other parts of the level do the rest.
    n_joins: usize,
}

impl<'a> Member<'a> {
    fn whole(path: &'a [u32], Family { perfect, extensions, .. }: &'a Family) -> Self {
        Self { path, perfect, extensions, n_joins: extensions.len() - 1 }
    }

    fn candidates(&self) -> usize {
        self.n_joins * (2 * self.extensions.len() - self.n_joins + 1) / 2
    }
}

/// Families end to end, each after its three lengths. Their paths are `depth` long.
struct Level {
    words: Vec<u32>,
    depth: usize,
    candidates: usize,
}

impl Level {
    fn new(depth: usize) -> Self {
        Self { words: Vec::with_capacity(256), depth, candidates: 0 }
    }

    #[inline(always)]
    fn push(&mut self, member: Member) {
        let Member { path, perfect, extensions, n_joins } = member;
        self.words.extend([perfect.len() as u32, extensions.len() as u32, n_joins as u32]);
        self.words.extend(path.iter().copied());
        self.words.extend(perfect.iter().copied());
        self.words.extend_from_slice(extensions.as_flattened());
        self.candidates += member.candidates();
    }

    fn members(&self) -> impl Iterator<Item = Member<'_>> {
        let mut words = &self.words[..];
        std::iter::from_fn(move || {
            let (&[n_perfect, n, n_joins], rest) = words.split_first_chunk()?;
            let (path, rest) = rest.split_at(self.depth);
            let (perfect, rest) = rest.split_at(n_perfect as usize);
            let (extensions, rest) = rest.split_at(2 * n as usize);
            words = rest;
            let (extensions, n_joins) = (extensions.as_chunks().0, n_joins as usize);
            Some(Member { path, perfect, extensions, n_joins })
        })
    }

    /// Parts of about so many candidates.
    fn divide(self, candidates: usize) -> Vec<Self> {
        let (mut parts, mut part) = (Vec::new(), Self::new(self.depth));
        for mut member in self.members() {
            while member.n_joins > 0 {
                let room = (candidates - part.candidates).div_ceil(member.extensions.len());
                let n_joins = member.n_joins.min(room);
                part.push(Member { n_joins, ..member });
                member.extensions = &member.extensions[n_joins..];
                member.n_joins -= n_joins;
                if part.candidates >= candidates {
                    parts.push(std::mem::replace(&mut part, Self::new(self.depth)));
                }
            }
        }
        parts.push(part);
        parts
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
        let parent = before.len().checked_sub(width).map_or(bits, |parent| &before[parent..]);
        intersect(simd, parent, bits, &mut own[..width]);
        self.path.push(column);
    }

    #[inline(always)]
    fn current(&self) -> &[u64] {
        &self.words[(self.path.len() - 1) * self.bitsets.width..][..self.bitsets.width]
    }
}

/// Goes from `level` up to the last. `root` is the itemset whose baskets `bitsets` spans.
fn climb(bitsets: &Bitsets, root: &[u32], level: Level, task: &mut Task) -> Result<()> {
    let most = TASK_WORDS.div_ceil(bitsets.width + CANDIDATE_WORDS);
    let climb_part = |level, task: &mut Task| {
        let rest = dispatch!(fearless_simd::Level::new(), simd => {
            join_levels(simd, bitsets, root, level, 2 * most, task)
        })?;
        if rest.candidates > 0 { climb(bitsets, root, rest, task) } else { Ok(()) }
    };
    if level.candidates <= 2 * most {
        return climb_part(level, task);
    }
    let search = task.search;
    let found = level.divide(most).into_par_iter().with_max_len(1).map(|part| {
        let mut task = Task::new(search);
        climb_part(part, &mut task)?;
        task.finish()
    });
    task.append(found.collect::<Result<_>>()?)
}

/// Makes each level from the one before, and returns the first that has no candidates or more
/// than `most`.
#[simd]
fn join_levels<S: Simd>(
    simd: S,
    bitsets: &Bitsets,
    root: &[u32],
    mut level: Level,
    most: usize,
    task: &mut Task,
) -> Result<Level> {
    let min_count = task.search.limits.min_count;
    let mut covers = Covers { bitsets, path: Vec::with_capacity(16), words: Vec::new() };
    let (mut family, mut next) = (Family::default(), Level::new(0));
    family.itemset.reserve(16);
    family.itemset.extend_from_slice(root);
    loop {
        task.search.stop.check()?;
        next.words.clear();
        (next.depth, next.candidates) = (level.depth + 1, 0);
        covers.words.resize(next.depth * bitsets.width, 0);
        family.itemset.resize(root.len() + next.depth, 0);
        for parent in level.members() {
            covers.move_to(simd, parent.path);
            for (item, &column) in family.itemset[root.len()..].iter_mut().zip(parent.path) {
                *item = bitsets.names[column as usize];
            }
            for (nth, &[column, count]) in parent.extensions[..parent.n_joins].iter().enumerate() {
                covers.path.truncate(level.depth);
                covers.descend(simd, column);
                let (siblings, extensions) =
                    (&parent.extensions[nth + 1..], &mut family.extensions);
                count_within(simd, bitsets, covers.current(), siblings, min_count, extensions);
                if extensions.is_empty() {
                    continue;
                }
                family.itemset[root.len() + level.depth] = bitsets.names[column as usize];
                family.perfect.clear();
                family.perfect.extend(parent.perfect.iter().copied());
                if !family.settle(count, &bitsets.names, task)? {
                    continue;
                }
                if gains_by_restricting(family.extensions.len(), count, bitsets.width) {
                    let own = bitsets.restrict(&mut family.extensions, covers.current(), count);
                    family.search(&own, task)?;
                } else {
                    next.push(Member::whole(&covers.path, &family));
                }
            }
        }
        if next.candidates == 0 || next.candidates > most {
            return Ok(next);
        }
        std::mem::swap(&mut level, &mut next);
    }
}

/// Whether shorter bitsets would save a family's candidates more than packing them costs.
fn gains_by_restricting(extensions: usize, count: u32, width: usize) -> bool {
    let saved = width.saturating_sub(Bitsets::width_for(count as usize));
    extensions * extensions * saved > (extensions + 4) * 12 * width + 4000
}
