//! Notes on validation scores that are not what they seem.

use xxhash_rust::xxh3::xxh3_64;

use crate::Metric;
use crate::job::Job;
use crate::optim::Field;
use crate::resume::bytes_of;
use crate::settings::{Split, Start, Valid, chosen};

/// Fewer copies than this share of the rows hardly move a score.
const MANY_COPIES: f64 = 0.1;

/// Each caveat that applies to a job.
pub(crate) fn caveats(job: Job) -> impl Iterator<Item = String> {
    [copies(job), learnt_by_base(job), uncalibrated(job)].into_iter().flatten()
}

/// Whether the validation rows were cut from the training data.
fn is_split(job: Job) -> bool {
    matches!(**chosen(&job.settings.valid), Valid::Share(share) | Valid::Each(share) if share > 0.0)
}

/// A random split puts a row on one side and its copy on the other.
fn copies(job: Job) -> Option<String> {
    let is_random = is_split(job) && matches!(job.settings.split.as_deref(), Some(Split::Random));
    let (examples, encoder) = (job.train.examples, &job.coding.encoder);
    let is_table = !encoder.columns().is_empty() && !examples.owners.are_steps();
    let (Field::Dense(inputs), true) = (&examples.dataset.fields()[0], is_random && is_table)
    else {
        return None;
    };
    let bytes = bytes_of(inputs);
    let size = bytes.len() / examples.dataset.rows();
    let hash = |&row: &u32| xxh3_64(&bytes[row as usize * size..][..size]);
    let mut hashes: Vec<_> = examples.rows.iter().map(hash).collect();
    hashes.sort_unstable();
    let equals = hashes.chunk_by(u64::eq).map(<[_]>::len);
    let (copied, rows): (usize, _) = (equals.filter(|&count| count > 1).sum(), hashes.len());

    // Where there are few possible rows, new data repeats them too, and the scores are fair.
    let possible: f64 = encoder.measurements().iter().map(|&(_, values)| values as f64).product();
    let by_chance = rows as f64 / possible;
    (copied as f64 >= MANY_COPIES * rows as f64 && by_chance < MANY_COPIES / 2.0).then(|| {
        format!(
            "{copied} of {rows} rows have the same inputs as another, so the validation scores may \
             be far too good; drop the copies, or keep them together with --split 'group(COLUMN)'"
        )
    })
}

fn learnt_by_base(job: Job) -> Option<String> {
    let (base, Start::File(path)) = (job.base?, job.settings.init.as_deref()?) else { return None };
    (is_split(job) && base.coding.target == job.coding.target).then(|| {
        let path = path.display();
        format!("if {path} learnt some of these rows, the validation scores are too good")
    })
}

fn uncalibrated(job: Job) -> Option<String> {
    (job.valid.is_none() && job.settings.metric.as_deref() == Some(&Metric::CalibratedLoss))
        .then(|| "there are no validation rows, so the model is not calibrated".into())
}
