//! One recurrent unit has a cliff in its loss. A step from its face throws the weights far off,
//! unless the gradient is clipped.
//!
//! Pascanu, Mikolov and Bengio, *On the difficulty of training recurrent neural networks*, 2013.

mod figure;

use ravine::optim::minimize;
use ravine::prelude::*;

/// The unit should reach 0.7 after 50 steps.
fn loss(p: Tensor) -> Tensor {
    let (weight, bias) = (p.at(0, 0), p.at(0, 1));
    let state = (0..50).fold(Tensor::from(0.5), |state, _| weight * state.sigmoid() + bias);
    (state.sigmoid() - 0.7).square()
}

fn main() -> figure::Outcome {
    let (start, rule) = ([5.0, -2.0], Sgd::new(0.1));
    let runs = [
        ("unclipped", minimize(loss, &start, rule, 150)?),
        ("clipped", minimize(loss, &start, clip_norm(0.05).then(rule), 150)?),
    ];
    for (name, path) in &runs {
        println!("{name}: the loss ends at {:.1e}", path.value);
    }
    let trails = runs.each_ref().map(|(name, path)| (*name, &path.points[..]));
    let axes = [("weight", 4.3..5.4), ("bias", -2.7..-1.2)];
    figure::draw(axes, Some(&mut Function::new(2, loss)?), &trails)
}
