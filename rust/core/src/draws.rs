//! A stream of random numbers for each tree or start, so that threads cannot change a result.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

pub struct Draws<'a> {
    given: &'a [f64],
    generator: ChaCha8Rng,
}

impl<'a> Draws<'a> {
    pub fn new(seed: u64, stream: u64, given: &'a [f64]) -> Self {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(stream);
        Self { given, generator }
    }

    /// At least 0 and below 1.
    #[inline(always)]
    pub fn uniform(&mut self) -> f64 {
        match self.given.split_off_first() {
            Some(&draw) => draw,
            None => f64::from(self.generator.next_u32()) / (1u64 << 32) as f64,
        }
    }

    /// A whole number below `count`.
    #[inline(always)]
    pub fn below(&mut self, count: usize) -> usize {
        match self.given.split_off_first() {
            Some(draw) => ((draw * count as f64) as usize).min(count - 1),
            None => ((u64::from(self.generator.next_u32()) * count as u64) >> 32) as usize,
        }
    }

    /// Moves a random one of `pool[taken..]` to `pool[taken]`, and returns it.
    #[inline(always)]
    pub fn take(&mut self, pool: &mut [u32], taken: usize) -> u32 {
        let pick = taken + self.below(pool.len() - taken);
        pool.swap(taken, pick);
        pool[taken]
    }
}
