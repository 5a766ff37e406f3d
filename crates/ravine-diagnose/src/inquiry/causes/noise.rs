//! The noise of minibatches keeps the weights from settling.

use super::{Case, Found, Verdict};
use crate::figure;
use crate::inquiry::Remedy;
use crate::inquiry::signals::{jitter, median};

pub(super) fn noise_floor(case: &mut Case) -> Found {
    let record = case.record;
    let (Some(jitter), Some(rule), Some(rows)) = (jitter(record), record.rule, record.batch_size)
    else {
        return Ok(None);
    };
    // A run that never got down to a floor has some other fault.
    let level = median(record.epochs.iter().map(|epoch| epoch.loss).collect());
    if !level.is_some_and(|level| record.standard.has_learnt(level)) {
        return Ok(None);
    }
    let evidence = format!(
        "with batches of {rows} and a rate that stays near {}, the {} loss has stopped falling and \
         moves by {} from one epoch to the next",
        figure(rule.rate),
        record.standard.rows(),
        figure(jitter)
    );
    let cure = case.trials.cure(&[&[Remedy::Anneal]])?;
    Ok(cure.map(|cure| Verdict { id: "noise-floor", evidence, place: "the schedule".into(), cure }))
}
