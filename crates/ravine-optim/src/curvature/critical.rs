//! The second-derivative test.

use std::fmt;

use super::{ConjugateGradients, Eigenpair, Survey, multiply, noise};
use crate::solvers::Point;
use crate::vector::{dot, largest_magnitude, moved, scaled};
use crate::{Error, Objective, Result};

/// What kind of point it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// The gradient vanishes, and every eigenvalue is positive.
    Minimum,
    /// The gradient vanishes, and every eigenvalue is negative.
    Maximum,
    /// The gradient vanishes, and there are eigenvalues of both signs.
    Saddle,
    /// The gradient vanishes, but an eigenvalue that would decide cannot be told from zero.
    Inconclusive,
    /// The gradient does not vanish.
    NotCritical,
}

/// The result of the second-derivative test.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Critical {
    /// The verdict.
    pub kind: Kind,
    /// The smallest and the largest eigenvalue, if the test needed them and they are finite.
    pub ends: Option<[Eigenpair; 2]>,
    /// At a critical point with negative curvature, a direction of length 1 in which the value
    /// falls fastest.
    pub escape: Option<Vec<f64>>,
}

/// A critical point is not "here" if an element is farther off than this share of `1 + |xᵢ|`.
const NEIGHBOURHOOD: f64 = 1e-2;

/// Says what kind of point `x` is.
///
/// It is critical if no element of the gradient is above `tolerance`, for which 1e-5 is usual, or
/// if Newton's step moves none by `tolerance (1 + |xᵢ|)`. An eigenvalue's sign counts only if the
/// curvature along its vector is much the same after that step. So a point beside the inflection
/// of `x³` is inconclusive, and not a minimum.
///
/// ```
/// use ravine_optim::Function;
/// use ravine_optim::curvature::{Kind, classify};
///
/// let mut saddle = Function::new(2, |x| x.at(0, 0).square() - x.at(0, 1).square())?;
/// let test = classify(&mut saddle, &[0.0, 0.0], 1e-5)?;
/// assert_eq!((test.kind, test.escape.unwrap()[1].abs()), (Kind::Saddle, 1.0));
/// # Ok::<(), ravine_optim::Error>(())
/// ```
pub fn classify(objective: &mut dyn Objective, x: &[f64], tolerance: f64) -> Result<Critical> {
    let Some(point) = Point::at(objective, x.to_vec())? else {
        return Ok(Critical::plain(Kind::NotCritical));
    };
    let is_flat = largest_magnitude(&point.gradient) <= tolerance;
    match test(objective, &point, tolerance, is_flat) {
        Err(Error::NotFinite | Error::NoHessian) if is_flat => {
            Ok(Critical::plain(Kind::Inconclusive))
        }
        Err(Error::NotFinite | Error::NoHessian) => Ok(Critical::plain(Kind::NotCritical)),
        outcome => outcome,
    }
}

fn test(
    objective: &mut dyn Objective,
    Point { x, gradient, .. }: &Point,
    tolerance: f64,
    is_flat: bool,
) -> Result<Critical> {
    let mut hessian = objective.hessian(x)?;
    let noise = noise(hessian.dtype());
    let products = (2 * x.len() + 10).min(100);
    let solver = ConjugateGradients { products, tolerance: noise.max(1e-10), radius: None };
    let newton = solver.solve(&mut *hessian, gradient)?;
    let shares = newton.step.iter().zip(x).map(|(step, x)| step.abs() / (1.0 + x.abs()));
    let distance = shares.fold(0.0, f64::max);
    if !(is_flat || newton.converged && distance <= tolerance) {
        return Ok(Critical::plain(Kind::NotCritical));
    }
    let (mut ends, _) = Survey::default().ends(&mut *hessian)?;
    let [low, high] = [ends.smallest.remove(0), ends.largest.remove(0)];
    drop(hessian);

    let zero = noise * low.value.abs().max(high.value.abs());
    let reach = (NEIGHBOURHOOD / distance).min(1.0);
    let mut beyond = objective.hessian(&moved(x, reach, &newton.step))?;
    let mut sign = |pair: &Eigenpair| {
        let mut product = vec![0.0; x.len()];
        multiply(&mut *beyond, &pair.vector, &mut product)?;
        let change = (dot(&pair.vector, &product) - pair.value).abs();
        let is_sure = pair.value.abs() > zero.max(4.0 * change);
        Ok::<_, Error>(is_sure.then_some(pair.value > 0.0))
    };
    // Each value proves an eigenvalue of its sign, but only a converged one rules any out.
    let signs = [sign(&low)?, sign(&high)?];
    let kind = match signs {
        [Some(false), Some(true)] => Kind::Saddle,
        [Some(true), _] | [_, Some(false)] if distance > NEIGHBOURHOOD => Kind::NotCritical,
        [Some(true), _] if low.converged => Kind::Minimum,
        [_, Some(false)] if high.converged => Kind::Maximum,
        _ => Kind::Inconclusive,
    };
    let downhill = if dot(&low.vector, gradient) > 0.0 { -1.0 } else { 1.0 };
    let can_escape = signs[0] == Some(false) && kind != Kind::NotCritical;
    let escape = can_escape.then(|| scaled(&low.vector, downhill));
    Ok(Critical { kind, ends: Some([low, high]), escape })
}

impl Critical {
    fn plain(kind: Kind) -> Self {
        Self { kind, ends: None, escape: None }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Minimum => "minimum",
            Self::Maximum => "maximum",
            Self::Saddle => "saddle",
            Self::Inconclusive => "inconclusive",
            Self::NotCritical => "not-critical",
        })
    }
}
