//! Random numbers that a few lines of Python can repeat.

use crate::{Result, ensure};

/// The given numbers while they last, and then SplitMix64's.
pub struct Uniform<'a> {
    given: &'a [f64],
    state: u64,
}

impl<'a> Uniform<'a> {
    /// # Errors
    /// If a given number is out of range.
    pub fn new(given: &'a [f64], seed: u64) -> Result<Self> {
        ensure!(
            given.iter().all(|draw| (0.0..1.0).contains(draw)),
            "draws must be at least 0 and below 1"
        );
        Ok(Self { given, state: seed })
    }

    /// At least 0 and below 1.
    pub(super) fn next(&mut self) -> f64 {
        if let Some(&draw) = self.given.split_off_first() {
            return draw;
        }
        self.state = self.state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) >> 11) as f64 / (1u64 << 53) as f64
    }

    /// A whole number below `count`.
    pub(super) fn below(&mut self, count: usize) -> usize {
        (self.next() * count as f64) as usize
    }
}
