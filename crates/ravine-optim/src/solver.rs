//! The choice of a second-order solver, and of when it stops. Running one needs the `curvature`
//! feature.

/// A method, and when it stops. Change a field as in
/// `Solver { iterations: 50, ..Solver::lbfgs() }`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Solver {
    /// How it steps.
    pub method: Method,
    /// The most iterations.
    pub iterations: u64,
    /// The most evaluations of the value and gradient, with the first.
    pub evaluations: u64,
    /// It has converged when no element of the gradient is larger than this.
    pub gradient_tolerance: f64,
    /// It has converged when an iteration changes the value by less than this times the larger of
    /// 1 and the value's magnitude.
    pub value_tolerance: f64,
}

/// How a [`Solver`] steps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Method {
    /// Limited-memory BFGS, which needs only gradients.
    Lbfgs {
        /// How many steps it remembers.
        history: usize,
    },
    /// Newton's method on the dense Hessian `H`, stepping by `-(H + αI)⁻¹g`.
    Newton {
        /// The least `α`. More is added whenever a step would not lower the value. Only
        /// `Some(0.0)` never adds any, and so goes to the nearest critical point of any kind.
        damping: Option<f64>,
    },
    /// Newton's method with the magnitude of each eigenvalue, so that saddles repel it.
    SaddleFree {
        /// The least that is added to each magnitude.
        damping: f64,
    },
    /// Truncated conjugate gradients in a trust region, for problems of any size.
    HessianFree {
        /// The most products with the curvature in one iteration.
        products: usize,
    },
    /// Damped Gauss-Newton with geodesic acceleration, for a sum of squares.
    LevenbergMarquardt {
        /// Whether each parameter is damped in its own units, as suits a physical model. A
        /// network's weights share one scale, and do better without.
        scaled: bool,
    },
}

impl Solver {
    /// This method for up to 10,000 iterations, until no element of the gradient is above 1e-8.
    /// Levenberg-Marquardt has a test of its own instead, which no choice of units changes: its
    /// step would move every parameter, or else the residuals, by less than one part in 1e10.
    pub fn new(method: Method) -> Self {
        let has_own_test = matches!(method, Method::LevenbergMarquardt { .. });
        Self {
            method,
            iterations: 10_000,
            evaluations: u64::MAX,
            gradient_tolerance: if has_own_test { 0.0 } else { 1e-8 },
            value_tolerance: 0.0,
        }
    }

    /// L-BFGS with a history of 10 steps.
    pub fn lbfgs() -> Self {
        Self::new(Method::Lbfgs { history: 10 })
    }

    /// Newton's method, damped only as much as it needs to be.
    pub fn newton() -> Self {
        Self::new(Method::Newton { damping: None })
    }

    /// Saddle-free Newton, damped only as much as it needs to be.
    pub fn saddle_free() -> Self {
        Self::new(Method::SaddleFree { damping: 0.0 })
    }

    /// Hessian-free Newton, with up to 100 products in an iteration.
    pub fn hessian_free() -> Self {
        Self::new(Method::HessianFree { products: 100 })
    }

    /// Levenberg-Marquardt, with each parameter in its own units.
    pub fn levenberg_marquardt() -> Self {
        Self::new(Method::LevenbergMarquardt { scaled: true })
    }
}
