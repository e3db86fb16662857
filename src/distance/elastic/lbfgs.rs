//! Minimising a smooth function by L-BFGS (Nocedal, 1980), with a backtracking line search.

use std::collections::VecDeque;

use crate::core::error::Result;
use crate::core::simd::{add_scaled, dot, vectorized};

/// The past steps that shape the next one.
const HISTORY: usize = 8;

/// A step must gain this share of what the slope promised (Armijo's rule).
const SUFFICIENT: f64 = 1e-4;

/// A function at one point.
pub(super) struct Evaluation {
    pub value: f64,
    pub gradient: Vec<f64>,
    /// A positive guess at the diagonal of the Hessian.
    pub curvature: Vec<f64>,
}

/// A step that was taken, and how the gradient changed over it.
struct Secant {
    step: Vec<f64>,
    change: Vec<f64>,
}

/// Descends from `point`, on a function that is never negative. The search ends after `max_steps`
/// tries, or at a step that promises less than the share `tolerance` of the value. A value that is
/// falling to 0 counts as that share of the first one.
pub(super) fn minimize(
    mut point: Vec<f64>,
    max_steps: usize,
    tolerance: f64,
    evaluate: impl Fn(&[f64]) -> Result<Evaluation>,
) -> Result<Vec<f64>> {
    let (mut here, mut history) = (evaluate(&point)?, VecDeque::new());
    let (mut step, first_value) = (direction(&here, &history), here.value);
    for _ in 0..max_steps {
        let slope = inner(&here.gradient, &step);
        if here.value == 0.0 || -slope <= tolerance * here.value.max(tolerance * first_value) {
            break;
        }
        let tried = plus(point.clone(), 1.0, &step);
        let there = evaluate(&tried)?;
        if there.value <= here.value + SUFFICIENT * slope {
            let change = plus(there.gradient.clone(), -1.0, &here.gradient);
            // Where the function curves downwards, the pair would turn later steps uphill.
            if inner(&step, &change) > 0.0 {
                history.push_front(Secant { step, change });
                history.truncate(HISTORY);
            }
            (point, here) = (tried, there);
            step = direction(&here, &history);
        } else {
            step.iter_mut().for_each(|part| *part /= 4.0);
        }
    }
    Ok(point)
}

/// The two-loop recursion. `history` has the latest step first.
fn direction(here: &Evaluation, history: &VecDeque<Secant>) -> Vec<f64> {
    let mut direction: Vec<f64> = here.gradient.iter().map(|slope| -slope).collect();
    let mut shares = Vec::new();
    for Secant { step, change } in history {
        shares.push(inner(step, &direction) / inner(step, change));
        direction = plus(direction, -shares[shares.len() - 1], change);
    }
    // The guessed curvatures are scaled to agree with the latest step.
    let scale = history.front().map_or(1.0, |Secant { step, change }| {
        inner(step, change)
            / change.iter().zip(&here.curvature).map(|(c, h)| c * c / h).sum::<f64>()
    });
    direction.iter_mut().zip(&here.curvature).for_each(|(part, h)| *part *= scale / h);
    for (Secant { step, change }, share) in history.iter().zip(shares).rev() {
        let correction = share - inner(change, &direction) / inner(step, change);
        direction = plus(direction, correction, step);
    }
    direction
}

fn inner(a: &[f64], b: &[f64]) -> f64 {
    vectorized!(simd => dot(simd, a, b))
}

fn plus(mut a: Vec<f64>, factor: f64, b: &[f64]) -> Vec<f64> {
    vectorized!(simd => add_scaled(simd, &mut a, factor, b));
    a
}
