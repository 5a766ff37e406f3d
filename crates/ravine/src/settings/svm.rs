//! The arguments of `svm(...)` and `linear-svm(...)`.

use super::ModelSpec;
use super::choice::{Args, Choice, Entry, Named};
use super::readers::{finite, flag, from_zero, parsed, positive, share, whole};
use crate::svm::{Formulation, Kernel, LinearSvm, Loss, Penalty, Svm};

/// A support vector machine. A C or gamma that is left out is chosen by cross-validation.
#[derive(Clone, Copy, Debug)]
pub struct SvmSpec {
    pub(crate) family: Family,
    pub(crate) c: Option<f64>,
    pub(crate) gamma: Option<Gamma>,
    epsilon: f64,
    tolerance: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Family {
    Kernel(KernelSpec),
    Linear { loss: Option<Loss>, penalty: Penalty },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct KernelSpec {
    shape: Shape,
    degree: u32,
    coef0: f64,
    nu: Option<f64>,
    probability: bool,
    cache_mib: f64,
}

#[cfg(feature = "diagnose")]
impl KernelSpec {
    pub(super) fn is_rbf(&self) -> bool {
        self.shape == Shape::Rbf
    }

    pub(super) fn is_linear(&self) -> bool {
        self.shape == Shape::Linear
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Gamma {
    /// From the variance of the inputs, as in scikit-learn.
    Scale,
    Of(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Rbf,
    Linear,
    Polynomial,
    Sigmoid,
}

impl Named for Shape {
    const WHAT: &str = "kernel";
    const NAMES: &[Entry<Self>] = &[
        ("rbf", |_| Ok(Self::Rbf)),
        ("linear", |_| Ok(Self::Linear)),
        ("poly", |_| Ok(Self::Polynomial)),
        ("sigmoid", |_| Ok(Self::Sigmoid)),
    ];
}

impl Named for Loss {
    const WHAT: &str = "loss";
    const NAMES: &[Entry<Self>] = &[
        ("squared-hinge", |_| Ok(Self::SquaredHinge)),
        ("hinge", |_| Ok(Self::Hinge)),
        ("crammer-singer", |_| Ok(Self::CrammerSinger)),
        ("squared-epsilon-insensitive", |_| Ok(Self::SquaredEpsilonInsensitive)),
        ("epsilon-insensitive", |_| Ok(Self::EpsilonInsensitive)),
    ];
}

impl Named for Penalty {
    const WHAT: &str = "penalty";
    const NAMES: &[Entry<Self>] = &[("l2", |_| Ok(Self::L2)), ("l1", |_| Ok(Self::L1))];
}

fn named<T: Named + Copy>(text: &str) -> Result<T, String> {
    parsed::<Choice<T>>(text).map(|choice| *choice)
}

pub(super) fn kernel_svm(args: &mut Args) -> Result<ModelSpec, String> {
    let shape = args.get("kernel", Shape::Rbf, named)?;
    let c = args.optional("c", |it| if it == "inf" { Ok(f64::INFINITY) } else { positive(it) })?;
    let gamma = args.optional("gamma", |text| match text {
        "scale" => Ok(Gamma::Scale),
        _ => from_zero(text).map(Gamma::Of),
    })?;
    let kernel = KernelSpec {
        shape,
        degree: args.get("degree", 3, whole)?.min(u32::MAX.into()) as u32,
        coef0: args.get("coef0", 0.0, finite)?,
        nu: args.optional("nu", |text| positive(text).and(share(text)))?,
        probability: args.get("probability", false, flag)?,
        cache_mib: args.get("cache", 1024.0, from_zero)?,
    };
    if shape == Shape::Linear && gamma.is_some() {
        return Err("a linear kernel has no gamma".into());
    }
    let (epsilon, tolerance) =
        (args.get("epsilon", 0.1, from_zero)?, args.get("tol", 1e-3, positive)?);
    Ok(ModelSpec::Svm(SvmSpec { family: Family::Kernel(kernel), c, gamma, epsilon, tolerance }))
}

pub(super) fn linear_svm(args: &mut Args) -> Result<ModelSpec, String> {
    let c = args.optional("c", positive)?;
    let (loss, penalty) = (args.optional("loss", named)?, args.get("penalty", Penalty::L2, named)?);
    let (epsilon, tolerance) =
        (args.get("epsilon", 0.0, from_zero)?, args.get("tol", 1e-4, positive)?);
    let family = Family::Linear { loss, penalty };
    Ok(ModelSpec::Svm(SvmSpec { family, c, gamma: None, epsilon, tolerance }))
}

impl SvmSpec {
    /// The solver's settings, with a stand-in for a C that is still to be chosen.
    pub(crate) fn kernel(&self, spec: KernelSpec, classifies: bool, gamma: f64) -> Svm {
        let KernelSpec { degree, coef0, .. } = spec;
        let kernel = match spec.shape {
            Shape::Rbf => Kernel::Rbf { gamma },
            Shape::Linear => Kernel::Linear,
            Shape::Polynomial => Kernel::Polynomial { degree, gamma, coef0 },
            Shape::Sigmoid => Kernel::Sigmoid { gamma, coef0 },
        };
        let formulation = match (classifies, spec.nu) {
            (true, None) => Formulation::CSvc,
            (true, Some(_)) => Formulation::NuSvc,
            (false, None) => Formulation::EpsilonSvr,
            (false, Some(_)) => Formulation::NuSvr,
        };
        Svm {
            c: self.c.unwrap_or(1.0),
            nu: spec.nu.unwrap_or_default(),
            epsilon: self.epsilon,
            tolerance: self.tolerance,
            cache_bytes: (spec.cache_mib * f64::from(1 << 20)) as usize,
            probabilities: spec.probability && classifies,
            ..Svm::new(formulation, kernel)
        }
    }

    /// As [`kernel`](Self::kernel), for a linear SVM.
    pub(crate) fn linear(&self, loss: Loss, penalty: Penalty) -> LinearSvm {
        let Self { epsilon, tolerance, .. } = *self;
        LinearSvm { penalty, c: self.c.unwrap_or(1.0), epsilon, tolerance, ..LinearSvm::new(loss) }
    }
}
