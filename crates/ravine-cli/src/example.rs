//! `ravine example`

use std::path::Path;

use clap::{Args, FromArgMatches};

use crate::failure::Outcome;
use crate::interrupt::Interrupt;
use crate::train::Train;
use crate::{outputs, show};

const PENGUINS: &[u8] = include_bytes!("../data/penguins.csv");
const COMMAND: [&str; 4] = ["train", "penguins.csv", "--target", "species"];

/// Write the Palmer penguins table to penguins.csv, and train on it
#[derive(Args)]
pub struct Example;

impl Example {
    pub fn run(self, interrupt: &Interrupt) -> Outcome {
        let path = Path::new(COMMAND[1]);
        if std::fs::read(path).ok().as_deref() != Some(PENGUINS) {
            let write = |path: &Path| ravine::write_atomically(path, |to| to.write_all(PENGUINS));
            outputs::write_keeping_older(path, write)?;
        }
        show::result("penguins.csv holds 344 penguins (Gorman, Palmer Station LTER; CC0).")?;
        show::result(format!("\n$ ravine {}\n", COMMAND.join(" ")))?;
        let matches = Train::augment_args(clap::Command::new("train")).get_matches_from(COMMAND);
        Train::from_arg_matches(&matches).expect("the example is well formed").run(&(), interrupt)
    }
}
