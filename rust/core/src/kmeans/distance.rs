//! Distances and sums over rows, each added in a fixed order.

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
    let ((blocks, rest), (centres, centres_rest)) = (row.as_chunks::<4>(), point.as_chunks::<4>());
    let mut lanes = [0.0; 4];
    for (block, centre) in blocks.iter().zip(centres) {
        for lane in 0..4 {
            let difference = block[lane].into() - centre[lane];
            lanes[lane] += difference * difference;
        }
    }
    (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]) + exact_square(rest, centres_rest)
}

/// Centres by axis, four to a vector, so that a row is measured against four at once.
pub struct Centres {
    groups: Vec<[f64; 4]>,
    width: usize,
}

/// The first of the nearest centres, and the squared distances from it and from the next.
pub struct Nearest {
    pub label: u32,
    pub square: f64,
    pub next_square: f64,
}

impl Centres {
    pub fn of(centres: &[f64], width: usize) -> Self {
        let group = |centres: &[f64], axis: usize| {
            std::array::from_fn(|n| *centres.get(n * width + axis).unwrap_or(&f64::INFINITY))
        };
        let groups = centres.chunks(4 * width).flat_map(|c| (0..width).map(move |a| group(c, a)));
        Self { groups: groups.collect(), width }
    }

    #[inline(always)]
    pub fn nearest(&self, row: &[f64]) -> Nearest {
        let mut best = Nearest { label: 0, square: f64::INFINITY, next_square: f64::INFINITY };
        for (first, group) in (0..).step_by(4).zip(self.groups.chunks_exact(self.width)) {
            for (label, square) in (first..).zip(squares(row, group)) {
                let (low, high) = match square < best.square {
                    true => (square, best.square),
                    false => (best.square, square),
                };
                best.label =
                    std::hint::select_unpredictable(square < best.square, label, best.label);
                best.next_square = if high < best.next_square { high } else { best.next_square };
                best.square = low;
            }
        }
        best
    }
}

#[inline(always)]
fn squares(row: &[f64], group: &[[f64; 4]]) -> [f64; 4] {
    let add = |sums: &mut [f64; 4], value: f64, centres: &[f64; 4]| {
        for lane in 0..4 {
            sums[lane] += (value - centres[lane]) * (value - centres[lane]);
        }
    };
    // Three sums, so that an addition need not wait for the one before.
    let (mut sums, (values, rest)) = ([[0.0; 4]; 3], row.as_chunks::<3>());
    let (centres, centres_rest) = group.as_chunks::<3>();
    for (values, centres) in values.iter().zip(centres) {
        for turn in 0..3 {
            add(&mut sums[turn], values[turn], &centres[turn]);
        }
    }
    for (&value, centres) in rest.iter().zip(centres_rest) {
        add(&mut sums[0], value, centres);
    }
    std::array::from_fn(|lane| sums[0][lane] + sums[1][lane] + sums[2][lane])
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
