//! Calibrating probabilities by one factor on the outputs.
//!
//! Guo et al., *On calibration of modern neural networks*, 2017. Stopping on the loss that is left
//! after this, rather than on the raw loss, lets a network go on sorting rows better while it grows
//! overconfident: Berta et al., *Rethinking early stopping: refine, then calibrate*, 2025.

use super::Network;
use crate::graph::Params;
use crate::scored::Scored;

/// How strongly the factor is drawn to 1, as a number of rows. Without that it would be infinite
/// whenever every validation row is right.
const PRIOR: f64 = 2.0;

/// The factor on the logits that gives the least log loss, and that loss.
pub(super) fn best_factor(scored: &Scored) -> (f64, f64) {
    let logs = |at| scored.predictions.scores(at).iter().map(|p| p.max(1e-37).ln());
    let logits: Vec<f64> = scored.positions().flat_map(logs).collect();
    let rows = scored.positions().len();
    let total: f64 = scored.positions().map(|at| scored.weight(at)).sum();
    let prior = PRIOR / rows as f64;

    // The loss is convex in the factor: its derivatives are moments of the logits.
    let derivatives = |factor: f64| {
        let mut sums = [0.0; 3];
        for (at, row) in logits.chunks_exact(logits.len() / rows).enumerate() {
            let [mass, first, second] = row.iter().fold([0.0; 3], |[a, b, c], &z| {
                let p = (factor * z).exp();
                [a + p, b + p * z, c + p * z * z]
            });
            let (mean, truth) = (first / mass, row[scored.truth(at, 0) as usize]);
            let terms = [mass.ln() - factor * truth, mean - truth, second / mass - mean * mean];
            sums.iter_mut().zip(terms).for_each(|(sum, it)| *sum += scored.weight(at) / total * it);
        }
        sums
    };
    let mut factor = 1.0;
    for _ in 0..20 {
        let [loss, slope, curvature] = derivatives(factor);
        // The prior is `factor - ln(factor)`.
        let step = (slope + prior * (1.0 - 1.0 / factor)) / (curvature + prior / (factor * factor));
        if step.abs() < 1e-3 * factor {
            return (factor, loss);
        }
        factor = (factor - step).clamp(factor / 2.0, (factor * 2.0).min(20.0));
    }
    (factor, derivatives(factor)[0])
}

impl Network {
    /// Multiplies the outputs of these weights by a factor.
    pub(super) fn scale_outputs(&self, weights: &mut Params, factor: f64) {
        for param in [self.output.weight, self.output.bias] {
            let scaled: Vec<f64> = weights[param].iter().map(|weight| factor * weight).collect();
            weights[param].assign(scaled);
        }
    }
}
