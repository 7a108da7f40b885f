//! A stream of random numbers for each tree or start, so that threads cannot change a result.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

pub struct Draws(ChaCha8Rng);

impl Draws {
    pub fn new(seed: u64, stream: u64) -> Self {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(stream);
        Self(generator)
    }

    /// At least 0 and below 1.
    #[inline(always)]
    pub fn uniform(&mut self) -> f64 {
        f64::from(self.0.next_u32()) / (1u64 << 32) as f64
    }

    /// A whole number below `count`.
    #[inline(always)]
    pub fn below(&mut self, count: usize) -> usize {
        ((u64::from(self.0.next_u32()) * count as u64) >> 32) as usize
    }

    #[inline(always)]
    pub fn pick(&mut self, pool: &[u32]) -> u32 {
        pool[self.below(pool.len())]
    }

    /// Moves a random one of `pool[taken..]` to `pool[taken]`, and returns it.
    #[inline(always)]
    pub fn take(&mut self, pool: &mut [u32], taken: usize) -> u32 {
        let pick = taken + self.below(pool.len() - taken);
        pool.swap(taken, pick);
        pool[taken]
    }
}
