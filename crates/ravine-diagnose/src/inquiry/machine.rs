//! What can be wrong with an SVM: the scales of its inputs, the width of its kernel, and its C.

use ravine_optim::Result;

use super::trials::{Trial, Trials, Verdict, rounded};
use super::{Depth, Remedy, Replayable, Scales, Standard};
use crate::{Diagnosis, figure};

/// Outside this range of `gamma × distance²`, an RBF kernel sees all rows as alike or as unrelated.
const REACH: std::ops::Range<f64> = 0.02..20.0;
/// C times the rows bounds a decision value. Below this, few of those can reach the margin.
const WEAK: f64 = 10.0;

/// What is known of an SVM's run without any probe.
#[derive(Clone, Debug, Default)]
pub struct MachineRecord {
    /// The scales of its inputs, if they were not standardised.
    pub scales: Option<Scales>,
    /// The gamma of an RBF kernel, if the user gave it.
    pub gamma: Option<f64>,
    /// Its C, if the user gave it.
    pub c: Option<f64>,
    /// The training rows, times the size of a kernel value.
    pub mass: f64,
    /// Its loss on some rows, as a share of a constant guess's.
    pub loss: f64,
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
    let is_weak = record.c.is_some_and(|c| c * record.mass < WEAK) && record.loss > 0.1;
    diagnosis.alarms.extend(is_weak.then(|| "C is small for so few rows".into()));
    let is_poor = record.loss > 0.9;
    diagnosis.alarms.extend(is_poor.then(|| "it does hardly better than a constant guess".into()));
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
    // A higher C makes up for some of the other faults, but slowly and in part.
    let is_open = verdicts.is_empty() && (depth == Depth::Full || is_weak || is_poor);
    if let Some(c) = record.c.filter(|_| is_open && record.mass > 0.0) {
        verdicts.extend(diagnosis.checked("C", low_c(&mut trials, c, record)).flatten());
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

fn low_c<'a>(trials: &mut Tried<'a>, c: f64, record: &MachineRecord) -> Result<Option<Verdict>> {
    let (standard, first) = (trials.standard, (10.0 * c).max(10.0 * WEAK / record.mass));
    let mut found: Option<Trial> = None;
    // The solver slows as C grows, so the search ends as soon as it gains little.
    for factor in [1.0, 10.0, 100.0] {
        let Some(next) = trials.run(&[Remedy::Cost(rounded(factor * first))])? else { break };
        let last = found.as_ref().map(Trial::loss).filter(|&last| standard.has_learnt(last));
        if last.is_some_and(|last| !standard.matters(last, next.loss())) {
            break;
        }
        found = Some(next);
    }
    // Replays have fewer rows, for which any C is weaker, so the run itself must be beaten too.
    let cure = trials.confirmed(found)?.filter(|cure| standard.matters(record.loss, cure.loss()));
    let evidence = format!(
        "with C at {}, mistakes cost so little that the loss is {:.0}% of a constant guess's",
        figure(c),
        100.0 * record.loss
    );
    Ok(cure.map(|cure| Verdict { id: "c-too-low", evidence, place: "C".into(), cure }))
}
