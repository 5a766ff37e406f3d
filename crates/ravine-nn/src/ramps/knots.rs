//! Where ramps go: evenly over each input's values, and steeply where the target jumps.

/// Narrower ramps would be lost in the rounding of single precision.
const NARROWEST: f64 = 1e-5;

/// The most even ramps of one input.
pub(super) const BINS: usize = 16;
/// The norm of an input's even ramps together. It is small beside the input itself, so that a
/// network tries smooth functions first.
const EVEN_HEIGHT: f64 = 0.5;
/// How much squared error a split must remove, in units of one row's variance. Chance gives less.
const SIGNIFICANT: f64 = 10.0;
const MAX_DEPTH: usize = 24;

/// It rises from `-height` to `height` as its input goes from `from` to `to`.
pub(super) struct Ramp {
    pub(super) input: usize,
    pub(super) from: f64,
    pub(super) to: f64,
    pub(super) height: f64,
}

/// A training row's weight and target, which is a vector that is 0 but for one `value`: 1 at the
/// row's class, or a number at 0.
#[derive(Clone, Copy, Debug)]
pub struct Observation {
    /// How much the row counts.
    pub weight: f64,
    /// Where the value is.
    pub slot: usize,
    /// The value.
    pub value: f64,
}

/// The ramps for a layer with room for `count`, the most useful first.
pub(super) fn choose_ramps(
    inputs: impl ExactSizeIterator<Item = (usize, Vec<f64>)>,
    rows: &[Observation],
    weights_are_repeats: bool,
    count: usize,
) -> Vec<Ramp> {
    let bins = (count / inputs.len().max(1)).min(BINS);
    let (mut ramps, mut steps, variance) = (Vec::new(), Vec::new(), variance(rows));
    let least_gain = SIGNIFICANT * variance * weight_of_a_row(rows, weights_are_repeats);
    for (input, values) in inputs {
        let mut sorted: Vec<_> = values.into_iter().zip(rows.iter().copied()).collect();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        let knots = even_knots(&sorted, bins);
        // One ramp over all the values would only repeat the input.
        if knots.len() > 2 {
            let height = EVEN_HEIGHT / ((knots.len() - 1) as f64).sqrt();
            ramps.extend(knots.windows(2).map(|it| Ramp { input, from: it[0], to: it[1], height }));
        }
        for Jump { gain, size, from, to } in jumps(&sorted, least_gain) {
            if !knots.windows(2).any(|it| it == [from, to]) {
                // A step is as tall as the target's jump there, in standard deviations.
                let height = (0.5 * size / variance.sqrt()).min(1.0);
                steps.push((gain, Ramp { input, from, to, height }));
            }
        }
    }
    steps.sort_by(|a, b| rounded(b.0).total_cmp(&rounded(a.0)));
    ramps.extend(steps.into_iter().map(|(_, step)| step));
    ramps
}

/// Gains that differ only by rounding must tie, or the order of rows would decide between them.
fn rounded(gain: f64) -> f32 {
    gain as f32
}

fn variance(rows: &[Observation]) -> f64 {
    let all = Side::of(rows.iter().copied());
    let squares: f64 = rows.iter().map(|row| row.weight * row.value * row.value).sum();
    (squares - all.explained()).max(1e-9 * squares) / all.weight
}

/// Repeats that are whole multiples of the least count rows. With any other weights, the gain that
/// chance gives grows as `Σw² / Σw` (Kish, *Survey Sampling*, 1965).
fn weight_of_a_row(rows: &[Observation], are_repeats: bool) -> f64 {
    let weights = || rows.iter().map(|row| row.weight);
    let least = weights().filter(|&weight| weight > 0.0).fold(f64::MAX, f64::min);
    let are_counts = weights().all(|it| (it / least - (it / least).round()).abs() < 1e-9);
    let total: f64 = weights().sum();
    if are_repeats && are_counts { least } else { weights().map(|it| it * (it / total)).sum() }
}

type Sorted = [(f64, Observation)];

fn is_gap(low: f64, high: f64) -> bool {
    high - low > NARROWEST * high.abs().max(1.0)
}

/// Quantiles in which each distinct value counts by the root of its weight, so that a value that
/// most rows share does not take every knot.
fn even_knots(sorted: &Sorted, bins: usize) -> Vec<f64> {
    let mass = |tied: &Sorted| tied.iter().map(|row| row.1.weight).sum::<f64>().sqrt();
    let values: Vec<_> = sorted.chunk_by(|a, b| a.0 == b.0).map(|it| (it[0].0, mass(it))).collect();
    let (mut knots, mut since) = (Vec::from_iter(values.first().map(|value| value.0)), 0.0);
    let mut left: f64 = values.iter().skip(1).map(|value| value.1).sum();
    for (at, &(x, mass)) in values.iter().enumerate().skip(1) {
        let to_come = (bins + 1).saturating_sub(knots.len());
        since += mass;
        let is_due = since * to_come as f64 >= left * (1.0 - 1e-9) || values.len() - at <= to_come;
        if is_due && to_come > 0 && is_gap(knots[knots.len() - 1], x) {
            knots.push(x);
            (left, since) = (left - since, 0.0);
        }
    }
    knots
}

/// A split between two neighbouring values of an input.
struct Jump {
    /// The squared error that it removes.
    gain: f64,
    /// The distance between the mean targets on its two sides.
    size: f64,
    from: f64,
    to: f64,
}

/// The splits of a regression tree on one input.
fn jumps(sorted: &Sorted, least_gain: f64) -> Vec<Jump> {
    let weight = |rows: &Sorted| rows.iter().map(|row| row.1.weight).sum::<f64>();
    let (mut found, mut open) = (Vec::new(), vec![(sorted, 0)]);
    while let Some((rows, depth)) = open.pop() {
        if let Some((gain, at)) =
            best_split(rows).filter(|it| it.0 > least_gain && depth < MAX_DEPTH)
        {
            let size = (gain / weight(&rows[..at]) + gain / weight(&rows[at..])).sqrt();
            found.push(Jump { gain, size, from: rows[at - 1].0, to: rows[at].0 });
            open.extend([(&rows[..at], depth + 1), (&rows[at..], depth + 1)]);
        }
    }
    found
}

/// The fall in squared error from the best split, and the number of rows below it.
fn best_split(sorted: &Sorted) -> Option<(f64, usize)> {
    let (mut below, mut above) = (Side::default(), Side::of(sorted.iter().map(|row| row.1)));
    let whole = above.explained();
    let gains = (1..).zip(sorted.windows(2)).filter_map(|(at, pair)| {
        below.add(pair[0].1, 1.0);
        above.add(pair[0].1, -1.0);
        is_gap(pair[0].0, pair[1].0).then(|| (below.explained() + above.explained() - whole, at))
    });
    gains.max_by(|a, b| rounded(a.0).total_cmp(&rounded(b.0)))
}

/// The rows on one side of a split.
#[derive(Default)]
struct Side {
    weight: f64,
    /// The weighted sum of their targets, and its squared norm.
    sums: Vec<f64>,
    norm: f64,
}

impl Side {
    fn of(rows: impl Iterator<Item = Observation>) -> Self {
        let mut side = Self::default();
        rows.for_each(|row| side.add(row, 1.0));
        side
    }

    fn add(&mut self, row: Observation, sign: f64) {
        self.sums.resize(self.sums.len().max(row.slot + 1), 0.0);
        let (sum, change) = (&mut self.sums[row.slot], sign * row.weight * row.value);
        self.norm += change * (2.0 * *sum + change);
        *sum += change;
        self.weight += sign * row.weight;
    }

    /// The part of the targets' sum of squares that their mean explains.
    fn explained(&self) -> f64 {
        if self.weight > 0.0 { self.norm / self.weight } else { 0.0 }
    }
}
