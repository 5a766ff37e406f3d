//! In a valley whose curvatures are 50 and 1, gradient descent zigzags. Momentum and Newton do not.

mod figure;

use ravine::optim::minimize;
use ravine::prelude::*;

fn valley(p: Tensor) -> Tensor {
    0.5 * p.at(0, 0).square() + 25.0 * p.at(0, 1).square()
}

fn main() -> figure::Outcome {
    let (start, mut surface) = ([-10.0, 1.0], Function::new(2, valley)?);
    let runs = [
        ("gradient descent", minimize(valley, &start, Sgd::new(0.038), 40)?),
        ("Nesterov momentum", minimize(valley, &start, Sgd::nesterov(0.02, 0.75), 40)?),
        ("Newton", Solver::newton().path(&mut surface, &start, || true)?),
    ];
    for (name, path) in &runs {
        println!("{name}: {:.1e} after {} steps", path.value, path.points.len() - 1);
    }
    let trails = runs.each_ref().map(|(name, path)| (*name, &path.points[..]));
    figure::draw([("x", -11.0..2.0), ("y", -1.2..1.8)], Some(&mut surface), &trails)
}
