//! Timings and long-memory tasks of recurrent layers. `bench/sequences.py` sets the peers beside
//! the timings.

mod cells;
mod legs;
mod speed;
mod tasks;

use std::error::Error;

const USAGE: &str = "\
cargo bench -p ravine-bench-sequences -- COMMAND

step CELL:BATCH:STEPS:CHANNELS:UNITS   the time of one training step
scaling                                time, memory and compile time, up to 16,000 steps
legs                                   samples a second of HiPPO-LegS, beside a plain loop
copy CELL UPDATES [DELAY]              the copy task, by default at a delay of 1,000
adding CELL UPDATES                    the adding task at length 500

CELL is rnn, gru, lstm, minimal, ssm, givens, projection, riemannian or exp.
OMP_NUM_THREADS sets the number of threads.";

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["step", case] => speed::step(case),
        ["scaling"] => speed::scaling(),
        ["legs"] => legs::run(),
        ["copy", cell, updates] => tasks::copy(cell, updates.parse()?, 1000),
        ["copy", cell, updates, delay] => tasks::copy(cell, updates.parse()?, delay.parse()?),
        ["adding", cell, updates] => tasks::adding(cell, updates.parse()?),
        _ => {
            println!("{USAGE}");
            Ok(())
        }
    }
}

/// The median time of five runs of about a quarter of a second, after a warm-up.
fn seconds(mut work: impl FnMut()) -> f64 {
    let mut time = |repeats: usize| {
        let start = std::time::Instant::now();
        (0..repeats).for_each(|_| work());
        start.elapsed().as_secs_f64() / repeats as f64
    };
    time(1);
    let repeats = (0.25 / time(1)).max(1.0) as usize;
    let mut times = [(); 5].map(|()| time(repeats));
    times.sort_by(f64::total_cmp);
    times[2]
}
