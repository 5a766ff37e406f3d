//! A memory that a stream is fed to.

use super::dynamics::Dynamics;
use super::polynomials::{laguerre, legendre};
use super::{Measure, Step};

/// How many samples are stepped together: many times the usual order, and still in cache.
const BLOCK: usize = 4096;
/// A window's coefficients are about as large as its samples, so this many times is an instability.
const BLOWN_UP: f64 = 1e4;

/// What a [`Hippo`] refused, in words for the user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(super) String);

/// The past of a stream, in a fixed number of coefficients for each channel. However the stream is
/// cut into calls, the coefficients are the same.
///
/// ```
/// use ravine_nn::hippo::{Hippo, Measure};
///
/// let signal: Vec<f64> = (0..=10_000).map(|k| (f64::from(k) / 1000.0).sin()).collect();
/// let mut memory = Hippo::new(Measure::LegS, 32)?;
/// memory.update(&signal)?;
/// let recalled = memory.reconstruct(11)?;
/// assert!((recalled[5] - 5f64.sin()).abs() < 1e-2);
/// # Ok::<(), ravine_nn::hippo::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Hippo {
    dynamics: Dynamics,
    step: Step,
    window: f64,
    /// `[channels, order]`.
    coefficients: Vec<f64>,
    /// Each channel's first sample, whose length only the second reveals.
    opening: Vec<f64>,
    clock: Clock,
}

#[derive(Clone, Copy, Debug, Default)]
struct Clock {
    samples: u64,
    first: f64,
    latest: f64,
    /// The time between the first two samples, which is also how long the first is held.
    first_gap: f64,
    /// The magnitude of the largest sample.
    largest: f64,
}

impl Hippo {
    /// The most coefficients of one channel.
    pub const MAX_ORDER: usize = 1 << 14;
    /// The most coefficients of all channels, and the most values of one reconstruction.
    const MAX_SIZE: usize = 1 << 28;

    /// An empty memory of one channel, with bilinear steps and a window as long as the order.
    pub fn new(measure: Measure, order: usize) -> Result<Self, Error> {
        if !(1..=Self::MAX_ORDER).contains(&order) {
            return Err(Error(format!("the order {order} is not from 1 to {}", Self::MAX_ORDER)));
        }
        Ok(Self {
            dynamics: Dynamics::new(measure, order),
            step: Step::Bilinear,
            window: order as f64,
            coefficients: vec![0.0; order],
            opening: vec![0.0],
            clock: Clock::default(),
        })
    }

    /// Takes later steps in this way.
    pub fn with_step(self, step: Step) -> Self {
        Self { step, ..self }
    }

    /// Sets the window of LegT or LagT, in units of time: by default, samples.
    pub fn with_window(self, window: f64) -> Result<Self, Error> {
        match self.dynamics.measure {
            Measure::LegS => Err(Error("LegS keeps all of the past, so it has no window".into())),
            _ if window.is_normal() && window > 0.0 => Ok(Self { window, ..self }),
            _ => Err(Error(format!("the window {window} is not a number above 0"))),
        }
    }

    /// An empty memory like this one, of this many channels.
    pub fn with_channels(self, channels: usize) -> Result<Self, Error> {
        let most = Self::MAX_SIZE / self.order();
        if !(1..=most).contains(&channels) {
            return Err(Error(format!("{channels} channels are not from 1 to {most}")));
        }
        let coefficients = vec![0.0; channels * self.order()];
        Ok(Self { coefficients, opening: vec![0.0; channels], clock: Clock::default(), ..self })
    }

    /// The number of coefficients of each channel.
    pub fn order(&self) -> usize {
        self.dynamics.order()
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.coefficients.len() / self.order()
    }

    /// How many samples each channel has had.
    pub fn samples(&self) -> u64 {
        self.clock.samples
    }

    /// The coefficients, `[channels, order]`.
    pub fn coefficients(&self) -> &[f64] {
        &self.coefficients
    }

    /// Feeds `[steps, channels]` samples that are one unit of time apart, from time 0.
    /// After an error, the memory is as it was.
    pub fn update(&mut self, samples: &[f64]) -> Result<(), Error> {
        let next = if self.clock.samples == 0 { 0.0 } else { self.clock.latest + 1.0 };
        self.feed(samples, |step| next + step as f64)
    }

    /// The same, with the time of each step. Times must rise. The very first sample counts for as
    /// long as the second, and until that comes for one unit of time.
    pub fn update_at(&mut self, times: &[f64], samples: &[f64]) -> Result<(), Error> {
        if times.len() * self.channels() != samples.len() {
            let (times, steps) = (times.len(), samples.len() / self.channels());
            return Err(Error(format!("there are {times} times for {steps} steps")));
        }
        self.feed(samples, |step| times[step])
    }

    fn feed(&mut self, samples: &[f64], time: impl Fn(usize) -> f64) -> Result<(), Error> {
        let (order, channels) = (self.order(), self.channels());
        if !samples.len().is_multiple_of(channels) {
            let count = samples.len();
            return Err(Error(format!("{count} values do not make steps of {channels} channels")));
        } else if let Some(at) = samples.iter().position(|sample| !sample.is_finite()) {
            return Err(Error(format!("the sample at step {} is {}", at / channels, samples[at])));
        }
        let (mut coefficients, mut clock) = (self.coefficients.clone(), self.clock);
        let opening = samples.get(..channels).filter(|_| clock.samples == 0);
        let mut done = usize::from(opening.is_some());
        if opening.is_some() {
            self.tick(&mut clock, time(0))?;
        }
        let opening = opening.unwrap_or(&self.opening).to_vec();
        if clock.samples == 1 {
            let has_second = samples.len() > done * channels;
            let rate =
                if has_second { self.tick(&mut { clock }, time(done))? } else { self.window };
            self.open(&mut coefficients, &opening, rate);
        }
        clock.largest = samples.iter().fold(clock.largest, |most, sample| sample.abs().max(most));
        let (mut rates, mut own) = (Vec::new(), Vec::new());
        for block in samples[done * channels..].chunks(BLOCK * channels) {
            rates.clear();
            for step in done..done + block.len() / channels {
                rates.push(self.tick(&mut clock, time(step))?);
            }
            rates.reverse();
            done += rates.len();
            for (channel, c) in coefficients.chunks_exact_mut(order).enumerate() {
                own.clear();
                own.extend(block.chunks_exact(channels).rev().map(|step| step[channel]));
                self.dynamics.advance(self.step, c, &mut own, &rates);
            }
        }
        // Forward steps of LegS amplify at first and then recover, but a window's never do.
        let never_recovers = self.step == Step::Forward && self.dynamics.measure != Measure::LegS;
        let limit = if never_recovers { BLOWN_UP * clock.largest } else { f64::MAX };
        if !coefficients.iter().all(|c| c.is_finite() && c.abs() <= limit) {
            let remedy = match self.step {
                Step::Forward => "forward steps are unstable at this order; use bilinear ones",
                _ => "scale the samples down",
            };
            return Err(Error(format!("the coefficients overflowed: {remedy}")));
        }
        (self.coefficients, self.opening, self.clock) = (coefficients, opening, clock);
        Ok(())
    }

    /// Sets the coefficients to what the first samples alone leave.
    fn open(&self, coefficients: &mut [f64], samples: &[f64], rate: f64) {
        coefficients.fill(0.0);
        for (c, &sample) in coefficients.chunks_exact_mut(self.order()).zip(samples) {
            match self.dynamics.measure {
                Measure::LegS => c[0] = sample,
                _ => self.dynamics.advance(self.step, c, &mut [sample], &[rate]),
            }
        }
    }

    /// All that it has been fed, as numbers that [`restore`](Self::restore) takes.
    pub fn state(&self) -> Vec<f64> {
        let Clock { samples, first, latest, first_gap, largest } = self.clock;
        let clock = [samples as f64, first, latest, first_gap, largest];
        [&clock[..], &self.opening, &self.coefficients].concat()
    }

    /// Goes on from the [`state`](Self::state) of a memory with the same settings.
    pub fn restore(&mut self, state: &[f64]) -> Result<(), Error> {
        let fits = state.len() == self.state().len() && state.iter().all(|x| x.is_finite());
        let (&[samples, first, latest, first_gap, largest, ref rest @ ..], true) = (state, fits)
        else {
            return Err(Error("the state is not one of a memory like this".into()));
        };
        let (opening, coefficients) = rest.split_at(self.channels());
        self.clock = Clock { samples: samples as u64, first, latest, first_gap, largest };
        (self.opening, self.coefficients) = (opening.into(), coefficients.into());
        Ok(())
    }

    /// Moves the clock on, and returns the inverse of the step's length `h`.
    #[inline]
    fn tick(&self, clock: &mut Clock, time: f64) -> Result<f64, Error> {
        let gap = time - clock.latest;
        if !gap.is_finite() || (clock.samples > 0 && gap <= 0.0) {
            let after =
                if clock.samples == 0 { String::new() } else { format!(" after {}", clock.latest) };
            return Err(Error(format!("times must be finite and rise, but {time} comes{after}")));
        }
        match clock.samples {
            0 => clock.first = time,
            1 => clock.first_gap = gap,
            _ => {}
        }
        let before = clock.latest - clock.first + clock.first_gap;
        (clock.latest, clock.samples) = (time, clock.samples + 1);
        Ok(match (self.dynamics.measure, self.step) {
            (Measure::LegS, Step::ZeroOrderHold) => 1.0 / (gap / before).ln_1p(),
            (Measure::LegS, _) => (time - clock.first) / gap,
            _ => self.window / gap,
        })
    }

    /// The times that [`reconstruct`](Self::reconstruct) covers: those of all the samples for LegS,
    /// and else the last window.
    pub fn span(&self) -> [f64; 2] {
        let Clock { first, latest, .. } = self.clock;
        [if self.dynamics.measure == Measure::LegS { first } else { latest - self.window }, latest]
    }

    /// The signal at `points` evenly spaced times of the [span](Self::span), `[points, channels]`.
    /// The last is the present.
    pub fn reconstruct(&self, points: usize) -> Result<Vec<f64>, Error> {
        if points.saturating_mul(self.channels()) > Self::MAX_SIZE {
            return Err(Error(format!(
                "{points} points are over the limit of {} values",
                Self::MAX_SIZE
            )));
        }
        let age = |point| (points - 1 - point) as f64 / (points - 1).max(1) as f64;
        self.recall((0..points).map(age))
    }

    /// The signal at these times, `[times, channels]`. They must lie in the [span](Self::span),
    /// though for LagT they may be earlier.
    pub fn reconstruct_at(&self, times: &[f64]) -> Result<Vec<f64>, Error> {
        let [start, end] = self.span();
        let earliest = if self.dynamics.measure == Measure::LagT { f64::MIN } else { start };
        if let Some(time) = times.iter().find(|time| !(earliest..=end).contains(*time)) {
            return Err(Error(format!(
                "the time {time} is outside the span from {start} to {end}"
            )));
        }
        self.recall(times.iter().map(|time| (end - time) / (end - start).max(f64::MIN_POSITIVE)))
    }

    /// The signal at each age, as a share of the span.
    fn recall(&self, ages: impl Iterator<Item = f64>) -> Result<Vec<f64>, Error> {
        let Clock { samples, first, latest, first_gap, .. } = self.clock;
        if samples == 0 {
            return Err(Error("the memory is empty; update it first".into()));
        }
        let shrink = match (self.dynamics.measure, self.step) {
            (Measure::LegS, Step::ZeroOrderHold) if samples > 1 => {
                (latest - first) / (latest - first + first_gap)
            }
            _ => 1.0,
        };
        let value = |c, age| match self.dynamics.measure {
            Measure::LagT => laguerre(c, age),
            Measure::LegS | Measure::LegT => legendre(c, 1.0 - 2.0 * shrink * age),
        };
        let channels = || self.coefficients.chunks_exact(self.order());
        Ok(ages.flat_map(|age| channels().map(move |c| value(c, age))).collect())
    }
}
