//! What is worked out once, before an ensemble predicts blocks of rows.

use rayon::prelude::*;

use super::leaves::Leaves;
use super::top::Top;
use super::tree::{Test, Tree};

/// The results of this many tests on a block fill about half of a second-level cache.
const MAX_TESTS: usize = 8192;
/// This many bytes of splits that rows walk through stay in the last cache.
const MAX_WALKED_BYTES: usize = 1 << 22;
/// A walk keeps each slice's exit from each top of a batch.
const MAX_TREES: usize = 1024;
const HASH_BITS: u32 = 15;

/// Neighbouring trees, whose tops share the results of their tests.
#[derive(Default)]
pub struct Batch {
    pub first_tree: usize,
    pub tests: Vec<Test>,
    pub tops: Vec<Top>,
}

/// All the trees in batches, in their own order. With `parallel` false, no thread pool is touched.
pub fn plan(trees: &[Tree], leaves: Leaves, parallel: bool) -> Vec<Batch> {
    let top = |tree| Top::new(tree, leaves);
    let tops: Vec<_> = match parallel {
        true => trees.par_iter().map(top).collect(),
        false => trees.iter().map(top).collect(),
    };
    let (mut batches, mut batch, mut walked_bytes) = (Vec::new(), Batch::default(), 0);
    // The number last given to a test of each hash. A collision only makes a test run twice.
    let mut numbers = vec![0u16; 1 << HASH_BITS];
    for (first_tree, mut top) in tops.into_iter().enumerate() {
        if batch.tests.len() >= MAX_TESTS
            || walked_bytes >= MAX_WALKED_BYTES
            || batch.tops.len() >= MAX_TREES
        {
            batches.push(std::mem::replace(&mut batch, Batch { first_tree, ..Batch::default() }));
            walked_bytes = 0;
        }
        for step in &mut top.steps {
            step.number_test(|test| {
                let hash = test.0.wrapping_mul(0x9E37_79B1) >> (32 - HASH_BITS);
                let number = &mut numbers[hash as usize];
                if batch.tests.get(usize::from(*number)) != Some(&test) {
                    *number = batch.tests.len() as u16;
                    batch.tests.push(test);
                }
                *number
            });
        }
        if !top.is_whole {
            walked_bytes += size_of_val(&trees[first_tree].splits[..]);
        }
        batch.tops.push(top);
    }
    batches.push(batch);
    batches
}
