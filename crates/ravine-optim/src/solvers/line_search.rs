//! A search along a line for a point that meets the strong Wolfe conditions.
//!
//! Moré and Thuente, *Line search algorithms with guaranteed sufficient decrease*, 1994, with the
//! constants of L-BFGS-B.

use super::probe::{Halt, Point, Probe};
use crate::Result;
use crate::vector::{dot, moved};

/// The value must fall by this share of what the first slope promises.
const DECREASE: f64 = 1e-3;
/// The slope's magnitude must shrink to this share of the first.
const FLATTENING: f64 = 0.9;
/// A bracket that is narrower than this share of the step is good enough.
const NARROW: f64 = 0.1;
const MOST_TRIALS: usize = 20;
/// Trials at which the function is not finite are counted apart: each cuts the step by four.
const MOST_RETREATS: usize = 60;

/// The function along the line, at one step.
#[derive(Clone, Copy)]
struct Trial {
    step: f64,
    value: f64,
    slope: f64,
}

/// Starts with the whole of `direction`. Where the conditions cannot be met it gives the lowest
/// point that it found, if that is lower than `from`.
pub(super) fn strong_wolfe(
    probe: &mut Probe,
    from: &Point,
    direction: &[f64],
) -> Result<Option<Point>, Halt> {
    let start = Trial { step: 0.0, value: from.value, slope: dot(&from.gradient, direction) };
    if !(start.slope < 0.0 && start.slope.is_finite()) {
        return Ok(None);
    }
    let promised = DECREASE * start.slope;
    let mut bracket = Bracket { best: start, other: None, widths: [f64::INFINITY; 2] };
    let (mut lowest, mut has_turned): (Option<Point>, _) = (None, false);
    // No step goes as far as the wall, where the function was not finite.
    let (mut step, mut wall) = (1.0, f64::INFINITY);
    let (mut trials, mut retreats) = (0, 0);
    while trials < MOST_TRIALS && retreats < MOST_RETREATS {
        let Some(point) = probe.at(moved(&from.x, step, direction))? else {
            (wall, step) = (step, bracket.best.step + 0.25 * (step - bracket.best.step));
            retreats += 1;
            continue;
        };
        trials += 1;
        let trial = Trial { step, value: point.value, slope: dot(&point.gradient, direction) };
        let has_fallen = point.gain_over(from, step * start.slope) >= DECREASE;
        let is_flatter = trial.slope.abs() <= -FLATTENING * start.slope;
        if has_fallen && is_flatter {
            return Ok(Some(point));
        } else if point.value < lowest.as_ref().unwrap_or(from).value && !point.ties_with(from) {
            lowest = Some(point);
        }

        // Until a sufficient decrease is bracketed, it is the excess over that which is minimised.
        has_turned |= has_fallen && trial.slope >= 0.0;
        let is_short = !has_turned && !has_fallen && trial.value <= bracket.best.value;
        let Some(next) = bracket.narrow(trial, if is_short { promised } else { 0.0 }) else {
            break;
        };
        step = if next < wall { next } else { 0.5 * (step + wall) };
    }
    Ok(lowest)
}

/// The best step so far, and another such that an acceptable one lies between them.
struct Bracket {
    best: Trial,
    other: Option<Trial>,
    /// The widths after the last two trials.
    widths: [f64; 2],
}

impl Bracket {
    /// Takes in a trial and gives the next step, for the function less `tilt` times the step.
    fn narrow(&mut self, trial: Trial, tilt: f64) -> Option<f64> {
        let tilted = |Trial { step, value, slope }| Trial {
            step,
            value: value - tilt * step,
            slope: slope - tilt,
        };
        let (best, new) = (tilted(self.best), tilted(trial));
        let next = interpolate(best, new, self.other.map(tilted));
        if new.value > best.value {
            self.other = Some(trial);
        } else {
            if new.slope * best.slope < 0.0 {
                self.other = Some(self.best);
            }
            self.best = trial;
        }

        let Some(other) = self.other else { return Some(next) };
        let (low, high) = (self.best.step.min(other.step), self.best.step.max(other.step));
        let is_slow = high - low >= 0.66 * self.widths[0];
        self.widths = [self.widths[1], high - low];
        let next = if is_slow || !(low < next && next < high) { low.midpoint(high) } else { next };
        (high - low > NARROW * high).then_some(next)
    }
}

/// The paper's four cases.
fn interpolate(best: Trial, new: Trial, other: Option<Trial>) -> f64 {
    let gap = new.step - best.step;
    let secant = new.step - gap * new.slope / (new.slope - best.slope);
    let nearer_and_farther = |a: f64, b: f64| {
        if (a - new.step).abs() < (b - new.step).abs() { [a, b] } else { [b, a] }
    };
    let farthest = other.map_or(new.step + 4.0 * gap, |other| other.step);
    if new.value > best.value {
        let chord = (new.value - best.value) / gap;
        let parabola = best.step + 0.5 * gap * best.slope / (best.slope - chord);
        let cubic = cubic_minimum(best, new);
        let is_nearer = (cubic - best.step).abs() <= (parabola - best.step).abs();
        if is_nearer { cubic } else { cubic.midpoint(parabola) }
    } else if new.slope * best.slope < 0.0 {
        nearer_and_farther(cubic_minimum(new, best), secant)[1]
    } else if new.slope.abs() < best.slope.abs() {
        let cubic = Some(cubic_minimum(new, best)).filter(|cubic| (cubic - new.step) * gap > 0.0);
        let [nearer, farther] = nearer_and_farther(cubic.unwrap_or(farthest), secant);
        match other {
            Some(_) => nearer_and_farther(nearer, new.step + 0.66 * (farthest - new.step))[0],
            None if best.step == 0.0 => farther.min(farthest),
            None => farther.max(new.step + 1.1 * gap).min(farthest),
        }
    } else {
        other.map_or(farthest, |other| cubic_minimum(new, other))
    }
}

/// The minimum of the cubic with these values and slopes, or NaN if it has none.
fn cubic_minimum(a: Trial, b: Trial) -> f64 {
    let gap = b.step - a.step;
    let theta = 3.0 * (a.value - b.value) / gap + a.slope + b.slope;
    let size = theta.abs().max(a.slope.abs()).max(b.slope.abs());
    let root = ((theta / size).powi(2) - (a.slope / size) * (b.slope / size)).sqrt();
    let gamma = (size * root).copysign(gap);
    a.step + gap * (gamma - a.slope + theta) / (2.0 * gamma - a.slope + b.slope)
}
