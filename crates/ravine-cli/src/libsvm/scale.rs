//! `svm-scale`

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use ravine::data::SparseRows;

use super::text::{long, short};
use super::{Arguments, failed, read_rows, read_text, write};
use crate::failure::Outcome;
use crate::show;

pub const USAGE: &str = "Usage: ravine svm-scale [options] data_file
  -l lower        the least value of a feature (-1)
  -u upper        the greatest (1)
  -y lower upper  scale the labels too, to this range
  -s file         save the ranges there
  -r file         restore the ranges from there";

/// The least and the greatest value.
type Range = [f64; 2];

struct Scaling {
    /// The range that features get, and those that they have. Constant ones are dropped.
    limits: Range,
    features: BTreeMap<usize, Range>,
    /// The same two for the labels.
    labels: Option<[Range; 2]>,
}

fn widened([least, greatest]: Range, x: f64) -> Range {
    [least.min(x), greatest.max(x)]
}

fn scaled(x: f64, [lower, upper]: Range, [least, greatest]: Range) -> f64 {
    match x {
        _ if x == least => lower,
        _ if x == greatest => upper,
        _ => lower + (upper - lower) * (x - least) / (greatest - least),
    }
}

impl Scaling {
    fn fit(rows: &SparseRows, limits: Range, label_limits: Option<Range>) -> Self {
        let mut seen = BTreeMap::new();
        for (&index, x) in rows.indices.iter().zip(rows.values.iter()) {
            let (range, count) = seen.entry(index as usize).or_insert(([x, x], 0));
            (*range, *count) = (widened(*range, x), *count + 1);
        }
        let with_zeros = |(index, (range, count))| {
            (index, if count < rows.rows() { widened(range, 0.0) } else { range })
        };
        let features =
            seen.into_iter().map(with_zeros).filter(|(_, range)| range[0] != range[1]).collect();
        let range = rows.labels.iter().fold([rows.labels[0]; 2], |range, &y| widened(range, y));
        Self { limits, features, labels: label_limits.map(|limits| [limits, range]) }
    }

    fn text(&self) -> String {
        let pair = |[a, b]: Range| format!("{} {}\n", long(a), long(b));
        let labels =
            self.labels.map(|[limits, range]| format!("y\n{}{}", pair(limits), pair(range)));
        let features =
            self.features.iter().map(|(index, &range)| format!("{index} {}", pair(range)));
        format!(
            "{}x\n{}{}",
            labels.unwrap_or_default(),
            pair(self.limits),
            features.collect::<String>()
        )
    }

    fn parse(text: &str) -> Option<Self> {
        let numbers = |text: &str| -> Option<Vec<f64>> {
            text.split_whitespace()
                .map(|word| word.parse().ok().filter(|x: &f64| x.is_finite()))
                .collect()
        };
        let (labels, features) = text.trim_start_matches('\u{feff}').split_once('x')?;
        let labels = match numbers(labels.trim_start().trim_start_matches('y'))?[..] {
            [] => None,
            [lower, upper, least, greatest] => Some([[lower, upper], [least, greatest]]),
            _ => return None,
        };
        let numbers = numbers(features)?;
        let (&limits, rest) = numbers.split_first_chunk()?;
        let (triples, []) = rest.as_chunks() else { return None };
        let features =
            triples.iter().map(|&[index, least, greatest]| (index as usize, [least, greatest]));
        Some(Self {
            limits,
            features: features.filter(|(_, range)| range[0] != range[1]).collect(),
            labels,
        })
    }

    /// Writes the scaled rows, and counts their cells that are not zero.
    fn apply(&self, rows: &SparseRows, out: &mut impl Write) -> io::Result<usize> {
        let at_zero =
            self.features.iter().map(|(&index, &range)| (index, scaled(0.0, self.limits, range)));
        let at_zero: BTreeMap<_, _> = at_zero.filter(|&(_, x)| x != 0.0).collect();
        let mut count = 0;
        for (row, &label) in rows.labels.iter().enumerate() {
            let label = self.labels.map_or(label, |[limits, range]| scaled(label, limits, range));
            write!(out, "{} ", long(label))?;
            let mut cells = at_zero.clone();
            cells.extend(rows.row(row).filter_map(|(index, x)| {
                Some((index, scaled(x, self.limits, *self.features.get(&index)?)))
            }));
            for (index, x) in cells.into_iter().filter(|&(_, x)| x != 0.0) {
                write!(out, "{index}:{} ", short(x))?;
                count += 1;
            }
            writeln!(out)?;
        }
        out.flush().map(|()| count)
    }

    /// The ranges in a file. Only the labels' may come from `self` instead.
    fn restored(self, path: &Path) -> Outcome<Self> {
        let text = read_text(path)?;
        let saved = Self::parse(&text)
            .ok_or_else(|| failed(path, "this is not a file of ranges from svm-scale -s"))?;
        for index in self.features.keys().filter(|index| !saved.features.contains_key(index)) {
            let name = path.display();
            show::note(format!(
                "WARNING: feature index {index} was not seen in the scaling factor file {name}. The feature is scaled to 0."
            ));
        }
        Ok(Self { labels: saved.labels.or(self.labels), ..saved })
    }
}

pub fn run(mut arguments: Arguments) -> Outcome {
    let (mut limits, mut label_limits, mut save, mut restore) = ([-1.0, 1.0], None, None, None);
    while let Some(flag) = arguments.flag() {
        match flag.as_str() {
            "-l" => limits[0] = arguments.value()?,
            "-u" => limits[1] = arguments.value()?,
            "-y" => label_limits = Some([arguments.value()?, arguments.value()?]),
            "-s" => save = Some(PathBuf::from(arguments.word()?)),
            "-r" => restore = Some(PathBuf::from(arguments.word()?)),
            _ => return Err(arguments.unknown()),
        }
    }
    let rises = |&[lower, upper]: &Range| lower < upper && (upper - lower).is_finite();
    if !label_limits.iter().chain([&limits]).all(rises) {
        return Err(arguments.misuse("each lower limit must be under its upper one"));
    } else if save.is_some() && restore.is_some() {
        return Err(arguments.misuse("-r and -s cannot be used together"));
    }
    let path = arguments.file()?;
    let rows = read_rows(&path)?;
    let mut scaling = Scaling::fit(&rows, limits, label_limits);
    if let Some(restore) = restore {
        scaling = scaling.restored(&restore)?;
    } else if let Some(save) = save {
        write(&save, &[&path], &scaling.text())?;
    }
    let (before, after) =
        (rows.values.len(), scaling.apply(&rows, &mut BufWriter::new(io::stdout().lock()))?);
    if after > before {
        show::note(format!(
            "WARNING: {before} values that were not zero became {after}; -l 0 keeps sparse data sparse"
        ));
    }
    Ok(())
}
