//! HiPPO: a signal's past, kept as its projection onto orthogonal polynomials.
//!
//! [`Hippo`] is such a memory on its own. [`HippoLayer`] and [`HippoCell`] are trained layers that
//! read a [`Bank`] of them.
//!
//! The coefficients `c` follow `dc/dt = (B f - A c) / τ`, where `τ` is the time so far for LegS and
//! the window for the others. With `sₙ = √(2n + 1)`:
//!
//! | Measure | `Aₙₖ` | `Bₙ` |
//! |---|---|---|
//! | LegS | `sₙ sₖ` for `n > k`, `n + 1` for `n = k`, else 0 | `sₙ` |
//! | LegT | `sₙ sₖ`, negated where `k - n` is positive and odd | `sₙ` |
//! | LagT | 1 for `n ≥ k`, else 0 | 1 |
//!
//! Gu, Dao, Ermon, Rudra and Ré, *HiPPO: recurrent memory with optimal polynomial projections*, 2020.

mod bank;
mod dynamics;
mod layer;
mod memory;
mod polynomials;
mod shares;
mod triangular;

pub use bank::Bank;
pub use layer::{HippoCell, HippoLayer};
pub use memory::{Error, Hippo};
#[doc(hidden)]
pub use shares::Shares;

/// How much each moment of the past counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// All of it equally, in scaled Legendre polynomials. It has no time scale.
    LegS,
    /// The last window of it equally, in Legendre polynomials.
    LegT,
    /// Less by a factor of `e` for each window of age, in Laguerre polynomials.
    LagT,
}

/// How the equation is stepped. The first three solve
/// `(I + a h A) c' = (I - (1 - a) h A) c + h B f` in time linear in the order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Forward Euler, `a = 0`. It amplifies while steps are long, as LegS's first ones are.
    Forward,
    /// Backward Euler, `a = 1`.
    Backward,
    /// The trapezoidal rule, `a = ½`: the usual choice.
    Bilinear,
    /// Exact for a signal that holds each sample's value since the one before. A step of `h`
    /// windows costs about `10 (1 + h N²)` times as much as the others at order `N`.
    ZeroOrderHold,
}

impl Measure {
    /// Each with its name.
    pub const ALL: [(&str, Self); 3] =
        [("legs", Self::LegS), ("legt", Self::LegT), ("lagt", Self::LagT)];
}

impl Step {
    /// Each with its name.
    pub const ALL: [(&str, Self); 4] = [
        ("forward", Self::Forward),
        ("backward", Self::Backward),
        ("bilinear", Self::Bilinear),
        ("zoh", Self::ZeroOrderHold),
    ];
}

fn by_name<T: Copy>(what: &str, name: &str, all: &[(&str, T)]) -> Result<T, Error> {
    let found = all.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
    found.map(|found| found.1).ok_or_else(|| {
        let names: Vec<_> = all.iter().map(|(name, _)| *name).collect();
        Error(format!("there is no {what} `{name}`; choose from {}", names.join(", ")))
    })
}

impl std::str::FromStr for Measure {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        by_name("measure", name, &Self::ALL)
    }
}

impl std::str::FromStr for Step {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        by_name("step", name, &Self::ALL)
    }
}
