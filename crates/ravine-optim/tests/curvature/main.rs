//! Objectives, their curvature, and the solvers that use it.

mod lbfgs;
mod problems;
mod products;
