//! The Levenberg-Marquardt method, with geodesic acceleration.

use ravine_linalg::Triangle;

use super::normal::{Form, Normal, residuals_of};
use super::probe::{Halt, Iterate, Point, Probe};
use crate::vector::{dot, moved, norm, scaled};
use crate::{Result, Stop};

/// Steps by `v + a / 2`, where `(JᵀJ + λD²) v = -Jᵀr` and `(JᵀJ + λD²) a = -Jᵀr″`, with `r″` the
/// exact second derivative of the residuals along `v`. The acceleration `a` lets a step follow a
/// curved valley, and a step for which it is large is refused untried.
///
/// `D` holds the greatest length that each column of `J` has lately had, which frees the method of
/// the parameters' units. `λ` follows the ratio of the actual decrease to the predicted.
///
/// Moré, *The Levenberg-Marquardt algorithm: implementation and theory*, 1978. Nielsen, *Damping
/// parameter in Marquardt's method*, 1999. Transtrum and Sethna, *Improvements to the
/// Levenberg-Marquardt algorithm for nonlinear least-squares minimization*, 2012.
#[derive(Clone)]
pub(super) struct LevenbergMarquardt {
    damping: f64,
    is_scaled: bool,
    lengths: Vec<f64>,
}

/// Up to this many parameters, the precision of `QR` costs little.
const MOST_FOR_QR: usize = 100;
/// The share of a column's length that an iteration remembers. With none, a parameter runs off as
/// soon as it stops mattering; with all, one that once mattered greatly can never move again.
const MEMORY: f64 = 0.8;
/// The longest acceleration, as a share of the velocity.
const MOST_BEND: f64 = 0.75;
/// A damping that leaves Gauss-Newton's step, but for directions that `J` does not determine.
const SLIGHT: f64 = 1e-18;

/// The damped problem at one point.
struct System<'a> {
    from: &'a Point,
    normal: Normal,
    d: Vec<f64>,
}

struct Velocity {
    factor: Triangle,
    v: Vec<f64>,
    /// The decrease that the linear model predicts.
    predicted: f64,
}

impl System<'_> {
    fn velocity(&self, damping: f64) -> Option<Velocity> {
        let factor = self.normal.factor(damping, &self.d)?;
        let mut v = scaled(&self.from.gradient, -0.5);
        factor.solve(&mut v);
        let predicted = damping * self.length(&v).powi(2) - 0.5 * dot(&self.from.gradient, &v);
        predicted.is_finite().then_some(Velocity { factor, v, predicted })
    }

    /// `‖Dv‖`
    fn length(&self, v: &[f64]) -> f64 {
        norm(&v.iter().zip(&self.d).map(|(v, d)| v * d).collect::<Vec<_>>())
    }

    /// Whether a step changes the residuals, or else each parameter, by less than this share.
    fn is_within(&self, Velocity { v, predicted, .. }: &Velocity, share: f64) -> bool {
        let Point { x, value, .. } = self.from;
        let rounding = 1e-14 * self.length(x);
        let is_small = |i: usize| self.d[i] * (v[i].abs() - share * x[i].abs()) <= rounding;
        *predicted <= share * share * value || (0..x.len()).all(is_small)
    }

    fn has_converged(&self, share: f64) -> bool {
        self.velocity(SLIGHT).is_some_and(|undamped| self.is_within(&undamped, share))
    }
}

impl LevenbergMarquardt {
    pub fn new(len: usize, is_scaled: bool) -> Self {
        Self { damping: 1e-3, is_scaled, lengths: vec![0.0; len] }
    }

    fn system<'a>(&mut self, probe: &mut Probe, from: &'a Point) -> Result<System<'a>> {
        let form = if from.x.len() <= MOST_FOR_QR { Form::Root } else { Form::Square };
        let normal = Normal::at(probe.objective, &from.x, form, probe.keep_going)?;
        for (greatest, length) in self.lengths.iter_mut().zip(normal.column_lengths()) {
            *greatest = length.max(MEMORY * *greatest);
        }
        let longest = self.lengths.iter().copied().fold(0.0, f64::max);
        let d = |&length: &f64| if self.is_scaled && length > 0.0 { length } else { longest };
        Ok(System { from, normal, d: self.lengths.iter().map(d).collect() })
    }

    /// The point after an accelerated step, unless the acceleration is too large or it is not finite.
    fn attempt(
        probe: &mut Probe,
        system: &System,
        Velocity { factor, v, .. }: &Velocity,
    ) -> Result<Option<Point>, Halt> {
        let (x, mut bend) = (&system.from.x, vec![0.0; v.len()]);
        residuals_of(probe.objective)?.bend(x, v, &mut bend)?;
        factor.solve(&mut bend);
        match system.length(&bend) / system.length(v) {
            ..=MOST_BEND => probe.at(moved(&moved(x, 1.0, v), -0.5, &bend)),
            // The second derivative may be infinite where the first is not.
            ratio if !ratio.is_finite() => probe.at(moved(x, 1.0, v)),
            _ => Ok(None),
        }
    }

    fn advance(&mut self, probe: &mut Probe, from: &Point) -> Result<Point, Halt> {
        let system = self.system(probe, from)?;
        let (mut growth, mut has_failed) = (2.0, false);
        while self.damping.is_finite() {
            match system.velocity(self.damping) {
                // A step may be negligible only because it is damped.
                Some(velocity) if system.is_within(&velocity, 1e-10) => {
                    if has_failed {
                        break;
                    } else if self.damping <= SLIGHT || system.has_converged(1e-7) {
                        return Err(Halt::Stop(Stop::Converged));
                    }
                    self.damping = SLIGHT;
                    continue;
                }
                Some(velocity) => {
                    if let Some(to) = Self::attempt(probe, &system, &velocity)?
                        && let gain @ 1e-4.. = to.gain_over(from, velocity.predicted)
                    {
                        self.damping *= (1.0 - (2.0 * gain - 1.0).powi(3)).max(1.0 / 3.0);
                        self.damping = self.damping.max(SLIGHT * SLIGHT);
                        return Ok(to);
                    }
                }
                None => {}
            }
            (self.damping, growth, has_failed) = (self.damping * growth, 2.0 * growth, true);
        }
        // Rounding in the value hides any decrease that is left.
        Err(Halt::Stop(if system.has_converged(1e-4) { Stop::Converged } else { Stop::Stalled }))
    }
}

impl Iterate for LevenbergMarquardt {
    fn step(&mut self, probe: &mut Probe, from: &Point) -> Result<Point, Halt> {
        let mut next = self.clone();
        next.advance(probe, from).inspect(|_| *self = next)
    }

    fn memory(&self) -> Vec<f64> {
        [&[self.damping], &self.lengths[..]].concat()
    }

    fn recall(&mut self, memory: &[f64], len: usize) -> Option<()> {
        let (&damping, lengths) = memory.split_first()?;
        let fits = damping > 0.0 && lengths.len() == len;
        fits.then(|| (self.damping, self.lengths) = (damping, lengths.to_vec()))
    }
}
