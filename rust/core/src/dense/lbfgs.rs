//! L-BFGS for a smooth convex function (Nocedal and Wright, algorithms 7.4 and 7.5).

use std::collections::VecDeque;

/// A lower slope no longer moves a prediction by much.
const TOLERANCE: f64 = 5e-4;
const MAX_STEPS: usize = 100;
const REMEMBERED: usize = 10;
/// A step must bring this share of the fall that its slope promises, or it is halved.
const LEAST_FALL: f64 = 1e-4;
const MAX_HALVINGS: i32 = 30;

/// A step, the change in the slopes that it brought, and their dot product.
struct Change {
    step: Vec<f64>,
    slopes: Vec<f64>,
    curvature: f64,
}

/// The point at which `function`, which gives its value and its slopes, is about least.
pub fn minimise(mut point: Vec<f64>, function: impl Fn(&[f64]) -> (f64, Vec<f64>)) -> Vec<f64> {
    let (mut value, mut slopes) = function(&point);
    let mut changes = VecDeque::new();
    for _ in 0..MAX_STEPS {
        if slopes.iter().all(|slope| slope.abs() <= TOLERANCE) {
            break;
        }
        let uphill = newton_step(&slopes, &changes);
        let promised = dot(&uphill, &slopes);
        let lower = (0..MAX_HALVINGS).find_map(|halvings| {
            let length = 1.0 / f64::from(1 << halvings);
            let next = plus(point.clone(), -length, &uphill);
            let found = function(&next);
            (found.0 <= value - LEAST_FALL * length * promised).then_some((next, found))
        });
        // Only rounding keeps every step from falling.
        let Some((next, found)) = lower else { break };
        let (step, change) =
            (plus(next.clone(), -1.0, &point), plus(found.1.clone(), -1.0, &slopes));
        let curvature = dot(&step, &change);
        if curvature > 0.0 {
            changes.push_front(Change { step, slopes: change, curvature });
            changes.truncate(REMEMBERED);
        }
        (point, (value, slopes)) = (next, found);
    }
    point
}

/// The slopes times the inverse Hessian that the `changes`, newest first, suggest.
fn newton_step(slopes: &[f64], changes: &VecDeque<Change>) -> Vec<f64> {
    let (mut step, mut shares) = (slopes.to_vec(), Vec::new());
    for change in changes {
        let share = dot(&change.step, &step) / change.curvature;
        step = plus(step, -share, &change.slopes);
        shares.push(share);
    }
    let scale = match changes.front() {
        Some(newest) => newest.curvature / dot(&newest.slopes, &newest.slopes),
        None => 1.0 / dot(slopes, slopes).sqrt(),
    };
    step.iter_mut().for_each(|value| *value *= scale);
    for (change, share) in changes.iter().zip(shares).rev() {
        let correction = share - dot(&change.slopes, &step) / change.curvature;
        step = plus(step, correction, &change.step);
    }
    step
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn plus(mut values: Vec<f64>, factor: f64, added: &[f64]) -> Vec<f64> {
    values.iter_mut().zip(added).for_each(|(value, added)| *value += factor * added);
    values
}
