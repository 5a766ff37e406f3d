//! The `ravine` command, as a library so that the Python wheel can install it too.
//!
//! It turns arguments into [`ravine::Settings`] and shows results. It holds no algorithm.
#![forbid(unsafe_code)]

mod columns;
mod compare;
mod diagnose;
mod evaluate;
mod example;
mod failure;
mod flags;
mod folds;
mod interrupt;
mod libsvm;
mod memory;
mod outputs;
mod predict;
mod progress;
mod ranks;
mod report;
mod sheet;
mod show;
mod text_file;
mod train;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};

use failure::Outcome;

/// Trains neural networks and SVMs on the CPU.
#[derive(Parser)]
#[command(name = "ravine", bin_name = "ravine", version, max_term_width = 100)]
#[command(after_help = "Start with `ravine example`. Exit status: 0 done, 1 bad data or a failed \
                        run, 2 bad usage, 130 interrupted.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Train(Box<train::Train>),
    Predict(predict::Predict),
    Evaluate(evaluate::Evaluate),
    Diagnose(diagnose::Diagnose),
    Compare(Box<compare::Compare>),
    Example(example::Example),
    Export(libsvm::Export),
    #[command(flatten)]
    Libsvm(libsvm::Program),
    /// Print a script that completes ravine's arguments in a shell
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
}

/// Runs the command on its arguments, of which the first is its own name. Returns the exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    match Cli::try_parse_from(libsvm::named_by_link(arguments)) {
        Ok(cli) => cli.command.run().map_or_else(|failure| failure.report(), |()| 0),
        Err(error) => {
            error.print().ok();
            error.exit_code() as u8
        }
    }
}

impl Command {
    fn run(self) -> Outcome {
        let interrupt = interrupt::Interrupt::install()?;
        match self {
            Self::Train(train) => ranks::each(|ranks| train.run(ranks, &interrupt)),
            Self::Predict(predict) => predict.run(),
            Self::Evaluate(evaluate) => evaluate.run(&interrupt),
            Self::Diagnose(diagnose) => diagnose.run(&interrupt),
            Self::Compare(compare) => compare.run(&interrupt),
            Self::Example(example) => example.run(&interrupt),
            Self::Export(export) => export.run(),
            Self::Libsvm(program) => program.run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "ravine", &mut script);
                show::result(String::from_utf8_lossy(&script))
            }
        }
    }
}
