//! HiPPO's bilinear step on tensors, for a memory of each channel.

use ravine_graph::Tensor;

use super::Measure;
use super::dynamics::Dynamics;
use crate::recurrent::Pass;

/// The memories that a layer keeps of each channel: one for LegS, and else one for each window.
///
/// A row's state is `[order, channels]` for LegS, and else `[channels, windows, order]`, flattened.
#[derive(Clone, Debug)]
pub struct Bank {
    dynamics: Dynamics,
    windows: Vec<f64>,
}

impl Bank {
    /// Memories of `order` coefficients, with windows in steps. LegS has no use for windows, and
    /// the others default to one as long as the order.
    pub fn new(measure: Measure, order: usize, windows: &[f64]) -> Self {
        let is_default = measure == Measure::LegS || windows.is_empty();
        let windows = if is_default { vec![order as f64] } else { windows.to_vec() };
        Self { dynamics: Dynamics::new(measure, order), windows }
    }

    /// The number of coefficients for each channel.
    pub(super) fn width(&self) -> usize {
        self.dynamics.order() * self.windows.len()
    }

    /// The coefficients' squares sum to at most the signal's mean square. Times this, each is
    /// about as large as the signal.
    pub(super) fn gain(&self) -> f64 {
        (self.dynamics.order() as f64).sqrt()
    }

    fn is_scaled(&self) -> bool {
        self.dynamics.measure == Measure::LegS
    }

    /// The sequences that [`step`](Self::step) needs beside the signal. They do not depend on it.
    ///
    /// At step `k`, LegS changes `cₙ` by `qₙ (sₙ Rₙ - (n + 1) cₙ)`, where `qₙ = 1 / (k + a (n + 1))`,
    /// `R₀ = f` and `Rₙ₊₁ = (1 - a sₙ² qₙ) Rₙ - k sₙ qₙ cₙ`. That recurrence is solved by doubling.
    pub(super) fn schedule(&self, pass: &Pass, channels: usize) -> Vec<Tensor> {
        if !self.is_scaled() {
            return Vec::new();
        }
        let (order, steps) = (self.dynamics.order(), Tensor::range(pass.x.dim(0)).to_real());
        let k = pass.position.map_or(steps, |position| position + steps).unsqueeze(1);
        let degrees: Vec<f64> = (0..order * channels).map(|at| (at / channels) as f64).collect();
        let n = Tensor::constant([degrees.len()], &degrees);
        // At the first step, the backward rule gives the exact start of f e₀.
        let (a, s) = (k.select(0.5, 1.0), (2.0 * n + 1.0).sqrt());
        let q = 1.0 / (k + a * (n + 1.0));
        let mut sequences = vec![s * q, (n + 1.0) * q, -(k * s * q)];
        let mut factors = shifted(1.0 - a * s.square() * q, channels);
        for distance in doublings(order) {
            sequences.push(factors);
            factors = factors * shifted(factors, distance * channels);
        }
        sequences
    }

    /// The state after the sample `f`, given this step's items of the schedule.
    pub(super) fn step(&self, c: Tensor, f: Tensor, schedule: &[Tensor]) -> Tensor {
        let (rows, channels, width) = (f.dim(0), f.dim(1), self.width());
        let &[gain, loss, feed, ref factors @ ..] = schedule else {
            let (a, b) = self.matrices();
            let next =
                c.reshape([rows * channels, width]).matmul(a) + f.reshape([rows * channels, 1]) * b;
            return next.reshape(c.shape());
        };
        let mut rest = match (width - 1) * channels {
            0 => f,
            lower => Tensor::concat(&[f, (feed * c).slice(1, 0..lower)], 1),
        };
        for (distance, &factor) in doublings(width).zip(factors) {
            rest = rest + factor * shifted(rest, distance * channels);
        }
        c + (gain * rest - loss * c)
    }

    /// The constant `A` and `B` of `c ← c A + f B`.
    fn matrices(&self) -> (Tensor, Tensor) {
        let (order, width) = (self.dynamics.order(), self.width());
        let (mut a, mut b) = (vec![0.0; width * width], vec![0.0; width]);
        for (first, &window) in (0..).step_by(order).zip(&self.windows) {
            self.dynamics.bilinear(&mut b[first..][..order], 1.0, window);
            for n in 0..order {
                let row = &mut a[(first + n) * width + first..][..order];
                row[n] = 1.0;
                self.dynamics.bilinear(row, 0.0, window);
            }
        }
        (Tensor::constant([width, width], &a), Tensor::constant([width], &b))
    }

    /// The state after `[steps, rows, channels]` samples, as one product with a fixed matrix.
    pub(super) fn after(&self, x: Tensor) -> Tensor {
        let (steps, rows, channels, width) = (x.dim(0), x.dim(1), x.dim(2), self.width());
        let kernel = Tensor::constant([width, steps], &self.kernel(steps));
        let c = kernel.matmul(x.flatten_rows()).reshape([width, rows, channels]);
        c.permute(if self.is_scaled() { [1, 0, 2] } else { [1, 2, 0] }).flatten_rows()
    }

    /// What each sample adds to the last state, `[width, steps]`.
    ///
    /// Step `k` is `c ← Aₖ c + (I - Aₖ) e₀ f`, and the `Aₖ` commute. So if `v` is `e₀` after the
    /// later steps, taken in any order, sample `k` adds `v - Aₖ v`.
    pub(super) fn kernel(&self, steps: usize) -> Vec<f64> {
        let order = self.dynamics.order();
        let mut kernel = vec![0.0; self.width() * steps];
        for (own, &window) in kernel.chunks_exact_mut(order * steps).zip(&self.windows) {
            let mut v = vec![0.0; order];
            v[0] = 1.0;
            for k in (0..steps).rev() {
                own[k..].iter_mut().step_by(steps).zip(&v).for_each(|(entry, v)| *entry = *v);
                if k > 0 || !self.is_scaled() {
                    self.dynamics.bilinear(
                        &mut v,
                        0.0,
                        if self.is_scaled() { k as f64 } else { window },
                    );
                    own[k..].iter_mut().step_by(steps).zip(&v).for_each(|(entry, v)| *entry -= v);
                }
            }
        }
        kernel
    }
}

/// 1, 2, 4 and so on, below `limit`.
fn doublings(limit: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(1), |distance| Some(2 * distance)).take_while(move |&it| it < limit)
}

/// A matrix whose columns have moved right, with zeros behind them.
fn shifted(matrix: Tensor, by: usize) -> Tensor {
    match matrix.dim(1).saturating_sub(by) {
        0 => matrix.zeros_like(),
        kept => matrix.slice(1, 0..kept).pad(1, by, 0),
    }
}
