//! Timings of Ravine's training step. `nets.py` runs this beside the peers.

mod case;
mod limits;
mod timing;

use std::time::Instant;

use clap::{Parser, Subcommand, ValueEnum};
use ravine_graph::default_threads;
use ravine_optim::Result;
use ravine_optim::rules::Adam;
use serde_json::json;

use crate::case::{BATCHES, Case};
use crate::limits::Limit;

#[derive(Parser)]
#[command(about)]
struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Cargo passes this
    #[arg(long, global = true, hide = true)]
    bench: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Time a whole Adam step, with its batch gathered; one JSON line a case
    Steps {
        /// Each as JSON: {"batch": 8, "input": [4], "layers": [{"dense": 9}, "relu", {"dense": 2}]}
        cases: Vec<Case>,
    },
    /// Check the targets that need no peer
    Limits {
        /// By default, all
        groups: Vec<Limit>,
    },
    /// Measure the processor's peak rate of multiply-adds in f32, in GFLOP/s
    Peak,
    /// Keep a core busy for a minute
    #[command(hide = true)]
    Spin,
}

fn main() -> Result<()> {
    // `cargo test --all-targets` runs this too, with no arguments.
    let Some(command) = Args::parse().command else { return Ok(()) };
    match command {
        Command::Steps { cases } => {
            for case in cases {
                let data = case.data()?;
                let rows = data.shuffled(0);
                let seconds =
                    timing::seconds(case.steps(&rows, Adam::new(1e-4), default_threads()));
                println!("{}", json!({ "step_us": seconds / BATCHES as f64 * 1e6 }));
            }
        }
        Command::Limits { groups } => {
            let groups = if groups.is_empty() { Limit::value_variants() } else { &groups };
            groups.iter().try_for_each(|group| group.report())?;
        }
        Command::Spin => {
            let start = Instant::now();
            while start.elapsed().as_secs() < 60 {}
        }
        Command::Peak => println!("{:.0}", timing::peak_flops(default_threads()) / 1e9),
    }
    Ok(())
}
