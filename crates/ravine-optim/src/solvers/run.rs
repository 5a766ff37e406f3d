//! Starting a solver, and running it to its end.

use super::hessian_free::HessianFree;
use super::lbfgs::Lbfgs;
use super::levenberg::LevenbergMarquardt;
use super::newton::{Damped, Undamped};
use super::normal::residuals_of;
use super::probe::Iterate;
use super::{Search, Solution};
use crate::curvature::MOST_DENSE;
use crate::{Error, Method, Objective, Path, Result, Solver};

impl Solver {
    /// Evaluates the objective at `x`, ready to go on one iteration at a time.
    pub fn start(&self, objective: &mut dyn Objective, x: &[f64]) -> Result<Search> {
        if !(self.gradient_tolerance >= 0.0 && self.value_tolerance >= 0.0) {
            return Err(Error::input("a solver's tolerances must be at least 0"));
        }
        if objective.is_constrained() {
            return Err(Error::input(
                "a second-order solver cannot keep a constrained matrix orthogonal; use \
                 orthogonal(n, by=exp), which needs no constraint",
            ));
        }
        Search::new(*self, self.method.begin(objective, x.len())?, objective, x)
    }

    /// Goes on exactly from the [`Search::state`] of this solver on `len` parameters. The counts
    /// of iterations and evaluations begin again.
    pub fn resume(
        &self,
        objective: &mut dyn Objective,
        len: usize,
        state: &[f64],
    ) -> Result<Search> {
        let misfit =
            || Error::input("the saved state is not that of this solver and these weights");
        let (x, memory) = state.split_at_checked(len).filter(|_| len > 0).ok_or_else(misfit)?;
        let mut search = self.start(objective, x)?;
        search.method.recall(memory, len).ok_or_else(misfit).map(|()| search)
    }

    /// Minimises from `start`, asking `keep_going` after each iteration.
    pub fn minimize(
        &self,
        objective: &mut dyn Objective,
        start: &[f64],
        mut keep_going: impl FnMut(&Search) -> bool,
    ) -> Result<Solution> {
        let mut search = self.start(objective, start)?;
        while search.step(objective, || true)?.is_none() && keep_going(&search) {}
        Ok(search.finish())
    }

    /// Minimises from `start` and records every iteration. It asks `keep_going` as often as
    /// [`Search::step`] does.
    pub fn path(
        &self,
        objective: &mut dyn Objective,
        start: &[f64],
        mut keep_going: impl FnMut() -> bool,
    ) -> Result<Path> {
        let mut search = self.start(objective, start)?;
        let mut path = Path::starting(start, search.point().value)?;
        while search.step(objective, &mut keep_going)?.is_none() {
            path.reach(&search.point().x, search.point().value);
        }
        let Solution { point, stop, .. } = search.finish();
        if point.x != path.x && !path.points.contains(&point.x) {
            path.reach(&point.x, point.value);
        }
        Ok(Path { x: point.x, value: point.value, stop, ..path })
    }
}

impl Method {
    /// Refuses arguments that are out of range, and more parameters than a dense method can take.
    #[doc(hidden)]
    pub fn check(self, len: usize) -> Result<()> {
        let (name, damping) = match self {
            Self::Lbfgs { history: 0 } => return Err(Error::input("lbfgs needs some history")),
            Self::HessianFree { products: 0 } => {
                return Err(Error::input("hessian-free needs at least 1 product in an iteration"));
            }
            Self::Lbfgs { .. } | Self::HessianFree { .. } => return Ok(()),
            Self::Newton { damping } => ("newton", damping.unwrap_or(0.0)),
            Self::SaddleFree { damping } => ("saddle-free", damping),
            Self::LevenbergMarquardt { .. } => ("levenberg-marquardt", 0.0),
        };
        if !(damping.is_finite() && damping >= 0.0) {
            return Err(Error::input(format!("{name} needs a damping of at least 0")));
        }
        check_dense(name, len)
    }

    fn begin(self, objective: &mut dyn Objective, len: usize) -> Result<Box<dyn Iterate>> {
        self.check(len)?;
        let damped = |damping, is_saddle_free| Damped { damping, is_saddle_free, radius: None };
        Ok(match self {
            Self::Lbfgs { history } => Box::new(Lbfgs::new(history)),
            Self::Newton { damping: Some(0.0) } => Box::new(Undamped),
            Self::Newton { damping } => Box::new(damped(damping.unwrap_or(0.0), false)),
            Self::SaddleFree { damping } => Box::new(damped(damping, true)),
            Self::HessianFree { products } => Box::new(HessianFree { products, state: None }),
            Self::LevenbergMarquardt { scaled } => {
                residuals_of(objective)?;
                Box::new(LevenbergMarquardt::new(len, scaled))
            }
        })
    }
}

pub(super) fn check_dense(name: &str, len: usize) -> Result<()> {
    if len <= MOST_DENSE {
        return Ok(());
    }
    Err(Error::input(format!(
        "{name} is dense, and takes at most {MOST_DENSE} parameters, not {len}; \
         use hessian-free or lbfgs"
    )))
}
