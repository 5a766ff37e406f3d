//! `ravine predict`

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::PathBuf;

use ravine::data::{Column, ImageFolder, Target, Value};
use ravine::graph::Dtype;
use ravine::{Data, Error, Model, Predictions};

use crate::evaluate::ModelAndData;
use crate::failure::{Failure, Outcome};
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
            sheet.write(to)?;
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

/// The table to write.
struct Sheet<'a> {
    model: &'a Model,
    kept: Vec<&'a Column>,
    predictions: Predictions<'a>,
    with_header: bool,
    with_probabilities: bool,
}

impl Sheet<'_> {
    fn header(&self) -> Vec<String> {
        let target = self.model.target();
        let mut header: Vec<String> = self.kept.iter().map(|column| column.name().into()).collect();
        for name in target.names() {
            let is_kept = header.contains(name);
            header.push(if is_kept { format!("{name}_predicted") } else { name.clone() });
        }
        let classes: Vec<&[String]> = match target {
            Target::Classes { classes, .. } if self.with_probabilities => vec![classes],
            Target::Labels { classes, .. } if self.with_probabilities => {
                classes.iter().map(|pair| &pair[..]).collect()
            }
            _ => Vec::new(),
        };
        for (name, classes) in target.names().iter().zip(classes) {
            header.extend(classes.iter().map(|class| format!("{name}_{class}")));
        }
        header
    }

    fn write(&self, to: &mut dyn Write) -> io::Result<()> {
        let mut csv = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(to);
        self.write_records(&mut csv).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })?;
        csv.flush()
    }

    fn write_records(&self, csv: &mut csv::Writer<&mut dyn Write>) -> csv::Result<()> {
        if self.with_header {
            csv.write_record(self.header().iter().map(|name| inert(name).into_owned()))?;
        }
        let target = self.model.target();
        let is_single = self.model.settings().dtype.as_deref() == Some(&Dtype::F32);
        let mut digits = String::new();
        for row in 0..self.predictions.rows() {
            for column in &self.kept {
                csv.write_field(&*inert(&column.cell(row)))?;
            }
            for column in 0..target.names().len() {
                match self.predictions.answer(row, column) {
                    Value::Number(number) => csv.write_field(spell(&mut digits, number))?,
                    Value::Text(class) => csv.write_field(&*inert(class))?,
                    Value::Missing => csv.write_field("")?,
                }
            }
            for &score in self.predictions.scores(row).iter().filter(|_| self.with_probabilities) {
                let complement = matches!(target, Target::Labels { .. }).then_some(1.0 - score);
                for probability in complement.into_iter().chain([score]) {
                    csv.write_field(match is_single {
                        true => spell(&mut digits, probability as f32),
                        false => spell(&mut digits, probability),
                    })?;
                }
            }
            csv.write_record(None::<&[u8]>)?;
        }
        Ok(())
    }
}

/// The shortest digits that read back as `number`, with an exponent if it is tiny or huge.
fn spell(digits: &mut String, number: impl std::fmt::Debug) -> &str {
    digits.clear();
    write!(digits, "{number:?}").expect("a string takes any text");
    digits
}

/// Marks as text what a spreadsheet would run as a formula. Signed numbers and words stay as they
/// are, since `-1` and `+ve` are common labels.
fn inert(text: &str) -> Cow<'_, str> {
    let is_word = |rest: &str| rest.chars().all(|c| c.is_alphanumeric() || " _.,%".contains(c));
    let is_formula = match text.trim_start().split_at_checked(1) {
        Some(("=" | "@", rest)) => !rest.is_empty(),
        Some(("+" | "-", rest)) => !is_word(rest) && rest.parse::<f64>().is_err(),
        _ => false,
    };
    if is_formula { format!("'{text}").into() } else { text.into() }
}
