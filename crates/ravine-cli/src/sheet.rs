//! Predictions as CSV.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;
use std::thread;

use ravine::data::{Column, Target, Value};
use ravine::graph::Dtype;
use ravine::{Model, Predictions};

/// A thread spells about so many cells at a time.
const CELLS: usize = 1 << 16;

/// The table to write.
pub struct Sheet<'a> {
    pub model: &'a Model,
    pub kept: Vec<&'a Column>,
    pub predictions: Predictions<'a>,
    pub with_header: bool,
    pub with_probabilities: bool,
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

    pub fn write(&self, to: &mut dyn Write, threads: usize) -> io::Result<()> {
        let (header, rows) = (self.header(), self.predictions.rows());
        if self.with_header {
            let mut lines = Lines::default();
            header.iter().for_each(|name| lines.text(name));
            lines.end();
            to.write_all(lines.0.as_bytes())?;
        }
        let share = CELLS.div_ceil(header.len());
        let shares: Vec<_> = (0..rows).step_by(share).map(|at| at..rows.min(at + share)).collect();
        for shares in shares.chunks(threads) {
            thread::scope(|scope| {
                let start = |rows: &Range<usize>| {
                    let rows = rows.clone();
                    thread::Builder::new().spawn_scoped(scope, || self.lines(rows)).ok()
                };
                let others: Vec<_> = shares[1..].iter().map(start).collect();
                // This thread takes the first share, and any for which the system refused a thread.
                shares.iter().zip([None].into_iter().chain(others)).try_for_each(|(rows, other)| {
                    let lines = match other {
                        Some(other) => other.join().expect("spelling does not panic"),
                        None => self.lines(rows.clone()),
                    };
                    to.write_all(lines.0.as_bytes())
                })
            })?;
        }
        to.flush()
    }

    fn lines(&self, rows: Range<usize>) -> Lines {
        let (target, mut lines) = (self.model.target(), Lines::default());
        let is_single = self.model.settings().dtype.as_deref() == Some(&Dtype::F32);
        for row in rows {
            self.kept.iter().for_each(|column| lines.text(&column.cell(row)));
            for column in 0..target.names().len() {
                match self.predictions.answer(row, column) {
                    Value::Number(number) => lines.number(number),
                    Value::Text(class) => lines.text(class),
                    Value::Missing => lines.text(""),
                }
            }
            for &score in self.predictions.scores(row).iter().filter(|_| self.with_probabilities) {
                let complement = matches!(target, Target::Labels { .. }).then_some(1.0 - score);
                for probability in complement.into_iter().chain([score]) {
                    match is_single {
                        true => lines.number(probability as f32),
                        false => lines.number(probability),
                    }
                }
            }
            lines.end();
        }
        lines
    }
}

/// Lines of CSV, in which each cell has a comma after it until its line ends.
#[derive(Default)]
struct Lines(String);

impl Lines {
    fn text(&mut self, cell: &str) {
        let cell = inert(cell);
        match cell.bytes().any(|byte| matches!(byte, b'"' | b',' | b'\r' | b'\n')) {
            true => self.0.extend(["\"", &cell.replace('"', "\"\""), "\","]),
            false => self.0.extend([&cell, ","]),
        }
    }

    /// The shortest digits that read back as `number`, with an exponent under 1e-4 and from 1e16.
    fn number(&mut self, number: impl zmij::Float) {
        let mut buffer = zmij::Buffer::new();
        let digits = buffer.format(number);
        let (sign, size) = digits.split_at(digits.starts_with('-').into());
        if let Some(rest) = size.strip_prefix("0.0000") {
            let (exponent, rest) = rest.strip_prefix('0').map_or(("e-5", rest), |it| ("e-6", it));
            let (first, rest) = rest.split_at(1);
            self.0.extend([sign, first, if rest.is_empty() { "" } else { "." }, rest, exponent]);
        } else if size.bytes().rev().take(4).any(|byte| byte == b'+') {
            self.0.extend(digits.split('+'));
        } else {
            self.0 += digits;
        }
        self.0.push(',');
    }

    fn end(&mut self) {
        self.0.pop();
        // An empty line would be no row.
        let is_empty = self.0.is_empty() || self.0.ends_with('\n');
        self.0 += if is_empty { "\"\"\n" } else { "\n" };
    }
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

#[cfg(test)]
mod tests {
    use super::Lines;

    #[test]
    fn numbers_are_spelt_as_the_standard_library_does() {
        for exponent in -50..300 {
            for digits in ["0", "1", "-1", "1.25", "-9.87654321"] {
                let number: f64 = format!("{digits}e{exponent}").parse().unwrap();
                let (mut lines, share) = (Lines::default(), number.abs().min(1.0) as f32);
                lines.number(number);
                lines.number(share);
                assert_eq!(lines.0, format!("{number:?},{share:?},"));
            }
        }
    }

    #[test]
    fn text_is_quoted_only_where_it_must_be() {
        let mut lines = Lines::default();
        for row in [&["a b", "", "1,2", "\"x\"", "y\n"][..], &[""]] {
            row.iter().for_each(|cell| lines.text(cell));
            lines.end();
        }
        assert_eq!(lines.0, "a b,,\"1,2\",\"\"\"x\"\"\",\"y\n\"\n\"\"\n");
    }
}
