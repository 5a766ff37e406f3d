//! A layer and a loss from outside the library: `cargo run --release --example own_layer`
//!
//! Both are plain functions of tensors. Their derivatives, fusion and threads come for free.

use ravine::prelude::*;

/// A gated linear unit, `(x V + b) σ(x W + c)` (Dauphin et al., 2017).
struct Gated {
    value: Dense,
    gate: Dense,
}

impl Gated {
    fn new(params: &mut Params, inputs: usize, outputs: usize) -> Self {
        let value = Dense::new(params, "value", inputs, outputs);
        Self { value, gate: Dense::new(params, "gate", inputs, outputs) }
    }
}

impl Layer for Gated {
    fn forward(&self, x: Tensor, _: Mode) -> Tensor {
        self.value.apply(x) * self.gate.apply(x).sigmoid()
    }
}

/// `ln cosh e`, which is squared near 0 and absolute far away, in a form that cannot overflow.
fn log_cosh(error: Tensor) -> Tensor {
    (2.0 * error).softplus() - error - std::f64::consts::LN_2
}

/// Fits a sine, and returns the root of the mean squared error.
fn fit_sine() -> ravine::Result<f64> {
    let x: Vec<f64> = (0..256).map(|i| f64::from(i) / 40.0 - 3.2).collect();
    let y: Vec<f64> = x.iter().map(|x| x.sin()).collect();
    let data = Dataset::new([Array::new([256, 1], x)?, Array::new([256, 1], y)?])?;

    let mut params = Params::seeded(0);
    let net = Sequential::default().then(Gated::new(&mut params, 1, 32)).then(Dense::new(
        &mut params,
        "output",
        32,
        1,
    ));

    let loss = |x: Tensor, y: Tensor| log_cosh(net.forward(x, Mode::Train) - y).mean();
    let mut trainer =
        Trainer::new(loss, Adam::new(0.03)).with_schedule(Schedule::cosine(0.0, 4000));
    for epoch in 0..500 {
        for batch in data.shuffled(epoch).batches(32) {
            trainer.step(&mut params, batch)?;
        }
    }
    let error = |x: Tensor, y: Tensor| squared(net.forward(x, Mode::Predict), y);
    Ok(data.mean(&params, error)?.sqrt())
}

fn main() -> ravine::Result<()> {
    println!("error on a sine: {:.4}", fit_sine()?);
    Ok(())
}

#[test]
fn it_learns_the_sine() {
    assert!(fit_sine().unwrap() < 0.02);
}
