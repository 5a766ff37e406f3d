//! Undamped Newton jumps to a saddle. From there, saddle-free Newton and noisy descent both leave.

mod figure;

use ravine::curvature::classify;
use ravine::optim::{Method, minimize};
use ravine::prelude::*;

/// A saddle at the origin, between two minima.
fn wells(p: Tensor) -> Tensor {
    let (x, y) = (p.at(0, 0), p.at(0, 1));
    0.25 * x.powi(4) - 0.6 * x * x + 0.5 * y * y + 0.3 * x * y
}

fn main() -> figure::Outcome {
    let mut surface = Function::new(2, wells)?;
    let undamped = Solver::new(Method::Newton { damping: Some(0.0) });
    let jump = undamped.path(&mut surface, &[0.35, 1.1], || true)?;
    let free = Solver::saddle_free().path(&mut surface, &jump.x, || true)?;
    let noisy = |p: Tensor| wells(p) + (0.4 * (Tensor::uniform([2]) - 0.5) * p).sum();
    let shaken = minimize(noisy, &jump.x, Sgd::new(0.1), 70)?;

    let runs = [("undamped Newton", jump), ("saddle-free Newton", free), ("noisy descent", shaken)];
    for (name, path) in &runs {
        println!("{name} ends at {:.2?}: {}", path.x, classify(&mut surface, &path.x, 1e-5)?.kind);
    }
    let trails = runs.each_ref().map(|(name, path)| (*name, &path.points[..]));
    figure::draw([("x", -2.0..2.0), ("y", -1.0..1.3)], Some(&mut surface), &trails)
}
