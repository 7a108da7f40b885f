//! Association rules from frequent itemsets.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::error::with_commas;
use crate::{Error, Result, Stop, ensure};

/// The columns of [`Rules::write_measures`], in order.
pub const MEASURES: [&str; 11] = [
    "support",
    "confidence",
    "lift",
    "antecedent_support",
    "consequent_support",
    "leverage",
    "conviction",
    "zhangs_metric",
    "jaccard",
    "certainty",
    "kulczynski",
];
/// Itemsets in one task.
const CHUNK: usize = 256;

/// Itemset `i` is `items[offsets[i]..offsets[i + 1]]`, and is in `counts[i]` baskets.
#[derive(Clone, Copy)]
pub struct Itemsets<'a> {
    pub items: &'a [i32],
    pub offsets: &'a [i32],
    pub counts: &'a [i64],
}

impl Itemsets<'_> {
    fn get(&self, row: u32) -> &[i32] {
        &self.items[self.offsets[row as usize] as usize..self.offsets[row as usize + 1] as usize]
    }

    fn count(&self, row: u32) -> f64 {
        self.counts[row as usize] as f64
    }
}

/// Which rules are wanted.
pub struct Selection<'a> {
    pub min_confidence: f64,
    /// The only items that may be in a consequent.
    pub consequent_items: Option<&'a [i32]>,
    pub max_consequent_len: usize,
    /// Drop a rule if part of its antecedent gives the same consequent as confidently.
    pub drop_redundant: bool,
    pub max_rules: usize,
}

/// The rows of a rule's antecedent, its consequent and their union.
type Rule = [u32; 3];
#[derive(Clone, Copy)]
pub enum Side {
    Antecedent,
    Consequent,
}

/// Finds an itemset's row by its key, the sum of its items' hashes: a subset's key is then a
/// subtraction. No two rows share a key, so a subset that is present is never mistaken.
struct Index {
    slots: Vec<(u64, u32)>,
    salt: u64,
}

impl Index {
    const EMPTY: u32 = u32::MAX;

    fn new(itemsets: &Itemsets) -> Result<Self> {
        // Keys of different itemsets all but never collide, and never under several salts.
        (0..3).find_map(|salt| Self::with_salt(itemsets, salt)).ok_or_else(|| {
            Error::Input("An itemset is listed twice. Pass the frame of one apriori call.".into())
        })
    }

    fn with_salt(itemsets: &Itemsets, salt: u64) -> Option<Self> {
        let n = itemsets.counts.len();
        let mut index = Self { slots: vec![(0, Self::EMPTY); (2 * n).next_power_of_two()], salt };
        for row in 0..n as u32 {
            let key = index.key(itemsets.get(row));
            let place = index.place(key);
            if std::mem::replace(&mut index.slots[place], (key, row)).1 != Self::EMPTY {
                return None;
            }
        }
        Some(index)
    }

    /// The SplitMix64 finaliser.
    fn hash(&self, item: i32) -> u64 {
        let x =
            ((self.salt << 32) + u64::from(item as u32) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ (x >> 31)
    }

    fn key(&self, itemset: &[i32]) -> u64 {
        itemset.iter().fold(0, |key, &item| key.wrapping_add(self.hash(item)))
    }

    fn place(&self, key: u64) -> usize {
        let mask = self.slots.len() - 1;
        let mut place = key as usize & mask;
        while self.slots[place].0 != key && self.slots[place].1 != Self::EMPTY {
            place = (place + 1) & mask;
        }
        place
    }

    fn row(&self, key: u64) -> Result<u32> {
        let row = self.slots[self.place(key)].1;
        ensure!(
            row != Self::EMPTY,
            "A subset of an itemset is missing, and rules need its count. Pass the whole frame \
             that apriori returned, and filter the rules instead."
        );
        Ok(row)
    }
}

/// Makes the rules of one itemset after another.
struct Splitter<'a> {
    itemsets: Itemsets<'a>,
    index: &'a Index,
    selection: &'a Selection<'a>,
    stop: &'a Stop,
    row: u32,
    key: u64,
    /// The itemset's hashes, each with whether its item is in the consequent now.
    hashes: Vec<(u64, bool)>,
    rules: Vec<Rule>,
    /// The confident rules, redundant ones included: all of them take time.
    met: usize,
}

impl Splitter<'_> {
    fn split(&mut self, row: u32) -> Result<()> {
        let itemset = self.itemsets.get(row);
        ensure!(itemset.len() <= 64, "An itemset has {} items; the limit is 64.", itemset.len());
        self.hashes.clear();
        self.hashes.extend(itemset.iter().map(|&item| (self.index.hash(item), false)));
        (self.row, self.key) = (row, self.index.key(itemset));
        let longest = self.selection.max_consequent_len.min(itemset.len().saturating_sub(1));
        self.grow_consequent(0, 0, longest)
    }

    /// Moving an item to the consequent never raises confidence, so a failure ends its branch.
    fn grow_consequent(&mut self, key: u64, first: usize, room: usize) -> Result<()> {
        if room == 0 {
            return Ok(());
        }
        for position in first..self.hashes.len() {
            let item = &self.itemsets.get(self.row)[position];
            if self.selection.consequent_items.is_some_and(|items| !items.contains(item)) {
                continue;
            }
            let key = key.wrapping_add(self.hashes[position].0);
            let antecedent = self.index.row(self.key.wrapping_sub(key))?;
            let confidence = self.itemsets.count(self.row) / self.itemsets.count(antecedent);
            if confidence >= self.selection.min_confidence {
                self.hashes[position].1 = true;
                self.met += 1;
                if !(self.selection.drop_redundant
                    && self.has_simpler(self.key, key, 0, confidence)?)
                {
                    self.rules.push([antecedent, self.index.row(key)?, self.row]);
                }
                self.grow_consequent(key, position + 1, room - 1)?;
                self.hashes[position].1 = false;
            }
        }
        Ok(())
    }

    /// Whether dropping antecedent items from `first` on leaves a rule that is as confident.
    fn has_simpler(
        &self,
        union: u64,
        consequent: u64,
        first: usize,
        confidence: f64,
    ) -> Result<bool> {
        self.stop.check()?;
        let shorter = (self.hashes.iter().enumerate().skip(first))
            .filter(|(_, (_, follows))| !follows)
            .map(|(position, &(hash, _))| (position, union.wrapping_sub(hash)))
            .filter(|&(_, union)| union != consequent);
        let count = |key| self.index.row(key).map(|row| self.itemsets.count(row));
        // Dropping one item settles most rules, so try all of those before going deeper.
        for (_, union) in shorter.clone() {
            if count(union)? / count(union.wrapping_sub(consequent))? >= confidence {
                return Ok(true);
            }
        }
        for (position, union) in shorter {
            if self.has_simpler(union, consequent, position + 1, confidence)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The rules found. The caller allocates the arrays that they are written to.
pub struct Rules<'a> {
    itemsets: Itemsets<'a>,
    rules: Vec<Rule>,
}

/// Every rule that `selection` admits, in the order of the itemsets.
///
/// # Errors
/// If the itemsets are malformed or lack a subset, or there are more than `max_rules` rules.
pub fn find<'a>(itemsets: Itemsets<'a>, selection: &Selection, stop: &Stop) -> Result<Rules<'a>> {
    let Itemsets { items, offsets, counts } = itemsets;
    let well_formed = offsets.len() == counts.len() + 1
        && counts.len() < i32::MAX as usize
        && offsets[0] >= 0
        && offsets.is_sorted()
        && offsets[counts.len()] as usize <= items.len();
    ensure!(well_formed, "the itemsets' items, offsets and counts do not fit together");
    let (index, total) = (&Index::new(&itemsets)?, AtomicUsize::new(0));
    let split_chunk = |start: usize| {
        let (hashes, rules) = Default::default();
        let mut splitter =
            Splitter { itemsets, index, selection, stop, row: 0, key: 0, hashes, rules, met: 0 };
        let earlier = total.load(Ordering::Relaxed);
        for row in start..counts.len().min(start + CHUNK) {
            splitter.split(row as u32)?;
            check_total(earlier + splitter.met, selection)?;
        }
        total.fetch_add(splitter.met, Ordering::Relaxed);
        stop.check().map(|()| splitter.rules)
    };
    let starts = (0..counts.len()).into_par_iter().step_by(CHUNK).with_max_len(1);
    let chunks: Vec<_> = starts.map(split_chunk).collect::<Result<_>>()?;
    check_total(total.into_inner(), selection)?;
    Ok(Rules { itemsets, rules: chunks.concat() })
}

fn check_total(total: usize, selection: &Selection) -> Result<()> {
    let limit = selection.max_rules;
    ensure!(
        total <= limit,
        "There are more than {} rules, which is the size limit (max_rules). Raise \
         min_confidence (now {}), fix the consequent, or mine with a higher min_support or a \
         lower max_len.",
        with_commas(limit),
        selection.min_confidence
    );
    Ok(())
}

impl Rules<'_> {
    /// Rules that one task writes.
    const RUN: usize = 4096;

    pub fn count(&self) -> usize {
        self.rules.len()
    }

    /// Where each rule's `side` starts and ends among the items that [`Self::write_items`] gives.
    ///
    /// # Errors
    /// If there are too many items for 32-bit offsets.
    pub fn offsets(&self, side: Side) -> Result<Vec<i32>> {
        let mut end = 0;
        let ends = self.rules.iter().map(|rule| {
            end += self.itemsets.get(rule[side as usize]).len();
            end as i32
        });
        let offsets = std::iter::once(0).chain(ends).collect();
        ensure!(
            i32::try_from(end).is_ok(),
            "The rules are too many for one table; raise min_confidence."
        );
        Ok(offsets)
    }

    /// # Panics
    /// If `offsets` is not that of this side, or `items` is shorter than it says.
    pub fn write_items(&self, side: Side, offsets: &[i32], mut items: &mut [i32]) {
        let runs = self.rules.chunks(Self::RUN).enumerate().map(|(nth, rules)| {
            let ends = &offsets[nth * Self::RUN..];
            let len = (ends[rules.len()] - ends[0]) as usize;
            (rules, items.split_off_mut(..len).expect("the offsets give the length"))
        });
        runs.collect::<Vec<_>>().into_par_iter().for_each(|(rules, out)| {
            let items = rules.iter().flat_map(|rule| self.itemsets.get(rule[side as usize]));
            items.enumerate().for_each(|(place, &item)| out[place] = item);
        });
    }

    /// Writes each rule's count, and in `measures` one row of [`MEASURES`] after another.
    pub fn write_measures(&self, n_baskets: f64, counts: &mut [i64], measures: &mut [f64]) {
        let mut runs: Vec<Vec<&mut [f64]>> = counts.chunks(Self::RUN).map(|_| Vec::new()).collect();
        for row in measures.chunks_mut(self.count().max(1)) {
            runs.iter_mut().zip(row.chunks_mut(Self::RUN)).for_each(|(run, part)| run.push(part));
        }
        let work = self.rules.par_chunks(Self::RUN).zip(counts.par_chunks_mut(Self::RUN)).zip(runs);
        work.for_each(|((rules, counts), mut rows)| {
            for (nth, (rule, count)) in rules.iter().zip(counts).enumerate() {
                *count = self.itemsets.counts[rule[2] as usize];
                let values = measure(rule.map(|row| self.itemsets.count(row)), n_baskets);
                rows.iter_mut().zip(values).for_each(|(row, value)| row[nth] = value);
            }
        });
    }
}

fn measure([antecedent, consequent, both]: [f64; 3], n: f64) -> [f64; MEASURES.len()] {
    let ratio =
        |top: f64, bottom: f64, otherwise| if bottom == 0.0 { otherwise } else { top / bottom };
    let (confidence, excess) = (both / antecedent, both * n - antecedent * consequent);
    let expected_misses = antecedent * (n - consequent);
    [
        both / n,
        confidence,
        both * n / (antecedent * consequent),
        antecedent / n,
        consequent / n,
        excess / (n * n),
        ratio(expected_misses, n * (antecedent - both), f64::INFINITY),
        ratio(excess, (both * (n - antecedent)).max(antecedent * (consequent - both)), 0.0),
        both / (antecedent + consequent - both),
        ratio(excess, expected_misses, 0.0),
        (confidence + both / consequent) / 2.0,
    ]
}
