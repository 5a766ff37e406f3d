//! Compiled plans against a plain interpreter, and derivatives against finite differences.

mod check;
mod errors;
mod interpreter;
mod loops;
mod plans;
mod primitives;
mod random_graphs;
mod running;
mod sliding;
