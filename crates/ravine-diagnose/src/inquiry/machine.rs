//! What can be wrong with an SVM: the scales of its inputs, and the width of its kernel.

use ravine_optim::Result;

use super::trials::{Trial, Trials, Verdict, rounded};
use super::{Depth, Remedy, Replayable, Scales, Standard};
use crate::{Diagnosis, figure};

/// Outside this range of `gamma × distance²`, an RBF kernel sees all rows as alike or as unrelated.
const REACH: std::ops::Range<f64> = 0.02..20.0;

/// What is known of an SVM's run without any probe.
#[derive(Clone, Debug, Default)]
pub struct MachineRecord {
    /// The scales of its inputs, if they were not standardised.
    pub scales: Option<Scales>,
    /// The gamma of an RBF kernel, if the user gave it.
    pub gamma: Option<f64>,
    /// The mean squared distance between two rows.
    pub distance: f64,
    /// What its replays are measured against.
    pub standard: Standard,
}

/// Finds what is wrong with an SVM's run. A probe that fails is listed as unchecked.
pub fn examine_machine<'a>(
    subject: &'a mut dyn Replayable,
    record: &'a MachineRecord,
    depth: Depth,
) -> Diagnosis {
    let mut diagnosis = Diagnosis::default();
    let scales = record.scales.as_ref().filter(|scales| scales.are_uneven());
    let is_off = |gamma: &f64| !REACH.contains(&(gamma * record.distance));
    diagnosis.alarms.extend(scales.map(|_| "the inputs' scales differ".into()));
    let alarm = "gamma does not suit the distances between rows";
    diagnosis.alarms.extend(record.gamma.filter(is_off).map(|_| alarm.into()));
    if depth == Depth::Signals {
        return diagnosis;
    }

    let (mut trials, mut verdicts) = (Trials::new(subject, &record.standard), Vec::new());
    if let Some(scales) = scales {
        let verdict = badly_scaled(&mut trials, scales, record.distance);
        verdicts.extend(diagnosis.checked("badly-scaled", verdict).flatten());
    }
    let is_worth_it =
        |gamma: &f64| record.distance > 0.0 && (depth == Depth::Full || is_off(gamma));
    if let Some(gamma) = record.gamma.filter(is_worth_it) {
        let verdict = wrong_gamma(&mut trials, gamma, record.distance);
        verdicts.extend(diagnosis.checked("gamma", verdict).flatten());
    }
    Diagnosis { findings: trials.findings(verdicts), replays: trials.replays(), ..diagnosis }
}

type Tried<'a> = Trials<'a, dyn Replayable + 'a>;

fn badly_scaled<'a>(
    trials: &mut Tried<'a>,
    scales: &Scales,
    distance: f64,
) -> Result<Option<Verdict>> {
    let mut evidence = format!("{scales}, so the large inputs drown the rest");
    let cure = if trials.subject.spell(&[Remedy::Standardise]).is_some() {
        let plain = trials.cure(&[&[Remedy::Standardise]])?;
        let searched = trials.cure(&[&[Remedy::Standardise, Remedy::Search]])?;
        // The user's own C and gamma stay, unless they were only right for the old scales.
        let is_beaten = |own: &Trial| {
            searched.as_ref().is_some_and(|it| trials.standard.matters(own.loss(), it.loss()))
        };
        plain.filter(|own| !is_beaten(own)).or(searched)
    } else {
        evidence += "; scaling the file would cure that, and a gamma that suits it helps";
        better_gamma(trials, distance)?
    };
    let place = scales.largest.0.clone();
    Ok(cure.map(|cure| Verdict { id: "badly-scaled", evidence, place, cure }))
}

fn better_gamma<'a>(trials: &mut Tried<'a>, distance: f64) -> Result<Option<Trial>> {
    let [low, middle, high] = [0.6, 2.0, 6.0].map(|it| [Remedy::Gamma(rounded(it / distance))]);
    trials.cure(&[&middle, &low, &high])
}

fn wrong_gamma<'a>(trials: &mut Tried<'a>, gamma: f64, distance: f64) -> Result<Option<Verdict>> {
    let Some(cure) = better_gamma(trials, distance)? else { return Ok(None) };
    let (id, effect) = match cure.remedies[..] {
        [Remedy::Gamma(better)] if better < gamma => {
            ("gamma-too-high", "each row sees only itself")
        }
        _ => ("gamma-too-low", "all rows look alike"),
    };
    let (product, distance) = (figure(gamma * distance), figure(distance));
    let evidence = format!(
        "gamma times the mean squared distance between rows ({distance}) is {product}, where \
         about 2 is usual, so {effect}"
    );
    Ok(Some(Verdict { id, evidence, place: "the kernel".into(), cure }))
}
