//! A trust region: how far a quadratic model is believed.

use super::probe::{Halt, Point, Probe};
use crate::vector::{moved, norm};
use crate::{Result, Stop};

/// After this many failures the radius has shrunk by 1e24.
const MOST_TRIES: usize = 40;

/// The radius to begin with, where the model suggests none.
pub(super) fn cautious_radius(x: &[f64]) -> f64 {
    norm(x).max(1.0)
}

/// Tries steps until the value falls by a tenth of what the model says, and gives the next radius.
/// `within` gives a step no longer than a radius, and the decrease that it should bring.
///
/// Nocedal and Wright, *Numerical Optimization*, 2006, algorithm 4.1.
pub(super) fn advance(
    probe: &mut Probe,
    from: &Point,
    mut radius: f64,
    within: impl Fn(f64) -> (Vec<f64>, f64),
) -> Result<(Point, f64), Halt> {
    for _ in 0..MOST_TRIES {
        let (step, predicted) = within(radius);
        let (x, length) = (moved(&from.x, 1.0, &step), norm(&step));
        if x == from.x || !length.is_finite() {
            break;
        }
        let to = probe.at(x)?;
        let gain = to.as_ref().map_or(0.0, |to| to.gain_over(from, predicted));
        radius = match gain {
            0.75.. if radius.is_finite() => radius.max(2.0 * length),
            0.75.. => 2.0 * length,
            0.25.. if radius.is_finite() => radius,
            0.25.. => length,
            _ => 0.25 * length,
        };
        if let Some(to) = to.filter(|_| gain > 0.1) {
            return Ok((to, radius));
        }
    }
    Err(Halt::Stop(Stop::Stalled))
}
