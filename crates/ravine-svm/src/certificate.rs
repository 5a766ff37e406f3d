//! The evidence that comes with every fit.

use serde::{Deserialize, Serialize};

/// A fitted model, with the evidence for each of its machines.
#[derive(Clone, Debug)]
pub struct Fit<M> {
    /// The model.
    pub model: M,
    /// One for each problem solved, in the order of the model's decision values.
    pub certificates: Vec<Certificate>,
}

impl<M> Fit<M> {
    /// The certificates as one: sums of objectives and counts, and the worst of the rest.
    pub fn certificate(&self) -> Certificate {
        let join = |a: Certificate, b: Certificate| Certificate {
            primal: a.primal + b.primal,
            dual: a.dual + b.dual,
            gap: a.gap + b.gap,
            violation: a.violation.max(b.violation),
            margin: a.margin.min(b.margin),
            free: a.free + b.free,
            bound: a.bound + b.bound,
            c: a.c.max(b.c),
            epsilon: a.epsilon,
            iterations: a.iterations + b.iterations,
            stop: a.stop.max(b.stop),
        };
        self.certificates.iter().copied().reduce(join).unwrap_or_default()
    }
}

/// How near one problem's solution is to its optimum, which lies between `dual` and `primal`.
///
/// A nu-SVC is described as the C-SVC that has the same solution.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Certificate {
    /// The penalty plus the losses.
    #[serde(with = "unbounded")]
    pub primal: f64,
    /// The dual objective, which is maximised. libsvm prints its negative.
    pub dual: f64,
    /// `primal - dual`.
    #[serde(with = "unbounded")]
    pub gap: f64,
    /// The largest violation of the optimality (KKT) conditions, over all rows.
    pub violation: f64,
    /// `1 / |w|`, the distance from the boundary to the margin in the kernel's space.
    #[serde(with = "unbounded")]
    pub margin: f64,
    /// The support vectors whose coefficients are inside their bounds.
    pub free: usize,
    /// The support vectors whose coefficients are at a bound.
    pub bound: usize,
    /// The C that was given, or that a nu-SVC found.
    #[serde(with = "unbounded")]
    pub c: f64,
    /// The tube's half-width that was given, or that a nu-SVR found.
    pub epsilon: f64,
    /// Steps on pairs of rows; for a linear SVM, passes and Newton steps.
    pub iterations: u64,
    /// Why the solver ended.
    pub stop: Stop,
}

/// Stores infinity as no value, since JSON has none.
mod unbounded {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
        value.is_finite().then_some(value).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
        Ok(Option::deserialize(deserializer)?.unwrap_or(f64::INFINITY))
    }
}

/// Why a solver ended. All but the first stop short of the tolerance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Stop {
    /// The tolerance was met.
    #[default]
    Converged,
    /// Rounding errors are larger than the tolerance.
    Stalled,
    /// The iterations ran out.
    IterationLimit,
    /// The monitor answered [`Flow::Finish`](crate::Flow::Finish).
    Monitor,
}
