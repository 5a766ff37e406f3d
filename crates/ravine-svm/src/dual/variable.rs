//! One unknown of the dual problem.

/// A signed coefficient `β`, with its bounds and the value that its row should get.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variable {
    pub beta: f64,
    pub low: f64,
    pub high: f64,
    pub target: f64,
    /// Which equality constraint it belongs to.
    pub group: u8,
    /// Its row's place in the problem.
    pub origin: u32,
    /// The solver's own label, which follows it from position to position.
    pub mark: u32,
}

impl Variable {
    pub fn is_free(&self) -> bool {
        self.beta != 0.0 && self.low < self.beta && self.beta < self.high
    }

    /// What to add to the residual to get the objective's rate of descent as `β` rises, and of
    /// ascent as it falls. A move that a bound forbids gets an infinite offset.
    #[inline(always)]
    pub fn offsets(&self, epsilon: f64) -> [f64; 2] {
        let rising = if self.beta < 0.0 { epsilon } else { -epsilon };
        let falling = if self.beta > 0.0 { -epsilon } else { epsilon };
        [
            if self.beta < self.high { rising } else { f64::NEG_INFINITY },
            if self.beta > self.low { falling } else { f64::INFINITY },
        ]
    }

    /// Moves up to `wanted` from `down` to `up`, stopping at a bound or at the kink at zero.
    #[inline(always)]
    pub fn exchange(up: &mut Self, down: &mut Self, wanted: f64) -> f64 {
        let ceiling = if up.beta < 0.0 { 0.0 } else { up.high };
        let floor = if down.beta > 0.0 { 0.0 } else { down.low };
        let (above, below) = (ceiling - up.beta, down.beta - floor);
        let step = wanted.min(above).min(below);
        // A variable within rounding of its bound is put on it.
        let reach = step * (1.0 + 1e-13);
        up.beta = if above <= reach { ceiling } else { up.beta + step };
        down.beta = if below <= reach { floor } else { down.beta - step };
        step
    }
}

/// The highest rising score and the lowest falling one. At the optimum they do not overlap.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extremes {
    pub rising: f64,
    pub falling: f64,
}

impl Extremes {
    pub const NONE: Self = Self { rising: f64::NEG_INFINITY, falling: f64::INFINITY };

    pub fn violation(self) -> f64 {
        (self.rising - self.falling).max(0.0)
    }

    /// Whether the violation is lost in the last places of residuals that began at this size.
    /// Steps would then only go round in circles.
    pub fn is_only_rounding(self, size: f64) -> bool {
        self.violation() <= 16.0 * f64::EPSILON * size.max(self.middle().abs())
    }

    /// Halfway between the two, or whichever is finite.
    pub fn middle(self) -> f64 {
        let candidates = [self.rising.midpoint(self.falling), self.rising, self.falling];
        candidates.into_iter().find(|level| level.is_finite()).unwrap_or(0.0)
    }
}

/// The extremes of some variables with their residuals, and the multiplier of their equality
/// constraint: the mean score of the free ones, as in libsvm.
pub(crate) fn level<'v>(
    variables: impl Iterator<Item = (&'v Variable, &'v f64)>,
    epsilon: f64,
) -> (Extremes, f64) {
    let (mut extremes, mut sum, mut free) = (Extremes::NONE, 0.0, 0.0);
    for (variable, residual) in variables {
        let [rising, falling] = variable.offsets(epsilon).map(|offset| residual + offset);
        extremes.rising = extremes.rising.max(rising);
        extremes.falling = extremes.falling.min(falling);
        if variable.is_free() {
            (sum, free) = (sum + rising, free + 1.0);
        }
    }
    (extremes, if free > 0.0 { sum / free } else { extremes.middle() })
}
