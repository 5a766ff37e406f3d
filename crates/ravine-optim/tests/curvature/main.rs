//! Objectives, their curvature, and the solvers that use it.

mod critical;
mod lbfgs;
mod least_squares;
mod nist;
mod problems;
mod products;
mod solvers;
mod spectra;
