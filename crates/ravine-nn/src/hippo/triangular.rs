//! Many steps of LegS or LagT at once.
//!
//! Below its diagonal `A` is `B Bᵀ`, so one step is a running sum over the coefficients. That sum is
//! a serial chain. But coefficient `n` of sample `k` needs only coefficient `n - 1` of that sample
//! and coefficient `n` of the one before, so the cells with equal `n + k` fill vectors.

/// Steps the coefficients `c` once for each sample, by the rule with `a = implicit`.
///
/// `samples` and `rates`, the inverse step lengths, run from the latest to the earliest. The
/// samples are used up.
pub(super) fn advance(
    [b, diagonal]: [&[f64]; 2],
    implicit: f64,
    c: &mut [f64],
    samples: &mut [f64],
    rates: &[f64],
) {
    let level = ravine_kernels::lanes::level();
    fearless_simd::dispatch!(level, _ => sweep([b, diagonal], implicit, c, samples, rates));
}

#[inline(always)]
fn sweep(
    [b, diagonal]: [&[f64]; 2],
    implicit: f64,
    c: &mut [f64],
    rests: &mut [f64],
    rates: &[f64],
) {
    let (order, count) = (c.len(), rests.len());
    for front in 1..order + count {
        let degrees = front.saturating_sub(count)..front.min(order);
        let samples = count.saturating_sub(front);
        let own = c[degrees.clone()].iter_mut().zip(&b[degrees.clone()]).zip(&diagonal[degrees]);
        // `rest` is the sample, less what the lower degrees account for.
        for (((c, b), diagonal), (rest, rate)) in
            own.zip(rests[samples..].iter_mut().zip(&rates[samples..]))
        {
            let change = (b * *rest - diagonal * *c) / (rate + implicit * diagonal);
            *rest -= b * (*c + implicit * change);
            *c += change;
        }
    }
}
