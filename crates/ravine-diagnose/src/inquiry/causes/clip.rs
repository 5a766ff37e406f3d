//! Clipping that cuts every gradient, and not only the rare huge one.

use super::{Case, Found, Verdict};
use crate::figure;
use crate::inquiry::Remedy;
use crate::inquiry::signals::{FAR, clipping};
use crate::inquiry::trials::rounded;

pub(super) fn too_tight(case: &mut Case) -> Found {
    let Some((usual, clip)) = clipping(case.record).filter(|(usual, clip)| *usual > 5.0 * clip)
    else {
        return Ok(None);
    };
    let [loose, tight] = [10.0, 1.0].map(|factor| [Remedy::Clip(rounded(factor * usual))]);
    let cure = case.trials.cure(&[&tight, &loose])?;
    let cure = if usual > FAR * clip { cure } else { case.beyond_tuning(cure)? };
    let evidence = format!(
        "the gradient's norm is typically {}, and clipping cuts it {} times, to at most {}",
        figure(usual),
        figure(usual / clip),
        figure(clip)
    );
    Ok(cure.map(|cure| Verdict { id: "clip-too-tight", evidence, place: "the clip".into(), cure }))
}
