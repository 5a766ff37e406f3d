//! Stepping the coefficients of one channel, without ever forming `A`.

use super::{Measure, Step, triangular};

/// `A` and `B`. For every measure `A e₀ = B`, so a constant signal `f` rests at `f e₀`.
#[derive(Clone, Debug)]
pub(super) struct Dynamics {
    pub measure: Measure,
    b: Vec<f64>,
    diagonal: Vec<f64>,
}

impl Dynamics {
    pub fn new(measure: Measure, order: usize) -> Self {
        let entries = |n: usize| match (measure, (2 * n + 1) as f64) {
            (Measure::LegS, odd) => (odd.sqrt(), (n + 1) as f64),
            (Measure::LegT, odd) => (odd.sqrt(), odd),
            (Measure::LagT, _) => (1.0, 1.0),
        };
        let (b, diagonal) = (0..order).map(entries).unzip();
        Self { measure, b, diagonal }
    }

    pub fn order(&self) -> usize {
        self.b.len()
    }

    /// Takes a step for each sample. `samples` and `rates`, the inverse step lengths, run from the
    /// latest to the earliest, and the samples are used up.
    pub fn advance(&self, step: Step, c: &mut [f64], samples: &mut [f64], rates: &[f64]) {
        let in_order = samples.iter().zip(rates).rev();
        let implicit = match step {
            Step::Forward => 0.0,
            Step::Bilinear => 0.5,
            Step::Backward => 1.0,
            Step::ZeroOrderHold => {
                return in_order.for_each(|(&f, rate)| self.hold(c, f, 1.0 / rate));
            }
        };
        if self.measure == Measure::LegT {
            let mut work = vec![[0.0; 2]; c.len()];
            in_order.for_each(|(&f, rate)| self.slide(c, f, 1.0 / rate, implicit, &mut work));
        } else {
            triangular::advance([&self.b, &self.diagonal], implicit, c, samples, rates);
        }
    }

    /// One bilinear step.
    pub fn bilinear(&self, c: &mut [f64], sample: f64, rate: f64) {
        self.advance(Step::Bilinear, c, &mut [sample], &[rate]);
    }

    /// One step of LegT. Its `A⁻¹` integrates a Legendre series, so it is tridiagonal, and the change
    /// solves `(A⁻¹ + a h I) d = h (f e₀ - c)`. Every pivot is positive.
    fn slide(&self, c: &mut [f64], f: f64, h: f64, implicit: f64, work: &mut [[f64; 2]]) {
        let last = c.len() - 1;
        let (mut above, mut ratio, mut solved) = (0.0, 0.0, 0.0);
        for (n, (&c, work)) in c.iter().zip(work.iter_mut()).enumerate() {
            let ends = usize::from(n == 0) + usize::from(n == last);
            let pivot = 0.5 * ends as f64 / self.diagonal[n] + implicit * h + above * ratio;
            solved = (h * (if n == 0 { f } else { 0.0 } - c) + above * solved) / pivot;
            above = if n == last { 0.0 } else { 0.5 / (self.b[n] * self.b[n + 1]) };
            ratio = above / pivot;
            *work = [solved, ratio];
        }
        let mut change = 0.0;
        for (c, [solved, ratio]) in c.iter_mut().zip(work).rev() {
            change = *solved - *ratio * change;
            *c += change;
        }
    }

    /// `c ← f e₀ + exp(-h A) (c - f e₀)`, by Taylor series over stretches on which they converge fast.
    fn hold(&self, c: &mut [f64], f: f64, h: f64) {
        let size = |v: &[f64]| v.iter().fold(0.0, |most, x| x.abs().max(most));
        let norm: f64 = self.b.iter().map(|b| b * b).sum();
        c[0] -= f;
        let (mut term, mut next, negligible) = (c.to_vec(), c.to_vec(), 1e-17 * size(c));
        let mut left = h;
        while left > 0.0 && size(c) > negligible {
            let stretch = left.min(3.0 / norm);
            term.copy_from_slice(c);
            for power in (1..40).map(f64::from) {
                self.multiply(&term, &mut next);
                for ((c, term), next) in c.iter_mut().zip(&mut term).zip(&next) {
                    *term = -stretch / power * next;
                    *c += *term;
                }
                if size(&term) <= negligible {
                    break;
                }
            }
            left -= stretch;
        }
        c[0] += f;
    }

    /// `out = A v`.
    fn multiply(&self, v: &[f64], out: &mut [f64]) {
        let mut below = 0.0;
        for (n, out) in out.iter_mut().enumerate() {
            *out = self.b[n] * below + self.diagonal[n] * v[n];
            below += self.b[n] * v[n];
        }
        if self.measure == Measure::LegT {
            let mut above = 0.0;
            for (n, out) in out.iter_mut().enumerate().rev() {
                *out += self.b[n] * above;
                above = -(above + self.b[n] * v[n]);
            }
        }
    }
}
