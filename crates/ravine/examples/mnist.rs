//! MNIST with a loop of your own: `cargo run --release --example mnist -- FOLDER`

use ravine::prelude::*;

fn main() -> ravine::Result<()> {
    let [train, test] = ravine::read_mnist(std::env::args().nth(1).unwrap_or("mnist".into()))?;

    let mut params = Params::seeded(0);
    let hidden = Dense::new(&mut params, "hidden", 784, 256);
    let output = Dense::new(&mut params, "output", 256, 10);
    let net = |x: Tensor| output.apply(hidden.apply(x).relu());

    let loss = |x: Tensor, y: Tensor| cross_entropy(net(x), y).mean();
    let mut trainer = Trainer::new(loss, clip_norm(1.0).then(Adam::new(3e-3)))
        .with_schedule(Schedule::linear(0.01, 3000));
    for epoch in 1..=7 {
        for batch in train.shuffled(epoch).batches(128) {
            trainer.step(&mut params, batch)?;
        }
        let error = test.mean(&params, |x: Tensor, y: Tensor| zero_one(net(x), y))?;
        println!("epoch {epoch}: test error {:.2}%", 100.0 * error);
    }
    Ok(())
}
