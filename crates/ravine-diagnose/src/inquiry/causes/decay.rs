//! Weight decay that holds the weights too near zero to fit the data.

use super::{Case, Found, Verdict};
use crate::figure;
use crate::inquiry::Remedy;
use crate::inquiry::signals::FAR;
use crate::inquiry::trials::rounded;

pub(super) fn too_strong(case: &mut Case) -> Found {
    let Some(decay) = case.record.decay.filter(|it| it.excess() > 3.0) else { return Ok(None) };
    let usual = decay.strength / decay.excess();
    let [mild, faint] = [1.0, 0.01].map(|factor| [Remedy::Decay(rounded(factor * usual))]);
    let cure = case.trials.cure(&[&mild, &faint])?;
    let cure = if decay.excess() > FAR { cure } else { case.beyond_tuning(cure)? };
    let evidence = format!(
        "the weight decay of {} is {} times what is usual for this optimiser, and holds the \
         weights too near zero to fit the data",
        figure(decay.strength),
        figure(decay.excess())
    );
    let place = "all weights".into();
    Ok(cure.map(|cure| Verdict { id: "decay-too-strong", evidence, place, cure }))
}
