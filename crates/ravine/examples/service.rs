//! A model inside a service, with no file readers compiled in:
//!
//! ```sh
//! ravine example
//! cargo run -p ravine --no-default-features --example service -- penguins.ravine
//! ```

use ravine::Model;
use ravine::data::Value;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The bytes could as well come from `include_bytes!`, a database or the network.
    let bytes = std::fs::read(std::env::args().nth(1).unwrap_or("penguins.ravine".into()))?;
    let model = Model::from_bytes(&bytes)?;

    // One model serves every thread, and each thread keeps a predictor of its own.
    std::thread::scope(|scope| {
        let workers = [1, 3, 100].map(|rows| {
            let model = &model;
            scope.spawn(move || serve(model, rows))
        });
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker panicked"))
    })?;
    Ok(())
}

fn serve(model: &Model, rows: u32) -> ravine::Result<()> {
    let request: Vec<_> = (0..rows).map(|row| penguin(38.0 + f64::from(row) / 7.0)).collect();
    let mut predictor = model.predictor();
    let predictions = predictor.predict(&request)?;
    let last = predictions.rows() - 1;
    let (species, scores) = (predictions.answer(last, 0), predictions.scores(last));
    println!("the last of {rows} is {species:?}, with probabilities {scores:.3?}");
    Ok(())
}

/// Raw values under their columns' names, in any order.
fn penguin(bill_length: f64) -> [(&'static str, Value<'static>); 7] {
    [
        ("island", "Dream".into()),
        ("bill_length_mm", bill_length.into()),
        ("bill_depth_mm", 18.5.into()),
        ("flipper_length_mm", 193.0.into()),
        ("body_mass_g", 3700.0.into()),
        ("sex", Value::Missing),
        ("year", 2009.0.into()),
    ]
}
