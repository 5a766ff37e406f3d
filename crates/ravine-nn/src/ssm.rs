//! The diagonal state-space layer.

use std::f64::consts::PI;

use rand::RngExt;
use ravine_graph::{Param, Params, Role, Tensor};

use crate::recurrent::{Pass, Recurrent};
use crate::{Activation, Init};

/// A linear recurrence on complex modes that do not interact, read by a nonlinear layer.
///
/// ```text
/// z ← e^(Δλ) z + (e^(Δλ) - 1) / λ · x B
/// y = silu(Re z C + Im z C' + x D + b)
/// ```
///
/// This is the zero-order hold of `dz/dt = λ z + x B`. Each mode's `λ` and `Δ` are trained, without
/// decay. The `λ` start as the eigenvalues of the normal part of HiPPO-LegS, and the `Δ`
/// log-uniform. Gu et al., *On the parameterization and initialization of diagonal state space
/// models*, 2022; all channels share the modes, as in Smith, Warrington and Linderman's S5, 2023.
#[derive(Clone, Copy, Debug)]
pub struct Ssm {
    /// `ln(-Re λ)`, `Im λ` and `ln Δ` as three rows, stored as `NAME.modes`.
    pub modes: Param,
    /// `B`, stored as `NAME.input`.
    pub input: Param,
    /// `C` and `C'`, stored as `NAME.real` and `NAME.imaginary`.
    pub output: [Param; 2],
    /// `D`, stored as `NAME.skip`.
    pub skip: Param,
    /// `b`, stored as `NAME.bias`.
    pub bias: Param,
}

impl Ssm {
    /// A layer of `[channels, units]` with as many modes as units. They repeat the frequencies of
    /// LegS at this even `order`, with `1 / Δ` from 1 to `steps`.
    pub fn new(
        params: &mut Params,
        name: &str,
        shape: [usize; 2],
        [order, steps]: [usize; 2],
        init: Init,
    ) -> Self {
        let units = shape[1];
        let modes = params.add(&format!("{name}.modes"), [3, units], Role::Bias);
        let frequencies: Vec<f64> = legs_frequencies(order.max(2)).take(units).collect();
        let mut start = vec![0.5f64.ln(); units];
        start.extend(frequencies.iter().cycle().take(units));
        let longest = (steps.max(1) as f64).ln();
        start.extend((0..units).map(|_| -longest * params.random().random::<f64>()));
        params[modes].assign(start);
        let mut add = |part: &str, shape| init.add(params, &format!("{name}.{part}"), shape);
        let (input, output) =
            (add("input", shape), ["real", "imaginary"].map(|it| add(it, [units; 2])));
        let skip = add("skip", shape);
        Self {
            modes,
            input,
            output,
            skip,
            bias: params.add(&format!("{name}.bias"), [units], Role::Bias),
        }
    }
}

/// The positive `ω`, rising, for which `-½ ± iω` is an eigenvalue of the normal part of LegS's `-A`.
///
/// The skew part has `sₙ sₖ / 2` above its diagonal, so they solve `Σ atan(sₙ² / 2ω) = π (j + ½)`.
fn legs_frequencies(order: usize) -> impl Iterator<Item = f64> {
    let phase =
        move |omega: f64| (0..order).map(|n| ((n as f64 + 0.5) / omega).atan()).sum::<f64>();
    (0..order / 2).rev().map(move |j| {
        let halve = |(low, high): (f64, f64), _| match low.midpoint(high) {
            middle if phase(middle) > PI * (j as f64 + 0.5) => (middle, high),
            middle => (low, middle),
        };
        (0..80).fold((0.0, (order * order) as f64), halve).0
    })
}

impl Recurrent for Ssm {
    fn state(&self) -> Vec<usize> {
        vec![self.modes.shape()[1]; 2]
    }

    fn run(&self, pass: &Pass) -> (Tensor, Vec<Tensor>) {
        let [damping, frequency, step] = std::array::from_fn(|row| self.modes.tensor().at(0, row));
        let (damping, step) = (damping.exp(), step.exp());
        let (radius, angle) = ((-step * damping).exp(), step * frequency);
        let (cos, sin) = (radius * angle.cos(), radius * angle.sin());
        let size = damping.square() + frequency.square();
        let into_real = ((1.0 - cos) * damping + sin * frequency) / size;
        let into_imaginary = ((1.0 - cos) * frequency - sin * damping) / size;

        let (z, last) = pass.scan_parts(2, &[pass.x], |z, items| {
            let u = items[0].matmul(self.input);
            vec![
                cos * z[0] - sin * z[1] + into_real * u,
                sin * z[0] + cos * z[1] + into_imaginary * u,
            ]
        });
        let read = z[0].matmul(self.output[0]) + z[1].matmul(self.output[1]);
        (Activation::Silu.apply(read + pass.wanted(pass.x).matmul(self.skip) + self.bias), last)
    }
}

#[cfg(test)]
mod tests {
    use super::legs_frequencies;

    #[test]
    fn the_frequencies_are_numpys_eigenvalues() {
        let expected = [0.4274887123, 1.9577941509, 5.3542085150, 19.8574103710];
        let found: Vec<f64> = legs_frequencies(8).collect();
        assert!(
            found.iter().zip(expected).all(|(a, b): (_, f64)| (a - b).abs() < 1e-9),
            "{found:?}"
        );
    }
}
