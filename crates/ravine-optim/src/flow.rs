//! Gradient flow, the limit of gradient descent as its rate shrinks.

use ravine_graph::Tensor;

use crate::{Error, Function, Objective, Path, Result, Stop};

/// Follows `dx/dt = -∇f(x)` from `start` for a length of `time`, to a tolerance of 1e-8.
/// Returns the path, and the time at each of its points.
///
/// ```
/// let (path, _times) = ravine_optim::gradient_flow(|x| 0.5 * x.square().sum(), &[1.0], 2.0)?;
/// assert!((path.x[0] - (-2f64).exp()).abs() < 1e-8);
/// # Ok::<(), ravine_optim::Error>(())
/// ```
pub fn gradient_flow(
    f: impl FnOnce(Tensor) -> Tensor,
    start: &[f64],
    time: f64,
) -> Result<(Path, Vec<f64>)> {
    Flow::new(time).run(&mut Function::new(start.len(), f)?, start, || true)
}

/// An integrator of gradient flow, by the Runge-Kutta pair of orders 5 and 4 of Dormand and
/// Prince, *A family of embedded Runge-Kutta formulae*, 1980.
///
/// It is explicit, so it takes at least `time × λ / 3` steps where the largest curvature is `λ`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flow {
    /// How long to follow the flow.
    pub time: f64,
    /// The error allowed in one step, relative to `1 + |x|` in each coordinate.
    pub tolerance: f64,
    /// The most steps to try.
    pub steps: u64,
}

/// How each stage combines the earlier ones. The last is the step itself.
const STAGES: [&[f64]; 6] = [
    &[1. / 5.],
    &[3. / 40., 9. / 40.],
    &[44. / 45., -56. / 15., 32. / 9.],
    &[19372. / 6561., -25360. / 2187., 64448. / 6561., -212. / 729.],
    &[9017. / 3168., -355. / 33., 46732. / 5247., 49. / 176., -5103. / 18656.],
    &[35. / 384., 0., 500. / 1113., 125. / 192., -2187. / 6784., 11. / 84.],
];
/// The difference between the two orders.
const ERROR: [f64; 7] =
    [71. / 57600., 0., -71. / 16695., 71. / 1920., -17253. / 339200., 22. / 525., -1. / 40.];

impl Flow {
    /// A flow for this long, with a tolerance of 1e-8 and at most a million steps.
    pub fn new(time: f64) -> Self {
        Self { time, tolerance: 1e-8, steps: 1_000_000 }
    }

    /// Integrates, asking `keep_going` before each step. Returns the path and its times.
    pub fn run(
        &self,
        objective: &mut impl Objective,
        start: &[f64],
        mut keep_going: impl FnMut() -> bool,
    ) -> Result<(Path, Vec<f64>)> {
        if !(self.time.is_finite() && self.time >= 0.0 && self.tolerance > 0.0) {
            return Err(Error::input(
                "a flow needs a finite time from 0, and a positive tolerance",
            ));
        }
        let mut gradients = vec![vec![0.0; start.len()]; ERROR.len()];
        let mut path = Path::starting(start, objective.evaluate(start, &mut gradients[0])?)?;
        let (mut times, mut now, mut step, mut tried) = (vec![0.0], 0.0, 1e-3f64, 0);
        let mut point = start.to_vec();
        path.stop = loop {
            if now >= self.time {
                break Stop::Time;
            } else if step < 16.0 * f64::EPSILON * now || step == 0.0 {
                break Stop::Diverged;
            } else if tried == self.steps {
                break Stop::Steps;
            } else if !keep_going() {
                break Stop::Interrupted;
            }
            tried += 1;
            let end = self.time.min(now + step);
            step = end - now;

            let blend = |gradients: &[Vec<f64>], shares: &[f64], i: usize| {
                step * shares.iter().zip(gradients).map(|(share, g)| share * g[i]).sum::<f64>()
            };
            let mut value = f64::NAN;
            for shares in STAGES {
                for (i, to) in point.iter_mut().enumerate() {
                    *to = path.x[i] - blend(&gradients, shares, i);
                }
                value = objective.evaluate(&point, &mut gradients[shares.len()])?;
            }
            let relative = |i| blend(&gradients, &ERROR, i) / (1.0 + point[i].abs());
            let error = (0..point.len()).map(|i| relative(i).abs()).max_by(f64::total_cmp);
            let excess = error.unwrap_or(0.0) / self.tolerance;

            let is_finite = excess.is_finite() && value.is_finite();
            if excess <= 1.0 && path.reach(&point, value) {
                now = end;
                times.push(now);
                gradients.swap(0, STAGES.len());
            }
            step *= if is_finite { (0.9 * excess.powf(-0.2)).clamp(0.2, 5.0) } else { 0.2 };
        };
        Ok((path, times))
    }
}
