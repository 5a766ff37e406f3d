//! The SVMs against plain `f64` oracles, closed forms and libsvm's own programs.

mod common;
mod control;
mod linear;
mod model;
mod optimum;
mod peer;
mod search;
