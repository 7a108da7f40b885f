//! The rows that one tree was grown on.

/// A bit for each row.
pub struct Bag(Vec<u64>);

impl Bag {
    /// The rows whose weight is above zero.
    pub(crate) fn of(weights: &[f32]) -> Self {
        let word = |weights: &[f32]| {
            weights.iter().rev().fold(0, |word, &weight| word << 1 | u64::from(weight > 0.0))
        };
        Self(weights.chunks(64).map(word).collect())
    }

    #[inline(always)]
    pub fn holds(&self, row: usize) -> bool {
        self.0.get(row / 64).is_some_and(|word| word >> (row % 64) & 1 == 1)
    }
}
