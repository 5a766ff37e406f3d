//! `ravine predict`

use std::io::{self, Write};
use std::path::PathBuf;

use ravine::data::{Column, ImageFolder};
use ravine::{Data, Error, Model};

use crate::evaluate::ModelAndData;
use crate::failure::{Failure, Outcome};
use crate::sheet::Sheet;
use crate::{outputs, show};

/// Write a model's predictions as CSV, one row for each row of the data
#[derive(clap::Args)]
pub struct Predict {
    #[command(flatten)]
    inputs: ModelAndData,
    /// Add a column TARGET_CLASS with the probability of each class
    #[arg(long)]
    proba: bool,
    /// Copy this column of the data, such as an identifier. It may repeat. For a model with an
    /// output at each step, `row` and `step` number those
    #[arg(long, value_name = "COLUMN")]
    keep: Vec<String>,
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Predict {
    pub fn run(mut self) -> Outcome {
        self.out.take_if(|out| out.as_os_str() == "-");
        if let Some(out) = &self.out {
            outputs::check(out, &[&self.inputs.model, &self.inputs.data])?;
        }
        let model = self.inputs.load()?;
        if self.proba && !model.has_probabilities() {
            let cause = "--proba: this model gives no probabilities; classifiers trained with \
                         the cross-entropy loss or as svm(probability=true) do";
            return Err(Failure::Usage(cause.into()));
        }
        let parts = model.read_in_parts(&self.inputs.data)?;
        let Some(out) = &self.out else {
            return self.write(&model, parts, &mut io::stdout().lock());
        };
        let mut outcome = Ok(());
        let written = ravine::write_atomically(out, |file| {
            outcome = self.write(&model, parts, file);
            outcome.as_ref().map_err(|_| io::ErrorKind::Other.into()).copied()
        });
        outcome.and(written.map_err(Failure::from))
    }

    fn write(
        &self,
        model: &Model,
        parts: impl Iterator<Item = ravine::Result<Data>>,
        to: &mut dyn Write,
    ) -> Outcome {
        let (mut rows, mut with_unseen) = (0, 0);
        for data in parts {
            let data = data?;
            // Nothing else would tell which image of a folder a row is about.
            let is_folder = data.table().is_none() && column(&data, ImageFolder::FILE).is_ok();
            let file = [ImageFolder::FILE.to_owned()];
            let keep = if is_folder && self.keep.is_empty() { &file } else { &self.keep[..] };
            let places = model.places(&data, rows);
            let kept = |name: &String| match &places {
                Some(places) => Ok(places.column(name)?),
                None => column(&data, name),
            };
            let sheet = Sheet {
                model,
                kept: keep.iter().map(kept).collect::<Result<_, _>>()?,
                predictions: model.predict(&data.inputs)?,
                with_header: rows == 0,
                with_probabilities: self.proba,
            };
            let unseen = if with_unseen < 2 { model.unseen(&data)? } else { Vec::new() };
            match with_unseen {
                _ if unseen.is_empty() => {}
                0 => unseen.iter().for_each(|note| show::note(format!("note: {note}"))),
                _ => show::note("note: later parts of the file have unknown values too"),
            }
            with_unseen += usize::from(!unseen.is_empty());
            sheet.write(to, self.inputs.threads())?;
            rows += data.inputs.rows();
        }
        Ok(())
    }
}

fn column<'a>(data: &'a Data, name: &str) -> ravine::Result<&'a Column> {
    let table = data.table().or(data.labels.as_ref());
    let table = table.ok_or_else(|| Error::input("--keep", "the data has no columns"))?;
    Ok(table.column(name)?)
}
