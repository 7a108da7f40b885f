//! Distances and sums over rows, each added in a fixed order.

use fearless_simd::f64x4;
use fearless_simd::prelude::*;

pub trait Number: Copy + PartialEq + Into<f64> + Sync {}
impl Number for f32 {}
impl Number for f64 {}

/// The squared distance, added left to right so that ties fall as in the textbook version.
#[inline(always)]
pub fn exact_square<T: Number>(row: &[T], point: &[f64]) -> f64 {
    let differences = row.iter().zip(point).map(|(&value, centre)| value.into() - centre);
    differences.map(|difference| difference * difference).sum()
}

/// The same but for rounding, added in vector lanes.
#[inline(always)]
pub fn rough_square<T: Number>(row: &[T], point: &[f64]) -> f64 {
    let mut lanes = [0.0; 4];
    // A long row has four sums to each lane, so that an addition need not wait for the one before.
    let long = if row.len() < 64 { 0 } else { row.len() / 16 * 16 };
    if long > 0 {
        let sums = lane_squares::<T, 16>(&row[..long], point);
        lanes = std::array::from_fn(|n| (sums[n] + sums[n + 4]) + (sums[n + 8] + sums[n + 12]));
    }
    let (short, whole) = (lane_squares::<T, 4>(&row[long..], &point[long..]), row.len() / 4 * 4);
    let [a, b, c, d] = std::array::from_fn(|n| lanes[n] + short[n]);
    (a + c) + (b + d) + exact_square(&row[whole..], &point[whole..])
}

/// The squared differences of whole blocks of `N` values, added up by their place in a block.
#[inline(always)]
fn lane_squares<T: Number, const N: usize>(row: &[T], point: &[f64]) -> [f64; N] {
    let mut lanes = [0.0; N];
    for (block, centre) in row.as_chunks::<N>().0.iter().zip(point.as_chunks::<N>().0) {
        for lane in 0..N {
            let difference = block[lane].into() - centre[lane];
            lanes[lane] += difference * difference;
        }
    }
    lanes
}

/// Centres by axis, four to a vector, so that a row is measured against four at once.
pub struct Centres {
    groups: Vec<[f64; 4]>,
    width: usize,
}

/// Rows that are measured together.
pub const ROWS: usize = 4;

/// A row's group, at most how far that centre is, and at least how far any other is.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub label: u32,
    pub own: f64,
    pub other: f64,
}

impl Centres {
    pub fn of(centres: &[f64], width: usize) -> Self {
        let group = |centres: &[f64], axis: usize| {
            std::array::from_fn(|n| *centres.get(n * width + axis).unwrap_or(&f64::INFINITY))
        };
        let groups = centres.chunks(4 * width).flat_map(|c| (0..width).map(move |a| group(c, a)));
        Self { groups: groups.collect(), width }
    }

    /// The first of the nearest centres to each row. The rows hide each other's waits.
    #[inline(always)]
    pub fn nearest<S: Simd>(&self, simd: S, rows: [&[f64]; ROWS]) -> [Bounds; ROWS] {
        let far = f64x4::splat(simd, f64::INFINITY);
        let (mut labels, mut least, mut next) = (f64x4::splat(simd, 0.0), far, far);
        for (first, group) in (0..).step_by(4).zip(self.groups.chunks_exact(self.width)) {
            for (label, squares) in (first..).zip(transposed(squares(simd, rows, group))) {
                labels =
                    squares.simd_lt(least).select(f64x4::splat(simd, f64::from(label)), labels);
                (least, next) = (least.min(squares), next.min(least.max(squares)));
            }
        }
        let (labels, own, other) =
            (labels.to_array(), least.sqrt().to_array(), next.sqrt().to_array());
        std::array::from_fn(|n| Bounds { label: labels[n] as u32, own: own[n], other: other[n] })
    }
}

/// For each row, its squared distances from a group of centres.
#[inline(always)]
fn squares<S: Simd>(simd: S, rows: [&[f64]; ROWS], group: &[[f64; 4]]) -> [f64x4<S>; ROWS] {
    let (mut sums, rows) = ([f64x4::splat(simd, 0.0); ROWS], rows.map(|row| &row[..group.len()]));
    for (axis, centres) in group.iter().enumerate() {
        for (sum, row) in sums.iter_mut().zip(rows) {
            let difference = f64x4::load_array_ref(simd, centres) - row[axis];
            *sum += difference * difference;
        }
    }
    sums
}

#[inline(always)]
fn transposed<S: Simd>([a, b, c, d]: [f64x4<S>; 4]) -> [f64x4<S>; 4] {
    let ((a, c), (b, d)) = (a.interleave(c), b.interleave(d));
    let ((first, second), (third, fourth)) = (a.interleave(b), c.interleave(d));
    [first, second, third, fourth]
}

#[inline(always)]
pub fn add_row<T: Number>(sums: &mut [f64], row: &[T], weight: f64) {
    sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += weight * value.into());
}

pub fn column_sums<'a, T: Number + 'a>(
    rows: impl Iterator<Item = &'a [T]>,
    width: usize,
) -> Vec<f64> {
    let mut sums = vec![0.0; width];
    rows.for_each(|row| add_row(&mut sums, row, 1.0));
    sums
}

pub fn divided(sums: Vec<f64>, n: usize) -> Vec<f64> {
    sums.into_iter().map(|sum| sum / n as f64).collect()
}
