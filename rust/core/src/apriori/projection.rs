//! Sparse data: each item is searched with the commoner items, on the baskets that hold it.

use std::cell::Cell;

use rayon::prelude::*;

use super::baskets::{Baskets, Frequent};
use super::bitsets::Bitsets;
use super::found::Batch;
use super::levels::{Family, Search};
use crate::Result;
use crate::memory::load_then_store;

/// Baskets that are sorted together, at least; their items then stay in the cache.
const STRIPE: usize = 4096;
/// Marks the first item of a basket.
const FIRST: u32 = 1 << 31;
/// Items that are copied at once. Most baskets then take one copy, and no mispredicted branch.
const COPY: usize = 16;

/// A run of baskets, each sorted from its commonest item, with a list of baskets for each item.
struct Stripe {
    ranks: Vec<u32>,
    /// For each occurrence of an item, where in `ranks` the commoner items of that basket are.
    spans: Vec<(u32, u32)>,
    /// Where each item's occurrences start in `spans`.
    starts: Vec<u32>,
}

impl Stripe {
    /// Two counting sorts: by item, then by basket.
    fn new(occurrences: &[(u32, u32)], n_items: usize, n_baskets: usize) -> Self {
        let starts = group_starts(occurrences, |pair| pair.0, n_items);
        let mut spans = vec![(0, 0); occurrences.len()];
        let mut places = starts.clone();
        let put = |(rank, basket): (u32, u32)| {
            spans[places[rank as usize] as usize] = (rank, basket);
            places[rank as usize] += 1;
        };
        load_then_store(occurrences, |&pair| pair, put);
        let basket_starts = group_starts(occurrences, |pair| pair.1, n_baskets);
        let mut filled: Vec<_> = basket_starts.iter().map(|&start| (start, start)).collect();
        let mut ranks = vec![0; occurrences.len() + COPY];
        for span in &mut spans {
            let (rank, basket) = (span.0, &mut filled[span.1 as usize]);
            ranks[basket.1 as usize] = rank | if basket.0 == basket.1 { FIRST } else { 0 };
            *span = *basket;
            basket.1 += 1;
        }
        Self { ranks, spans, starts }
    }

    fn spans(&self, rank: usize) -> &[(u32, u32)] {
        &self.spans[self.starts[rank] as usize..self.starts[rank + 1] as usize]
    }
}

fn group_starts<T>(values: &[T], group: impl Fn(&T) -> u32, n_groups: usize) -> Vec<u32> {
    let mut starts = vec![0; n_groups + 1];
    load_then_store(values, group, |group| starts[group as usize + 1] += 1);
    (0..n_groups).for_each(|group| starts[group + 1] += starts[group]);
    starts
}

/// Space that one thread reuses from item to item.
struct Scratch {
    /// The commoner items of the baskets that hold the item.
    companions: Vec<u32>,
    /// By rank, a count and then a column. All zero between items.
    slots: Vec<u32>,
}

pub fn run(search: &Search, baskets: &Baskets, frequent: &Frequent) -> Result<Vec<Batch>> {
    let (n_items, n_baskets) = (frequent.names.len(), baskets.len());
    let step = STRIPE.max(4 * n_items).next_multiple_of(64);
    let stripes: Vec<_> = ((0..n_baskets).into_par_iter().step_by(step))
        .map(|start| {
            let occurrences = baskets.occurrences(frequent, start..n_baskets.min(start + step));
            Stripe::new(&occurrences, n_items, step.min(n_baskets))
        })
        .collect();
    let found: Vec<_> = ((0..n_items).into_par_iter().with_max_len(n_items / 256 + 1))
        .map_init(
            || Scratch { companions: Vec::new(), slots: vec![0; n_items] },
            |scratch, rank| search_item(search, &stripes, &frequent.names, rank, scratch),
        )
        .collect::<Result<_>>()?;
    Ok(found.into_iter().flatten().collect())
}

/// The frequent itemsets whose rarest item is `rank`.
fn search_item(
    search: &Search,
    stripes: &[Stripe],
    names: &[i32],
    rank: usize,
    scratch: &mut Scratch,
) -> Result<Vec<Batch>> {
    let count: usize = stripes.iter().map(|stripe| stripe.spans(rank).len()).sum();
    if count < search.limits.min_count as usize {
        return Ok(Vec::new());
    }
    search.spend(1)?;
    let mut root = Family { itemset: vec![names[rank]], count: count as u32, ..Family::default() };
    let stripes = if search.limits.max_len > 1 { stripes } else { &[] };
    let (companions, slots) = (gather(stripes, rank, &mut scratch.companions), &mut scratch.slots);

    let partners = count_companions(companions, &mut slots[..rank], search.limits.min_count);
    let (partner_names, counts): (Vec<_>, Vec<_>) =
        partners.iter().map(|&partner| (names[partner], slots[partner])).unzip();
    search.admit(&mut root, &partner_names, &Vec::from_iter(0..counts.len() as u32), &counts);
    if companions.len() < rank / 8 {
        companions.iter().for_each(|companion| slots[(companion & !FIRST) as usize] = 0);
    } else {
        slots[..rank].fill(0);
    }

    let (mut columns, mut n_baskets): (&[u32], _) = (&[], 0);
    if root.extensions.len() > 1 && search.limits.max_len > 2 {
        (1..).zip(&partners).for_each(|(slot, &partner)| slots[partner] = slot);
        (columns, n_baskets) = keep_partners(companions, slots);
        partners.iter().for_each(|&partner| slots[partner] = 0);
    }
    let mut bitsets = Bitsets::zeros(partner_names, n_baskets);
    let mut baskets_begun = 0;
    let insert = |column: u32| {
        baskets_begun += usize::from(column >= FIRST);
        bitsets.insert(column & !FIRST, baskets_begun - 1);
    };
    load_then_store(columns, |&column| column, insert);
    search.run(&bitsets, &mut root)
}

/// Adds each companion to its rank's count, and returns the *partners*: the ranks that are frequent.
fn count_companions(companions: &[u32], counts: &mut [u32], min_count: u32) -> Vec<usize> {
    let rank = |companion: &u32| (companion & !FIRST) as usize;
    load_then_store(companions, rank, |rank| counts[rank] += 1);
    if companions.len() < counts.len() / 8 {
        let mut partners: Vec<_> = companions.iter().map(rank).collect();
        partners.retain(|&rank| counts[rank] >= min_count);
        partners.sort_unstable();
        partners.dedup();
        return partners;
    }
    // Few ranks are frequent, so one vector comparison passes over most runs of them.
    let has_partner = |run: &[u32]| run.iter().fold(0, |most, &n| n.max(most)) >= min_count;
    let runs = (0..).step_by(32).zip(counts.chunks(32)).filter(|(_, run)| has_partner(run));
    let ranks = runs.flat_map(|(first, run)| first..first + run.len());
    ranks.filter(|&rank| counts[rank] >= min_count).collect()
}

/// Replaces partners by their columns, which are their slots less one, and drops other items
/// without a branch. Also returns how many baskets are left.
fn keep_partners<'a>(companions: &'a mut [u32], slots: &[u32]) -> (&'a [u32], usize) {
    let (mut kept, mut mark) = (0, 0);
    let cells = Cell::from_mut(companions).as_slice_of_cells();
    let load = |cell: &Cell<u32>| (slots[(cell.get() & !FIRST) as usize], cell.get() & FIRST);
    load_then_store(cells, load, |(slot, first)| {
        mark |= first;
        cells[kept].set(slot.wrapping_sub(1) | mark);
        kept += usize::from(slot != 0);
        mark = std::hint::select_unpredictable(slot != 0, 0, mark);
    });
    let columns = &companions[..kept];
    (columns, columns.iter().filter(|&&column| column >= FIRST).count())
}

/// The commoner items of each basket that holds `rank`, end to end.
fn gather<'a>(stripes: &[Stripe], rank: usize, buffer: &'a mut Vec<u32>) -> &'a mut [u32] {
    let spans = stripes.iter().flat_map(|stripe| stripe.spans(rank));
    let total: usize = spans.map(|(start, end)| (end - start) as usize).sum();
    buffer.resize(buffer.len().max(total + COPY), 0);
    let mut filled = 0;
    for stripe in stripes {
        for &(start, end) in stripe.spans(rank) {
            let (start, len) = (start as usize, (end - start) as usize);
            buffer[filled..][..COPY].copy_from_slice(&stripe.ranks[start..][..COPY]);
            if len > COPY {
                buffer[filled..][COPY..len].copy_from_slice(&stripe.ranks[start..][COPY..len]);
            }
            filled += len;
        }
    }
    &mut buffer[..total]
}
