//! `ravine export`

use std::path::PathBuf;

use ravine::Model;

use crate::failure::Outcome;
use crate::show;

/// Write a model in another program's format
#[derive(clap::Args)]
pub struct Export {
    /// A file that `ravine train` wrote
    model: PathBuf,
    /// The format to write
    #[arg(long, value_parser = ["libsvm"])]
    format: String,
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Export {
    pub fn run(self) -> Outcome {
        let model = Model::load(&self.model)?;
        let (text, columns) = (model.to_libsvm()?, model.encoder().columns());
        if !columns.is_empty() {
            let numbered: Vec<_> =
                (1..).zip(columns).map(|(index, name)| format!("{index}:{name:?}")).collect();
            show::note(format!("note: the features are\n{}", show::wrapped(&numbered)));
        }
        match &self.out {
            Some(out) => {
                crate::outputs::check(out, &[&self.model])?;
                super::write(out, &[], &text)
            }
            None => show::result(text.trim_end_matches('\n')),
        }
    }
}
