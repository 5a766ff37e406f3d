//! The scales of the encoded inputs.

use std::collections::BTreeMap;

use super::rows::Part;
use crate::Result;
use crate::data::Targets;
use crate::diagnose::inquiry::Scales;
use crate::graph::{Array, Dtype, Values};
use crate::job::Job;
use crate::optim::Field;
use crate::settings::Scale;

/// At most so many rows are read, and about so many values.
const MOST_ROWS: usize = 512;
const MOST_VALUES: usize = 1 << 17;

/// What a sample of the training rows shows of each input that is not always zero.
pub(super) struct Inputs {
    by_position: BTreeMap<usize, Moments>,
    rows: f64,
    is_sparse: bool,
}

#[derive(Clone, Copy, Default)]
struct Moments {
    sum: f64,
    squares: f64,
    /// How many values are not zero.
    count: f64,
}

impl Moments {
    fn add(&mut self, value: f64) {
        (self.sum, self.squares) = (self.sum + value, self.squares + value * value);
        self.count += f64::from(value != 0.0);
    }

    /// The size of a value that is not zero.
    fn size(self) -> f64 {
        (self.squares / self.count.max(1.0)).sqrt()
    }

    fn variance(self, rows: f64) -> f64 {
        (self.squares / rows - (self.sum / rows).powi(2)).max(0.0)
    }
}

impl Inputs {
    pub fn of(job: Job) -> Result<Self> {
        let (examples, field) = (job.train.examples, &job.train.examples.dataset.fields()[0]);
        let is_sparse = matches!(field, Field::Sparse(_));
        let width = job.coding.encoder.width().max(1);
        let count = if is_sparse { MOST_ROWS } else { (MOST_VALUES / width).clamp(32, MOST_ROWS) };
        let part = Part::of(job.train, 0..count)?;
        let rows = part.among(examples).rows;
        let mut by_position = BTreeMap::<usize, Moments>::new();
        let mut add = |(position, value): (usize, f64)| {
            if value != 0.0 {
                by_position.entry(position).or_default().add(value);
            }
        };
        match field {
            Field::Dense(array) => {
                let values = gathered(array, rows);
                (0..values.len() / rows.len()).cycle().zip(values).for_each(add);
            }
            Field::Sparse(matrix) => {
                let (starts, columns, values) = matrix.parts();
                let own = |&row: &u32| starts[row as usize] as u32..starts[row as usize + 1] as u32;
                let entries: Vec<u32> = rows.iter().flat_map(own).collect();
                let positions = entries.iter().map(|&entry| columns[entry as usize] as usize);
                positions.zip(gathered(values, &entries)).for_each(&mut add);
            }
            _ => {}
        }
        Ok(Self { by_position, rows: rows.len() as f64, is_sparse })
    }

    /// The mean squared distance between two rows.
    pub fn distance(&self) -> f64 {
        2.0 * self.by_position.values().map(|moments| moments.variance(self.rows)).sum::<f64>()
    }

    /// The extremes, unless the data was standardised. A network's numeric target counts too.
    pub fn scales(&self, job: Job, counts_target: bool) -> Option<Scales> {
        if job.settings.scale.as_deref() != Some(&Scale::None) && !self.is_sparse {
            return None;
        }
        let name = |position: usize| match job.coding.encoder.column_of_input(position) {
            Some(column) => format!("column {column:?}"),
            None if self.is_sparse => {
                format!("input {}", job.coding.encoder.index_of_input(position))
            }
            None => format!("input {}", position + 1),
        };
        // An input that is mostly zero varies by the size of its other values.
        let spread = |moments: &Moments| match moments.count < 0.5 * self.rows {
            true => moments.size(),
            false => moments.variance(self.rows).sqrt(),
        };
        let sizes = self.by_position.iter().map(|(&at, moments)| (at, moments.size()));
        let spreads = self.by_position.iter().map(|(&at, moments)| (at, spread(moments)));
        let (large, size) = sizes.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let (small, spread) = spreads.filter(|it| it.1 > 0.0).min_by(|a, b| a.1.total_cmp(&b.1))?;
        let mut largest = (name(large), size);
        if let (true, Targets::Values(values)) = (counts_target, &job.train.examples.targets) {
            let mut target = Moments::default();
            values
                .iter()
                .take(MOST_VALUES)
                .filter(|it| it.is_finite())
                .for_each(|&it| target.add(it));
            if target.size() > size {
                largest = ("the target".into(), target.size());
            }
        }
        // Sparse rows with small values, such as word weights, differ in scale by design.
        (largest.1 > 3.0 || !self.is_sparse)
            .then(|| Scales { largest, smallest: (name(small), spread) })
    }
}

fn gathered(array: &Array, rows: &[u32]) -> Vec<f64> {
    let mut values = Values::zeros(Dtype::F64, array.shape().with(0, rows.len()).size());
    array.gather(rows, &mut values);
    values.to_vec()
}
