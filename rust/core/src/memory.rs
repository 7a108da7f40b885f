use rayon::prelude::*;

use crate::{Result, ensure};

/// A vector of zeros whose size the caller chose; too large a one is an error, not an abort.
pub fn zeros<T: Clone + Default>(count: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    ensure!(
        values.try_reserve_exact(count).is_ok(),
        "a result of {count} values does not fit in memory; ask for fewer rows or outputs"
    );
    values.resize(count, T::default());
    Ok(values)
}

/// The columns of a table whose rows hold `width` values, one after another.
pub fn transposed<T: Copy + Default + Send + Sync>(values: &[T], width: usize) -> Vec<T> {
    const TILE: usize = 64;
    let height = values.len() / width;
    let mut columns = vec![T::default(); values.len()];
    let side = TILE.min(width.div_ceil(rayon::current_num_threads()));
    columns.par_chunks_mut(side * height).enumerate().for_each(|(nth, columns)| {
        // Rows a power of two apart would evict each other from the cache, were they read in place.
        let (mut tile, count) = ([[T::default(); TILE]; TILE], columns.len() / height);
        for (first, rows) in (0..).step_by(TILE).zip(values.chunks(TILE * width)) {
            for (to, row) in tile.iter_mut().zip(rows.chunks_exact(width)) {
                to[..count].copy_from_slice(&row[nth * side..][..count]);
            }
            for (place, column) in (0..TILE).zip(columns.chunks_mut(height)) {
                column[first..].iter_mut().zip(&tile).for_each(|(to, row)| *to = row[place]);
            }
        }
    });
    columns
}

/// Calls `store` on the result of `load` for each item, with the loads of eight items first.
///
/// A store whose address depends on a load can hold back the loads after it. In groups, that wait
/// comes once in eight.
#[inline(always)]
pub fn load_then_store<'a, T, L: Copy>(
    items: &'a [T],
    load: impl Fn(&'a T) -> L,
    mut store: impl FnMut(L),
) {
    let (groups, rest) = items.as_chunks::<8>();
    for [a, b, c, d, e, f, g, h] in groups {
        let loaded = [load(a), load(b), load(c), load(d), load(e), load(f), load(g), load(h)];
        for value in loaded {
            store(value);
        }
    }
    for item in rest {
        store(load(item));
    }
}

/// Asks for the memory at `address` to be brought into the cache. Any address will do.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch neither reads nor faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

#[cfg(test)]
mod tests {
    #[test]
    fn transposing_covers_ragged_tiles() {
        for (height, width) in [(1, 1), (3, 200), (130, 67), (64, 128)] {
            let values: Vec<usize> = (0..height * width).collect();
            let expected: Vec<_> = values.iter().map(|n| n % height * width + n / height).collect();
            assert_eq!(super::transposed(&values, width), expected);
        }
    }
}
