//! Making sure that the ranks run the same job. Any difference would spoil the gradient without a
//! sign, or leave one rank waiting for a sum that the others never make.

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{Ranks, gather, together};
use crate::graph::{Isa, Params, with_values};
use crate::job::Job;
use crate::resume::{FREE, Fingerprint};
use crate::settings::{ModelSpec, chosen};
use crate::watch::Watch;
use crate::{Error, Result};

/// Waits for all the ranks to be ready, and refuses a job that they cannot share.
pub(crate) fn muster(job: Job, watch: &mut Watch) -> Result<()> {
    let (ranks, settings) = (watch.ranks, job.settings);
    if ranks.count() == 1 {
        return Ok(());
    }
    together(ranks, Ok::<_, Error>(()))?;

    let text = |text: String| xxh3_64(text.as_bytes());
    let binding: Vec<_> = settings.entries().filter(|(name, _)| !FREE.contains(name)).collect();
    let data = [Some(job.train), job.valid].map(|sample| sample.map(Fingerprint::of));
    let data = (data, job.windows.map(|windows| &windows.data.identity));
    let start = job.resumed.or(job.base).map(|it| (it.history.steps, hash_of(it.weights())));
    let parts = [
        ("it runs another version of Ravine", text(env!("CARGO_PKG_VERSION").into())),
        (
            "its processor has other instructions, which round differently; choose one set for \
             all with RAVINE_ISA",
            text(format!("{:?}", Isa::best())),
        ),
        ("its data differs from the first rank's", text(format!("{data:?}"))),
        ("its settings differ from the first rank's", text(format!("{binding:?}"))),
        ("it starts from another model than the first rank", text(format!("{start:?}"))),
    ];
    check_alike(ranks, parts)?;

    if matches!(**chosen(&settings.model), ModelSpec::Svm(_)) {
        return Err(Error::setting("model", "ranks can share a network, but not an SVM"));
    } else if chosen(&settings.optimizer).solver.is_some() {
        let cause = "ranks can share a rule such as adam, but not a second-order solver";
        return Err(Error::setting("optimizer", cause));
    }
    let (rows, count) = (chosen(&settings.batch_size).0.min(job.rows()), ranks.count());
    watch.observer.note(&match rows / count {
        0 => format!("batches of {rows} are too small for {count} ranks; raise --batch-size"),
        each => format!("each of {count} ranks takes {each} of a batch's {rows} rows"),
    });
    Ok(())
}

/// Fails on every rank if their weights have come to differ.
pub(crate) fn check_in_step(ranks: &dyn Ranks, weights: &Params) -> Result<()> {
    if ranks.count() == 1 {
        return Ok(());
    }
    let cause =
        "its weights no longer equal the first rank's, so their machines compute differently";
    check_alike(ranks, [(cause, hash_of(weights))])
}

/// Compares each rank's hashes with the first's. Each comes with what a difference means.
fn check_alike<const N: usize>(ranks: &dyn Ranks, parts: [(&str, u64); N]) -> Result<()> {
    let all = gather(ranks, parts.map(|(_, hash)| (hash >> (64 - f64::MANTISSA_DIGITS)) as f64))?;
    for (part, (cause, _)) in parts.into_iter().enumerate() {
        if let Some(rank) = all.iter().position(|hashes| hashes[part] != all[0][part]) {
            return Err(Error::input(format!("rank {rank}"), cause));
        }
    }
    Ok(())
}

fn hash_of(weights: &Params) -> u64 {
    let mut hash = Xxh3::new();
    for param in weights.iter() {
        with_values!(&weights[param], |values| hash.update(bytemuck::cast_slice(values)));
    }
    hash.digest()
}
