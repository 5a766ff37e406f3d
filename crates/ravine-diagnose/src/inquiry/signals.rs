//! The signals that cost next to nothing. They raise no finding, and only call for probes.

use super::Record;
use crate::{Epoch, Layer, Units, figure};

/// Poor minima are rare in a network whose every layer has more units than this.
pub(super) const NARROW: usize = 4;
/// A setting that is this many times off is no matter of tuning.
pub(super) const FAR: f64 = 40.0;

/// A reason for a closer look.
pub(super) struct Alarm {
    pub text: String,
    /// Whether sound runs hardly ever raise it.
    pub is_grave: bool,
}

/// Why the run deserves a closer look, if it does.
pub(super) fn alarms(record: &Record, layers: &[Layer]) -> Vec<Alarm> {
    let (standard, epochs) = (&record.standard, &record.epochs);
    if record.diverged_at.is_some() {
        return vec![Alarm { text: "the run diverged".into(), is_grave: true }];
    }
    let recorded = || epochs.iter().map(Epoch::judged).fold(standard.baseline, f64::min);
    let loss = standard.outcome.as_ref().map_or_else(recorded, |outcome| outcome.loss());
    let mut alarms = Vec::new();
    // With so little left to gain, no fix could gain clearly.
    if !standard.matters(loss, standard.baseline - standard.span) {
        return alarms;
    }
    let mut raise = |is_so: bool, is_grave: bool, text: &str| {
        alarms.extend(is_so.then(|| Alarm { text: text.into(), is_grave }));
    };
    let left = standard.relative(loss);
    let training = |epoch: &Epoch| standard.relative(epoch.loss);
    let last = epochs.last().map_or(1.0, training);
    let has_not_recovered = last - epochs.iter().map(training).fold(1.0, f64::min) > 0.15;
    let pace = record.rule.map_or(1.0, |rule| rule.rate / rule.usual_rate);
    let is_falling = late_gain(record) > if pace < 0.2 { 0.05 } else { 0.25 };
    let has_started_high = record.first_loss.is_some_and(|it| standard.relative(it) > 10.0);
    let is_dead = deadest(layers).is_some_and(|(_, units)| units.share() > 0.7);
    let is_uneven = record.scales.as_ref().is_some_and(|scales| scales.are_uneven());
    let jitters = jitter(record).is_some_and(|it| it > 0.01 * standard.span);
    let changes = !(1e-2..1e2).contains(&growth(layers));
    // An adaptive rule undoes a steady cut.
    let is_cut = clipping(record).is_some_and(|(usual, clip)| usual > FAR * clip)
        && record.rule.is_some_and(|rule| !rule.is_adaptive);

    raise(left > 0.9, last > 0.96, "the loss is hardly below that of a constant guess");
    raise(has_started_high, true, "the first loss was very large");
    raise(is_falling, pace < 0.05, "the loss was still falling fast");
    raise(setback(record) > 0.15, has_not_recovered, "the training loss jumped");
    raise(swell(epochs) > 5.0, has_not_recovered, "the gradient's norm spiked");
    raise(jitters, true, "the loss jitters");
    raise(is_uneven, true, "the inputs' scales differ");
    raise(is_dead, last > 0.5, "most of a layer is dead");
    raise(changes, last > 0.5, "the backward signal changes with depth");
    raise(narrowest(layers).is_some() && left > 0.2, true, "a layer is very narrow");
    raise(record.decay.is_some_and(|it| it.excess() > FAR), true, "the weight decay is strong");
    raise(is_cut, true, "clipping cuts nearly every gradient");
    if let Some(rule) = record.rule {
        // Full batches do well at the edge of stability.
        let is_wild = pace > 1.0 && record.batch_size.is_some();
        let text = format!("the rate is far from the usual {}", figure(rule.usual_rate));
        raise(!(0.05..20.0).contains(&pace), is_wild, &text);
    }
    alarms
}

impl Epoch {
    /// The loss that says most about the model.
    pub(super) fn judged(&self) -> f64 {
        self.valid_loss.unwrap_or(self.loss)
    }
}

impl Units {
    pub(super) fn share(self) -> f64 {
        self.dead as f64 / self.count.max(1) as f64
    }
}

/// The share of all that the run gained which came in its second half, with time measured by the
/// sum of the rates. Healthy runs gain nearly everything early.
pub(super) fn late_gain(record: &Record) -> f64 {
    let (epochs, standard) = (&record.epochs, &record.standard);
    let mut left = epochs.iter().map(|epoch| epoch.rate).sum::<f64>() / 2.0;
    let half = epochs.iter().position(|epoch| {
        left -= epoch.rate;
        left <= 0.0
    });
    let least = |epochs: &[Epoch]| epochs.iter().map(Epoch::judged).fold(f64::INFINITY, f64::min);
    let Some(half) = half else { return 0.0 };
    let (early, end) = (least(&epochs[..=half]), least(epochs));
    (early - end) / (standard.baseline - end).max(0.1 * standard.span)
}

/// The most by which the training loss rose above its least so far, where a constant guess has 1.
pub(super) fn setback(record: &Record) -> f64 {
    let mut least = record.first_loss.unwrap_or(f64::INFINITY).max(record.standard.baseline);
    let rises = record.epochs.iter().map(|epoch| {
        least = least.min(epoch.loss);
        (epoch.loss - least) / record.standard.span
    });
    rises.fold(0.0, f64::max)
}

/// The largest ratio of an epoch's mean gradient norm to that of the epoch before, among the epochs
/// whose norm is not small beside the first's.
fn swell(epochs: &[Epoch]) -> f64 {
    let floor = epochs.first().map_or(0.0, |first| 0.3 * first.gradient_norm);
    let ratios = epochs.windows(2).map(|it| it[1].gradient_norm / it[0].gradient_norm.max(floor));
    ratios.fold(0.0, f64::max)
}

/// The gradient's typical norm, and the most that clipping leaves of it.
pub(super) fn clipping(record: &Record) -> Option<(f64, f64)> {
    median(record.epochs.iter().map(|epoch| epoch.gradient_norm).collect()).zip(record.clip)
}

/// If minibatches drove the weights at a high rate to the end, the typical change of the loss from
/// one late epoch to the next.
pub(super) fn jitter(record: &Record) -> Option<f64> {
    let (rule, epochs) = (record.rule?, &record.epochs);
    let is_noisy = record.batch_size.is_some() && !rule.averages;
    let changes = epochs[epochs.len() / 2..].windows(2).map(|it| it[1].judged() - it[0].judged());
    let typical = median(changes.map(f64::abs).collect())?;
    (is_noisy && epochs.last()?.rate > 0.9 * rule.rate).then_some(typical)
}

/// The backward signal at the first layer with weights, over that at the output.
pub(super) fn growth(layers: &[Layer]) -> f64 {
    match (layers.iter().find(|layer| layer.has_weights), layers.last()) {
        (Some(first), Some(last)) if last.signal > 0.0 => first.signal / last.signal,
        _ => 1.0,
    }
}

/// The position and units of the layer with the largest share of dead units.
pub(super) fn deadest(layers: &[Layer]) -> Option<(usize, Units)> {
    let all = layers.iter().enumerate().rev().filter_map(|(at, layer)| Some((at, layer.units?)));
    all.max_by(|a, b| a.1.share().total_cmp(&b.1.share()))
}

/// The position and width of the narrowest layer, if it is [`NARROW`].
pub(super) fn narrowest(layers: &[Layer]) -> Option<(usize, usize)> {
    let all = layers.iter().enumerate().filter_map(|(at, layer)| Some((at, layer.units?.count)));
    all.min_by_key(|&(_, count)| count).filter(|&(_, count)| count <= NARROW)
}

pub(super) fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
