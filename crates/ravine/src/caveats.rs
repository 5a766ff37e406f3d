//! Notes on validation scores that are not what they seem.

use crate::Metric;
use crate::job::Job;
use crate::settings::{Start, Valid, chosen};

/// Each caveat that applies to a job.
pub(crate) fn caveats(job: Job) -> impl Iterator<Item = String> {
    [learnt_by_base(job), uncalibrated(job)].into_iter().flatten()
}

/// Whether the validation rows were cut from the training data.
fn is_split(job: Job) -> bool {
    matches!(**chosen(&job.settings.valid), Valid::Share(share) | Valid::Each(share) if share > 0.0)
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
